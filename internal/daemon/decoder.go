package daemon

import (
	"sync"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
)

const (
	// worthAhead is the least size of a message that is decoded on another core.
	// A smaller one is quicker to decode than to hand over.
	worthAhead = 8 << 10
	// maxAhead is how many messages are decoded before their turn.
	maxAhead = 4
)

// decoder decodes an entry's large messages on other cores, ahead of the fold.
type decoder struct {
	spare sync.Pool
}

// start returns what [engine.Engine.Apply] takes, and what to call after it.
func (d *decoder) start(eng *engine.Engine, e *entry.Entry) (ahead func(int) *engine.Decoded, release func()) {
	var large []int
	for i := range e.Messages {
		if m := &e.Messages[i]; len(m.Data) >= worthAhead && m.Verb == entry.Learn {
			large = append(large, i)
		}
	}
	if len(large) < 2 {
		return nil, func() {}
	}
	var running []chan *engine.Decoded // for the first few of large
	var current *engine.Decoded
	recycle := func(used *engine.Decoded) {
		if used != nil {
			d.spare.Put(used)
		}
	}
	ahead = func(i int) *engine.Decoded {
		recycle(current)
		current = nil
		for len(running) < min(maxAhead, len(large)) {
			running = append(running, d.decode(eng, &e.Messages[large[len(running)]]))
		}
		if len(large) > 0 && large[0] == i {
			current, running, large = <-running[0], running[1:], large[1:]
		}
		return current
	}
	return ahead, func() { recycle(current) }
}

func (d *decoder) decode(eng *engine.Engine, m *entry.Message) chan *engine.Decoded {
	done := make(chan *engine.Decoded, 1)
	go func() {
		decoded, ok := d.spare.Get().(*engine.Decoded)
		if !ok {
			decoded = new(engine.Decoded)
		}
		eng.Decode(m, decoded)
		done <- decoded
	}()
	return done
}
