package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

type unit int

const (
	perSecond unit = iota + 1
	seconds
	megabytes
	perPoint
)

// A figure is one side's result in one run.
type figure struct {
	value float64
	unit  unit
	// accuracy is that on held-out points, and memory is the peak in MB. Zero means not measured.
	accuracy, memory float64
}

func rate(points int, took time.Duration) figure {
	return figure{value: float64(points) / took.Seconds(), unit: perSecond}
}

func duration(took time.Duration) figure { return figure{value: took.Seconds(), unit: seconds} }

// timed first collects this program's garbage, so that neither side pays for it.
func timed(body func()) time.Duration {
	runtime.GC()
	start := time.Now()
	body()
	return time.Since(start)
}

func (f figure) String() (text string) {
	switch {
	case f.unit == perSecond && f.value >= 1e6:
		text = digits(f.value/1e6) + " M/s"
	case f.unit == perSecond:
		text = digits(f.value/1e3) + " k/s"
	case f.unit == seconds && f.value >= 1:
		text = digits(f.value) + " s"
	case f.unit == seconds && f.value >= 1e-3:
		text = digits(f.value*1e3) + " ms"
	case f.unit == seconds:
		text = digits(f.value*1e6) + " µs"
	case f.unit == megabytes:
		text = digits(f.value) + " MB"
	case f.unit == perPoint:
		text = fmt.Sprintf("%.3f a point", f.value)
	}
	if f.accuracy > 0 {
		text += fmt.Sprintf(", %.1f%%", 100*f.accuracy)
	}
	if f.memory > 0 {
		text += fmt.Sprintf(", %.0f MB", f.memory)
	}
	return text
}

// digits writes three significant digits, and no exponent.
func digits(x float64) string {
	return strconv.FormatFloat(x, 'f', int(max(0, min(4, 2-math.Floor(math.Log10(x))))), 64)
}

// A target bounds the ratio of margin's figure to the other, or margin's figure
// where it stands alone. The zero target asks for nothing.
type target struct {
	least, most float64
	// asAccurate also asks that margin be at most half a point less accurate.
	asAccurate bool
}

// A pair is margin's figure beside another from the same round.
type pair struct {
	detail string
	ours   figure
	beside string
	theirs figure
	target target
}

// summarise writes the table's line for one pair, given its result in each round.
func summarise(name string, same []pair) string {
	p := same[0]
	p.ours, p.theirs = medianFigure(same, func(p pair) figure { return p.ours }), medianFigure(same, func(p pair) figure { return p.theirs })
	if p.detail != "" {
		name += ", " + p.detail
	}
	judged, ratio, bound := p.ours.value, "", func(x float64) string { return figure{value: x, unit: p.ours.unit}.String() }
	if p.beside != "" {
		ratios := each(same, func(p pair) float64 { return p.ours.value / p.theirs.value })
		judged, bound = quantile(ratios, 0.5), func(x float64) string { return fmt.Sprintf("%.3gx", x) }
		if ratio = digits(judged) + "x"; len(ratios) > 1 {
			ratio += fmt.Sprintf(" (%s–%s)", digits(slices.Min(ratios)), digits(slices.Max(ratios)))
		}
	}
	goal, met := "", "yes"
	switch t := p.target; {
	case t.least > 0:
		goal = "≥ " + bound(t.least)
	case t.most > 0:
		goal = "≤ " + bound(t.most)
	default:
		met = ""
	}
	switch t := p.target; {
	case judged < t.least, t.most > 0 && judged > t.most:
		met = "**no**"
	case t.asAccurate && p.ours.accuracy < p.theirs.accuracy-0.005:
		met = "**less accurate**"
	}
	return "| " + strings.Join([]string{name, p.ours.String(), p.beside, p.theirs.String(), ratio, goal, met}, " | ") + " |"
}

func medianFigure(same []pair, side func(pair) figure) figure {
	figures := each(same, side)
	median := func(part func(figure) float64) float64 { return quantile(each(figures, part), 0.5) }
	return figure{
		unit:     figures[0].unit,
		value:    median(func(f figure) float64 { return f.value }),
		accuracy: median(func(f figure) float64 { return f.accuracy }),
		memory:   median(func(f figure) float64 { return f.memory }),
	}
}

func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	whole, fraction := math.Modf(q * float64(len(sorted)-1))
	below := int(whole)
	return sorted[below] + fraction*(sorted[min(below+1, len(sorted)-1)]-sorted[below])
}

func each[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}
