package learner

import "github.com/margin/margin/wire/plain"

const (
	// A column counts up once leastRises of its values, and one in riseShare, were the greatest so far.
	leastRises, riseShare = 16, 8
	// ceilingReach bounds a ceiling, in spreads above the centre, against one absurd value.
	ceilingReach = 6
	// Unix times from firstTime up to lastTime, in seconds, are the years 2008 to 2096.
	firstTime, lastTime = 1.2e9, 4e9
)

// isClock reports whether a column with this centre is a [plain.Clock].
func (c *column) isClock(centre float64) bool {
	return CountsUp(c.rises, c.n) || c.fresh && c.n > stableAfter && IsUnixTime(centre)
}

// CountsUp reports whether a column counts up, if of its n values so many were the greatest so far.
func CountsUp(rises, n int64) bool { return rises >= leastRises && rises*riseShare >= n }

// IsUnixTime reports whether x has the size of a Unix time of these years, in any usual unit.
func IsUnixTime(x float64) bool {
	for range 3 { // milli-, micro- and nanoseconds
		if x > lastTime {
			x /= 1000
		}
	}
	return x >= firstTime && x <= lastTime
}

// findClocks lists the columns that are clocks.
func (s *Scaler) findClocks() {
	s.Clocks = s.Clocks[:0]
	for j := range s.columns {
		if c := &s.columns[j]; c.isClock(s.Centre[j]) {
			s.Clocks = append(s.Clocks, plain.Clock{Column: j, Ceiling: min(c.high, s.Centre[j]+ceilingReach*s.Spread(j))})
		}
	}
}

// StopClocks returns the columns with each clock held to its ceiling.
func (v *View) StopClocks(s *Scaler, dense []float64) []float64 {
	v.stopped = append(v.stopped[:0], dense...)
	for _, c := range s.Clocks {
		if c.Column < len(dense) && dense[c.Column] > c.Ceiling {
			v.stopped[c.Column] = c.Ceiling
		}
	}
	return v.stopped
}

// AdvanceClocks sets each clock among the columns to its ceiling, and returns them.
func (s *Scaler) AdvanceClocks(dense []float64) []float64 {
	for _, c := range s.Clocks {
		if c.Column < len(dense) {
			dense[c.Column] = c.Ceiling
		}
	}
	return dense
}
