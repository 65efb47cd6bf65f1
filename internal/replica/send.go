package replica

import (
	"context"
	"fmt"
	"time"

	"github.com/margin/margin/internal/entry"
)

// maxAhead is how many entries a replica appends beyond those it has routed.
// Past that the backlog grows, which slows publishers, and not the stream.
const maxAhead = 256

// send appends the backlog until that is closed and empty. One entry is in
// flight at a time, and is retried unchanged: two could be stored out of order.
func (r *Replica) send(ctx context.Context, seed bool) error {
	s := sender{Replica: r, seed: seed}
	for more := true; more; {
		select {
		case <-r.Backlog.Filled():
		case <-ctx.Done():
			return ctx.Err()
		}
		// Waiting first lets the bundle grow meanwhile.
		if err := r.await(ctx, r.mayAppend); err != nil {
			return err
		}
		var e *entry.Entry
		if e, more = r.Backlog.Take(); e != nil && r.holds(func() bool { return r.joined }) {
			if err := s.append(ctx, e); err != nil {
				return err
			}
			r.Backlog.Done(e)
			r.update(func() {})
		}
	}
	return s.finish(ctx)
}

// mayAppend does not hold a halted replica back: it applies nothing more, but
// what it has received is still of use to the others.
func (r *Replica) mayAppend() bool {
	return r.leaving || r.joined && (r.appended < r.routed.Sequence+maxAhead || r.halting() != nil)
}

type sender struct {
	*Replica
	number uint64
	seed   bool // the next entry is one
	buffer []byte
}

func (s *sender) append(ctx context.Context, e *entry.Entry) error {
	s.number++
	rec := record{fingerprint: s.fingerprint, Entry: *e}
	rec.Origin, rec.Number, rec.Seed, s.seed = s.ID, s.number, s.seed, false
	rec.Usage = new(s.Host.Engine().Usage())
	s.mu.Lock()
	rec.votes, s.votes.unsent = s.votes.unsent, nil
	unconfirmed := s.outbox.toConfirm()
	s.mu.Unlock()
	if unconfirmed > 0 && s.Host.Flush() == nil {
		rec.announced = unconfirmed
	}
	s.buffer = rec.appendTo(s.buffer[:0])

	for attempt := 1; ; attempt++ {
		try, cancel := context.WithTimeout(ctx, min(time.Duration(attempt)*requestTimeout/2, 2*requestTimeout))
		sequence, err := s.Entries.Append(try, s.buffer)
		cancel()
		if err == nil {
			s.update(func() {
				s.appended, s.unappended = sequence, nil
				s.outbox.confirmed(rec.announced)
			})
			return nil
		}
		if attempt%100 == 3 {
			s.update(func() { s.unappended = fmt.Errorf("cannot append to the stream: %w", err) })
			s.Log.Error().Err(err).Msg("cannot append to the stream, and will keep trying; no learn is acknowledged meanwhile")
		}
		if !sleep(ctx, retryEvery) {
			return ctx.Err()
		}
	}
}

// finish waits to answer what was appended, and says that its events are out.
func (s *sender) finish(ctx context.Context) error {
	if err := s.await(ctx, func() bool { return s.lastOwn >= s.number || s.halting() != nil }); err != nil {
		return err
	}
	if s.holds(func() bool { return s.outbox.unconfirmed == 0 }) {
		return nil
	}
	return s.append(ctx, &entry.Entry{Time: time.Now().UnixNano()})
}

// nudge sees to it that an entry is appended soon, for what travels beside one.
func (r *Replica) nudge() {
	_ = r.Backlog.Add(&entry.Message{Verb: entry.Tick}) // if it is refused, other entries are waiting
}
