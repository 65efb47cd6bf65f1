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

// String returns the position as clients get it. Later ones sort later.
func (p Position) String() string { return fmt.Sprintf("%016x%016x", p.Time, p.Sequence) }

// Code writes or reads the position.
func (p *Position) Code(c *page.Coder) {
	page.Int(c, &p.Sequence)
	page.Int(c, &p.Time)
}
