package features

import (
	"math"
	"math/bits"

	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/online/vec"
)

// A codeTable finds the number of a code. Numbers count from 0, and each has at
// most one code. It holds no pointer, so that millions of keys cost the garbage
// collector nothing. Its zero value is empty.
//
// A bucket holds a byte of each code's hash, so most searches read one bucket,
// and one code if they succeed. The codes lie in the order of their numbers, so
// those that came first, which are the common ones, share cache lines.
type codeTable struct {
	buckets []bucket
	codes   []packedCode
	count   int
	shift   uint8
}

// A bucket takes half a cache line. A code whose bucket is full goes to the next.
type bucket struct {
	// tags has a byte for each place, which is 0 while it is empty. The top two
	// bytes count the codes that have passed this bucket for a later one.
	tags    uint64
	numbers [places]int32
}

const (
	places    = 6
	placeOnes = 0x010101010101
	onePassed = 1 << (8 * places)
	// cachedCodes is how many codes a table can have and stay in the cache.
	cachedCodes = 1 << 14
)

// A packedCode is a code without its padding.
type packedCode [3]uint32

// noCode is the code of no key, and marks a number that has none.
var noCode = code{low: math.MaxUint64}

func (c code) packed() packedCode { return packedCode{uint32(c.low), uint32(c.low >> 32), c.high} }

func (p *packedCode) code() code { return code{uint64(p[0]) | uint64(p[1])<<32, p[2]} }

// tagOf returns a byte of a hash that no bucket's number uses, and is not 0.
func tagOf(hash uint64) uint64 { return hash>>24&0xFF | 1 }

// tagged returns the top bit of each byte of the bucket that is this tag.
func (b *bucket) tagged(tag uint64) uint64 {
	const low = 0x7F * placeOnes
	differ := b.tags ^ tag*placeOnes
	return ^(differ&low + low | differ) & (0x80 * placeOnes)
}

func firstPlace(tagged uint64) int { return bits.TrailingZeros64(tagged) >> 3 }

// home returns the bucket at which the search for a hash starts.
func (t *codeTable) home(hash uint64) int { return int(hash >> (t.shift & 63)) }

func (t *codeTable) after(at int) int { return (at + 1) & (len(t.buckets) - 1) }

// guess returns the number that a code most likely has, or 0 where it surely has none here.
// It has no branch on what it reads, so that the cache misses of many calls overlap.
func (t *codeTable) guess(hash uint64) int32 {
	b := &t.buckets[t.home(hash)]
	tagged := b.tagged(tagOf(hash))
	return b.numbers[firstPlace(tagged|1<<(8*places-1))] & int32(-int64(tagged)>>63)
}

// find returns the number of c, or none.
func (t *codeTable) find(c code) int32 {
	hash := c.hash()
	for at, left := t.home(hash), len(t.buckets); left > 0; at, left = t.after(at), left-1 {
		b := &t.buckets[at]
		for tagged := b.tagged(tagOf(hash)); tagged != 0; tagged &= tagged - 1 {
			if number := b.numbers[firstPlace(tagged)]; t.codes[number].code() == c {
				return number
			}
		}
		if b.tags < onePassed {
			break
		}
	}
	return none
}

// A search is the working memory of [codeTable.findAll].
type search struct {
	codes   []code
	hashes  []uint64
	numbers []int32
	fetched uint64 // never read: keeps the compiler from dropping the reads that fill the cache
}

// findAll sets s.numbers to those of s.codes, or none. All codes take each step
// before any takes the next, so that they wait for memory together.
func (t *codeTable) findAll(s *search) {
	codes := s.codes
	numbers := vec.Resize(s.numbers, len(codes))
	if s.numbers = numbers; t.count == 0 {
		for i := range numbers {
			numbers[i] = none
		}
		return
	}
	hashes := vec.Resize(s.hashes, len(codes))
	s.hashes = hashes
	var fetched uint64
	for i, c := range codes {
		hashes[i] = c.hash()
		fetched += t.buckets[t.home(hashes[i])].tags
	}
	for i, hash := range hashes {
		numbers[i] = t.guess(hash)
	}
	for _, number := range numbers {
		fetched += uint64(t.codes[number][1])
	}
	s.fetched = fetched
	for i, c := range codes {
		if t.codes[numbers[i]].code() != c {
			numbers[i] = t.find(c)
		}
	}
}

// add gives c, which the table lacks, a number that has no code.
func (t *codeTable) add(c code, number int32) {
	if t.count++; 2*t.count > 7*len(t.buckets) {
		t.rebuild(max(2, 2*len(t.buckets)))
	}
	if int(number) >= len(t.codes) {
		t.extendCodes(int(number) + 1)
	}
	t.codes[number] = c.packed()
	t.place(c.hash(), number)
}

func (t *codeTable) extendCodes(n int) {
	had := len(t.codes)
	t.codes = mem.Extend(t.codes, n)
	for i := had; i < n; i++ {
		t.codes[i] = noCode.packed()
	}
}

func (t *codeTable) place(hash uint64, number int32) {
	for at := t.home(hash); ; at = t.after(at) {
		b := &t.buckets[at]
		if empty := b.tagged(0); empty != 0 {
			b.tags |= tagOf(hash) << (8 * firstPlace(empty))
			b.numbers[firstPlace(empty)] = number
			return
		}
		b.tags += onePassed
	}
}

// has reports whether a number has a code.
func (t *codeTable) has(number int32) bool {
	return int(number) < len(t.codes) && t.codes[number].code() != noCode
}

// remove takes away the code of a number that has one.
func (t *codeTable) remove(number int32) {
	hash := t.codes[number].code().hash()
	t.codes[number] = noCode.packed()
	t.count--
	for at := t.home(hash); ; at = t.after(at) {
		b := &t.buckets[at]
		for tagged := b.tagged(tagOf(hash)); tagged != 0; tagged &= tagged - 1 {
			if b.numbers[firstPlace(tagged)] == number {
				b.tags &^= 0xFF << (8 * firstPlace(tagged))
				return
			}
		}
		b.tags -= onePassed
	}
}

// prefetch starts to bring the bucket of c into the cache.
func (t *codeTable) prefetch(c code) {
	if t.count > cachedCodes {
		mem.Prefetch(&t.buckets[t.home(c.hash())])
	}
}

// prefetchNumber is prefetch for the code of a number.
func (t *codeTable) prefetchNumber(number int) {
	if number < len(t.codes) {
		t.prefetch(t.codes[number].code())
	}
}

// rebuild moves the table to so many buckets, a power of two.
func (t *codeTable) rebuild(buckets int) {
	const ahead = 16
	t.buckets, t.shift = mem.Table[bucket](buckets), uint8(64-bits.TrailingZeros(uint(buckets)))
	for number := range t.codes {
		t.prefetchNumber(number + ahead)
		if c := t.codes[number].code(); c != noCode {
			t.place(c.hash(), int32(number))
		}
	}
}
