package daemon

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/transport"
)

// obstacleRetry is how often a source tries again an event that its model could not take.
const obstacleRetry = 500 * time.Millisecond

// A streamReader feeds one model from its source stream. Whenever the model leaves
// a message unread, it starts again from the model's position.
type streamReader struct {
	d      *Daemon
	model  string
	source config.Source
	unread <-chan error // yields what stood in the way, or nil
	report func(error)

	blocked atomic.Bool // an obstacle is reported, and may not have ended
}

func (r *streamReader) run(ctx context.Context) {
	for ctx.Err() == nil {
		if obstacle := r.read(ctx); obstacle != nil {
			r.blocked.Store(true)
			r.report(fmt.Errorf("it waits, and skips nothing: %w", obstacle))
			select {
			case <-ctx.Done():
			case <-time.After(obstacleRetry):
			}
		}
		// What is still queued would ask for another start.
		_ = r.d.awaitApplied(ctx) // it fails only when the source or the daemon stops
		select {
		case <-r.unread: //nolint:errcheck // the next try meets that obstacle again, if it lasts
		default:
		}
	}
}

// read follows the stream until a message is left unread, and returns the obstacle.
func (r *streamReader) read(ctx context.Context) error {
	from := r.d.engine().SourcePosition(r.model, r.source.Stream)
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel()
	following.Go(func() {
		r.d.intake.Follow(ctx, transport.StreamSource{
			Source: r.source.Of(r.model), Stream: r.source.Stream, From: from, Due: r.due, Trouble: r.trouble,
		})
	})
	for {
		var check <-chan time.Time
		if r.blocked.Load() {
			check = time.After(obstacleRetry)
		}
		select {
		case <-ctx.Done():
			return nil
		case obstacle := <-r.unread:
			return obstacle
		case <-check:
			if r.d.awaitApplied(ctx) == nil && len(r.unread) == 0 && r.blocked.Swap(false) {
				r.report(nil)
			}
		}
	}
}

// trouble takes the follower's word, but a stream that can be read ends no obstacle.
func (r *streamReader) trouble(err error) {
	if err != nil {
		r.blocked.Store(false)
	}
	if !r.blocked.Load() {
		r.report(err)
	}
}

func (r *streamReader) due() int64 { return r.d.engine().SourceDue(r.model) }
