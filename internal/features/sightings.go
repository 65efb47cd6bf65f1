package features

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/internal/page"
)

const (
	// sightingBits sets how many pairs are remembered, and so about how many others may pass before one comes again.
	sightingBits     = 18
	sightingsPerPage = 1 << 12
)

// sightings remembers pairs of words that have come once, and were given no slot.
// Most pairs never come again, and this costs far less than a slot that is soon reused.
// It is empty until the model first reuses a slot.
type sightings struct {
	marks []uint16 // at a place that a pair's imprint decides, more bits of that
	dirty page.Dirty
}

// An imprint is a hash that is the same in every process, as a code is not, so the state may depend on it.
type imprint uint64

func imprintOf(text string) imprint {
	if len(text) <= 8 {
		return imprint(firstBytes(text))
	}
	return imprint(xxhash.Sum64String(text))
}

// pairImprint is never 0.
func pairImprint(field, first, second imprint) imprint {
	mix := func(a, b imprint) imprint {
		hi, lo := bits.Mul64(uint64(a)^0xA0761D6478BD642F, uint64(b)^0xE7037ED1A0B428DB)
		return imprint(hi ^ lo)
	}
	return mix(mix(field, first), second)*0xD6E8FEB86659FD93 | 1
}

func (p imprint) place() int { return int(p >> (64 - sightingBits)) }

func (s *sightings) inUse() bool { return len(s.marks) > 0 }

func (s *sightings) begin() {
	if !s.inUse() {
		s.marks = make([]uint16, 1<<sightingBits)
		for n := range len(s.marks) / sightingsPerPage {
			s.dirty.Mark(n)
		}
	}
}

func (s *sightings) address(p imprint) mem.Address { return mem.AddressOf(s.marks, p.place()) }

// again notes a pair, and reports whether it had been noted.
func (s *sightings) again(p imprint) bool {
	at, mark := p.place(), uint16(p>>(48-sightingBits))
	had := s.marks[at]
	s.marks[at] = mark
	s.dirty.Mark(at / sightingsPerPage)
	return had == mark
}
