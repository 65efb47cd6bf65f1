package features

import (
	"math/bits"
	"slices"

	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

const namesPerPage = 1024

// A dictionary holds the key of every slot, and finds the slot of a key.
type dictionary struct {
	count     int
	nameBytes int
	pages     []namePage
	dirty     page.Dirty

	table codeTable
	// hashes holds the hash of each slot's code, up to the last that is in the table.
	hashes []uint32
	// low takes the place of table for the indices below its length, and holds
	// their slots plus one. Common indices are mostly low, and so share cache lines.
	low     []int32
	indices int // how many are in table

	clock
	pairs sightings
	migration
}

// A namePage holds the keys of namesPerPage slots.
type namePage struct {
	spans []uint32 // an offset into data, above a length of 8 bits
	data  []byte
	waste int // bytes of data that no span covers
}

func (d *dictionary) name(slot int) []byte {
	p := &d.pages[slot/namesPerPage]
	span := p.spans[slot%namesPerPage]
	return p.data[span>>8:][:span&0xFF]
}

// find returns the slot of the key with code c, or none.
func (d *dictionary) find(c code) int32 {
	if c.indexBelow(len(d.low)) {
		return d.low[c.low] - 1
	}
	return d.table.find(c)
}

// prefetchIndices starts to bring the slots of LIBSVM indices into the cache.
func (d *dictionary) prefetchIndices(s *search, indices []int32) {
	s.addresses = vec.Resize(s.addresses, len(indices))
	for i, index := range indices {
		s.addresses[i] = mem.AddressOf(d.low, min(int(index), len(d.low)-1))
	}
	mem.PrefetchAll(s.addresses)
}

// findLocated is [codeTable.findLocated] for slots.
func (d *dictionary) findLocated(s *search) {
	if d.table.findLocated(s); len(d.low)+d.unfolded == 0 {
		return
	}
	s.absent = slices.DeleteFunc(s.absent, func(i int32) bool {
		if c := s.codes[i]; c.indexBelow(len(d.low)) {
			s.numbers[i] = d.low[c.low] - 1
		} else {
			s.numbers[i] = d.findAlias(c)
		}
		return s.numbers[i] != none
	})
}

// push gives key a new slot.
func (d *dictionary) push(key string, c code) {
	if d.count%namesPerPage == 0 {
		var next namePage
		if d.count > 0 { // it will most likely be filled as the last one was
			next = namePage{spans: make([]uint32, 0, namesPerPage), data: make([]byte, 0, len(d.pages[len(d.pages)-1].data)*9/8)}
		}
		d.pages = append(d.pages, next)
	}
	p := &d.pages[len(d.pages)-1]
	p.spans = append(p.spans, 0)
	if d.count++; d.count&(d.count-1) == 0 {
		d.widenLow()
	}
	d.set(d.count-1, key, c)
}

// widenLow takes from the table the indices for which a place in low is worth its room.
func (d *dictionary) widenLow() {
	const placesPerSlot = 16
	if d.indices == 0 {
		return
	}
	for c, slot := range d.table.all {
		if c.indexBelow(placesPerSlot * d.count) {
			d.low = mem.Extend(d.low, 1<<bits.Len64(c.low))
			d.low[c.low] = slot + 1
			d.table.remove(c.hash(), slot)
			d.indices--
		}
	}
}

// replace gives key the slot of another.
func (d *dictionary) replace(slot int, key string, c code) {
	d.dropAlias(int32(slot))
	old := d.name(slot)
	if index := indexOf(view(old)); uint(index) < uint(len(d.low)) {
		d.low[index] = 0
	} else {
		d.table.remove(d.hashes[slot], int32(slot))
		d.indices -= vec.Count(index != none)
	}
	d.nameBytes -= len(old)
	p := &d.pages[slot/namesPerPage]
	p.waste += len(old)
	p.spans[slot%namesPerPage] = 0
	if 2*p.waste > len(p.data) {
		p.compact()
	}
	d.set(slot, key, c)
}

func (d *dictionary) set(slot int, key string, c code) {
	p := &d.pages[slot/namesPerPage]
	start := len(p.data)
	if c.isIndex() {
		p.data = appendIndexKey(p.data, int(c.low))
	} else {
		p.data = append(p.data, key...)
	}
	p.spans[slot%namesPerPage] = uint32(start<<8 | (len(p.data) - start))
	d.nameBytes += len(p.data) - start
	d.dirty.Mark(slot / namesPerPage)
	if c.indexBelow(len(d.low)) {
		d.low[c.low] = int32(slot) + 1
	} else {
		d.table.add(c, int32(slot))
		d.hashes = mem.Extend(d.hashes, slot+1)
		d.hashes[slot], d.indices = c.hash(), d.indices+vec.Count(c.isIndex())
	}
}

func (p *namePage) compact() {
	data := make([]byte, 0, len(p.data))
	for i, span := range p.spans {
		p.spans[i] = uint32(len(data))<<8 | span&0xFF
		data = append(data, p.data[span>>8:][:span&0xFF]...)
	}
	p.data, p.waste = data, 0
}
