package plot

import (
	"math"
	"slices"
	"strings"
)

// A canvas paints shapes whose places are in pixels, with y running down.
type canvas interface {
	// path paints lines or, if the style fills, polygons.
	path(paths [][]XY, s style)
	// marks paints a shape at each place. A nil shape is a circle.
	marks(places []XY, shape []XY, radius float64, s style)
	ring(at XY, radius float64, s style)
	text(c caption)
}

// Page says how to lay a scene out. The zero value suits a file.
type Page struct {
	// Width is in pixels, from 280 to 2,000. The height follows.
	Width int
	// Bare leaves out the title and notes, for a page that shows them itself.
	Bare bool
}

const (
	fileWidth = 900
	pad       = 16
	textSize  = 13
	tickSize  = 12
	lineStep  = 19
)

// A layout is a scene fitted to a width.
type layout struct {
	*Scene
	width, height float64
	// The frame's upper left corner and its size.
	left, top, across, down float64
	heading                 []caption
	legend                  legend
}

func newLayout(s *Scene, p Page) *layout {
	l := &layout{Scene: s, width: fileWidth, top: 8}
	if p.Width != 0 {
		l.width = float64(min(max(p.Width, 280), 2000))
	}
	edge := 2.0
	if !p.Bare {
		edge = pad
		l.head()
	}
	ticks := 0.0
	for _, t := range s.Y.Ticks {
		ticks = max(ticks, textWidth(t.Text, tickSize))
	}
	// In steps, so that the frame stays put while a live picture's ticks change.
	l.left = edge + lineStep + 8 + min(math.Ceil(ticks/24)*24, math.Round(l.width/3))
	if s.Blank != "" {
		l.left = edge
	}
	l.legend = newLegend(s)
	beside := l.width >= 800 && len(l.legend.items) > 0
	l.across = l.width - l.left - max(edge, 10)
	if beside {
		l.across -= math.Ceil(l.legend.columnWidth())
	}
	l.down = math.Round(l.across / Aspect)
	l.height = l.top + l.down + 44
	if beside {
		l.height = max(l.height, l.legend.arrange(XY{l.left + l.across + pad, l.top}, 0))
	} else {
		l.height = l.legend.arrange(XY{edge + 4, l.height + 8}, l.width-2*edge)
	}
	l.height = math.Ceil(l.height + edge)
	return l
}

func (l *layout) head() {
	l.top = pad + 17
	room := l.width - 2*pad
	l.heading = []caption{{text: shorten(l.Title, room/12), at: XY{pad, l.top}, size: 18, class: "title", colour: ink, bold: true}}
	for _, line := range wrap(strings.Join(l.Notes, " "), textSize, room) {
		l.top += lineStep
		l.heading = append(l.heading, caption{text: line, at: XY{pad, l.top + 2}, size: textSize, class: "note", colour: faint})
	}
	l.top += pad + 2
}

func (l *layout) pixel(at XY) XY { return XY{l.left + at[0]*l.across, l.top + (1-at[1])*l.down} }

func (l *layout) pixels(paths ...[]XY) [][]XY {
	out := make([][]XY, len(paths))
	for i, path := range paths {
		for _, at := range path {
			out[i] = append(out[i], l.pixel(at))
		}
	}
	return out
}

func (l *layout) paint(c canvas) {
	c.path([][]XY{{{0, 0}, {l.width, 0}, {l.width, l.height}, {0, l.height}}}, paperStyle)
	for _, line := range l.heading {
		c.text(line)
	}
	l.paintAxes(c)
	for _, region := range l.Regions {
		c.path(l.pixels(region.Outlines...), regionStyle(region.Class))
	}
	radius := markRadius(len(l.Marks), l.across)
	l.paintMarks(c, radius)
	for _, at := range l.Rings {
		c.ring(l.pixel(at), ringRadius(radius), ringStyle(len(l.Rings)))
	}
	for _, line := range slices.Backward(l.Lines) {
		for _, path := range line.Paths {
			c.path(l.pixels(path), lineStyle(line))
		}
	}
	c.path(l.pixels(append(wholeFrame(), XY{})), frameStyle)
	if l.Blank != "" {
		c.text(caption{text: l.Blank, at: l.pixel(XY{0.5, 0.5}), size: 16, anchor: 0.5, class: "note", colour: faint})
	}
	l.legend.paint(c)
}

