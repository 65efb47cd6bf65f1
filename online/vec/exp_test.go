package vec

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestExpAgreesWithMath(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 100_000 {
		x := (2*r.Float64() - 1) * []float64{1e-6, 1, 40, 708}[i%4]
		if got, want := Exp(x), math.Exp(x); !(math.Abs(got-want) <= 1e-15*want) {
			t.Fatalf("Exp(%v) = %v, want %v", x, got, want)
		}
	}
	for x, want := range map[float64]float64{0: 1, 709.9: math.Inf(1), 1e300: math.Inf(1), -745: math.SmallestNonzeroFloat64, math.Inf(-1): 0} {
		if got := Exp(x); got != want {
			t.Errorf("Exp(%v) = %v, want %v", x, got, want)
		}
	}
	if !math.IsNaN(Exp(math.NaN())) {
		t.Error("Exp(NaN) is a number")
	}
}
