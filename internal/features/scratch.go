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
	look
	// ahead, unless nil, is for the point after the one being bound; see [Binder.lookAt].
	ahead *look

	header header
	order  order
	// checked is a message's only point, from its Check until its Bind, which need not inspect it again.
	checked *point.Point
	fetched int // never read: keeps the compiler from dropping the reads that fill the cache

	// What gathering builds.
	dense    []float64
	imprints []imprint // of each of search.codes that is absent
	notLow   []int32   // the spare entries that [findLow] leaves
	hits     []hit
	fresh    []newcomer
	slots    slotList
}

// A look is what is known of a point before any of its slots is.
type look struct {
	// of is the point, once its sparse features are listed too.
	of *point.Point

	// What inspecting finds.
	cells   []cell
	prefix  int     // how many LIBSVM entries lie in the shape's plain columns
	spare   []int32 // the LIBSVM entries that have no field; it may be a part of counting
	room    []int32 // the memory of any other spare
	bag     []bagItem
	places  int     // how many leading cells are to be positions of a bare vector
	unknown []int32 // the cells of other fields that are to be added, by key
	extends bool    // whether learning the point would change the shape
	known   bool    // whether the point names a field of the model
	strange bool    // whether it names one that the model lacks
	keys    []byte

	// stamps[id] equals stamp for the fields that the point has.
	stamps []uint32
	stamp  uint32

	// What listing adds.
	search search   // for the cells' fields, and then for sought
	sought []sought // of each of search.codes
	pieces []piece
	texts  []stretch
}

func (w *scratch) begin(fields int) {
	w.forget()
	w.checked = nil
	w.spare, w.unknown, w.keys = nil, w.unknown[:0], w.keys[:0]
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

// forgetAhead drops what was found out about points that are yet to be bound.
func (w *scratch) forgetAhead() {
	w.checked = nil
	if w.ahead != nil {
		w.ahead.forget()
	}
}

func (l *look) forget() {
	clear(l.cells)
	clear(l.bag)
	l.cells, l.bag, l.of = l.cells[:0], l.bag[:0], nil
}

// release drops what refers to a batch, so that an idle model holds on to no
// message, nor to the room that one huge point took.
func (w *scratch) release() {
	const roomy = 1 << 16
	isRoomy := func(l *look) bool { return l != nil && max(cap(l.cells), cap(l.sought), cap(l.keys)/16) > roomy }
	if isRoomy(&w.look) || isRoomy(w.ahead) || max(cap(w.slots.index), cap(w.fresh)) > roomy {
		*w = scratch{}
		return
	}
	w.forget()
	w.forgetAhead()
	w.header.forget()
}
