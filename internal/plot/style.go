package plot

import (
	"fmt"
	"math"
	"strings"

	"github.com/margin/margin/online"
)

// A style says how a shape is painted in a file. The page repaints it by its
// class, to suit light and dark.
type style struct {
	class        string
	fill, stroke string  // colours as #rrggbb, or none
	opacity      float64 // 0 means opaque
	width        float64
	dash         []float64
}

const (
	paper = "#ffffff"
	ink   = "#1a202c"
	faint = "#596273"
)

var (
	paperStyle = style{class: "paper", fill: paper}
	gridStyle  = style{class: "grid", stroke: "#e3e7ed", width: 1}
	zeroStyle  = style{class: "zero", stroke: "#a9b1bf", width: 1}
	frameStyle = style{class: "frame", stroke: "#a9b1bf", width: 1}
)

// classColours are Okabe and Ito's, which the colour-blind can tell apart,
// with the yellow darkened to show on white. Their count and that of the shapes
// have no common factor, so 42 classes each get their own pair.
var classColours = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8f8a1e"}

func classStyle(role string, class int) style {
	if class < 0 {
		return style{class: role + " wrong", fill: faint}
	}
	n := class % len(classColours)
	return style{class: fmt.Sprintf("%s c%d", role, n), fill: classColours[n]}
}

func regionStyle(class int) style {
	s := classStyle("region", class)
	s.opacity = 0.11
	return s
}

func markStyle(class int) style {
	s := classStyle("marks", class)
	s.stroke, s.width = paper, 0.6
	return s
}

// shapes are polygons of about equal area. The first, a circle, has no corners.
var shapes = [][]XY{
	nil,
	{{0, -1.4}, {1.25, 0.85}, {-1.25, 0.85}},
	{{-0.88, -0.88}, {0.88, -0.88}, {0.88, 0.88}, {-0.88, 0.88}},
	{{0, -1.3}, {1.2, 0}, {0, 1.3}, {-1.2, 0}},
	{{0, 1.4}, {-1.25, -0.85}, {1.25, -0.85}},
	{{-.42, -1.2}, {.42, -1.2}, {.42, -.42}, {1.2, -.42}, {1.2, .42}, {.42, .42}, {.42, 1.2}, {-.42, 1.2}, {-.42, .42}, {-1.2, .42}, {-1.2, -.42}, {-.42, -.42}},
}

func shapeOf(class int) []XY { return shapes[max(class, 0)%len(shapes)] }

// markRadius shrinks marks as they grow many, in a frame of some width.
func markRadius(marks int, width float64) float64 {
	return min(max(0.028*width/math.Pow(float64(max(marks, 1)), 0.23), 2), 6)
}

func learnerName(l online.Learner) string {
	if l == Exact {
		return "exact SVM"
	}
	return string(l)
}

// lineStyle gives each learner its own colour and its own dashes.
func lineStyle(l Line) style {
	s := style{class: "boundary svm", stroke: "#6b3fc4", width: 2, dash: []float64{7, 4}}
	switch l.Learner {
	case Exact:
		s = style{class: "boundary exact", stroke: ink, width: 2, dash: []float64{11, 5}}
	case online.Perceptron:
		s = style{class: "boundary perceptron", stroke: "#8a5a2b", width: 2, dash: []float64{2, 3}}
	case online.Kernel:
		s = style{class: "boundary kernel", stroke: "#0b5c63", width: 2, dash: []float64{5, 3}}
	case online.Forest:
		s = style{class: "boundary forest", stroke: "#1f6b2a", width: 2, dash: []float64{9, 2}}
	default:
	}
	if l.Margins {
		s.class, s.width, s.dash = strings.Replace(s.class, "boundary", "margin", 1), 1.1, nil
	}
	return s
}

// A caption is a line of text, whose y is that of its baseline.
type caption struct {
	text   string
	at     XY
	size   float64
	anchor float64 // 0 starts at x, 0.5 is centred on it, and 1 ends at it
	class  string
	colour string
	bold   bool
	// upright turns it to read from bottom to top.
	upright bool
}
