package point

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/avx2"
)

func isDigit(c byte) bool { return c-'0' < 10 }

// scanNumber reads the decimal number that starts at s[i], with dot as its
// decimal mark. It returns the nearest float64, as strconv.ParseFloat does, and
// where the number ends: at i if there is none. Too large a number is infinite.
//
// Finding the end and the value in one pass is what makes it the faster of the two.
func scanNumber(s string, i int, dot byte) (float64, int) {
	start := i
	var sign uint64
	if i < len(s) {
		// Signs come in no order, so they are read without a branch.
		var minus, plus int
		if s[i] == '-' {
			minus = 1
		}
		if s[i] == '+' {
			plus = 1
		}
		i += minus | plus
		sign = uint64(minus) << 63
	}
	if i+8 < len(s) {
		// Most numbers have a mark and fit in eight bytes, and need no branch on how many digits they have.
		w, stops := digitBytes(load64(s[i:]))
		mark, n := firstStop(stops), firstStop(stops&(stops-1))
		if after := s[i+n]; n > max(mark, 1) && s[i+mark] == dot && !isDigit(after) && after|0x20 != 'e' {
			whole := uint64(1)<<(8*mark&63) - 1
			v := float64(int64(sumDigits((w&whole)<<8|w&(^whole<<8), n))) / exactTens[(n-mark-1)&7]
			return math.Float64frombits(math.Float64bits(v) | sign), i + n
		}
	}
	var m uint64
	first := i
	for ; i < len(s) && isDigit(s[i]); i++ {
		m = m*10 + uint64(s[i]-'0')
	}
	digits, exp := i-first, 0
	if i < len(s) && s[i] == dot {
		i++
		fraction := i
		for i+8 <= len(s) {
			w, stops := digitBytes(load64(s[i:]))
			n := firstStop(stops)
			m = m*powersOfTen[n&15] + sumDigits(w, n)
			if i += n; n < 8 {
				goto read
			}
		}
		for ; i < len(s) && isDigit(s[i]); i++ {
			m = m*10 + uint64(s[i]-'0')
		}
	read:
		exp = fraction - i
		digits -= exp
	}
	if digits == 0 {
		return 0, start
	}
	if i < len(s) && s[i]|0x20 == 'e' {
		var e int
		e, i = scanExponent(s, i)
		exp += e
	}
	var v float64
	switch {
	case digits <= 15 && uint(-exp) < uint(len(exactTens)):
		// Both operands are exact, so the one rounding is the right one.
		v = float64(int64(m)) / exactTens[-exp]
	case uint(-exp) < uint(len(powersOfFive)) && (digits <= 19 || fits(s[first:i], digits)):
		v = divide(m, -exp)
	default:
		v = parseSlowly(s[first:i], dot)
	}
	return math.Float64frombits(math.Float64bits(v) | sign), i
}

// A sprint reads the short numbers of a list four at a time, where the processor
// can. After a try that reads none it waits twice as long, so long numbers lose little.
type sprint struct {
	next, wait int // in numbers of the list
}

// atOnce is how many numbers a try makes room for where their count is not known, and the fewest bytes that are then worth one.
const atOnce = 64

// due reports whether the number in place n is worth a try.
func (r *sprint) due(n int) bool { return n >= r.next && avx2.Present }

// scan reads into dst the numbers from place n on, which starts at s[i], as
// [scanNumber] would. It returns how many it read, and where the next starts.
func (r *sprint) scan(dst []float64, n int, s string, i int, dot, sep byte) (read, next int) {
	read, size := avx2.ScanNumbers(dst, s[i:], dot, sep)
	r.note(n, read, len(dst))
	return read, i + size
}

// note takes the result of a try from place n, which had room for so many.
func (r *sprint) note(n, read, room int) {
	switch {
	case read == room:
		r.wait = 0
	case read > 0:
		r.wait = avx2.Lanes
	default:
		r.wait = max(4*avx2.Lanes, 2*r.wait)
	}
	r.next = n + read + r.wait
}

func load64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// digitBytes turns each digit among eight bytes into its value. Stops has the top
// bit of every other byte set, which holds up to the first that is not ASCII.
func digitBytes(text uint64) (w, stops uint64) {
	w = text ^ 0x3030303030303030
	return w, (w + 0x7676767676767676 | w) & 0x8080808080808080
}

// firstStop returns the place of the first stop, or 8.
func firstStop(stops uint64) int { return bits.TrailingZeros64(stops) >> 3 }

// sumDigits returns the number that the first n digits of w spell, summing them
// in pairs, then fours, then all.
func sumDigits(w uint64, n int) uint64 {
	w <<= 64 - 8*uint(n)
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// scanExponent reads what follows the e at s[i]. An e without digits is no part of the number.
func scanExponent(s string, i int) (exp, end int) {
	j, sign := i+1, 1
	if j < len(s) && (s[j] == '-' || s[j] == '+') {
		if s[j] == '-' {
			sign = -1
		}
		j++
	}
	if j == len(s) || !isDigit(s[j]) {
		return 0, i
	}
	for ; j < len(s) && isDigit(s[j]); j++ {
		exp = min(exp*10+int(s[j]-'0'), 1e8)
	}
	return sign * exp, j
}

// fits reports whether the digits of s, less its leading zeros, fit in 64 bits.
func fits(s string, digits int) bool {
	for i := 0; i < len(s) && (s[i] == '0' || s[i] == '.' || s[i] == ','); i++ {
		if s[i] == '0' {
			digits--
		}
	}
	return digits <= 19
}

// divide returns m/10^k = m/5^k/2^k, correctly rounded. The quotient has at
// least 62 bits, and its lowest bit records a remainder, so that the conversion
// to 53 bits can tell a tie from a little more.
func divide(m uint64, k int) float64 {
	if m == 0 {
		return 0
	}
	d := powersOfFive[k]
	mShift, dShift := bits.LeadingZeros64(m), bits.LeadingZeros64(d)
	m <<= mShift
	q, r := bits.Div64(m>>2, m<<62, d<<dShift)
	if r != 0 {
		q |= 1
	}
	scale := math.Float64frombits(uint64(1023+dShift-mShift-62-k) << 52)
	return float64(int64(q)) * scale
}

func parseSlowly(s string, dot byte) float64 {
	if dot != '.' {
		s = strings.Replace(s, ",", ".", 1)
	}
	v, _ := strconv.ParseFloat(s, 64) // the syntax is checked, and out of range gives infinity
	return v
}

var powersOfTen = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

var exactTens = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

var powersOfFive = func() (p [28]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 5 * p[i-1]
	}
	return p
}()