func ringRadius(mark float64) float64 { return 1.7*mark + 0.8 }

// ringStyle makes rings fainter as they grow many, so that they do not bury the points.
func ringStyle(rings int) style {
	s := style{class: "ring", stroke: ink, width: 1.5}
	if rings > 40 {
		s.width, s.opacity = 0.8, max(0.3, min(0.8, 150/float64(rings)))
	}
	return s
}

// paintMarks paints the points in runs by age, so that no class covers another.
func (l *layout) paintMarks(c canvas, radius float64) {
	for run := range slices.Chunk(l.Marks, max(len(l.Marks)/12, 100)) {
		byClass := make([][]XY, len(l.Classes))
		for _, m := range run {
			if m.Class >= 0 && m.Class < len(byClass) {
				byClass[m.Class] = append(byClass[m.Class], l.pixel(m.At))
			}
		}
		for class, places := range byClass {
			if len(places) > 0 {
				c.marks(places, shapeOf(class), radius, markStyle(class))
			}
		}
	}
}

func (l *layout) paintAxes(c canvas) {
	if l.Blank != "" {
		return
	}
	rule := func(t Tick, from, to XY) {
		s := gridStyle
		if t.Text == "0" && (l.View != Leads || from[0] == to[0]) {
			s = zeroStyle
		}
		c.path(l.pixels([]XY{from, to}), s)
	}
	tick := caption{size: tickSize, class: "tick", colour: faint}
	roundest, stride := l.labelledTicks()
	for i, t := range l.X.Ticks {
		rule(t, XY{t.At, 0}, XY{t.At, 1})
		x, half := l.pixel(XY{t.At, 0})[0], textWidth(t.Text, tickSize)/2
		if (i-roundest)%stride == 0 && x >= half && x+half <= l.width {
			tick.text, tick.at, tick.anchor = t.Text, XY{x, l.top + l.down + 17}, 0.5
			c.text(tick)
		}
	}
	if l.View == Leads {
		tick.size = min(tickSize, l.down/float64(len(l.Y.Ticks)+1))
	}
	for _, t := range l.Y.Ticks {
		rule(t, XY{0, t.At}, XY{1, t.At})
		tick.text, tick.at, tick.anchor = t.Text, XY{l.left - 6, l.pixel(XY{0, t.At})[1] + tick.size/3}, 1
		c.text(tick)
	}
	label := caption{size: textSize, anchor: 0.5, class: "label", colour: ink}
	titles := []string{l.X.Label, l.Y.Label}
	label.text, label.at = Abbreviate(titles, l.across/8.3)[0], XY{l.left + l.across/2, l.top + l.down + 37}
	c.text(label)
	label.text, label.at, label.upright = Abbreviate(titles, l.down/8.3)[1], XY{textSize + 2, l.top + l.down/2}, true
	if len(l.heading) > 0 {
		label.at[0] += pad - 4
	}
	c.text(label)
}

// labelledTicks says which ticks across have room for a label: the roundest,
// and from there every so many.
func (l *layout) labelledTicks() (roundest, stride int) {
	ticks, widest := l.X.Ticks, 0.0
	digits := func(i int) int { return len(strings.Trim(ticks[i].Text, "−0.")) }
	for i, t := range ticks {
		if widest = max(widest, textWidth(t.Text, tickSize)); digits(i) < digits(roundest) {
			roundest = i
		}
	}
	for stride = 1; stride < len(ticks) && (ticks[stride].At-ticks[0].At)*l.across < widest+8; {
		stride++
	}
	return roundest, stride
}
