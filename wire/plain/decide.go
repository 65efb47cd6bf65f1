package plain

import (
	"errors"
	"fmt"
)

// Decide says how a model's probabilities become a decision.
type Decide struct {
	// Class is the class to watch for. Answers gain its probability, the risk. With
	// one of the next three, it is answered exactly when the risk passes a threshold.
	Class *Label `json:"class,omitempty" toml:"class,omitempty"`
	// Above is that threshold.
	Above *float64 `json:"above,omitempty" toml:"above,omitempty"`
	// Precision keeps the threshold where this share of such answers is right.
	Precision *float64 `json:"precision,omitempty" toml:"precision,omitempty"`
	// Rate keeps it where this share of the points gets that answer.
	Rate *float64 `json:"rate,omitempty" toml:"rate,omitempty"`
	// Unsure is the probability below which an answer is marked as unsure.
	Unsure float64 `json:"unsure,omitempty" toml:"unsure,omitempty"`
}

// HasThreshold reports whether a threshold decides when the watched class is answered.
func (d Decide) HasThreshold() bool { return d.Above != nil || d.Precision != nil || d.Rate != nil }

func (d Decide) validate(classes []Label, rule LabelRule) error {
	given := 0
	for _, target := range []struct {
		key   string
		share *float64
	}{{"above", d.Above}, {"precision", d.Precision}, {"rate", d.Rate}} {
		if target.share == nil {
			continue
		}
		if given++; !(*target.share > 0 && *target.share < 1) {
			return fmt.Errorf("decide.%s: %v is not above 0 and below 1; write 1%% as 0.01", target.key, *target.share)
		}
	}
	switch {
	case given > 1:
		return errors.New("decide: give only one of above, precision and rate")
	case given == 1 && d.Class == nil:
		return errors.New("decide: a threshold needs decide.class, the class to watch for")
	case d.Class != nil:
		if _, err := rule.Check(d.Class.String(), classes, 0); err != nil {
			return fmt.Errorf("decide.class: %w", err)
		}
	}
	return validateRange("decide.unsure", d.Unsure, 1)
}

// A Decision describes how the watched class is answered, by the latest points.
type Decision struct {
	Class Label `json:"class"`
	// Threshold is the risk above which the class is answered. Without one, the likeliest class is.
	Threshold *float64 `json:"threshold,omitempty"`
	// Precision and Recall are those of the latest labelled points at that threshold,
	// and Rate is the share of the latest learned and remembered points that pass it.
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	Rate      float64 `json:"rate"`
	// Curve shows what other thresholds would give, from the highest to the lowest.
	Curve []Tradeoff `json:"curve,omitempty"`
	// Notes say that the target cannot be met, or that the labelled points look selected.
	Notes []string `json:"notes,omitempty"`
}

// A Tradeoff is one point of a precision and recall curve.
type Tradeoff struct {
	Threshold float64 `json:"threshold"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}
