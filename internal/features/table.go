package features

import (
	"math/bits"

	"github.com/margin/margin/internal/avx2"
	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/online/vec"
)

// A codeTable finds the number of a code, which is below 2²². It holds no pointer,
// so that millions of keys cost the garbage collector nothing, and most searches
// read one cache line. Its zero value is empty.
type codeTable struct {
	buckets []bucket
	count   int
	shift   uint8
}

// A bucket takes a cache line. A code whose bucket is full goes to the next.
type bucket struct {
	lows [places]uint64 // of the codes
	// rests holds the high part of each code above its number plus one, which is 0 while the
	// place is empty. The bits between count, in the first, the codes that have passed for a later bucket.
	rests [places]uint64
}

const (
	places = 4

	onePassed  = 1 << 23
	numberBits = onePassed - 1
	passedBits = 1<<32 - onePassed
)

func numberIn(rest uint64) int32 { return int32(rest&numberBits) - 1 }

func (b *bucket) number(place int) int32 { return numberIn(b.rests[place]) }

func (b *bucket) code(place int) code { return code{b.lows[place], uint32(b.rests[place] >> 32)} }

// pass changes the count of the codes that have passed. One that has reached its top stays there.
func (b *bucket) pass(by int) {
	if b.rests[0]&passedBits != passedBits {
		b.rests[0] += uint64(by * onePassed)
	}
}

// home returns the bucket at which the search for a hash starts.
func (t *codeTable) home(hash uint32) int { return int(hash >> (t.shift & 31)) }

func (t *codeTable) after(at int) int { return (at + 1) & (len(t.buckets) - 1) }

// find returns the number of c, or none.
func (t *codeTable) find(c code) int32 {
	if rest := t.restOf(c, t.home(c.hash())); rest != nil {
		return numberIn(*rest)
	}
	return none
}

// restOf returns the place of c, whose first bucket is at, or nil.
func (t *codeTable) restOf(c code, at int) *uint64 {
	for range t.buckets {
		b := &t.buckets[at]
		for place := range places {
			if b.lows[place] == c.low && b.code(place) == c && b.number(place) != none {
				return &b.rests[place]
			}
		}
		if b.rests[0]&passedBits == 0 {
			break
		}
		at = t.after(at)
	}
	return nil
}

// set gives c a number, in place of any that it has.
func (t *codeTable) set(c code, number int32) {
	if rest := t.restOf(c, t.home(c.hash())); rest != nil {
		*rest = *rest&^numberBits | uint64(number+1)
	} else {
		t.add(c, number)
	}
}

// A search is the working memory of [codeTable.findAll].
type search struct {
	codes   []code
	numbers []int32
	absent  []int32 // the places in codes of those that have no number, in order

	homes     []int32 // each code's first bucket, in a table of so many buckets
	buckets   int
	addresses []mem.Address
}

// findAll sets s.numbers to those of s.codes, or none.
func (t *codeTable) findAll(s *search) {
	t.locate(s)
	t.findLocated(s)
}

// locate finds the first bucket of each code and starts to fetch it, so that all wait for memory together.
func (t *codeTable) locate(s *search) {
	s.homes, s.buckets = vec.Resize(s.homes, len(s.codes)), len(t.buckets)
	if avx2.Present && len(t.buckets) > 0 && len(s.codes) > 0 {
		avx2.Locate(s.homes, &s.codes[0].low, &t.buckets[0].lows[0], int(t.shift), (*[2]uint64)(salts[1:]))
		return
	}
	s.addresses = vec.Resize(s.addresses, len(s.codes))
	for i, c := range s.codes {
		s.homes[i] = int32(t.home(c.hash()))
		s.addresses[i] = mem.AddressOf(t.buckets, int(s.homes[i]))
	}
	mem.PrefetchAll(s.addresses)
}

// findLocated is the rest of findAll. The table may have changed since locate.
func (t *codeTable) findLocated(s *search) {
	if s.buckets != len(t.buckets) {
		t.locate(s)
	}
	n := len(s.codes)
	s.numbers, s.absent = vec.Resize(s.numbers, n), vec.Resize(s.absent, n)
	if !avx2.Present || len(t.buckets) == 0 || n == 0 {
		s.absent = s.absent[:0]
		for i := range s.codes {
			t.finish(s, i)
		}
		return
	}
	missed := s.absent[:avx2.Probe(s.numbers, s.homes[:n], s.absent, &s.codes[0].low, &t.buckets[0].lows[0])]
	s.absent = s.absent[:0]
	for _, i := range missed {
		if s.numbers[i] == none {
			s.absent = append(s.absent, i)
		} else {
			t.finish(s, int(i))
		}
	}
}

// finish searches for code i from its first bucket on.
func (t *codeTable) finish(s *search, i int) {
	if rest := t.restOf(s.codes[i], int(s.homes[i])); rest != nil {
		s.numbers[i] = numberIn(*rest)
	} else {
		s.numbers[i], s.absent = none, append(s.absent, int32(i))
	}
}

// add gives c, which the table lacks, a number.
func (t *codeTable) add(c code, number int32) {
	if t.count++; 8*t.count > 5*places*len(t.buckets) {
		t.rebuild(max(2, 2*len(t.buckets)))
	}
	t.place(c, number)
}

func (t *codeTable) place(c code, number int32) {
	for at := t.home(c.hash()); ; at = t.after(at) {
		b := &t.buckets[at]
		isEmpty := func(place int) uint { return uint(vec.Count(b.rests[place]&numberBits == 0)) << place }
		if empty := isEmpty(0) | isEmpty(1) | isEmpty(2) | isEmpty(3); empty != 0 {
			place := bits.TrailingZeros(empty) % places
			b.lows[place] = c.low
			b.rests[place] |= uint64(c.high)<<32 | uint64(number+1)
			return
		}
		b.pass(1)
	}
}

// remove takes away a code that the table has with this hash and number, which no other code has.
func (t *codeTable) remove(hash uint32, number int32) {
	t.count--
	for at := t.home(hash); ; at = t.after(at) {
		b := &t.buckets[at]
		for place := range places {
			if b.number(place) == number {
				b.lows[place] = 0
				b.rests[place] &= passedBits
				return
			}
		}
		b.pass(-1)
	}
}

// all yields each code with its number, in no fixed order. The one that was last yielded may be removed.
func (t *codeTable) all(yield func(code, int32) bool) {
	for at := range t.buckets {
		b := &t.buckets[at]
		for place := range places {
			if number := b.number(place); number != none && !yield(b.code(place), number) {
				return
			}
		}
	}
}

// prefetch starts to bring the bucket of a hash into the cache.
func (t *codeTable) prefetch(hash uint32) { mem.Prefetch(mem.AddressOf(t.buckets, t.home(hash))) }

// rebuild moves the table to so many buckets, a power of two.
func (t *codeTable) rebuild(buckets int) {
	old := *t
	t.buckets, t.shift = mem.Table[bucket](buckets), uint8(32-bits.TrailingZeros(uint(buckets)))
	for c, number := range old.all {
		t.place(c, number)
	}
}
