package point

import (
	"encoding/binary"
	"math"
	"slices"
)

// The frame's layout is in docs/points.md.
const (
	frameMagic   = "\x89MGN"
	frameVersion = 1

	frameSingle = 1 // the one flag of a frame
)

// The flags of a point in a frame.
const (
	hasIndex = 1 << iota
	hasFields
	hasID
	hasImportance
	hasLine
	pointFlags = 1<<iota - 1
)

// AppendFrame appends b as a binary frame. It only reads b.
func (b *Batch) AppendFrame(dst []byte) []byte {
	dst, _ = b.AppendFrameUpTo(dst, 0, math.MaxInt)
	return dst
}

// AppendFrameUpTo appends a frame of the points from first on, as many as fit in
// size bytes but at least one. It returns the index of the first point left out.
func (b *Batch) AppendFrameUpTo(dst []byte, first, size int) ([]byte, int) {
	start := len(dst)
	flags := byte(0)
	if b.Single {
		flags = frameSingle
	}
	dst = append(append(dst, frameMagic...), frameVersion, flags, 0, 0, 0, 0)
	count := len(dst) - 4
	dst = appendString(dst, b.LabelName)
	dst = binary.AppendUvarint(dst, uint64(len(b.Columns)))
	for _, name := range b.Columns {
		dst = appendString(dst, name)
	}
	next, line := first, 0
	for ; next < len(b.Points); next++ {
		before := len(dst)
		p := &b.Points[next]
		if dst = p.appendTo(dst, line); len(dst)-start > size && next > first {
			dst = dst[:before]
			break
		}
		if line++; p.Line > 0 {
			line = p.Line
		}
	}
	binary.LittleEndian.PutUint32(dst[count:], uint32(next-first))
	return dst, next
}

// appendTo writes p after a point that was on the given line.
func (p *Point) appendTo(dst []byte, line int) []byte {
	flags := len(dst)
	dst = appendString(append(dst, 0), p.Label)
	dst = appendFloats(binary.AppendUvarint(dst, uint64(len(p.Values))), p.Values)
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
			dst = appendString(appendString(append(dst, byte(f.Kind)), f.Name), f.Text)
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
	return dst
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
