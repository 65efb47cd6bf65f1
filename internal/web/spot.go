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
	Label  string         `json:"label,omitempty"`
	Answer *online.Answer `json:"answer,omitempty"`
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
				answer := classifier.Classify(p)
				s = spot{answer.Label.String(), &answer}
			}
		})
	}
	return s, nil
}
