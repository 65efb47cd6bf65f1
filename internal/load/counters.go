package load

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/point"
)

// leastCounted is how many points it takes to tell a count of the rows from a feature.
const leastCounted = 10

// A counter is a column or field that has so far only counted the points: whole
// numbers that rise with each, or fall with each. In a file sorted by class it gives the class away.
type counter struct {
	name        string
	position    int     // among a point's values, or -1 for a field
	first, last float64 // times sign
	sign        float64
}

// counters follows the columns and fields that may count the points.
type counters struct {
	list    []counter
	points  int
	columns []string // of the first point
	width   int
}

func (c *counter) value(p *point.Point) float64 {
	if c.position >= 0 && c.position < len(p.Values) {
		return p.Values[c.position]
	}
	for i := range p.Fields {
		if f := &p.Fields[i]; f.Name == c.name && f.Kind == point.Number {
			return f.Number
		}
	}
	return math.NaN()
}

// start lists the numbers of the first point, but for those that the spec or the
// model takes as features, and for a point's only one.
func (c *counters) start(b *point.Batch, o *point.Options) {
	p := &b.Points[0]
	if c.columns, c.width = slices.Clone(b.Columns), len(p.Values); p.Sparse || max(len(p.Values), len(p.Fields)) < 2 {
		return
	}
	known := o.Known.Kinds(len(b.Columns) > 0)
	add := func(name string, position int, v float64) {
		if v == math.Trunc(v) && known[point.Fold(name)] == point.Missing && (o.Listed == nil || !o.Listed(name)) {
			c.list = append(c.list, counter{strings.Clone(name), position, v, v - 1, 1}, counter{strings.Clone(name), position, -v, -v - 1, -1})
		}
	}
	for k, v := range p.Values {
		add(positionName(b, k), k, v)
	}
	for i := 0; i < min(len(p.Fields), 256) && len(p.Values) == 0; i++ {
		if f := &p.Fields[i]; f.Kind == point.Number {
			add(f.Name, -1, f.Number)
		}
	}
}

func (c *counters) add(b *point.Batch, o *point.Options) {
	if c.points == 0 {
		c.start(b, o)
	}
	if c.points += len(b.Points); len(c.list) == 0 {
		return
	}
	kept := c.list[:0]
	for _, counter := range c.list {
		rises := slices.Equal(c.columns, b.Columns)
		for i := 0; i < len(b.Points) && rises; i++ {
			v := counter.sign * counter.value(&b.Points[i])
			rises, counter.last = v > counter.last && v == math.Trunc(v) && len(b.Points[i].Values) == c.width, v
		}
		if rises {
			kept = append(kept, counter)
		}
	}
	c.list = kept
}

// found returns the counters of all the points. Up to half of the numbers may be
// skipped, as when some rows were set aside for a test.
func (c *counters) found() []counter {
	list := slices.DeleteFunc(c.list, func(k counter) bool { return c.points < leastCounted || k.last-k.first >= 2*float64(c.points) })
	if c.width > 0 && len(list) == c.width {
		return nil // nothing else would be left
	}
	return list
}

// leaveOut takes the counters out of the set's points. A position without a name
// keeps its place with no value, so that later rows have the model's width.
func (s *Set) leaveOut(ctx context.Context, list []counter) error {
	in, named := s.spool, len(s.layouts[0].columns) > 0
	defer in.close()
	s.spool = &spool{limit: spoolMemory}
	for _, c := range slices.Backward(list) {
		for i := 0; i < len(s.layouts) && named; i++ {
			l := &s.layouts[i]
			if c.position >= len(l.columns)-l.afterLabel {
				l.afterLabel--
			}
			l.columns = slices.Delete(l.columns, c.position, c.position+1)
		}
	}
	return in.each(ctx, nil, func(b *block) error {
		for i := range b.batch.Points {
			p := &b.batch.Points[i]
			for _, c := range slices.Backward(list) {
				switch {
				case c.position < 0:
					p.Fields = slices.DeleteFunc(p.Fields, func(f point.Field) bool { return f.Name == c.name })
				case named:
					p.Values = slices.Delete(p.Values, c.position, c.position+1)
				default:
					p.Values[c.position] = math.NaN()
				}
			}
		}
		return s.spool.add(b.layout, nil, b.batch.Points)
	})
}
