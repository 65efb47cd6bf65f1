package vec

import "math"

// The powers of two are tabled in steps of 1/expSteps.
const (
	expBits  = 6
	expSteps = 1 << expBits
)

// powers holds 2^(j/expSteps), each from the series of e^x.
var powers = func() (table [expSteps]float64) {
	for j := range table {
		x, sum := float64(j)*(math.Ln2/expSteps), 1.0
		for n := 20.0; n > 0; n-- {
			sum = 1 + float64(sum*x)/n
		}
		table[j] = sum
	}
	return table
}()

// Exp returns e^x, to within a few units in the last place, and with the same bits
// on every processor. Learners must use it, and none of math's Exp, Pow, Tanh and
// their kin, which on amd64 choose fused multiply-add at run time.
func Exp(x float64) float64 {
	switch {
	case x > 710:
		return math.Inf(1)
	case x < -746:
		return 0
	case math.IsNaN(x):
		return x
	}
	// x = n × ln 2/expSteps + r. The high part of ln 2 is short, so its product with n is exact.
	const high = 0x1.62e42feep-1
	const low = math.Ln2 - high
	n := int(float64(x*(expSteps/math.Ln2)) + math.Copysign(0.5, x))
	// A conversion rounds a product, which keeps a compiler from fusing it with a sum. Where Exp is inlined, x may be one.
	r := float64(x) - float64(float64(n)*(high/expSteps)) - float64(float64(n)*(low/expSteps))
	square := float64(r * r)
	tail := 1.0/2 + float64(r*(1.0/6)) + float64(square*(1.0/24+float64(r*(1.0/120))))
	power := powers[n&(expSteps-1)]
	y, twos := power+float64(power*(r+float64(square*tail))), n>>expBits
	if twos < -1022 || twos > 1023 {
		return math.Ldexp(y, twos)
	}
	return float64(y * math.Float64frombits(uint64(twos+1023)<<52))
}

// Log returns the natural logarithm, with the same bits on every processor of one
// architecture. That of package math makes no choice at run time, so it serves.
func Log(x float64) float64 { return math.Log(x) }

// Sum adds the values up in order. The sum of package floats depends, in its last
// bit, on where in memory they lie.
func Sum(values []float64) (sum float64) {
	for _, x := range values {
		sum += x
	}
	return sum
}
