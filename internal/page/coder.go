// Package page is the binary form of stored state.
//
// State is a set of pages: named byte strings of moderate size, so that a
// commit writes only the ones that changed. A type describes its page once, in
// a function that takes a [Coder], and that function both writes and reads it.
//
// Reading trusts nothing: a length is checked against the bytes that remain
// before anything is allocated, and after the first fault every later read
// leaves its target alone.
package page

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// ErrDamaged marks a page that cannot be what this program wrote.
var ErrDamaged = errors.New("damaged page")

// A Coder writes values to a page, or reads them from one.
type Coder struct {
	buf     []byte
	reading bool
	err     error
}

// Encode returns the page that code describes. It is never nil.
func Encode(code func(*Coder)) []byte {
	const roomy = 1 << 20
	c := writers.Get().(*Coder)
	code(c)
	data := c.buf
	if cap(data) <= roomy {
		data, c.buf = append([]byte{}, data...), data[:0]
		writers.Put(c)
	}
	return data
}

// writers holds coders with room to write in, so that a page is allocated once, at its size.
var writers = sync.Pool{New: func() any { return new(Coder) }}

// Append appends the page that code describes to dst.
func Append(dst []byte, code func(*Coder)) []byte {
	c := Coder{buf: dst}
	code(&c)
	return c.buf
}

// Decode fills what code describes from data, all of which it must use.
// Nothing it reads refers to data afterwards, but for a [Coder.View].
func Decode(data []byte, code func(*Coder)) error {
	c := Coder{buf: data, reading: true}
	code(&c)
	c.Check(len(c.buf) == 0, "bytes after its end")
	return c.err
}

// Reading reports whether the Coder fills values in.
func (c *Coder) Reading() bool { return c.reading }

// Check fails a read, with the reason given, unless ok. It reports whether the
// page is sound so far.
func (c *Coder) Check(ok bool, reason string) bool {
	if !ok && c.reading && c.err == nil {
		c.err = fmt.Errorf("%w: %s", ErrDamaged, reason)
	}
	return c.err == nil
}

// take returns the next n bytes of a page being read.
func (c *Coder) take(n int) ([]byte, bool) {
	if !c.Check(n <= len(c.buf), "cut short") {
		return nil, false
	}
	b := c.buf[:n]
	c.buf = c.buf[n:]
	return b, true
}

// Integer is any type that [Int] can code.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Int codes an integer as a varint.
func Int[T Integer](c *Coder, v *T) {
	if !c.reading {
		c.buf = binary.AppendVarint(c.buf, int64(*v))
		return
	}
	x, n := binary.Varint(c.buf)
	if c.Check(n > 0 && int64(T(x)) == x, "a bad integer") {
		*v, c.buf = T(x), c.buf[n:]
	}
}

// Count codes an integer from 0 to limit.
func (c *Coder) Count(v *int, limit int) {
	if !c.reading {
		Int(c, v)
		return
	}
	var n int
	Int(c, &n)
	if c.Check(n >= 0 && n <= limit, "a count out of range") {
		*v = n
	}
}

// length codes the length of a list whose items take at least size bytes each.
func (c *Coder) length(n, size int) int {
	if c.reading {
		n = 0
	}
	c.Count(&n, len(c.buf)/size)
	return n
}

// Bool codes a boolean.
func (c *Coder) Bool(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	c.Count(&n, 1)
	if c.reading {
		*v = n == 1
	}
}

// Float codes a finite number.
func (c *Coder) Float(v *float64) {
	one := [1]float64{*v}
	c.Array(one[:])
	if c.reading {
		*v = one[0]
	}
}

// Array codes finite numbers whose count the reader already knows.
func (c *Coder) Array(v []float64) {
	c.RawArray(v)
	if c.reading {
		c.Check(!slices.ContainsFunc(v, func(x float64) bool { return x-x != 0 }), "a number that is not finite")
	}
}

// RawArray is [Coder.Array] for numbers that may be NaN or infinite.
func (c *Coder) RawArray(v []float64) {
	if !c.reading {
		at := len(c.buf)
		c.buf = slices.Grow(c.buf, 8*len(v))[:at+8*len(v)]
		for i, x := range v {
			binary.LittleEndian.PutUint64(c.buf[at+8*i:], math.Float64bits(x))
		}
	} else if b, ok := c.take(8 * len(v)); ok {
		for i := range v {
			v[i] = math.Float64frombits(binary.LittleEndian.Uint64(b[8*i:]))
		}
	}
}

