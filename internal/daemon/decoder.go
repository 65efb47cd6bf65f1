package daemon

import (
	"sync"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
)

const (
	// worthAhead is the least size of a message that is decoded on another core.
	// A smaller one is quicker to decode than to fetch from that core's cache.
	worthAhead = 512
	// shareBytes is how many bytes of messages repay a goroutine.
	shareBytes = 64 << 10
	// maxAhead is how many shares are decoded before their turn.
	maxAhead = 3
	// maxShareRoom bounds the memory of a share that is used again, in bytes of
	// messages. In time each of its places would grow to fit the largest message.
	maxShareRoom = 2 << 20
)

// decoder decodes an entry's larger learns on other cores, ahead of the fold.
type decoder struct {
	spare sync.Pool

	// These belong to the entry being applied.
	engine   *engine.Engine
	messages []entry.Message
	next     int      // the first message that no share covers
	shares   []*share // in order
}

// A share is the messages that one goroutine decodes.
type share struct {
	numbers []int
	places  []*place // for each of numbers, and those that earlier uses left
	taken   int      // by the fold
	done    sync.WaitGroup
}

// A place is where a message is decoded. It keeps the memory that its largest took.
type place struct {
	decoded engine.Decoded
	largest int
}

func (s *share) room() (bytes int) {
	for _, p := range s.places {
		bytes += p.largest
	}
	return bytes
}

// apply is [engine.Engine.Apply].
func (d *decoder) apply(eng *engine.Engine, e *entry.Entry) engine.Result {
	d.engine, d.messages, d.next = eng, e.Messages, 0
	defer func() {
		for len(d.shares) > 0 {
			d.retire()
		}
		d.engine, d.messages = nil, nil
	}()
	// The fold decodes the first share itself, since it would only wait for it.
	d.choose(nil)
	return eng.Apply(e, d.ahead)
}

// choose appends the numbers of the next share's messages.
func (d *decoder) choose(numbers []int) []int {
	for size := 0; size < shareBytes && d.next < len(d.messages); d.next++ {
		if m := &d.messages[d.next]; len(m.Data) >= worthAhead && m.Verb == entry.Learn {
			numbers, size = append(numbers, d.next), size+len(m.Data)
		}
	}
	return numbers
}

// ahead returns a message as its share decoded it, or nil if it is in no share.
// The engine asks for each message in turn, which is what keeps shares under way.
func (d *decoder) ahead(number int) *engine.Decoded {
	if len(d.shares) > 0 && d.shares[0].taken == len(d.shares[0].numbers) {
		d.retire()
	}
	for len(d.shares) < maxAhead && d.next < len(d.messages) {
		d.start()
	}
	if len(d.shares) == 0 || d.shares[0].numbers[d.shares[0].taken] != number {
		return nil
	}
	s := d.shares[0]
	s.done.Wait()
	s.taken++
	return &s.places[s.taken-1].decoded
}

func (d *decoder) start() {
	s, ok := d.spare.Get().(*share)
	if !ok {
		s = new(share)
	}
	if s.numbers, s.taken = d.choose(s.numbers[:0]), 0; len(s.numbers) == 0 {
		d.spare.Put(s)
		return
	}
	for len(s.places) < len(s.numbers) {
		s.places = append(s.places, new(place))
	}
	d.shares = append(d.shares, s)
	eng, messages := d.engine, d.messages
	s.done.Go(func() {
		for i, number := range s.numbers {
			m, p := &messages[number], s.places[i]
			p.largest = max(p.largest, len(m.Data))
			eng.Decode(m, &p.decoded)
		}
	})
}

func (d *decoder) retire() {
	s := d.shares[0]
	if s.done.Wait(); s.room() <= maxShareRoom {
		d.spare.Put(s)
	}
	d.shares[0], d.shares = nil, d.shares[1:]
}
