package web

import (
	"context"
	"math"
	"net/url"
	"strconv"

	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// spot is the answer for a point in a picture. It is empty if what the picture showed has
// since been deleted or replaced. The page cannot help asking then, so that is no error.
type spot struct {
	// Label is text, since JavaScript would round a long number.
	Label  string       `json:"label,omitempty"`
	Answer *wire.Answer `json:"answer,omitempty"`
}

func (h *handler) spot(_ context.Context, query url.Values) (s spot, err error) {
	var p online.Point
	for _, text := range query["x"] {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return s, wire.ErrBadInput.With("x must be a finite number, not %q", text)
		}
		p.Dense = append(p.Dense, x)
	}
	if m, gone := h.source.Model(query.Get("model")); gone == nil {
		m.Look(func(v model.View) {
			if classifier, gone := v.Learner.Classifier(online.Learner(query.Get("learner"))); gone == nil {
				s = newSpot(v.Learner, p, classifier.Classify(p))
			}
		})
	}
	return s, nil
}

func newSpot(m *online.Model, p online.Point, a online.Answer) spot {
	answer := &wire.Answer{Label: a.Label, Score: a.Score, Probability: a.Probability, Unsure: a.Unsure}
	if m.Config().Decide.Class != nil {
		answer.Risk = &a.Risk
	}
	if novelty, err := m.Novelty(p); err == nil {
		answer.Novelty = &novelty
	}
	return spot{a.Label.String(), answer}
}
