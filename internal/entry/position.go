package entry

import (
	"fmt"

	"github.com/margin/margin/internal/page"
)

// A Position is a place in a JetStream stream. A stream that loses its tail
// reuses sequence numbers, so the time of the message there is part of it.
type Position struct {
	Sequence uint64
	Time     int64
}

// Covers reports whether a reader at p has already passed other.
func (p Position) Covers(other Position) bool {
	return other.Sequence <= p.Sequence && other.Time <= p.Time
}

// A Place is how far an engine has come, and in which history.
type Place struct {
	Position
	// Began is the time of the history's first entry in the replicas' stream,
	// and Seeded says that this was a seed. A single daemon has neither.
	Began  int64
	Seeded bool
}

// Token returns the place as clients get it. Later ones sort later, even where
// the servers' clocks disagree.
func (p Place) Token() string { return fmt.Sprintf("%016x%016x", p.Began, p.Sequence) }

// Code writes or reads the place.
func (p *Place) Code(c *page.Coder) {
	p.Position.Code(c)
	page.Int(c, &p.Began)
	c.Bool(&p.Seeded)
}

// Code writes or reads the position.
func (p *Position) Code(c *page.Coder) {
	page.Int(c, &p.Sequence)
	page.Int(c, &p.Time)
}
