package novelty

import (
	"cmp"
	"math"
	"slices"

	"github.com/margin/margin/online/vec"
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
	causes, wild := d.columnCauses(p, s)
	causes = append(causes, d.words.causes(p.Words, s)...)
	if !slices.Contains(wild, s.clash.column) {
		causes = s.clash.blame(p, causes)
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Surprise, a.Surprise) })
	// Lesser surprises are those of any usual point, and beside a great one only distract.
	least := 1.0
	if len(causes) > 0 {
		least = vec.Clamp(causes[0].Surprise/4, least, 4)
	}
	causes = slices.DeleteFunc(causes, func(c Cause) bool { return c.Surprise < least })
	return causes[:min(len(causes), max(top, 0))]
}

// columnCauses returns a cause for each column, and the columns that are wild by themselves.
// Beside a wild value every other would look odd, so the others are judged as if it were missing.
func (d *Detector) columnCauses(p *Point, s *Scratch) (causes []Cause, wild []int) {
	const wildSurprise = 6
	rest := &Scratch{z: slices.Clone(s.z)}
	for j := range d.columns {
		c := &d.columns[j]
		cause := Cause{Column: j, Word: None, Value: valueOf(p.Dense, j), Surprise: s.surprise[j]}
		if _, cause.Missing = slices.BinarySearch(s.missing, j); !cause.Missing {
			if cause.Surprise -= c.leastSurprise(); cause.Surprise > wildSurprise {
				cause.Surprise, rest.z[j], wild = max(cause.Surprise, d.beside(j, s)), 0, append(wild, j)
			}
		}
		if cause.Missing || len(wild) > 0 && wild[len(wild)-1] == j {
			rest.missing = append(rest.missing, j)
		}
		if c.points >= warmUp {
			causes = append(causes, cause)
		}
	}
	if len(wild) == 0 {
		rest = s
	} else {
		d.clusters.measure(rest)
		d.strain(rest)
	}
	for i, c := range causes {
		if _, left := slices.BinarySearch(rest.missing, c.Column); !left {
			causes[i].Surprise = max(c.Surprise, d.beside(c.Column, rest))
		}
	}
	return causes, wild
}

// beside returns the surprise of a column's value, given what the other columns imply.
func (d *Detector) beside(j int, s *Scratch) float64 {
	b, i := &d.blocks[j/blockWidth], j%blockWidth
	pull := b.pull(i, s.filled[j-i:])
	return log(1+pull*pull/b.precision[cell(i, i)]/strainFreedom) * strainFreedom / 2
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
