package point

import (
	"math"
	"slices"
	"strings"
)

// frameReader takes the parts of a frame from s. Once one is missing or wrong it
// is damaged, and gives zeros.
type frameReader struct {
	s       string
	damaged bool
}

func (r *frameReader) fail() { r.s, r.damaged = "", true }

func (r *frameReader) take(n int) string {
	if uint(n) > uint(len(r.s)) {
		r.fail()
		return ""
	}
	part := r.s[:n]
	r.s = r.s[n:]
	return part
}

func (r *frameReader) byte() byte {
	if part := r.take(1); part != "" {
		return part[0]
	}
	return 0
}

func (r *frameReader) uvarint() (n uint64) {
	for shift := 0; shift < 56; shift += 7 {
		c := r.byte()
		if n |= uint64(c&0x7f) << shift; c < 0x80 {
			return n
		}
	}
	r.fail()
	return 0
}

// count reads how many things follow, each of at least size bytes.
func (r *frameReader) count(size uint64) int {
	var n uint64
	if r.s != "" && r.s[0] < 0x80 {
		n, r.s = uint64(r.s[0]), r.s[1:]
	} else {
		n = r.uvarint()
	}
	if n*size > uint64(len(r.s)) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *frameReader) string() string { return r.take(r.count(1)) }

func (r *frameReader) uint32() uint32 {
	if s := r.take(4); len(s) == 4 {
		return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
	}
	return 0
}

func (r *frameReader) float() float64 {
	if s := r.take(8); s != "" {
		return math.Float64frombits(load64(s))
	}
	return 0
}

// sumOf adds the values up in four lanes, so that no addition waits for the one before.
func sumOf(values []float64) float64 {
	var a, b, c, d float64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+values[0], b+values[1], c+values[2], d+values[3]
	}
	for _, x := range values {
		a += x
	}
	return a + b + c + d
}

// floats fills values, and reports whether all are finite.
func (r *frameReader) floats(values []float64) bool {
	s := r.take(8 * len(values))
	if littleEndian && len(values) > 8 {
		copy(bytesOf(values), s)
		return finite(sumOf(values)) // a sum that overflows only costs a closer look
	}
	sum := 0.0
	for i := range values {
		values[i] = math.Float64frombits(load64(s[8*i:]))
		sum += values[i]
	}
	return finite(sum)
}

func damagedFrame() *Error { return errorf("the binary frame is cut short or damaged") }

func (b *Batch) frame(s string, o *Options) *Error {
	r := frameReader{s: s}
	if r.take(len(frameMagic)) != frameMagic {
		return errorf("this is not a binary frame of points")
	}
	if version := r.byte(); (version < firstVersion || version > untypedVersion) && !r.damaged {
		return errorf("the binary frame has version %d, but this program reads versions %d to %d", version, firstVersion, untypedVersion)
	}
	flags, points := r.byte(), r.uint32()
	b.LabelName = r.string()
	if flags&^(frameSingle|frameAfter) != 0 || checkName(b.LabelName) != nil {
		return damagedFrame()
	}
	if points > MaxPoints && int64(points) <= int64(len(r.s)) {
		return tooManyPoints()
	}
	if flags&frameAfter != 0 {
		b.AfterLabel = int(min(r.uvarint(), MaxFeatures))
	}
	b.Single = flags&frameSingle != 0 && points == 1
	sieve, err := b.frameColumns(&r, o)
	if err != nil {
		return err
	}
	// A new batch would otherwise allocate several times this, a step at a time.
	b.Points = slices.Grow(b.Points, int(min(points, uint32(len(r.s)/16))))
	b.mem.values = slices.Grow(b.mem.values, len(r.s)/8)
	line := 0
	for ; points > 0 && !r.damaged; points-- {
		p := b.begin(line + 1)
		if !sieve && b.plainPoint(&r, p) {
			line++
			continue
		}
		if err := b.framePoint(&r, p, sieve, o); err != nil {
			return err.at(p.Line)
		}
		line = p.Line
	}
	if r.damaged || r.s != "" {
		return damagedFrame()
	}
	return nil
}

