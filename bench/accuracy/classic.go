package main

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/margin/margin/online"
)

// classicStreams are the drifting streams of the literature. The first three
// change abruptly at each quarter, and the others a little with each point.
func classicStreams(seed uint64) []*stream {
	const points, quarter = 10_000, 2500
	g := newGenerator(seed)
	return []*stream{
		take("SEA", points, g.noisy(0.1, 2, inTurn(quarter, g.sea(8), g.sea(9), g.sea(7), g.sea(9.5)))),
		take("Agrawal", points, inTurn(quarter, g.agrawal(byAge), g.agrawal(byAgeAndSalary), g.agrawal(byAgeAndEducation), g.agrawal(byIncome))),
		take("LED", points, inTurn(quarter, g.led(0), g.led(3), g.led(5), g.led(7))),
		take("hyperplane", points, g.noisy(0.05, 2, g.hyperplane(10, 0.001))),
		take("RBF", points, g.rbf(10, 5, 50, 0.0001)),
	}
}

func (g generator) between(low, high float64) float64 { return low + (high-low)*g.Float64() }

func (g generator) uniform(n int, high float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = g.between(0, high)
	}
	return v
}

// sea is from Street and Kim, "A streaming ensemble algorithm (SEA) for large-scale classification", 2001.
func (g generator) sea(threshold float64) source {
	return func(int) (online.Point, int) {
		x := g.uniform(3, 10)
		return online.Point{Dense: x}, side(x[0] + x[1] - threshold)
	}
}

// An applicant holds what decides the class of a point of agrawal. Money is in thousands.
type applicant struct{ salary, commission, age, education, loan float64 }

// ageGroup is 0 below 40, 1 below 60, and 2 from then on.
func (a applicant) ageGroup() int { return int(a.age-20) / 20 }

// byAge is the paper's function 1.
func byAge(a applicant) bool { return a.ageGroup() != 1 }

// byAgeAndSalary is the paper's function 2.
func byAgeAndSalary(a applicant) bool {
	least := [...]float64{50, 75, 25}[a.ageGroup()]
	return least <= a.salary && a.salary <= least+50
}

// byAgeAndEducation is the paper's function 3.
func byAgeAndEducation(a applicant) bool {
	levels := [...][2]float64{{0, 1}, {1, 3}, {2, 4}}[a.ageGroup()]
	return levels[0] <= a.education && a.education <= levels[1]
}

// byIncome is the paper's function 7.
func byIncome(a applicant) bool { return 0.67*(a.salary+a.commission)-0.2*a.loan > 20 }

// agrawal is from Agrawal, Imielinski and Swami, "Database mining: a performance
// perspective", 1993. Its three categories are given as numbers, and no value is perturbed.
func (g generator) agrawal(isGroupA func(applicant) bool) source {
	return func(int) (p online.Point, class int) {
		a := applicant{salary: g.between(20, 150), age: g.between(20, 80), education: float64(g.IntN(5)), loan: g.between(0, 500)}
		if a.salary < 75 {
			a.commission = g.between(10, 75)
		}
		car, zip := float64(1+g.IntN(20)), float64(1+g.IntN(9))
		house, years := zip*g.between(50, 150), g.between(1, 30)
		if isGroupA(a) {
			class = 1
		}
		return online.Point{Dense: []float64{a.salary, a.commission, a.age, a.education, car, zip, house, years, a.loan}}, class
	}
}

// led is from Breiman, Friedman, Olshen and Stone, "Classification and regression
// trees", 1984: a digit's seven segments, each wrong one time in ten, and 17
// random bits. The first few segments are moved, each trading places with a random bit.
func (g generator) led(moved int) source {
	digits := [...]string{"1110111", "0010010", "1011101", "1011011", "0111010", "1101011", "1101111", "1010010", "1111111", "1111011"}
	return func(int) (online.Point, int) {
		digit, x := g.IntN(len(digits)), make([]float64, 24)
		for j := range x {
			x[j] = float64(g.IntN(2))
		}
		for j, lit := range digits[digit] {
			if j < moved {
				j += 7
			}
			if x[j] = float64(lit - '0'); g.IntN(10) == 0 {
				x[j] = 1 - x[j]
			}
		}
		return online.Point{Dense: x}, digit
	}
}

// hyperplane is from Hulten, Spencer and Domingos, "Mining time-changing data
// streams", 2001. Each weight takes a step with each point, and turns back one time in ten.
func (g generator) hyperplane(width int, step float64) source {
	w, steps := g.uniform(width, 1), make([]float64, width)
	floats.AddConst(step, steps)
	return func(int) (online.Point, int) {
		floats.Add(w, steps)
		for j := range steps {
			if g.IntN(10) == 0 {
				steps[j] = -steps[j]
			}
		}
		x := g.uniform(width, 1)
		return online.Point{Dense: x}, side(floats.Dot(w, x) - floats.Sum(w)/2)
	}
}

// rbf is from Bifet, Holmes, Pfahringer, Kirkby and Gavaldà, "New ensemble methods
// for evolving data streams", 2009. Each centre has its own class, weight and
// spread, and moves in a straight line, bouncing off the walls of the unit cube.
func (g generator) rbf(width, classes, count int, speed float64) source {
	type centre struct {
		at, velocity []float64
		spread       float64
		class        int
	}
	randomVector := func(length float64) []float64 {
		v := g.normal(width, 1)
		floats.Scale(length/floats.Norm(v, 2), v)
		return v
	}
	centres, pick := make([]centre, count), distuv.NewCategorical(g.uniform(count, 1), g)
	for k := range centres {
		centres[k] = centre{g.uniform(width, 1), randomVector(speed), g.Float64(), g.IntN(classes)}
	}
	return func(int) (online.Point, int) {
		for _, c := range centres {
			floats.Add(c.at, c.velocity)
			for j, at := range c.at {
				if math.Abs(at-0.5) > 0.5 {
					c.velocity[j] = -c.velocity[j]
				}
			}
		}
		c := centres[int(pick.Rand())]
		x := randomVector(c.spread * g.NormFloat64())
		floats.Add(x, c.at)
		return online.Point{Dense: x}, c.class
	}
}
