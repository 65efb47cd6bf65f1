package features

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/margin/margin/internal/page"
)

const namesPerPage = 1024

// A dictionary holds the key of every slot, and finds the slot of a key. It is
// a few flat arrays, so that millions of keys cost the garbage collector nothing.
type dictionary struct {
	count     int
	nameBytes int
	pages     []namePage
	dirty     page.Dirty

	// table is open addressing with linear probing. An entry is a key's code
	// above its slot plus one, and zero is empty.
	table []uint64
	shift uint8
	// low takes the place of table for the indices below its length, and holds
	// their slots plus one. Common indices are mostly low, and so share cache lines.
	low []int32

	clock
}

// A namePage holds the keys of namesPerPage slots.
type namePage struct {
	spans []uint32 // an offset into data, above a length of 8 bits
	data  []byte
	waste int // bytes of data that no span covers
}

// The seed decides only where entries lie in the table, which is never saved.
var seed = maphash.MakeSeed()

// exact marks the code of x<i>, which is i itself: LIBSVM indices are found
// without spelling or comparing a key.
const exact = 1 << 31

func codeOf(key string) uint32 {
	if index := indexOf(key); index != none {
		return exact | uint32(index)
	}
	return uint32(maphash.String(seed, key)) &^ exact
}

var salt = maphash.String(seed, "salt")

// home returns where the search for code starts.
func (d *dictionary) home(code uint32) int {
	hi, lo := bits.Mul64(uint64(code)^salt, 0x9E3779B97F4A7C15)
	return int((hi ^ lo) * 0xD6E8FEB86659FD93 >> (d.shift & 63))
}

func (d *dictionary) name(slot int) []byte {
	p := &d.pages[slot/namesPerPage]
	span := p.spans[slot%namesPerPage]
	return p.data[span>>8:][:span&0xFF]
}

func (d *dictionary) find(key string) int32 { return d.search(codeOf(key), key) }

func (d *dictionary) findIndex(index int32) int32 { return d.search(exact|uint32(index), "") }

// isLow reports whether code is that of an index with a place in d.low.
func (d *dictionary) isLow(code uint32) bool { return uint(code^exact) < uint(len(d.low)) }

// fetch reads the entry at which the search for an index starts.
func (d *dictionary) fetch(index int32) uint64 {
	switch code := exact | uint32(index); {
	case d.isLow(code):
		return uint64(d.low[index])
	case d.count > 0:
		return d.table[d.home(code)]
	}
	return 0
}

// fetchNames reads what the searches for keys most likely will. A search reads
// the table, then a span, then a name, and may miss the cache each time. Taking
// every key one step at a time lets the misses overlap.
func (d *dictionary) fetchNames(keys []newcomer) (sum uint64) {
	if d.count == 0 {
		return 0
	}
	var room [32]uint32
	for keys := range slices.Chunk(keys, len(room)) {
		slots := room[:len(keys)]
		for i := range keys {
			slots[i] = max(uint32(d.table[d.home(keys[i].code)]), 1) - 1
		}
		for _, slot := range slots {
			if name := d.name(int(slot)); len(name) > 0 {
				sum += uint64(name[0])
			}
		}
	}
	return sum
}

func (d *dictionary) search(code uint32, key string) int32 {
	if d.isLow(code) {
		return d.low[code^exact] - 1
	}
	if d.count == 0 {
		return none
	}
	for at := d.home(code); ; at = (at + 1) & (len(d.table) - 1) {
		entry := d.table[at]
		if entry == 0 {
			return none
		}
		if slot := int32(entry) - 1; uint32(entry>>32) == code && (code&exact != 0 || string(d.name(int(slot))) == key) {
			return slot
		}
	}
}

// push gives key a new slot.
func (d *dictionary) push(key string) {
	if d.count%namesPerPage == 0 {
		d.pages = append(d.pages, namePage{})
	}
	p := &d.pages[len(d.pages)-1]
	p.spans = append(p.spans, 0)
	d.count++
	if 3*d.count > 2*len(d.table) {
		d.rehash(max(16, 2*len(d.table)))
	}
	d.set(d.count-1, key)
}

// replace gives key the slot of another.
func (d *dictionary) replace(slot int, key string) {
	old := d.name(slot)
	d.remove(entryOf(view(old), slot))
	d.nameBytes -= len(old)
	p := &d.pages[slot/namesPerPage]
	p.waste += len(old)
	p.spans[slot%namesPerPage] = 0
	if 2*p.waste > len(p.data) {
		p.compact()
	}
	d.set(slot, key)
}

func (d *dictionary) set(slot int, key string) {
	p := &d.pages[slot/namesPerPage]
	p.spans[slot%namesPerPage] = uint32(len(p.data)<<8 | len(key))
	p.data = append(p.data, key...)
	d.nameBytes += len(key)
	d.dirty.Mark(slot / namesPerPage)
	d.insert(entryOf(key, slot))
}

func entryOf(key string, slot int) uint64 { return uint64(codeOf(key))<<32 | uint64(slot+1) }

func (p *namePage) compact() {
	data := make([]byte, 0, len(p.data))
	for i, span := range p.spans {
		p.spans[i] = uint32(len(data))<<8 | span&0xFF
		data = append(data, p.data[span>>8:][:span&0xFF]...)
	}
	p.data, p.waste = data, 0
}

func (d *dictionary) insert(entry uint64) {
	code := uint32(entry >> 32)
	if d.isLow(code) {
		d.low[code^exact] = int32(entry)
		return
	}
	at := d.home(code)
	for d.table[at] != 0 {
		at = (at + 1) & (len(d.table) - 1)
	}
	d.table[at] = entry
}

// remove closes the gap that it leaves, so that searches stay short however
// many keys come and go (Knuth's Algorithm 6.4R).
func (d *dictionary) remove(entry uint64) {
	code, mask := uint32(entry>>32), len(d.table)-1
	if d.isLow(code) {
		d.low[code^exact] = 0
		return
	}
	hole := d.home(code)
	for d.table[hole] != entry {
		hole = (hole + 1) & mask
	}
	for at := (hole + 1) & mask; d.table[at] != 0; at = (at + 1) & mask {
		if home := d.home(uint32(d.table[at] >> 32)); (at-home)&mask >= (at-hole)&mask {
			d.table[hole], hole = d.table[at], at
		}
	}
	d.table[hole] = 0
}

func (d *dictionary) rehash(size int) {
	old := d.table
	d.table, d.shift = make([]uint64, size), uint8(64-bits.TrailingZeros(uint(size)))
	if len(d.low) > 0 || slices.ContainsFunc(old, func(entry uint64) bool { return entry>>32&exact != 0 }) {
		d.low = append(d.low, make([]int32, 2*size-len(d.low))...)
	}
	for _, entry := range old {
		if entry != 0 {
			d.insert(entry)
		}
	}
}
