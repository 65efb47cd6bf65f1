package point

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
)

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

func checkNumber(t *testing.T, s string) {
	t.Helper()
	text := decimal.FindString(s)
	want, _ := strconv.ParseFloat(text, 64)
	if got, end := scanNumber(s, 0, '.'); end != len(text) || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q gave %v and the end %d, want %v and %d", s, got, end, want, len(text))
	}
}

func TestNumbersAreCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		v := random.NormFloat64() * math.Pow(10, float64(random.IntN(40)-25))
		checkNumber(t, fmt.Sprint(v))
		checkNumber(t, fmt.Sprintf("%.*f,1234567", random.IntN(30), v))
		checkNumber(t, fmt.Sprintf("%.*e", random.IntN(21), v))
		checkNumber(t, fmt.Sprintf("%de-%d", random.Uint64()>>random.IntN(12), random.IntN(30)))
		// Halfway between two floats, and just either side of that.
		odd := 1<<53 + random.Uint64N(1<<53) | 1
		for _, m := range []uint64{odd*125 - 1, odd * 125, odd*125 + 1} {
			checkNumber(t, fmt.Sprintf("%de-3", m))
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, s := range []string{"", "-", ".", "-0", "5.", ".5e", "1e+", "1e999", "1e-999", "0.000000000000000000001234", "18446744073709551616", "0.12345678\xff", "0.1234\xb9999"} {
		f.Add(s)
	}
	f.Fuzz(checkNumber)
}

// The text after a number opens the quick way for short ones.
func TestShortNumbersBeforeMoreText(t *testing.T) {
	const alphabet = "0123456789012345...,-+eE \n:\xc3\xff"
	random := rand.New(rand.NewPCG(5, 6))
	for range 100_000 {
		text := make([]byte, 9+random.IntN(4))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		checkNumber(t, string(text))
	}
}
