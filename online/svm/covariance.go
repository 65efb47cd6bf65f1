package svm

import (
	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/linear"
	"github.com/margin/margin/online/vec"
)

// A covariance is Σ, the uncertainty of a plane's bias and column weights. A
// weight that no point has touched has exactly the prior for its variance, so
// a column that was always zero is the same as one that was added just now.
type covariance struct {
	prior    float64
	side     int       // of the block
	block    []float64 // Σ for the leading weights, by rows that are padded
	diagonal []float64 // the variances of the others
}

func (c *covariance) row(i int) []float64 { return c.block[i*vec.Padded(c.side):][:c.side] }

func (c *covariance) variance(i int) *float64 {
	if i < c.side {
		return &c.row(i)[i]
	}
	return &c.diagonal[i-c.side]
}

// times writes Σg to dst.
func (c *covariance) times(dst, g []float64) {
	vec.Multiply(dst[:c.side], c.block, vec.Padded(c.side), g[:c.side])
	floats.MulTo(dst[c.side:], c.diagonal, g[c.side:])
}

// narrowDiagonal is narrowBlock for the other weights, where u is Σg, in a form
// that keeps each variance above zero.
func (c *covariance) narrowDiagonal(g, u []float64, by float64) {
	g, u = g[c.side:], u[c.side:]
	for i, v := range c.diagonal {
		c.diagonal[i] = v / (1 + by*u[i]*g[i])
	}
}

// narrowBlock subtracts by × u uᵀ from the block.
func (c *covariance) narrowBlock(u []float64, by float64) {
	vec.AddOuter(c.block, -by, u[:c.side])
}

// widen divides by factor what the points have added to 1/Σ. The prior keeps
// its strength, or Σ would grow without end where no point ever goes.
func (c *covariance) widen(factor float64) {
	// Nothing narrows the rounding that makes Σ lopsided, so it must not be widened.
	for i := range c.side {
		for k, stride := 0, vec.Padded(c.side); k <= i; k++ {
			v := factor * c.block[i*stride+k]
			c.block[i*stride+k], c.block[k*stride+i] = v, v
		}
	}
	floats.Scale(factor, c.diagonal)
	prior := c.prior
	c.prior *= factor
	c.setPrior(prior, nil, 1)
}

// setPrior makes Σ, and p unless it is nil, what they would be had the prior
// been this one all along. The change is like a point for each weight, which
// says that the weight is zero.
func (c *covariance) setPrior(prior float64, p *linear.Plane, factor float64) {
	gained := 1/prior - 1/c.prior
	if gained == 0 {
		return
	}
	var scratch [1 + MaxBlock]float64
	for i := range c.side {
		u := scratch[:copy(scratch[:], c.row(i))]
		// No row of a sound Σ is longer than the prior, and one that is would make the next ones longer still.
		if most := 2 * max(prior, c.prior); !(vec.Dot(u, u) <= most*most) {
			c.reset(i)
			u = scratch[:copy(scratch[:], c.row(i))]
		}
		by := gained / (1 + gained*vec.Clamp(u[i], 0, c.prior))
		// The bias is left where the points put it.
		if p != nil && i > 0 {
			pull := -by * p.Columns[i-1]
			p.Bias += pull * factor * u[0]
			vec.AddScaled(p.Columns[:c.side-1], pull, u[1:])
		}
		if u[i] == c.prior {
			*c.variance(i) = prior
		} else {
			c.narrowBlock(u, by)
		}
	}
	for i, v := range c.diagonal {
		keep := 1 / (1 + gained*min(v, c.prior))
		if c.diagonal[i] *= keep; v >= c.prior {
			c.diagonal[i] = prior
		}
		if p != nil {
			p.Columns[c.side-1+i] *= keep
		}
	}
	c.prior = prior
}

// determined returns how many weights' worth of doubt the points have removed
// from the columns, and how many of those weights they have touched.
func (c *covariance) determined() (worth, touched float64) {
	for i := 1; i < c.side+len(c.diagonal); i++ {
		if v := *c.variance(i); v < c.prior {
			worth += 1 - max(v, 0)/c.prior
			touched++
		}
	}
	return worth, touched
}

// reset returns weight i to the prior.
func (c *covariance) reset(i int) {
	if i < c.side {
		for k := range c.side {
			c.row(k)[i], c.row(i)[k] = 0, 0
		}
	}
	*c.variance(i) = c.prior
}

// grow makes room for n weights, of which at most limit are in the block.
func (c *covariance) grow(n, limit int) {
	if side := min(n, limit); side > c.side {
		stride := vec.Padded(side)
		block := make([]float64, side*stride)
		for i := range side {
			if block[i*stride+i] = c.prior; i < c.side {
				copy(block[i*stride:], c.row(i))
			}
		}
		c.side, c.block = side, block
	}
	c.diagonal = vec.Extend(c.diagonal, n-c.side, c.prior)
}

func (c *covariance) code(p *page.Coder, n, limit int) {
	if p.Reading() {
		c.side = min(n, limit)
		c.block = make([]float64, c.side*vec.Padded(c.side))
	}
	learner.CodeFloats(p, minPrior, maxPrior, &c.prior)
	size := c.side * c.side
	p.Count(&size, size)
	p.Check(size == c.side*c.side, "a list of the wrong length")
	for i := range c.side {
		learner.CodeArray(p, c.row(i), -maxPrior*maxPrior, maxPrior*maxPrior)
	}
	learner.CodeVector(p, &c.diagonal, n-c.side, 0, 2*maxPrior)
}
