package point

import (
	"encoding/binary"
	"math"
	"slices"
)

// The frame's layout is in docs/frame.md.
const (
	frameMagic = "\x89MGN"

	// A frame has the lowest version that can hold it, so that more daemons can read it.
	firstVersion   = 1
	untypedVersion = 2 // adds isUntyped and untypedKind

	frameCount = 6 // the offset of the number of points

	frameSingle = 1 // the flags of a frame
	frameAfter  = 2
)

// The flags of a point in a frame.
const (
	hasIndex = 1 << iota
	hasFields
	hasID
	hasImportance
	hasLine
	isUntyped
	pointFlags = 1<<iota - 1
)

// untypedKind is added to the kind of a field in a frame, for [Field.Untyped].
const untypedKind = 8

// AppendFrame appends b as a binary frame. It only reads b.
func (b *Batch) AppendFrame(dst []byte) []byte {
	dst, _ = b.AppendFrameUpTo(dst, 0, math.MaxInt)
	return dst
}

// AppendFrameUpTo appends a frame of the points from first on, as many as fit in
// size bytes but at least one. It returns the index of the first point left out.
func (b *Batch) AppendFrameUpTo(dst []byte, first, size int) ([]byte, int) {
	var w FrameWriter
	w.Start(dst, b)
	next := first + w.Add(b.Points[first:], size)
	return w.Bytes(), next
}

// A FrameWriter fills one frame with the points of batches that have the same
// columns. Call Start first.
type FrameWriter struct {
	buf    []byte
	start  int // of the frame in buf
	points int
	line   int // of the last point
}

// Start begins a frame at the end of dst, with the names of b but none of its points.
func (w *FrameWriter) Start(dst []byte, b *Batch) {
	*w = FrameWriter{start: len(dst)}
	flags := byte(0)
	if b.Single {
		flags = frameSingle
	}
	if b.AfterLabel > 0 {
		flags |= frameAfter
	}
	dst = append(append(dst, frameMagic...), firstVersion, flags, 0, 0, 0, 0)
	dst = appendString(dst, b.LabelName)
	if b.AfterLabel > 0 {
		dst = binary.AppendUvarint(dst, uint64(b.AfterLabel))
	}
	dst = binary.AppendUvarint(dst, uint64(len(b.Columns)))
	for _, name := range b.Columns {
		dst = appendString(dst, name)
	}
	w.buf = dst
}

// Add appends the points that keep the frame within size bytes, and returns how
// many. An empty frame takes a point of any size.
func (w *FrameWriter) Add(points []Point, size int) int {
	dst, line, n := w.buf, w.line, 0
	for ; n < len(points); n++ {
		before, p := len(dst), &points[n]
		var untyped bool
		if dst, untyped = p.appendTo(dst, line); len(dst)-w.start > size && w.points+n > 0 {
			dst = dst[:before]
			break
		}
		if untyped {
			dst[w.start+len(frameMagic)] = untypedVersion
		}
		if line++; p.Line > 0 {
			line = p.Line
		}
	}
	w.buf, w.line, w.points = dst, line, w.points+n
	binary.LittleEndian.PutUint32(dst[w.start+frameCount:], uint32(w.points))
	return n
}

// Points returns how many points the frame has.
func (w *FrameWriter) Points() int { return w.points }

// Bytes returns the slice that Start was given, with the frame after it.
func (w *FrameWriter) Bytes() []byte { return w.buf }

// appendTo writes p after a point that was on the given line, and reports
// whether it marked anything as untyped.
func (p *Point) appendTo(dst []byte, line int) (_ []byte, untyped bool) {
	flags := len(dst)
	dst = appendString(append(dst, 0), p.Label)
	dst = appendFloats(binary.AppendUvarint(dst, uint64(len(p.Values))), p.Values)
	if untyped = p.Untyped; untyped {
		dst[flags] |= isUntyped
	}
	if p.Sparse {
		dst[flags] |= hasIndex
		for i := range p.Values {
			index := int32(-1) // which the decoder refuses
			if len(p.Index) == len(p.Values) {
				index = p.Index[i]
			}
			dst = binary.LittleEndian.AppendUint32(dst, uint32(index))
		}
	}
	if len(p.Fields) > 0 {
		dst[flags] |= hasFields
		dst = binary.AppendUvarint(dst, uint64(len(p.Fields)))
		for i := range p.Fields {
			f := &p.Fields[i]
			kind := byte(f.Kind)
			if f.Untyped {
				kind, untyped = kind|untypedKind, true
			}
			dst = appendString(appendString(append(dst, kind), f.Name), f.Text)
			if f.Kind == Number || f.Kind == Bool {
				dst = appendFloat(dst, f.Number)
			}
		}
	}
	if p.ID != "" {
		dst[flags] |= hasID
		dst = appendString(dst, p.ID)
	}
	if p.Importance != 1 {
		dst[flags] |= hasImportance
		dst = appendFloat(dst, p.Importance)
	}
	if p.Line > 0 && p.Line != line+1 {
		dst[flags] |= hasLine
		dst = binary.AppendUvarint(dst, uint64(p.Line))
	}
	return dst, untyped
}

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func appendFloat(dst []byte, v float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
}

func appendFloats(dst []byte, values []float64) []byte {
	if littleEndian && len(values) > 4 {
		return append(dst, bytesOf(values)...)
	}
	dst = slices.Grow(dst, 8*len(values))
	for _, v := range values {
		dst = appendFloat(dst, v)
	}
	return dst
}
