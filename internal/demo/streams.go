// Package demo makes the streams of points that show margin off.
package demo

import (
	"math"
	"math/rand/v2"

	"github.com/margin/margin/wire"
	"github.com/margin/margin/wire/plain"
)

// A Stream is an endless source of labelled 2-D points for one model.
type Stream struct {
	Model, About string
	Spec         wire.Spec
	// Next returns point n.
	Next func(random *rand.Rand, n int) (x, y float64, label string)
}

// blobSpread is the standard deviation of the lab exercise's blobs.
const blobSpread = 1.05

// Streams returns the demo's streams.
func Streams() []Stream {
	return []Stream{
		{"blobs", "two blobs that circle each other", wire.Spec{Config: plain.Config{Preset: plain.Tracking}, Window: new(300)}, blobs},
		{"three", "three classes", wire.Spec{Window: new(600)}, three},
		{"rings", "a curved boundary", wire.Spec{Window: new(600)}, rings},
	}
}

// around returns a Gaussian point whose centre is at a radius and an angle.
func around(random *rand.Rand, radius, angle, spread float64) (x, y float64) {
	sin, cos := math.Sincos(angle)
	return radius*cos + spread*random.NormFloat64(), radius*sin + spread*random.NormFloat64()
}

// blobs goes once round in 12,000 points.
func blobs(random *rand.Rand, n int) (x, y float64, label string) {
	class := random.IntN(2)
	x, y = around(random, 3.5, 0.6+math.Pi*float64(class)+2*math.Pi*float64(n)/12_000, blobSpread)
	return x, y, []string{"-1", "1"}[class]
}

func three(random *rand.Rand, _ int) (x, y float64, label string) {
	class := random.IntN(3)
	x, y = around(random, 2.6, math.Pi/2+2*math.Pi*float64(class)/3, blobSpread)
	return x, y, []string{"north", "west", "east"}[class]
}

func rings(random *rand.Rand, _ int) (x, y float64, label string) {
	class := random.IntN(2)
	x, y = around(random, 1+3*float64(class), 2*math.Pi*random.Float64(), 0.6)
	return x, y, []string{"inner", "outer"}[class]
}
