package online

// A Clock is a column that only counts up or holds a Unix time. Every later
// point lies beyond all that was learned of it, where any weight would in time
// outweigh the other features.
type Clock struct {
	Column int `json:"column"`
	// Ceiling is what a greater value counts as, to all but the textbook learners.
	Ceiling float64 `json:"ceiling"`
}

const (
	// A column counts up once leastRises of its values, and one in riseShare, were the greatest so far.
	leastRises, riseShare = 16, 8
	// ceilingReach bounds a ceiling, in spreads above the centre, against one absurd value.
	ceilingReach = 6
	// Unix times from firstTime up to lastTime, in seconds, are the years 2008 to 2096.
	firstTime, lastTime = 1.2e9, 4e9
)

// isClock reports whether a column with this centre is a [Clock].
func (c *column) isClock(centre float64) bool {
	for range 3 { // milli-, micro- and nanoseconds
		if centre > lastTime {
			centre /= 1000
		}
	}
	return c.rises >= leastRises && c.rises*riseShare >= c.n ||
		c.fresh && c.n > settledAfter && centre >= firstTime && centre <= lastTime
}

// findClocks lists the columns that are clocks.
func (s *scaler) findClocks() {
	s.clocks = s.clocks[:0]
	for j := range s.columns {
		if c := &s.columns[j]; c.isClock(s.centre[j]) {
			s.clocks = append(s.clocks, Clock{j, min(c.high, s.centre[j]+ceilingReach*s.spread(j))})
		}
	}
}

// stopClocks returns the columns with each clock held to its ceiling.
func (v *view) stopClocks(s *scaler, dense []float64) []float64 {
	v.stopped = append(v.stopped[:0], dense...)
	for _, c := range s.clocks {
		if c.Column < len(dense) && dense[c.Column] > c.Ceiling {
			v.stopped[c.Column] = c.Ceiling
		}
	}
	return v.stopped
}

// advanceClocks sets each clock among the columns to its ceiling, and returns them.
func (s *scaler) advanceClocks(dense []float64) []float64 {
	for _, c := range s.clocks {
		if c.Column < len(dense) {
			dense[c.Column] = c.Ceiling
		}
	}
	return dense
}
