package svm

import (
	"math/rand/v2"
	"testing"

	"github.com/margin/margin/online/vec"
)

// A stream that drifts for ever widens Σ without end, also where no point goes.
func TestEndlessForgettingKeepsTheCovarianceSound(t *testing.T) {
	const side, prior = 20, 3.0
	r, c := rand.New(rand.NewPCG(1, 1)), covariance{prior: prior}
	c.grow(side, side)
	z, u := make([]float64, side), make([]float64, side)
	for range 2000 {
		for j := range z {
			if z[j] = r.NormFloat64(); j >= side/2 {
				z[j] = z[j-side/2]
			}
		}
		c.times(u, z)
		c.narrowBlock(u, 1/(1+vec.Dot(z, u)))
		c.widen(2.1)
	}
	for i, v := range c.block {
		if !(vec.Abs(v) <= prior*1.001) {
			t.Fatalf("Σ[%d][%d] = %v, past the prior", i/side, i%side, v)
		}
	}
}
