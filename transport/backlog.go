package transport

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

const (
	// maxBundle is the most bytes in a bundle of more than one message.
	maxBundle = 1 << 20
	// maxMixedBundle takes its place where models take turns, so that each finds
	// enough of its messages in a bundle to repay fetching it into the cache.
	maxMixedBundle = 4 << 20
	// headerRoom is what a message may take besides its body.
	headerRoom = 12 << 10
	// highWater is the backlog at which publishers are slowed, where they can be.
	highWater = 4 << 20
	// maxBacklog is the backlog past which a request is refused, and a plain
	// publish lost. It takes a burst of two million small messages.
	maxBacklog = min(512<<20, wire.AddressShare/2)
)

var (
	errStopping = wire.ErrBusy.With("the daemon is stopping; nothing was applied")
	errBacklog  = wire.ErrBusy.With("the daemon is too far behind; nothing was applied, so try again")
)

// A Backlog bundles messages into entries. It never waits to fill a bundle:
// under load, bundles grow by themselves while the one before is applied.
type Backlog struct {
	messageLimit int // in bytes

	grouper grouper

	mu       sync.Mutex
	bundles  []bundle
	spare    [][]entry.Message // emptied lists, to be used again
	closed   bool
	lastTime int64 // the time of the last entry
	filled   chan struct{}

	bytes       atomic.Int64 // of the bundles that are not yet taken
	added, done atomic.Int64 // counts of messages
}

type bundle struct {
	messages []entry.Message
	bytes    int
	turns    int   // how many messages are for another model than the one before
	closed   int64 // when it became full, or 0
}

// limit returns the bytes past which a message starts the next bundle.
func (b *bundle) limit() int {
	if b.turns >= max(worthGrouping, len(b.messages)/2) {
		return maxMixedBundle
	}
	return maxBundle
}

// NewBacklog returns a backlog whose entries fit in a message of that many bytes.
func NewBacklog(messageLimit int) *Backlog {
	return &Backlog{messageLimit: messageLimit, filled: make(chan struct{}, 1)}
}

// Add queues a message, or says why not.
func (b *Backlog) Add(m *entry.Message) error {
	if b.bytes.Load() > maxBacklog {
		return errBacklog
	}
	return b.add(m)
}

// AddWhenFree waits until there is little backlog, then queues a message.
func (b *Backlog) AddWhenFree(ctx context.Context, m *entry.Message) error {
	for b.bytes.Load() > highWater {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(congestionPoll):
		}
	}
	return b.add(m)
}

// add queues a message, however large the backlog is.
func (b *Backlog) add(m *entry.Message) error {
	size := m.Size()
	if limit := b.messageLimit + headerRoom; size > limit {
		return wire.ErrTooLarge.With("the message comes to %d bytes with what is kept beside it, and the limit is %d; split it", size, limit)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return errStopping
	}
	n := len(b.bundles)
	if n == 0 || b.bundles[n-1].bytes+size > min(b.bundles[n-1].limit(), b.messageLimit) {
		room := 0
		if n > 0 {
			room, b.bundles[n-1].closed = len(b.bundles[n-1].messages)*9/8, time.Now().UnixNano()
		}
		b.bundles = append(b.bundles, bundle{messages: b.emptyList(room)})
		b.wake()
	}
	open := &b.bundles[len(b.bundles)-1]
	if n := len(open.messages); n > 0 && open.messages[n-1].Model != m.Model {
		open.turns++
	}
	open.messages, open.bytes = append(open.messages, *m), open.bytes+size
	b.bytes.Add(int64(size))
	b.added.Add(1)
	return nil
}

// emptyList returns an empty list with room for n messages. The caller holds the lock.
func (b *Backlog) emptyList(n int) (messages []entry.Message) {
	if last := len(b.spare) - 1; last >= 0 {
		messages, b.spare = b.spare[last], b.spare[:last]
	}
	return slices.Grow(messages, n)
}

func (b *Backlog) recycle(messages []entry.Message) {
	clear(messages)
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.spare) < highWater/maxBundle+2 {
		b.spare = append(b.spare, messages[:0])
	}
}

func (b *Backlog) wake() {
	select {
	case b.filled <- struct{}{}:
	default:
	}
}

// Filled yields when [Backlog.Take] may have something new to say.
func (b *Backlog) Filled() <-chan struct{} { return b.filled }

// Take returns the next entry, or nil if there is none. Once the backlog is
// closed and empty, more is false. One goroutine calls it.
func (b *Backlog) Take() (e *entry.Entry, more bool) {
	if e, more = b.take(); e != nil && b.grouper.plan(e.Messages) {
		b.mu.Lock()
		grouped := b.emptyList(len(e.Messages))[:len(e.Messages)]
		b.mu.Unlock()
		b.grouper.arrange(grouped, e.Messages)
		b.recycle(e.Messages)
		e.Messages = grouped
	}
	return e, more
}

func (b *Backlog) take() (e *entry.Entry, more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.bundles) == 0 {
		return nil, !b.closed
	}
	first := b.bundles[0]
	b.bundles[0] = bundle{}
	if b.bundles = b.bundles[1:]; len(b.bundles) > 0 || b.closed {
		b.wake()
	}
	b.bytes.Add(-int64(first.bytes))
	// An entry has the time at which its last message came, so that no point
	// expires while its label waits in the backlog.
	now := cmp.Or(first.closed, time.Now().UnixNano())
	// Ids of events are made from the time, so no two entries may share one.
	if now <= b.lastTime && b.lastTime-now < int64(time.Second) {
		now = b.lastTime + 1
	}
	b.lastTime = now
	return &entry.Entry{Time: now, Messages: first.messages}, true
}

// Done says that an entry from [Backlog.Take] is of no more use.
func (b *Backlog) Done(e *entry.Entry) {
	b.done.Add(int64(len(e.Messages)))
	b.recycle(e.Messages)
}

// Close refuses all later messages.
func (b *Backlog) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.wake()
}

// Len returns how many messages are not yet done.
func (b *Backlog) Len() int {
	done := b.done.Load()
	return int(b.added.Load() - done)
}

// Mark returns a test of whether all that was queued before the call is done.
func (b *Backlog) Mark() (passed func() bool) {
	added := b.added.Load()
	return func() bool { return b.done.Load() >= added }
}
