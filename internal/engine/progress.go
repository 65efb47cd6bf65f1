package engine

import (
	"maps"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/page"
)

// progress follows entries from their routing until the store holds all their effects.
//
// The store's place is that of the last entry up to which every model is saved.
// A model that is saved beyond it has a mark, stored in the same commit. A replica
// reads its stream again from the place, and each model passes over the entries
// up to its mark, so every message is applied exactly once.
type progress struct {
	routed, stored order
	flights        fifo[*flight] // the entries after stored's
	finished       int           // how many of them every lane has passed
	launched, aged uint64        // numbers of entries
	reach          entry.Position

	ahead map[string]mark // by name
	// furthest is the last entry that the store may hold any effect of.
	furthest entry.Position

	pending  Pending
	released []*entry.Entry
	done     []Finished
}

// A mark is how far one model has come.
type mark struct {
	// reach covers every entry up to the model's last, even if the servers' clocks disagree.
	reach  entry.Position
	number uint64 // of that entry, or 0 if the mark was loaded
}

// A flight is an entry on its way through the lanes and into the store.
type flight struct {
	Finished
	entry    *entry.Entry // nil once it is released
	header   entry.Entry  // without its messages
	number   uint64       // counts the entries routed since the engine was made
	position string       // the place's token, or "" for a single daemon
	reach    entry.Position

	jobs      int // not yet applied
	borrowers int // jobs that use the entry's own messages
	unsaved   int // lanes whose first unsaved effect is of this entry

	digesting bool
	digests   map[string]string // by name
}

// Finished is the merged result of an entry that every lane has passed.
type Finished struct {
	Place entry.Place
	// Result has the events and answers of all models, and the verdicts of comparisons only.
	model.Result
	// Compare says that the entry asks replicas to compare their digests, and Digest
	// is a hash of all that every model had learned by then, if it could be made.
	Compare bool
	Digest  string
}

// launch starts an entry's flight, and reports whether the entry is new.
func (p *progress) launch(en *entry.Entry) (f *flight, fresh bool) {
	fresh = p.routed.admit(en)
	p.launched++
	// Routing itself counts as a job and a borrower, so that neither count is 0 too soon.
	f = &flight{entry: en, header: *en, number: p.launched, jobs: 1, borrowers: 1}
	f.header.Messages, f.Place = nil, p.routed.place
	if en.Origin == "" { // a single daemon never meets an entry again
		clear(p.ahead)
	} else {
		p.reach = entry.Position{Sequence: en.Position.Sequence, Time: max(p.reach.Time, en.Position.Time)}
		f.position, f.reach = f.Place.Token(), p.reach
	}
	if !p.furthest.Covers(en.Position) || en.Origin == "" {
		p.furthest = en.Position
	}
	p.flights.push(f)
	return f, fresh
}

// passed reports whether the stored model of that name already has the entry's effects.
func (p *progress) passed(name string, f *flight) bool {
	m, ok := p.ahead[name]
	return ok && m.number == 0 && m.reach.Covers(f.header.Position)
}

// level reports whether no stored model is beyond a position, so that a digest there can be made.
func (p *progress) level(at entry.Position) bool {
	for _, m := range p.ahead {
		if m.number == 0 && m.reach.Covers(at) {
			return false
		}
	}
	return true
}

func (f *flight) merge(name string, t *Task) {
	f.Events, f.Answers, f.Learned = append(f.Events, t.Result.Events...), append(f.Answers, t.Result.Answers...), f.Learned+t.Result.Learned
	if t.digest != "" {
		if f.digests == nil {
			f.digests = map[string]string{}
		}
		f.digests[name] = t.digest
	}
}

// land ends one job of an entry, and moves on past all that this completes.
func (p *progress) land(f *flight) {
	if f.jobs--; f.jobs > 0 {
		return
	}
	for ; p.finished < p.flights.len() && (*p.flights.at(p.finished)).jobs == 0; p.finished++ {
		f := *p.flights.at(p.finished)
		if f.digesting {
			f.Digest = combine(f.digests)
		}
		p.done = append(p.done, f.Finished)
		f.Finished, f.digests = Finished{}, nil
	}
	p.advance()
}

// advance moves the store's place past the entries whose effects are all in commits.
func (p *progress) advance() {
	for ; p.finished > 0 && (*p.flights.at(0)).unsaved == 0; p.finished-- {
		f := p.flights.pop()
		if p.stored.admit(&f.header); f.header.Seed {
			// The stream may have been made again, and would never reach an old mark.
			maps.DeleteFunc(p.ahead, func(_ string, m mark) bool { return m.number == 0 && m.reach.Time < f.header.Position.Time })
		}
	}
}

// storedNumber returns the number of the entry at the store's place.
func (p *progress) storedNumber() uint64 { return p.launched - uint64(p.flights.len()) }

// Finished returns the entries that every lane has passed since the last call, in order.
func (e *Engine) Finished() []Finished {
	done := e.done
	e.done = nil
	return done
}

// Place returns the place of the last entry routed. A single daemon counts its
// entries, and leaves the times zero.
func (e *Engine) Place() entry.Place { return e.routed.place }

// Furthest returns the position of the last entry of the replicas' stream that
// any model may have applied. After [Load] it can be beyond [Engine.Place].
func (e *Engine) Furthest() entry.Position { return e.furthest }

// Routed returns how many entries were routed since the engine was made.
func (e *Engine) Routed() uint64 { return e.launched }

// Applied returns how many of the entries routed every lane has passed.
func (e *Engine) Applied() uint64 { return e.storedNumber() + uint64(e.finished) }

// Stored returns how many of the entries routed have all their effects in commits.
func (e *Engine) Stored() uint64 { return e.storedNumber() }

// savePlace passes the pages that say how far the store has come to put.
func (p *progress) savePlace(put page.Put) {
	maps.DeleteFunc(p.ahead, func(_ string, m mark) bool {
		if m.number == 0 {
			return m.reach.Sequence <= p.stored.place.Sequence
		}
		return m.number <= p.storedNumber()
	})
	at := &p.stored
	if p.furthest == (entry.Position{}) { // a single daemon's place only counts entries
		at = &p.routed
	}
	put(orderKey, page.Encode(at.code))
	if len(p.ahead) == 0 {
		put(aheadKey, nil)
	} else {
		put(aheadKey, page.Encode(p.codeAhead))
	}
}

func (p *progress) codeAhead(c *page.Coder) {
	p.furthest.Code(c)
	names := slices.Sorted(maps.Keys(p.ahead))
	page.List(c, &names, func(c *page.Coder, name *string) {
		c.Text(name)
		m := p.ahead[*name]
		m.reach.Code(c)
		p.ahead[*name] = m
	})
}
