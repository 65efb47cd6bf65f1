package novelty

import (
	"cmp"
	"math"
	"slices"
)

// None stands in a [Cause] for no column, or no word.
const None = -1

// A Cause is something that is unusual in a point: a column, a word, or the lack of a column or field.
type Cause struct {
	// Column and Word are places in the point's Dense and Words. For a field that is missing, both are None.
	Column, Word int
	Field        string
	Missing      bool
	Value        float64 // NaN if it is missing
	// Surprise is about −ln of how often a value is so odd, by itself or beside the others.
	Surprise float64
}

// Explain returns at most top causes, the greatest first, for the point that was last
// judged with s. The detector must not have changed since.
func (d *Detector) Explain(p *Point, s *Scratch, top int) []Cause {
	// Lesser surprises are those of any usual point.
	const leastSurprise = 1
	var causes []Cause
	for j := range d.columns {
		c, b, i := &d.columns[j], &d.blocks[j/blockWidth], j%blockWidth
		cause := Cause{Column: j, Word: None, Value: valueOf(p.Dense, j), Surprise: s.surprise[j]}
		if _, cause.Missing = slices.BinarySearch(s.missing, j); !cause.Missing {
			// How far the value is from what the other columns imply.
			pull := b.pull(i, s.filled[j-i:])
			beside := log(1+pull*pull/b.precision[cell(i, i)]/strainFreedom) * strainFreedom / 2
			cause.Surprise = max(beside, cause.Surprise-c.leastSurprise())
		}
		if c.points >= warmUp {
			causes = append(causes, cause)
		}
	}
	causes = s.clash.blame(p, append(causes, d.words.causes(p.Words, s)...))
	causes = slices.DeleteFunc(causes, func(c Cause) bool { return c.Surprise < leastSurprise })
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Surprise, a.Surprise) })
	return causes[:min(len(causes), max(top, 0))]
}

// blame gives both sides of a clash at least its surprise.
func (c clash) blame(p *Point, causes []Cause) []Cause {
	if c.surprise == 0 {
		return causes
	}
	word := func(at int) Cause {
		return Cause{Column: None, Word: at, Field: p.Words[at].Field, Value: p.Words[at].Value}
	}
	var other Cause
	if c.column == None {
		other = word(c.otherWord)
	} else {
		other = Cause{Column: c.column, Word: None, Value: p.Dense[c.column]}
	}
	for _, side := range []Cause{other, word(c.word)} {
		at := slices.IndexFunc(causes, func(listed Cause) bool { return listed.Column == side.Column && listed.Word == side.Word })
		if at < 0 {
			at, causes = len(causes), append(causes, side)
		}
		causes[at].Surprise = max(causes[at].Surprise, c.surprise)
	}
	return causes
}

// strainFreedom is the degrees of freedom of the t distribution that a column's offset is taken to have.
const strainFreedom = 8

// leastSurprise returns the surprise of the commonest values.
func (c *column) leastSurprise() float64 {
	return -log((slices.Max(c.counts[:]) + 0.5) / (c.total + 1))
}

// causes returns the missing fields and each field's rarest words. The rarest has the field's whole surprise.
func (v *vocabulary) causes(words []Word, s *Scratch) (causes []Cause) {
	const wordsPerField = 3
	byField := make([][]Cause, len(v.fields))
	for at, run := range v.byField(words) {
		f := at.field
		for i := range run {
			rarity, oddSize := v.fields[f].judge(&run[i], v.usage(run[i].Slot))
			if run[i].Derived {
				rarity *= 0.9
			}
			byField[f] = append(byField[f], Cause{Column: None, Word: at.word + i, Field: run[i].Field, Value: run[i].Value, Surprise: tiny + rarity + oddSize})
		}
	}
	for f, own := range byField {
		surprise := s.fields[f].surprise
		if len(own) == 0 {
			causes = append(causes, Cause{Column: None, Word: None, Field: v.fields[f].name, Missing: true, Value: math.NaN(), Surprise: surprise})
			continue
		}
		slices.SortStableFunc(own, func(a, b Cause) int { return cmp.Compare(b.Surprise, a.Surprise) })
		for _, c := range own[:min(len(own), wordsPerField)] {
			if c.Surprise >= own[0].Surprise/2 {
				c.Surprise *= surprise / own[0].Surprise
				causes = append(causes, c)
			}
		}
	}
	return causes
}
