package point

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestIndexAnyAgreesWithALoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		a, b, c := byte(random.Uint32()), byte(random.Uint32()), byte(random.Uint32())
		// Bytes one bit away from those sought are what a borrow could mistake for them.
		text := make([]byte, random.IntN(40))
		for i := range text {
			text[i] = []byte{a, b, c}[random.IntN(3)] ^ []byte{0, 1, 1, 1, 0x80, 0x80, 0x81, 0xFF, byte(random.Uint32())}[random.IntN(9)]
		}
		if random.IntN(50) == 0 { // long enough for vectors
			text = append(bytes.Repeat([]byte{a ^ 1}, random.IntN(600)), text...)
		}
		for from := range len(text) + 1 {
			want := from
			for want < len(text) && text[want] != a && text[want] != b && text[want] != c {
				want++
			}
			if got := indexAny(string(text), from, a, b, c); got != want {
				t.Fatalf("the first of %q in %q from %d is at %d, got %d", []byte{a, b, c}, text, from, want, got)
			}
		}
	}
}