// MostPacking is the most times smaller that [Coder.Packed] makes its numbers.
const MostPacking = 64

// Packed is [Coder.Array] for the end of a page, where many of the numbers may be the usual one.
// If that is shorter, it writes the usual number, a bit for each of v, and the others.
func (c *Coder) Packed(v []float64, usual float64) {
	if c.reading {
		c.unpack(v)
		return
	}
	start, head := len(c.buf), 8+(len(v)+7)/8
	c.Float(&usual)
	page := slices.Grow(c.buf, head+8*len(v))[:start+head+8*len(v)]
	size := head + pack(page[start+8:start+head], page[start+head:], v, math.Float64bits(usual))
	if c.buf = page[:start+size]; size >= 8*len(v) {
		c.buf = page[:start]
		c.RawArray(v)
	}
}

// pack marks and writes the numbers that are not usual, and returns their bytes. No branch could foresee which they are.
func pack(marks, others []byte, v []float64, usual uint64) (size int) {
	for i := range marks {
		var mark int
		for bit, x := range v[8*i : min(8*i+8, len(v))] {
			differs := 0
			if math.Float64bits(x) != usual {
				differs = 1
			}
			binary.LittleEndian.PutUint64(others[size:size+8], math.Float64bits(x))
			size, mark = size+8*differs, mark|differs<<(bit&7)
		}
		marks[i] = byte(mark)
	}
	return size
}

func (c *Coder) unpack(v []float64) {
	if len(c.buf) >= 8*len(v) {
		c.Array(v)
		return
	}
	var usual float64
	c.Float(&usual)
	marks, _ := c.take((len(v) + 7) / 8)
	for i := 0; i < len(v) && c.err == nil; i++ {
		if v[i] = usual; marks[i/8]>>(i%8)&1 == 0 {
			continue
		}
		if b, ok := c.take(8); ok {
			v[i] = math.Float64frombits(binary.LittleEndian.Uint64(b))
			c.Check(v[i]-v[i] == 0, "a number that is not finite")
		}
	}
}

// Shorts codes numbers of two bytes, whose count the reader already knows.
func (c *Coder) Shorts(v []uint16) {
	if !c.reading {
		c.buf, _ = binary.Append(c.buf, binary.LittleEndian, v) // which fails only for another type
	} else if b, ok := c.take(2 * len(v)); ok {
		_, _ = binary.Decode(b, binary.LittleEndian, v) // b is long enough
	}
}

// Floats codes a list of finite numbers.
func (c *Coder) Floats(v *[]float64) {
	Resize(c, v, 8)
	c.Array(*v)
}

// Bytes codes a byte string.
func (c *Coder) Bytes(v *[]byte) {
	if c.View(v); c.reading {
		*v = slices.Clone(*v)
	}
}

// View is [Coder.Bytes] with no copy: what it reads is a part of the page.
func (c *Coder) View(v *[]byte) {
	if !c.reading {
		c.buf = append(binary.AppendVarint(c.buf, int64(len(*v))), *v...)
	} else if b, ok := c.take(c.length(0, 1)); ok {
		*v = slices.Clip(b)
	}
}

// Text codes a string.
func (c *Coder) Text(v *string) {
	if n := c.length(len(*v), 1); !c.reading {
		c.buf = append(c.buf, *v...)
	} else if b, ok := c.take(n); ok {
		*v = string(b)
	}
}

// Resize codes the length of a list whose items take at least size bytes each.
// A read replaces the list with that many zero items.
func Resize[T any](c *Coder, list *[]T, size int) {
	if n := c.length(len(*list), size); c.reading {
		*list = make([]T, n)
	}
}

// List codes a list of items that each take at least one byte.
func List[T any](c *Coder, list *[]T, code func(*Coder, *T)) {
	Resize(c, list, 1)
	for i := 0; i < len(*list) && c.err == nil; i++ {
		code(c, &(*list)[i])
	}
}
