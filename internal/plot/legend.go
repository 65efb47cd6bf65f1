package plot

// maxLegendClasses is the most classes that a legend names.
const maxLegendClasses = 16

// symbolWidth is the room for an item's symbol, before its text.
const symbolWidth = 34

type legend struct{ items []item }

// An item is a symbol and its meaning.
type item struct {
	text   string
	symbol func(c canvas, centre XY)
	at     XY // the left end of its middle
}

func newLegend(s *Scene) (l legend) {
	if s.View != Leads { // there, the rows name the classes
		l.addClasses(s)
	}
	if len(s.Regions) > 0 && len(s.Classes) > 1 {
		l.addRegions(s)
	}
	for _, line := range s.Lines {
		l.addLine(line)
	}
	if s.Support > 0 {
		l.add(count(s.Support, "support vector"), func(c canvas, at XY) { c.ring(at, 6.5, swatch(ringStyle(1))) })
	}
	return l
}

func (l *legend) add(text string, symbol func(canvas, XY)) {
	l.items = append(l.items, item{text: text, symbol: symbol})
}

func (l *legend) addClasses(s *Scene) {
	classes := s.commonest(maxLegendClasses, func(yield func(int) bool) {
		for _, m := range s.Marks {
			if !yield(m.Class) {
				return
			}
		}
	})
	names := Abbreviate(s.Classes, 22)
	for _, class := range classes {
		l.add(names[class], func(c canvas, at XY) { c.marks([]XY{at}, shapeOf(class), 5, swatch(markStyle(class))) })
	}
	if others := len(s.Classes) - len(classes); others > 0 {
		l.add("and "+commas(others)+" more", func(canvas, XY) {})
	}
}

func (l *legend) addRegions(s *Scene) {
	text, classes := learnerName(s.Learner)+" answers", []int{0, 1}
	if s.View == Leads {
		text, classes = "answered wrongly", []int{Wrong, Wrong}
	}
	l.add(text, func(c canvas, at XY) {
		for i, class := range classes {
			x, shade := at[0]+13*float64(i-1), swatch(regionStyle(class))
			shade.opacity *= 2
			c.path([][]XY{{{x, at[1] - 6}, {x + 13, at[1] - 6}, {x + 13, at[1] + 6}, {x, at[1] + 6}}}, shade)
		}
	})
}

func (l *legend) addLine(line Line) {
	text := learnerName(line.Learner) + " boundary"
	if line.Margins {
		text = learnerName(line.Learner) + " margins, ±1"
	}
	if len(line.Paths) == 0 && line.Margins {
		return
	} else if len(line.Paths) == 0 {
		text = learnerName(line.Learner) + ": not in view"
	}
	l.add(text, func(c canvas, at XY) {
		c.path([][]XY{{{at[0] - 13, at[1]}, {at[0] + 14, at[1]}}}, swatch(lineStyle(line)))
	})
}

func (l *legend) columnWidth() float64 {
	text := textWidth("perceptron: not in view", textSize) // so that this coming and going moves nothing
	for _, it := range l.items {
		text = max(text, textWidth(it.text, textSize))
	}
	return symbolWidth + text + pad
}

// arrange flows the items into lines of a width, each with at least one, and
// returns where they end.
func (l *legend) arrange(corner XY, width float64) (bottom float64) {
	const step = 23
	x, y := 0.0, corner[1]
	for i := range l.items {
		size := symbolWidth + textWidth(l.items[i].text, textSize)
		if i > 0 && x+size > width {
			x, y = 0, y+step
		}
		l.items[i].at = XY{corner[0] + x, y + 8}
		x, bottom = x+size+12, y+step
	}
	return max(bottom, corner[1]-44)
}

func (l *legend) paint(c canvas) {
	for _, it := range l.items {
		it.symbol(c, XY{it.at[0] + 13, it.at[1]})
		c.text(caption{text: it.text, at: XY{it.at[0] + symbolWidth, it.at[1] + 4.5}, size: textSize, class: "legend", colour: ink})
	}
}

// swatch marks a style as that of a symbol in the legend.
func swatch(s style) style {
	s.class += " swatch"
	return s
}
