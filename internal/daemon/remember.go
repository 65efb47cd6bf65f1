package daemon

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/entry"
)

// rememberPatience is the longest that an answer waits for its points to reach the
// disk. A disk that is stuck, or a flood of learns, must not stop answers.
const rememberPatience = 250 * time.Millisecond

// keptPoints tells classifies that their points are on disk. In place of a reply
// subject, each [entry.Remember] has a token that never leaves the daemon.
type keptPoints struct {
	tokens  atomic.Uint64
	waiting sync.Map // of chan struct{}, by token
}

func (k *keptPoints) committed(token string) {
	if done, ok := k.waiting.LoadAndDelete(token); ok {
		close(done.(chan struct{}))
	}
}

// remember queues a classify's points, and returns a function that waits until a
// crash would not lose them.
func (d *Daemon) remember(m *entry.Message) (safe func(context.Context) error, err error) {
	if d.replica != nil {
		// The label may go through another replica, so the points must be in the stream first.
		err = d.intake.Add(m)
		return d.replica.Appended(), err
	}
	if d.obstacle() != nil {
		return func(context.Context) error { return nil }, d.intake.Add(m)
	}
	token, done := strconv.FormatUint(d.kept.tokens.Add(1), 36), make(chan struct{})
	m.Reply = token
	d.kept.waiting.Store(token, done)
	if err := d.intake.Add(m); err != nil {
		d.kept.waiting.Delete(token)
		return nil, err
	}
	return func(context.Context) error {
		select {
		case <-done:
		case <-time.After(rememberPatience):
			d.kept.waiting.Delete(token)
		}
		return nil
	}, nil
}
