package main

import (
	"encoding/json"

	"github.com/margin/margin/internal/fit"
	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// fitted is what fit prints.
type fitted struct {
	wire.Info
	// Learners holds Info's, and the exact SVM.
	Learners map[online.Learner]json.RawMessage `json:"learners"`
	Passes   int                                `json:"passes"`
	// Converged says, of a perceptron run alone, whether a pass made no update.
	Converged *bool          `json:"converged,omitempty"`
	Trace     []fit.Update   `json:"trace,omitempty"`
	Test      *online.Report `json:"test,omitempty"`
	Answers   []wire.Answer  `json:"answers,omitempty"`
}

func printUpdate(u fit.Update) {
	printf("update %d on point %d of pass %d:", u.Update, u.Point, u.Pass)
	if len(u.Hyperplanes) == 0 {
		printf(" w = %s, b = %s", vector(u.Weights), number(u.Bias))
	}
	for _, h := range u.Hyperplanes {
		printf("\n  %s: w = %s, b = %s", printable(h.Class.String()), vector(h.Weights), number(h.Bias))
	}
	printf("\n")
}

func (f *fitted) printJSON(exact *online.Exact) (err error) {
	f.Learners = map[online.Learner]json.RawMessage{}
	for name, learner := range f.Info.Learners {
		if f.Learners[name], err = json.Marshal(learner); err != nil {
			return err
		}
	}
	if exact != nil {
		if f.Learners[plot.Exact], err = json.Marshal(exact); err != nil {
			return err
		}
	}
	return printJSON(f)
}

func (f *fitted) print(exact *online.Exact) {
	printInfo(f.Info)
	if exact != nil {
		printf("\n")
		printExact(f.Features, exact)
	}
	printf("\n%s made", count(f.Passes, "pass"))
	if f.Converged != nil && *f.Converged {
		printf("; the last made no update, so the perceptron has converged")
	} else if f.Converged != nil {
		printf("; the perceptron never had a pass with no update, so perhaps no line separates the points")
	}
	printf("\n")
	if f.Test != nil {
		printf("\ntest: ")
		printReport(*f.Test)
	}
	for i, a := range f.Answers {
		if i == 0 {
			printf("\n")
		}
		if a.Learner == "" {
			printf("point %d has novelty %s\n", i+1, noveltyText(*a.Novelty))
			continue
		}
		printf("point %d is %s, by %s, with score %s", i+1, printable(a.Label.String()), a.Learner, number(a.Score))
		if exact == nil {
			printf(" and probability %s", share(a.Probability))
		}
		if a.Risk != nil {
			printf(", at a risk of %s", share(*a.Risk))
		}
		if a.Novelty != nil {
			printf(", and has novelty %s", noveltyText(*a.Novelty))
		}
		printf("\n")
	}
}
