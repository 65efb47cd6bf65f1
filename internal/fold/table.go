package fold

import (
	"sync/atomic"
	"unicode"
)

// A RuneTable remembers a slow function of runes, in blocks that are worked out
// when first met. It is safe for concurrent use.
type RuneTable[T any] struct {
	Of     func(rune) T
	blocks [unicode.MaxRune>>8 + 1]atomic.Pointer[[256]T]
}

// At returns t.Of(r), for a valid rune.
func (t *RuneTable[T]) At(r rune) T {
	block := t.blocks[r>>8].Load()
	if block == nil {
		block = new([256]T)
		for i := range block {
			block[i] = t.Of(r&^0xFF | rune(i))
		}
		t.blocks[r>>8].Store(block)
	}
	return block[r&0xFF]
}
