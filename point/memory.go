package point

import (
	"encoding/binary"
	"strconv"
	"unsafe"

	vectorUTF8 "github.com/segmentio/asm/utf8"
)

// memory backs a batch's slices and strings. Each pool only grows during a
// decode, so what was handed out stays valid even when a pool moves.
type memory struct {
	values []float64
	index  []int32
	fields []Field
	text   []byte

	unchecked string // the input, if it is text, until allUTF8 has looked at it
	isUTF8    bool

	path    []byte // the dotted path of the JSON value being read
	scratch []byte
	pairs   []pair
	given   []arffValue
	// absentLabel is the word for a missing value that the point being read has as its label.
	absentLabel string
	table       table
	options     Options
}

// grow makes room for n more by doubling. Points keep a pool's earlier arrays
// alive, and under append's smaller steps those come to four times the last.
func grow[T any](pool []T, n int) []T {
	if n > cap(pool)-len(pool) {
		return append(make([]T, 0, 2*len(pool)+n), pool...)
	}
	return pool
}

func push[T any](pool []T, v T) []T {
	n := len(pool)
	if n == cap(pool) {
		pool = grow(pool, 1)
	}
	pool = pool[:n+1]
	pool[n] = v
	return pool
}

// A mark is where one point's features start in the pools.
type mark struct{ values, index, fields int }

func (m *memory) mark() mark { return mark{len(m.values), len(m.index), len(m.fields)} }

func (m *memory) features(from mark) int {
	return len(m.values) - from.values + len(m.fields) - from.fields
}

// give hands p the features added since from.
func (m *memory) give(p *Point, from mark) {
	if n := len(m.values); n > from.values {
		p.Values = m.values[from.values:n:n]
	}
	if n := len(m.index); n > from.index {
		p.Index = m.index[from.index:n:n]
	}
	if n := len(m.fields); n > from.fields {
		p.Fields = m.fields[from.fields:n:n]
	}
}

func (m *memory) textFrom(start int) string { return view(m.text[start:]) }

func (m *memory) keep(text []byte) string {
	start := len(m.text)
	m.text = append(grow(m.text, len(text)), text...)
	return m.textFrom(start)
}

func (m *memory) spell(v float64) string {
	start := len(m.text)
	m.text = appendNumber(m.text, v)
	return m.textFrom(start)
}

func appendNumber(dst []byte, v float64) []byte {
	if v > -1e21 && v < 1e21 && (v == 0 || v >= 1e-6 || v <= -1e-6) {
		return strconv.AppendFloat(dst, v, 'f', -1, 64)
	}
	return strconv.AppendFloat(dst, v, 'g', -1, 64)
}

// view reads bytes as a string without copying them.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// allUTF8 reports whether the whole input is UTF-8, so that no part of it needs a
// check. It looks when it is first asked, which input without text never does.
func (m *memory) allUTF8() bool {
	if m.unchecked != "" {
		m.isUTF8, m.unchecked = vectorUTF8.Valid(unsafe.Slice(unsafe.StringData(m.unchecked), len(m.unchecked))), ""
	}
	return m.isUTF8
}

// littleEndian says that floats lie in memory as they do in a frame.
var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}
