package plot

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A span is a range of values. Its ends could overflow when subtracted, so it
// is kept as a centre and half a width.
type span struct{ centre, half float64 }

func between(low, high float64) span { return span{low/2 + high/2, high/2 - low/2} }

func (a Axis) span() span { return between(a.Min, a.Max) }

// place returns where a value falls on the axis, from 0 to 1.
func (a Axis) place(value float64) float64 { return (value/2 - a.Min/2) / a.span().half }

func (a Axis) value(place float64) float64 { return a.Min*(1-place) + a.Max*place }

// extent returns the span of some values and of others that must show. It
// leaves out a few so wild that they would squeeze all the rest into a line.
func extent(values []float64, also ...float64) span {
	values = slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return x-x != 0 })
	if len(values) >= 20 {
		var sorted []float64
		for i := 0; i < len(values); i += len(values)/200*2 + 1 {
			sorted = append(sorted, values[i])
		}
		slices.Sort(sorted)
		if bulk := between(sorted[len(sorted)/20], sorted[len(sorted)-1-len(sorted)/20]); bulk.half > 0 {
			values = slices.DeleteFunc(values, func(x float64) bool { return math.Abs(x/2-bulk.centre/2)/20 > bulk.half })
		}
	}
	if values = append(values, also...); len(values) == 0 {
		return span{}
	}
	return between(slices.Min(values), slices.Max(values))
}

// padded widens a span so that no point touches the frame. One with no width
// borrows that of another, or else makes one from its own size.
func (s span) padded(other span) span {
	switch {
	case s.half > 0:
		s.half *= 1.18
	case other.half > 0:
		s.half = other.half
	case s.centre != 0:
		s.half = math.Abs(s.centre)
	default:
		s.half = 1
	}
	// Any narrower, and the axis would have too few distinct numbers on it.
	s.half = min(max(s.half, math.Abs(s.centre)*1e-13, 1e-305), math.MaxFloat64)
	return s
}

// frame sets the view and its axes.
func (k *sketch) frame(view View, across string, x span, up string, y span) {
	wantX, wantY := x.padded(span{}), y.padded(span{})
	if view == Plane {
		wantX, wantY = x.padded(y), y.padded(x)
		// Features of like size get equal units, so that angles and widths are true.
		if ratio := wantX.half / Aspect / wantY.half; ratio > 0.2 && ratio < 5 {
			wantX.half, wantY.half = max(wantX.half, wantY.half*Aspect), max(wantY.half, wantX.half/Aspect)
		}
	}
	s, old := &k.scene, k.options.Previous
	s.View = view
	if old != nil && old.View == view && old.X.Label == across && old.Y.Label == up &&
		old.X.suits(x, wantX) && old.Y.suits(y, wantY) {
		s.X, s.Y = old.X, old.Y
		return
	}
	s.X, s.Y = newAxis(across, wantX, 8), newAxis(up, wantY, 6)
	if up == arrival { // only whole numbers, and only those of points
		s.Y = newAxis(up, wantY, min(6, 1.5*wantY.half))
		s.Y.Ticks = slices.DeleteFunc(s.Y.Ticks, func(t Tick) bool {
			n, err := strconv.Atoi(t.Text)
			return err != nil || n < 1 || n > len(k.samples)
		})
	}
}

// suits reports whether the axis holds all that it must, without much more than is wanted.
func (a Axis) suits(must, want span) bool {
	return a.place(must.centre-must.half) >= 0.01 && a.place(must.centre+must.half) <= 0.99 && a.span().half/1.5 <= want.half
}

// newAxis returns an axis with about that many round ticks.
func newAxis(label string, s span, ticks float64) Axis {
	a := Axis{Label: label, Min: max(s.centre-s.half, -math.MaxFloat64), Max: min(s.centre+s.half, math.MaxFloat64)}
	rough := a.span().half / ticks * 2
	power := int(math.Floor(math.Log10(rough)))
	var step int64
	switch leading := rough / math.Pow10(power); {
	case leading < 1.5:
		step = 1
	case leading < 3.2:
		step = 2
	case leading < 7:
		step = 5
	default:
		step, power = 1, power+1
	}
	size := float64(step) * math.Pow10(power)
	for n := int64(math.Ceil(a.Min / size)); float64(n) <= a.Max/size; n++ {
		a.Ticks = append(a.Ticks, Tick{min(max(a.place(float64(n)*size), 0), 1), tickText(n*step, power)})
	}
	return a
}

// tickText writes n × 10^power exactly.
func tickText(n int64, power int) string {
	value, _ := strconv.ParseFloat(strconv.FormatInt(n, 10)+"e"+strconv.Itoa(power), 64)
	text := strconv.FormatFloat(value, 'f', max(-power, 0), 64)
	if n == 0 {
		text = "0"
	} else if power > 5 || power < -4 && math.Abs(value) < 0.01 {
		text = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(value, 'e', -1, 64))
	}
	return strings.ReplaceAll(text, "-", "−")
}
