package online_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/margin/margin/online"
)

// Between them these have every learner.
var lawConfigs = map[string]online.Config{
	"nonlinear": {Preset: online.Nonlinear, Kernel: online.KernelConfig{Budget: 24}},
	"textbook":  {Preset: online.Textbook},
	"default":   {},
	"tracking":  {Preset: online.Tracking, Novelty: true},
	"deciding":  {Decide: online.Decide{Class: new(online.ParseLabel("1")), Rate: new(0.2), Unsure: 0.6}},
	"shrinking": {Preset: online.Linear, SVM: online.SVMConfig{Rate: 1, Lambda: new(0.01)}},
}

// A history is a seeded run of all that can happen to a model.
type history struct {
	*rand.Rand
	width, classes, slots int
	wild                  bool // with values from all over the range of a float64
}

var wildValues = []float64{1e308, -1e308, 1e30, -1e154, 5e-324, 1e-200, 0}

func (h *history) value(x float64) float64 {
	if h.wild && h.IntN(8) == 0 {
		return wildValues[h.IntN(len(wildValues))]
	}
	return x
}

func (h *history) point(class int) online.Point {
	var p online.Point
	if h.width > 0 {
		p = blob(h.Rand, h.width, class, 2)
	}
	for j, x := range p.Dense {
		if p.Dense[j] = h.value(x*math.Pow(10, float64(j%5-2)) + float64(j%3)*100); h.IntN(30) == 0 {
			p.Dense[j] = math.NaN()
		}
	}
	for range min(h.slots, h.IntN(5)) {
		if slot := int32(h.IntN(h.slots)); !slices.Contains(p.Index, slot) {
			p.Index, p.Value = append(p.Index, slot), append(p.Value, h.value(float64(1+h.IntN(4))))
		}
	}
	return p
}

// step does the next thing to each of the models.
func (h *history) step(tb testing.TB, models ...*online.Model) {
	event, class := h.IntN(100), h.IntN(h.classes)
	h.classes += count(event == 0 && h.IntN(3) == 0)
	h.width += count(event == 1 || event == 2)
	h.slots += count(event == 3) * h.IntN(700)
	e := online.Example{Point: h.point(class), Label: strconv.Itoa(class), Importance: math.Abs(h.value(1)), Repeat: event > 90}
	e.CountOnly = e.Importance == 0
	other := strconv.Itoa(h.IntN(h.classes+1) - count(event == 4))
	for _, m := range models {
		if event == 4 && class%2 == 0 || event == 5 && class == 1 {
			changeClass(tb, m, e.Label, other, event == 5)
		}
		if event == 2 {
			m.AddZeroColumns(h.width - m.Columns())
		}
		if event > 80 && len(e.Index) > 0 {
			m.Forget(e.Index[0])
		}
		if _, err := m.Train(&e); err != nil {
			tb.Fatal(err)
		}
	}
}

// changeClass retires or relabels a class, if the model has it and can.
func changeClass(tb testing.TB, m *online.Model, class, to string, retire bool) {
	var err error
	if retire {
		err = m.Retire(class)
	} else {
		err = m.Relabel(class, to, nil)
	}
	if err != nil && !errors.Is(err, online.ErrUnknownClass) && !errors.Is(err, online.ErrLastClass) {
		tb.Fatal(err)
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// forAll runs a law on each config, with histories of many shapes.
func forAll(t *testing.T, law func(t *testing.T, c online.Config, h *history)) {
	for _, name := range slices.Sorted(maps.Keys(lawConfigs)) {
		for i, width := range []int{0, 1, 2, 5, 15, 140} {
			if width == 140 && name != "nonlinear" && name != "textbook" { // past the SVM's full block once is enough
				continue
			}
			for _, wild := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/width %d/wild %v", name, width, wild), func(t *testing.T) {
					law(t, lawConfigs[name], &history{seeded(uint64(i)), width, 1 + i%3, i % 2 * 10, wild})
				})
			}
		}
	}
}
