package features

import "math/bits"

// A codeTable maps codes to numbers, by open addressing with linear probing. It is
// one flat array, so that millions of keys cost the garbage collector nothing.
// Its zero value is empty.
type codeTable struct {
	places []place
	count  int
	shift  uint8
}

// A place is a code and its number, laid out to take 16 bytes.
type place struct {
	low    uint64
	high   uint32
	number int32 // plus one; zero in an empty place
}

func (p *place) code() code { return code{p.low, p.high} }

// home returns where the search for c starts.
func (t *codeTable) home(c code) int { return int(c.hash() >> (t.shift & 63)) }

// fetch reads the place at which the search for c starts. Fetching for all of a
// point's keys before any search lets their cache misses overlap.
func (t *codeTable) fetch(c code) int32 {
	if t.count == 0 {
		return 0
	}
	return t.places[t.home(c)].number
}

// find returns the number of c, or none.
func (t *codeTable) find(c code) int32 {
	if t.count == 0 {
		return none
	}
	return t.places[t.seek(c)].number - 1
}

// seek returns the place of c, or the empty one that it would take.
func (t *codeTable) seek(c code) int {
	for at := t.home(c); ; at = (at + 1) & (len(t.places) - 1) {
		if p := &t.places[at]; p.low^c.low|uint64(p.high^c.high) == 0 || p.number == 0 {
			return at
		}
	}
}

func (t *codeTable) set(c code, number int32) {
	if 3*(t.count+1) > 2*len(t.places) {
		t.rebuild(t.count + 1)
	}
	p := &t.places[t.seek(c)]
	if p.number == 0 {
		t.count++
	}
	*p = place{c.low, c.high, number + 1}
}

// remove closes the gap that it leaves, so that searches stay short however
// many keys come and go (Knuth's Algorithm 6.4R). The table must hold c.
func (t *codeTable) remove(c code) {
	hole, mask := t.seek(c), len(t.places)-1
	for at := (hole + 1) & mask; t.places[at].number != 0; at = (at + 1) & mask {
		if home := t.home(t.places[at].code()); (at-home)&mask >= (at-hole)&mask {
			t.places[hole], hole = t.places[at], at
		}
	}
	t.places[hole] = place{}
	t.count--
}

// rebuild moves the table to an array with room for n codes.
func (t *codeTable) rebuild(n int) {
	old, size := t.places, bits.Len(uint(n+n/2+1))
	t.places, t.shift = make([]place, 1<<size), uint8(64-size)
	clear(t.places) // new memory that is first read and then written costs two page faults
	for i := range old {
		if p := &old[i]; p.number != 0 {
			t.places[t.seek(p.code())] = *p
		}
	}
}

// extract removes the codes that take accepts.
func (t *codeTable) extract(take func(c code, number int32) bool) {
	before := t.count
	for i := range t.places {
		if p := &t.places[i]; p.number != 0 && take(p.code(), p.number-1) {
			*p = place{}
			t.count--
		}
	}
	if t.count < before {
		t.rebuild(t.count)
	}
}
