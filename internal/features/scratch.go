package features

import (
	"github.com/margin/margin/point"
)

// A site is a name in a point, matched to the model.
type site struct {
	field *field // nil for a name that the model does not know
	name  string // as written
	key   string
	code  code // of key
	kind  kind // the field's, else the spec's
}

// A cell is one value of a point.
type cell struct {
	site
	value   point.Kind
	untyped bool   // a number that was written as text
	time    moment // in a field of times
	number  float64
	text    string
}

// scratch is the working memory for one point at a time.
type scratch struct {
	header header
	order  order
	// checked is a message's only point, from its Check until its Bind, which need not inspect it again.
	checked *point.Point

	// What inspecting finds.
	cells   []cell
	prefix  int     // how many LIBSVM entries lie in the shape's plain columns
	spare   []int32 // the LIBSVM entries that have no field
	bag     []bagItem
	places  int     // how many leading cells are to be positions of a bare vector
	unknown []int32 // the cells of other fields that are to be added, by key
	extends bool    // whether learning the point would change the shape
	known   bool    // whether the point names a field of the model
	strange bool    // whether it names one that the model lacks
	keys    []byte
	fetched int // never read: keeps the compiler from dropping the reads that fill the cache

	// stamps[id] equals stamp for the fields that the point has.
	stamps []uint32
	stamp  uint32

	// What gathering builds.
	dense  []float64
	search search   // for the cells' fields, and then for sought
	sought []sought // of each of search.codes
	pieces []piece
	prints []print // of each of search.codes that is absent
	texts  []stretch
	hits   []hit
	fresh  []newcomer
	slots  slotList
}

func (w *scratch) begin(fields int) {
	w.forget()
	w.spare, w.unknown, w.keys = w.spare[:0], w.unknown[:0], w.keys[:0]
	w.prefix, w.places, w.extends, w.known = 0, 0, false, false
	if w.stamp++; w.stamp == 0 {
		clear(w.stamps)
		w.stamp = 1
	}
	if n := fields - len(w.stamps); n > 0 {
		w.stamps = append(w.stamps, make([]uint32, n)...)
	}
}

func (w *scratch) has(f *field) bool { return w.stamps[f.id] == w.stamp }

func (w *scratch) forget() {
	clear(w.cells)
	clear(w.bag)
	w.cells, w.bag, w.checked = w.cells[:0], w.bag[:0], nil
}

// release drops what refers to a batch, so that an idle model holds on to no
// message, nor to the room that one huge point took.
func (w *scratch) release() {
	const roomy = 1 << 16
	if max(cap(w.cells), cap(w.sought), cap(w.slots.index), cap(w.fresh), cap(w.keys)/16) > roomy {
		*w = scratch{}
		return
	}
	w.forget()
	w.header.forget()
}
