package daemon

import (
	"sync"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
)

const (
	// worthAhead is the least size of a message, or a run of them, that is decoded on another core.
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

// decoder decodes a task's larger learns on other cores, ahead of their turn.
type decoder struct {
	spare sync.Pool
	own   []span // the first share

	// These belong to the task under way.
	unit     *model.Group
	messages []entry.Message
	next     int      // the first message that no share covers
	shares   []*share // in order
}

// A share is the messages that one goroutine decodes.
type share struct {
	spans  []span
	places []*place // for each of spans, and those that earlier uses left
	passed int      // how many of spans the worker is done with
	done   sync.WaitGroup
}

// A span is the messages that are decoded together.
type span struct{ first, end, bytes int }

// A place is where a message is decoded. It keeps the memory that its largest took.
type place struct {
	decoded model.Decoded
	largest int
}

func (s *share) room() (bytes int) {
	for _, p := range s.places {
		bytes += p.largest
	}
	return bytes
}

// begin starts on the messages of a task.
func (d *decoder) begin(unit *model.Group, messages []entry.Message) {
	d.unit, d.messages, d.next = unit, messages, 0
	// The worker decodes the first share itself, since it would only wait for it.
	d.own = d.choose(d.own[:0])
}

// end returns once no goroutine uses the task's messages.
func (d *decoder) end() {
	for len(d.shares) > 0 {
		d.retire()
	}
	d.unit, d.messages = nil, nil
}

// choose appends the spans of the next share.
func (d *decoder) choose(spans []span) []span {
	for size := 0; size < shareBytes && d.next < len(d.messages); {
		n, bytes := model.Together(d.messages[d.next:])
		if bytes >= worthAhead && d.messages[d.next].Verb == entry.Learn {
			spans, size = append(spans, span{d.next, d.next + n, bytes}), size+bytes
		}
		d.next += n
	}
	return spans
}

// ahead returns a message as its share decoded it, or nil if it is in no share.
// The worker asks for each message in turn, which is what keeps shares under way.
func (d *decoder) ahead(number int) *model.Decoded {
	if len(d.shares) > 0 && d.shares[0].spans[d.shares[0].passed].end == number {
		if d.shares[0].passed++; d.shares[0].passed == len(d.shares[0].spans) {
			d.retire()
		}
	}
	for len(d.shares) < maxAhead && d.next < len(d.messages) {
		d.start()
	}
	if len(d.shares) == 0 {
		return nil
	}
	s := d.shares[0]
	if first := s.spans[s.passed].first; number < first {
		return nil
	} else if number == first {
		s.done.Wait()
	}
	return &s.places[s.passed].decoded
}

func (d *decoder) start() {
	s, ok := d.spare.Get().(*share)
	if !ok {
		s = new(share)
	}
	if s.spans, s.passed = d.choose(s.spans[:0]), 0; len(s.spans) == 0 {
		d.spare.Put(s)
		return
	}
	for len(s.places) < len(s.spans) {
		s.places = append(s.places, new(place))
	}
	d.shares = append(d.shares, s)
	unit, messages := d.unit, d.messages
	s.done.Go(func() {
		for i, span := range s.spans {
			p := s.places[i]
			p.largest = max(p.largest, span.bytes)
			unit.Decode(messages, span.first, &p.decoded)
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
