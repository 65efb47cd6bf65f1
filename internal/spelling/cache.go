// Package spelling remembers which class a label's text names, so that a label
// is parsed once and not for every point.
package spelling

import (
	"math/bits"
	"strings"
)

// limit bounds the texts of a cache, since one class has endless spellings: 1, 1.0, 1.00.
const limit = 4000

// maxQuick bounds the places of a cache, at 32 bytes each.
const maxQuick = 512

// A Cache holds a number for each of some texts. Its zero value is ready, and
// calls of [Cache.Find] may run at the same time.
//
// Labels come in no order that a processor could predict, so the usual ones are
// found without a branch on which they are.
type Cache struct {
	// quick holds each text whose place no earlier one took.
	quick []spelled
	shift uint8
	all   map[string]int
}

type spelled struct {
	sketch uint64
	text   string
	number int
}

// sketched is the length up to which a sketch holds the whole text.
const sketched = 4

// sketchOf returns the length of a text that is not empty, with its first two and last two bytes.
func sketchOf(text string) uint64 {
	last := len(text) - 1
	inner := min(1, last)
	return uint64(len(text))<<32 | uint64(text[0])<<24 | uint64(text[inner])<<16 | uint64(text[last-inner])<<8 | uint64(text[last])
}

func (c *Cache) place(sketch uint64) *spelled {
	return &c.quick[sketch*0x9E3779B97F4A7C15>>(c.shift&63)]
}

// Find returns the number of a text, or -1.
func (c *Cache) Find(text string) int {
	if text == "" || len(c.quick) == 0 {
		return -1
	}
	sketch := sketchOf(text)
	if s := c.place(sketch); s.sketch == sketch && (len(text) <= sketched || s.text == text) {
		return s.number
	}
	if number, ok := c.all[text]; ok {
		return number
	}
	return -1
}

// Add gives a text its number, which is at least 0, unless it has one or the cache
// is full, and reports whether it did. It keeps a copy of the text.
func (c *Cache) Add(text string, number int) bool {
	if text == "" || len(c.all) >= limit || c.Find(text) >= 0 {
		return false
	}
	if c.all == nil {
		c.all = map[string]int{}
	}
	text = strings.Clone(text)
	c.all[text] = number
	// Where two texts want one place, more places mostly separate them. The table
	// stays in proportion to the texts, and one that still has no place is found in all.
	for !c.enter(text, number) && len(c.quick) < min(16*len(c.all), maxQuick) {
		size := bits.Len(uint(len(c.quick)) | 1)
		c.quick, c.shift = make([]spelled, 1<<size), uint8(64-size)
		for known, number := range c.all {
			if known != text {
				c.enter(known, number)
			}
		}
	}
	return true
}

// enter reports whether the text found its place free.
func (c *Cache) enter(text string, number int) bool {
	sketch := sketchOf(text)
	if len(c.quick) == 0 || c.place(sketch).sketch != 0 {
		return false
	}
	*c.place(sketch) = spelled{sketch, text, number}
	return true
}
