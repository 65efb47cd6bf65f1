// Package plot draws a model: its recent points, and where its learners divide them.
//
// A picture is made in three steps. [Capture] reads the live model quickly.
// [Captured.Compose] works out all the geometry as a [Scene], which then writes
// itself as SVG or PNG.
package plot

import "github.com/margin/margin/online"

// XY is a place in the frame, from (0, 0) at its lower left to (1, 1) at its
// upper right. The frame is always Aspect times as wide as it is high.
type XY [2]float64

// Aspect is the frame's width over its height.
const Aspect = 4.0 / 3

// View says what a picture's axes are.
type View string

// The views.
const (
	Plane  View = "plane"  // the two features
	Strip  View = "strip"  // the only feature, and the order of arrival
	Scores View = "scores" // learners' scores, for two or three classes
	Leads  View = "leads"  // a row for each class, and how far its points' own class leads
)

// Exact stands for the exact SVM where a learner is named.
const Exact online.Learner = "exact"

// A Scene is a picture's geometry and words, at no particular size.
type Scene struct {
	Title string
	// Notes are sentences that say what is shown, and what is left out.
	Notes []string
	// Blank, if set, stands in the frame in place of everything else.
	Blank string
	View  View
	X     Axis
	Y     Axis
	// Learner is the one whose answers shade the regions.
	Learner online.Learner
	Classes []string
	Regions []Region
	Lines   []Line
	// Marks are the points, oldest first.
	Marks []Mark
	// Rings go round the exact SVM's support vectors, of which there are Support.
	Rings   []XY
	Support int
}

// An Axis runs from Min to Max across the frame.
type Axis struct {
	Label string  `json:"label"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Ticks []Tick  `json:"ticks"`
}

// A Tick labels a place on an axis, from 0 to 1.
type Tick struct {
	At   float64 `json:"at"`
	Text string  `json:"text"`
}

// A Region is where one class is answered, by the even-odd rule over its outlines.
type Region struct {
	// Class is a place in Classes, or Wrong.
	Class    int
	Outlines [][]XY
}

// Wrong is the class of the region, in the [Leads] view, where answers are wrong.
const Wrong = -1

// A Line is a learner's boundary, or both its margins. Without paths, it
// misses the frame.
type Line struct {
	Learner online.Learner
	Margins bool
	Paths   [][]XY
}

// A Mark is a point of a class, which is a place in Classes.
type Mark struct {
	At    XY
	Class int
}

// Point returns the point that the axes' values stand for. There is none in a
// view of scores, where many points share each place.
func (s *Scene) Point(x, y float64) (p online.Point, ok bool) {
	switch s.View {
	case Plane:
		return online.Point{Dense: []float64{x, y}}, true
	case Strip:
		return online.Point{Dense: []float64{x}}, true
	default:
		return p, false
	}
}