// plainPoint reads a point that is a few finite numbers and a short label, on
// which the general path would spend most of its time. It takes nothing from r
// unless it succeeds.
func (b *Batch) plainPoint(r *frameReader, p *Point) bool {
	s, m := r.s, &b.mem
	if len(s) < 5 || s[0]&^isUntyped != 0 || s[1] > 2 {
		return false
	}
	label := s[2 : 2+s[1]]
	n, s := int(s[2+len(label)]), s[3+len(label):]
	if width := len(m.table.columns); n == 0 || n > 8 || len(s) < 8*n || width > 0 && width != n || !isShortNumber(label) {
		return false
	}
	values, sum := m.values, 0.0
	for range n {
		v := math.Float64frombits(load64(s))
		values, sum, s = append(values, v), sum+v, s[8:]
	}
	if !finite(sum) {
		return false
	}
	p.Label, p.Values, p.Untyped = label, values[len(m.values):len(values):len(values)], r.s[0] != 0
	m.values, r.s = values, s
	return true
}

func (b *Batch) framePoint(r *frameReader, p *Point, sieve bool, o *Options) *Error {
	m := &b.mem
	from := m.mark()
	flags := r.byte()
	b.setLabel(p, r.string(), o)
	n := r.count(8)
	m.values = slices.Grow(m.values, n)[:from.values+n]
	allFinite := r.floats(m.values[from.values:])
	if p.Untyped = flags&isUntyped != 0; flags&^isUntyped != 0 {
		if err := m.frameExtras(r, p, flags, from); err != nil && !r.damaged {
			return err
		}
	}
	if r.damaged {
		return damagedFrame()
	}
	if width := len(m.table.columns); width > 0 && (n != width || p.Sparse) {
		return errorf("the point has %d values, but the frame names %d columns", n, width)
	}
	if sieve || flags&hasFields != 0 {
		if err := b.sift(p, from, o); err != nil {
			return err
		}
	}
	if !allFinite {
		if err := b.findInfinity(p, from); err != nil {
			return err
		}
	}
	return b.end(p, from, 0, o)
}

// frameExtras reads the parts of a point that its flags announce.
func (m *memory) frameExtras(r *frameReader, p *Point, flags byte, from mark) *Error {
	if flags&^pointFlags != 0 {
		r.fail()
	}
	if p.Sparse = flags&hasIndex != 0; p.Sparse {
		for range m.values[from.values:] {
			index := int32(r.uint32())
			if index < 0 {
				return errorf("a sparse point needs an index, 0 or more, for each value")
			}
			m.index = push(m.index, index)
		}
	}
	if flags&hasFields != 0 {
		for range r.count(3) {
			m.fields = push(m.fields, m.frameField(r))
		}
	}
	id, importance := "", 1.0
	if flags&hasID != 0 {
		id = r.string()
	}
	if flags&hasImportance != 0 {
		importance = r.float()
	}
	if flags&hasLine != 0 {
		p.Line = int(r.uvarint())
	}
	if p.Sparse {
		if err := m.orderPairs(m.index[from.index:], m.values[from.values:]); err != nil {
			return err
		}
	}
	if importance != 1 {
		if err := p.setImportance(m.spell(importance), importance, Number); err != nil {
			return err
		}
	}
	// An id is echoed in JSON, so it is written anew and not trusted.
	p.ID = id
	return m.setID(p, "id", p.IDText(), !strings.HasPrefix(id, `"`))
}

func (m *memory) frameField(r *frameReader) Field {
	kind := r.byte()
	f := Field{Kind: Kind(kind &^ untypedKind), Untyped: kind&untypedKind != 0}
	f.Name = r.string()
	f.Text = r.string()
	switch f.Kind {
	case Missing, Text, Item:
	case Number, Bool:
		if f.Number = r.float(); math.IsNaN(f.Number) {
			f.Kind, f.Number = Missing, 0
		} else if f.Text == "" {
			f.Text = m.spell(f.Number)
		}
	default:
		r.fail()
	}
	return f
}
