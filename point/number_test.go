package point

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/margin/margin/internal/avx2"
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

// checkSprint holds each number that a sprint reads against [scanNumber], and returns how many there were.
func checkSprint(t *testing.T, s string, dot, sep byte) int {
	t.Helper()
	if !avx2.Present {
		t.Skip("the processor has no AVX2")
	}
	var values [14]float64
	read, next := new(sprint).scan(values[:], 0, s, 0, dot, sep)
	i := 0
	for _, got := range values[:read] {
		want, end := scanNumber(s, i, dot)
		if end == i || s[end] != sep || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q at %d gave %v, want %v and the end %d", s, i, got, want, end)
		}
		i = end + 1
	}
	if next != i {
		t.Fatalf("%q: %d numbers end at %d, want %d", s, read, next, i)
	}
	return read
}

func TestASprintReadsShortNumbersAndNothingElse(t *testing.T) {
	const odd = "0.,;-+eE \n:/\x00\xb0\xff"
	random := rand.New(rand.NewPCG(7, 8))
	for range 20_000 {
		var text []byte
		for len(text) < 170 {
			v := (20*random.Float64() - 10) * math.Pow(10, float64(random.IntN(3)))
			text = append(strconv.AppendFloat(text, v, 'f', random.IntN(4), 64), ',')
		}
		if read := checkSprint(t, string(text), '.', ','); read != 12 {
			t.Fatalf("%q gave %d numbers, want 12", text, read)
		}
		for range 1 + random.IntN(3) {
			text[random.IntN(50)] = odd[random.IntN(len(odd))]
		}
		checkSprint(t, string(text[:random.IntN(len(text))]), '.', ',')
		checkSprint(t, strings.NewReplacer(",", ";", ".", ",").Replace(string(text)), ',', ';')
	}
}

func FuzzSprint(f *testing.F) {
	for _, s := range []string{"-.1234567,12345678,1234567.,-0,", "1,.,-,,", "1,2,123456789,4,", "1,2,-.,4,", "1,2,1.2.3,4,"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) { checkSprint(t, s+strings.Repeat("1,", 30), '.', ',') })
}

func TestListsAreReadAlikeWithoutAVX2(t *testing.T) {
	const odd = "0.,:-+e #\t"
	present := avx2.Present
	defer func() { avx2.Present = present }()
	random := rand.New(rand.NewPCG(9, 10))
	for range 2000 {
		var values, pairs []string
		for i := range 1 + random.IntN(150) {
			values = append(values, strconv.FormatFloat(random.NormFloat64(), 'f', random.IntN(8), 64))
			pairs = append(pairs, fmt.Sprint(1+i*i*i*30, ":", values[i]))
		}
		row := strings.Join(values, ",")
		for format, text := range map[Format]string{LIBSVM: "1 " + strings.Join(pairs, " "), JSON: `{"x":[` + row + `],"y":1}`, CSV: strings.Repeat(row+",1\n", 3)} {
			data := []byte(text)
			for range random.IntN(3) {
				data[random.IntN(len(data))] = odd[random.IntN(len(odd))]
			}
			var got [2]string
			for k := range got {
				var b Batch
				avx2.Present = present && k == 0
				got[k] = fmt.Sprint(b.Decode(data, Options{Format: format}), b.Points)
			}
			if got[0] != got[1] {
				t.Fatalf("%s gives %s, and without AVX2 %s", data, got[0], got[1])
			}
		}
	}
}
