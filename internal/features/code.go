package features

import (
	"hash/maphash"
	"math"
	"math/bits"
	"strings"
)

// A code stands for a key, so that finding the key compares no text and follows no
// pointer. It holds a short key as it is, and else 96 bits of a hash
// with a secret seed: among all the slots of a model, a new key meets another's
// code once in 10²² times. Codes are never saved, and no order depends on them.
type code struct {
	low  uint64
	high uint32
}

var (
	seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	salts = [4]uint64{maphash.String(seeds[0], "a"), maphash.String(seeds[0], "b"), maphash.String(seeds[1], "a"), maphash.String(seeds[1], "b")}
)

// codeOf returns the code of any key. That of field=word is made from the codes
// of its parts, so a word is found without spelling its key.
func codeOf(key string) code {
	if at := strings.LastIndexByte(key, '='); at >= 0 {
		return codeOf(key[:at]).stem().with(valueCode(key[at+1:]))
	}
	return nameCode(key)
}

// valueCode is the code of what follows the last = of a key. That of a pair is
// made from the codes of its words.
func valueCode(value string) code {
	if at := strings.IndexByte(value, ' '); at >= 0 {
		return textCode(value[:at]).pairStem().with(textCode(value[at+1:]))
	}
	return textCode(value)
}

// pairStem is [code.stem] for the first word of a pair. It scrambles otherwise, or a=b c would be b=a c.
func (c code) pairStem() code {
	hi, lo := bits.Mul64(c.low^salts[2], uint64(c.high)^salts[0])
	return code{hi ^ lo, uint32(c.scramble(salts[3], salts[1]))}
}

// nameCode is codeOf for a key that has no = in it.
func nameCode(key string) code {
	if key != "" && key[0] == 'x' {
		if index := indexOf(key); index != none {
			return indexCode(int32(index))
		}
	}
	return textCode(key)
}

// indexCode is the code of x<index>.
func indexCode(index int32) code { return code{low: uint64(index)} }

func (c code) isIndex() bool { return c.high == 0 && c.low <= math.MaxInt32 }

// indexBelow reports whether c is the code of an index less than n.
func (c code) indexBelow(n int) bool { return c.high == 0 && c.low < uint64(n) }

func textCode(text string) code {
	if len(text) <= 8 {
		return shortCode(firstBytes(text), len(text))
	}
	return code{maphash.String(seeds[0], text), uint32(maphash.String(seeds[1], text))}
}

// shortCode is the code of a text of n bytes, which are all that bytes holds.
func shortCode(bytes uint64, n int) code { return code{bytes, uint32(n) + 1} }

// stem scrambles the code of a field, for its words to be added to.
func (c code) stem() code {
	return code{c.scramble(salts[0], salts[1]), uint32(c.scramble(salts[2], salts[3]))}
}

func (c code) with(word code) code { return code{c.low ^ word.low, c.high ^ word.high} }

// hash spreads codes evenly over its top bits. [avx2.Locate] works it out too.
func (c code) hash() uint32 { return uint32(c.scramble(salts[1], salts[2]) * 0xD6E8FEB86659FD93 >> 32) }

func (c code) scramble(a, b uint64) uint64 {
	hi, lo := bits.Mul64(c.low^a, uint64(c.high)^b)
	return hi ^ lo
}

// ones and tops are the lowest and the highest bit of each of eight bytes.
const ones, tops = 0x0101010101010101, 0x8080808080808080

// firstBytes returns up to eight bytes of s, the first lowest, with zeros after them.
func firstBytes(s string) uint64 {
	switch n := len(s); {
	case n >= 8:
		return uint64(fourBytes(s)) | uint64(fourBytes(s[4:]))<<32
	case n >= 4:
		return uint64(fourBytes(s)) | uint64(fourBytes(s[n-4:]))<<(8*(n-4)&63)
	case n > 0:
		return uint64(s[0]) | uint64(s[n/2])<<(8*(n/2)&63) | uint64(s[n-1])<<(8*(n-1)&63)
	}
	return 0
}

func fourBytes(s string) uint32 {
	_ = s[3]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}
