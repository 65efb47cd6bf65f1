package main

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

const (
	// maxTerms is the most weights that are printed for a learner. JSON has them all.
	maxTerms = 700
	// maxRows is the most rows of a list that is only for a first look.
	maxRows = 12
)

// small reports whether a model's weights are few enough to print.
func small(info wire.Info) bool { return info.FeatureCount*max(len(info.Classes), 1) <= maxTerms }

func printInfo(info wire.Info) {
	if info.Spec.Preset == online.Novelty {
		printNoveltyInfo(info)
		return
	}
	printf("model %s: %s, %s, %s\n", info.Model, count(info.Seen, "point"), count(info.FeatureCount, "feature"), count(len(info.Classes), "class"))
	if info.Fleet != "" {
		printf("made by the fleet %s, for the key %q\n", info.Fleet, info.Key)
	}
	printf("accuracy %s, recently %s (each point is tested before it is learned)\n", share(info.Accuracy), share(info.RecentAccuracy))
	printf("always the commonest class would score %s, and always the last label %s\n", share(info.Baselines.Majority), share(info.Baselines.LastLabel))
	printNotes(info.Notes)
	if info.Decision != nil {
		printDecision(info.Decision)
	}
	if info.Drifts > 0 {
		printf("the stream has drifted %s\n", count(info.Drifts, "time"))
	}
	if info.Waiting > 0 {
		printf("waiting for a label: %s\n", count(info.Waiting, "point"))
	}
	printf("digest %s\n\n", info.Digest)

	names := slices.Sorted(maps.Keys(info.Learners))
	rows := [][]string{{"learner", "accuracy", "recent", "updates", ""}}
	for _, name := range names {
		l := info.Learners[name]
		row := []string{string(name), share(l.Accuracy), share(l.RecentAccuracy), integer(l.Updates), ""}
		if name == info.Champion {
			row[len(row)-1] = "champion"
		}
		rows = append(rows, row)
	}
	printTable(rows)
	if info.FeatureCount == 0 {
		return
	}
	printf("\n")
	printClasses(info.PerClass)
	for _, name := range names {
		if l := info.Learners[name]; small(info) && l.RBF == nil && name != online.Forest {
			printf("\n")
			printPlanes(string(name), info.Features, l.Weights, l.Bias, l.Hyperplanes)
		}
	}
	if info.FeatureCount > maxRows || info.Champion == online.Forest {
		printf("\n")
		printStrongest(info.Strongest)
	}
}

func printDecision(d *online.Decision) {
	when := "it is the likeliest class"
	if d.Threshold != nil {
		when = "its risk is above the threshold " + number(*d.Threshold)
	}
	if d.Threshold != nil || len(d.Curve) > 0 {
		printf("%s is answered when %s: recently precision %s, recall %s, rate %s\n", printable(d.Class.String()), when, share(d.Precision), share(d.Recall), share(d.Rate))
	}
	printNotes(d.Notes)
}

func printNotes(notes []string) {
	for _, note := range notes {
		printf("note: %s\n", note)
	}
}

func printClasses(classes []online.ClassScore) {
	rows := [][]string{{"class", "points", "precision", "recall"}}
	for _, c := range classes {
		rows = append(rows, []string{c.Class.String(), integer(c.Count), share(c.Precision), share(c.Recall)})
	}
	printTable(rows)
}

func printStrongest(strongest []wire.Strength) {
	rows := [][]string{{"strongest feature", "class", "weight", "influence"}}
	for _, s := range strongest {
		rows = append(rows, []string{s.Name, s.Class.String(), number(s.Weight), number(s.Influence)})
	}
	printTable(rows)
}

// printPlanes prints a boundary, or each class's score where there are several.
func printPlanes(learner string, names []string, weights []float64, bias float64, planes []online.Hyperplane) {
	if len(planes) == 0 {
		printf("%s: %s = 0\n", learner, formula(names, weights, bias))
	}
	for _, p := range planes {
		printf("%s, score of %s: %s\n", learner, printable(p.Class.String()), formula(names, p.Weights, p.Bias))
	}
}

// formula writes w·x + b.
func formula(names []string, weights []float64, bias float64) string {
	var text strings.Builder
	term := func(v float64, name string) {
		switch {
		case text.Len() == 0:
			text.WriteString(number(v))
		case v < 0:
			text.WriteString(" - " + number(math.Abs(v)))
		default:
			text.WriteString(" + " + number(v))
		}
		text.WriteString(name)
	}
	for i, w := range weights {
		term(w, "·"+printable(names[i]))
	}
	term(bias, "")
	return text.String()
}

func printExact(names []string, e *online.Exact) {
	if e.ExactSolution != nil {
		printSolution("exact", names, e.Points, e.ExactSolution)
	}
	for i, h := range e.Hyperplanes {
		if i > 0 {
			printf("\n")
		}
		printSolution("exact, "+printable(h.Class.String())+" against the rest", names, e.Points, &h.ExactSolution)
	}
}

func printSolution(title string, names []string, points int, s *online.ExactSolution) {
	if len(names) <= maxTerms {
		printPlanes(title, names, s.Weights, s.Bias, nil)
	} else {
		printf("%s: %s, which --json prints\n", title, count(len(names), "weight"))
	}
	margin := "a hard margin"
	if !s.HardMargin {
		margin = "a soft margin with C = " + number(s.C)
	}
	printf("margin width %s, %s, over %s, with %s\n", number(s.MarginWidth), margin, count(points, "point"), count(len(s.SupportVectors), "support vector"))
	if !s.Converged {
		printf("the solver reached its limit of work first, so this is near the optimum, not at it\n")
	}
	if len(names) > maxRows {
		return
	}
	rows := [][]string{{"support vector", "label", "alpha"}}
	for _, v := range s.SupportVectors[:min(len(s.SupportVectors), maxRows)] {
		rows = append(rows, []string{vector(v.X), v.Label.String(), number(v.Alpha)})
	}
	printTable(rows)
	if more := len(s.SupportVectors) - maxRows; more > 0 {
		printf("and %d more, which --json prints\n", more)
	}
}

func printReport(r online.Report) {
	printf("accuracy %s on %s\n", share(r.Accuracy), count(r.Points, "point"))
	if r.AUC != nil {
		printf("AUC %s\n", share(*r.AUC))
	}
	if r.AveragePrecision != nil {
		printf("average precision %s for %s\n", share(*r.AveragePrecision), printable(r.Watched.String()))
	}
	printf("\n")
	printClasses(r.PerClass)
	if len(r.Classes) > 3*maxRows {
		return
	}
	rows := [][]string{{`label \ answer`}}
	for i, class := range r.Classes {
		rows[0] = append(rows[0], class.String())
		row := []string{class.String()}
		for _, n := range r.Confusion[i] {
			row = append(row, integer(n))
		}
		rows = append(rows, row)
	}
	printf("\n")
	printTable(rows)
}
