package daemon

import (
	"sync"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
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

// decoder decodes a task's larger learns on other cores, ahead of their turn.
type decoder struct {
	spare sync.Pool
	own   []int // the first share

	// These belong to the task under way.
	unit     *model.Group
	messages []entry.Message
	next     int      // the first message that no share covers
	shares   []*share // in order
}

// A share is the messages that one goroutine decodes.
type share struct {
	numbers []int
	places  []*place // for each of numbers, and those that earlier uses left
	taken   int      // by the worker
	done    sync.WaitGroup
}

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
// The worker asks for each message in turn, which is what keeps shares under way.
func (d *decoder) ahead(number int) *model.Decoded {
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
	unit, messages := d.unit, d.messages
	s.done.Go(func() {
		for i, number := range s.numbers {
			m, p := &messages[number], s.places[i]
			p.largest = max(p.largest, len(m.Data))
			unit.Decode(m, &p.decoded)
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
