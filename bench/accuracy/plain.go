package main

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
)

// wordPattern matches a Chinese character, or a run of other letters and digits.
var wordPattern = regexp.MustCompile(`\p{Han}|[^\P{L}\p{Han}]+|\pN+`)

// A vocabulary gives a slot to each term of each field.
type vocabulary map[[3]string]int32

// plain returns the features that the peers get: the numbers as they are, and
// the words and pairs of neighbouring words of each text or category. They owe
// nothing to margin's own features, so the peers' results outlast a change in those.
func (v vocabulary) plain(p *point.Point) online.Point {
	out := online.Point{Dense: slices.Clone(p.Values)}
	if p.Sparse {
		out.Dense = make([]float64, slices.Max(p.Index)+1)
		for n, j := range p.Index {
			out.Dense[j] = p.Values[n]
		}
	}
	for _, field := range p.Fields {
		words := wordPattern.FindAllString(strings.ToLower(field.Text), -1)
		for n, word := range words {
			v.set(&out, [3]string{field.Name, word})
			if n > 0 {
				v.set(&out, [3]string{field.Name, words[n-1], word})
			}
		}
	}
	return out
}

func (v vocabulary) set(p *online.Point, term [3]string) {
	slot, ok := v[term]
	if !ok {
		slot = int32(len(v))
		v[[3]string{strings.Clone(term[0]), strings.Clone(term[1]), strings.Clone(term[2])}] = slot
	}
	if !slices.Contains(p.Index, slot) {
		p.Index, p.Value = append(p.Index, slot), append(p.Value, 1)
	}
}

func isKnown(x float64) bool { return !math.IsNaN(x) }
