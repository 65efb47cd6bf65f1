package novelty

import (
	"iter"
	"math"
	"strings"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

const (
	// maxFields is how many fields are judged apart. Later ones count as the last.
	maxFields = 256
	// era is the number of points after which the counts of words halve.
	era = 2 * horizon
	// rarestShare is added to a word's share of its field's points, so that a new word's rarity does not grow with their number.
	rarestShare = 1.0 / era
	// lengthSlope is the surprise of a text that is e times as long as the long ones.
	lengthSlope = 4
)

// A vocabulary holds what is usual for the sparse features.
type vocabulary struct {
	fields  []field
	byName  map[string]int
	slots   []usage
	era     int32
	changed page.Dirty
}

// A field is a group of words, such as those of one text.
type field struct {
	name              string
	points, present   int64   // since the field came: all points, and those that had it
	count             float64 // present, halved like the counts of words
	absence           chance
	newWord           chance
	rarities, lengths ranks
}

// usage is the history of one slot.
type usage struct {
	count float32 // as of era
	era   int32
	size  float32 // the mean logarithm of its values' size
}

// A reading is what one point has in one field.
type reading struct {
	words    int
	rarity   float64 // the mean of its words'
	newWord  bool
	oddSize  float64 // the greatest of its words'
	surprise float64
}

// A start tells the field of a run of words, and the place of its first in the point.
type start struct{ field, word int }

// byField yields each run of words of one field, unless that is unknown.
func (v *vocabulary) byField(words []Word) iter.Seq2[start, []Word] {
	return func(yield func(start, []Word) bool) {
		for from, to := 0, 0; from < len(words); from = to {
			for to++; to < len(words) && words[to].Field == words[from].Field; {
				to++
			}
			f, known := v.byName[words[from].Field]
			if !known && len(v.fields) == maxFields {
				f, known = maxFields-1, true
			}
			if known && !yield(start{f, from}, words[from:to]) {
				return
			}
		}
	}
}

// admit adds the fields that are new.
func (v *vocabulary) admit(words []Word) {
	for i, w := range words {
		if i > 0 && w.Field == words[i-1].Field || len(v.fields) == maxFields {
			continue
		}
		if _, known := v.byName[w.Field]; !known {
			v.fields = append(v.fields, field{name: strings.Clone(w.Field)})
			v.index(len(v.fields) - 1)
		}
	}
}

func (v *vocabulary) index(f int) {
	if v.byName == nil {
		v.byName = map[string]int{}
	}
	v.byName[v.fields[f].name] = f
}

// usage returns a slot's history as of now.
func (v *vocabulary) usage(slot int32) (u usage) {
	if slot >= 0 && int(slot) < len(v.slots) {
		u = v.slots[slot]
	}
	if age := v.era - u.era; age > 0 {
		u.count, u.era = u.count/float32(int64(1)<<min(age, 62)), v.era
	}
	return u
}

func logSize(value float64) float64 { return log(vec.Clamp(vec.Abs(value), 1/largest, largest)) }

// judge returns how rare a word is in a field, and how surprising the size of its value is.
func (f *field) judge(w *Word, u usage) (rarity, oddSize float64) {
	const usualRatio = 2 // as a logarithm
	if u.count >= faded && (w.Value != 1 || u.size != 0) {
		oddSize = 4 * max(0, logSize(w.Value)-float64(u.size)-usualRatio)
	}
	return max(0, -log(float64(u.count)/(f.count+1)+rarestShare)), oddSize
}

// read puts the fields in s, and returns the sum and the greatest of their surprises.
func (v *vocabulary) read(words []Word, s *Scratch) (total, rarest float64) {
	s.fields = vec.Resize(s.fields, len(v.fields))
	clear(s.fields)
	s.candidates = s.candidates[:0]
	for at, run := range v.byField(words) {
		f, r, before, plain := at.field, &s.fields[at.field], len(s.candidates), 0
		for i := range run {
			u := v.usage(run[i].Slot)
			rarity, oddSize := v.fields[f].judge(&run[i], u)
			r.rarity, r.oddSize, r.newWord = r.rarity+rarity, max(r.oddSize, oddSize), r.newWord || u.count < faded
			if plain += vec.Count(!run[i].Derived); !run[i].Derived && plain <= fewWords && u.count >= 1 && len(s.candidates) < maxPresent {
				share := float64(u.count) / (v.fields[f].count + 1) * float64(1-v.fields[f].absence)
				s.candidates = append(s.candidates, candidate{word: at.word + i, count: float64(u.count), share: min(1, share)})
			}
			// A sum, so that the order of fields does not matter.
			s.hash += mix(mix(uint64(f+1), math.Float64bits(run[i].Value)), uint64(run[i].Slot+1)*uint64(vec.Count(u.count >= faded)))
		}
		if r.words += len(run); plain > fewWords {
			s.candidates = s.candidates[:before]
		}
	}
	for i := range v.fields {
		f, r := &v.fields[i], &s.fields[i]
		r.rarity /= float64(max(1, r.words))
		if f.points < warmUp {
			continue
		}
		if r.words > 0 {
			if r.surprise = f.rarities.surprise(r.rarity, math.Sqrt(float64(r.words))); r.newWord {
				r.surprise = max(r.surprise, f.newWord.surprise(true))
			}
			r.surprise += f.lengths.surprise(log(float64(r.words)), lengthSlope)
		}
		r.surprise += r.oddSize + f.absence.surprise(r.words == 0)
		total, rarest = total+r.surprise, max(rarest, r.surprise)
	}
	return total, rarest
}

func (v *vocabulary) learn(words []Word, s *Scratch, seen int64) {
	for _, w := range words {
		if w.Slot < 0 {
			continue
		}
		u := v.usage(w.Slot)
		if u.count++; w.Value != 1 || u.size != 0 {
			u.size += (float32(logSize(w.Value)) - u.size) / u.count
		}
		for int(w.Slot) >= len(v.slots) {
			v.changed.Mark(len(v.slots) / slotsPerPage)
			v.slots = append(v.slots, usage{})
		}
		v.slots[w.Slot] = u
		v.changed.Mark(int(w.Slot) / slotsPerPage)
	}
	halve := seen%era == 0 && v.era < math.MaxInt32
	v.era += int32(vec.Count(halve))
	for i := range v.fields {
		f, r := &v.fields[i], &s.fields[i]
		f.points++
		if f.absence.add(r.words == 0, f.points); r.words > 0 {
			f.present++
			f.count++
			f.newWord.add(r.newWord, f.present)
			f.rarities.add(r.rarity)
			f.lengths.add(log(float64(r.words)))
		}
		if halve {
			f.count /= 2
		}
	}
}

func (v *vocabulary) fade(keep float64) {
	for i := range v.fields {
		v.fields[i].rarities.fade(keep)
		v.fields[i].lengths.fade(keep)
	}
}

func (v *vocabulary) forget(slot int32) {
	if int(slot) < len(v.slots) {
		v.slots[slot] = usage{}
		v.changed.Mark(int(slot) / slotsPerPage)
	}
}
