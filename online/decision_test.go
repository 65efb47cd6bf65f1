package online_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
)

var fraud = online.ParseLabel("fraud")

// frauds gives a share of points of the class fraud, which lie further out the rarer they are. The others fall into so many classes.
func frauds(seed uint64, share float64, others int) source {
	r := seeded(seed)
	return func() (online.Point, string) {
		x := normal(r, 1+others)
		if r.Float64() < share {
			x[0] += 1.2 - 0.4*math.Log(share)
			return dense(x...), "fraud"
		}
		class := r.IntN(others)
		x[1+class] += 3 * float64(count(others > 1))
		return dense(x...), fmt.Sprint("ok", class)
	}
}

func setDecide(t *testing.T, m *online.Model, d online.Decide) {
	t.Helper()
	c := m.Config()
	c.Decide = d
	testenv.Must(t, m.SetConfig(c))
}

// alerts returns the share of held-out points that are answered with fraud, and the precision of those answers.
func alerts(t *testing.T, m *online.Model, points []labelled) (rate, precision float64) {
	t.Helper()
	c, threshold := classifier(t, m, ""), *m.Info(false).Decision.Threshold
	var raised, right float64
	for _, p := range points {
		a := c.Classify(p.Point)
		if alert := a.Label == fraud; alert != (a.Risk > threshold) {
			t.Fatalf("the threshold is %v, and the answer %+v", threshold, a)
		} else if alert {
			raised, right = raised+1, right+float64(count(p.label == "fraud"))
		}
	}
	return raised / float64(len(points)), right / raised
}

func TestThresholdHoldsAsSoonAsItIsSet(t *testing.T) {
	for _, stream := range []struct {
		preset online.Preset
		share  float64
		others int
	}{{online.Linear, 0.005, 1}, {online.Linear, 0.25, 1}, {online.Linear, 0.02, 7}, {online.Default, 0.02, 1}} {
		for order, sorted := range map[string]bool{"shuffled": false, "sorted batches": true} {
			t.Run(fmt.Sprint(stream, order), func(t *testing.T) {
				t.Parallel()
				next := frauds(1, stream.share, stream.others)
				m := trained(t, online.Config{Preset: stream.preset}, 2000, next)
				for range 80 {
					batch := replayed(take(1000, next))
					if sorted {
						batch = sortedByClass(take(1000, batch))
					}
					feed(t, m, 1000, batch)
				}
				held := take(60_000, next)
				setDecide(t, m, online.Decide{Class: &fraud, Rate: new(0.01)})
				rate, _ := alerts(t, m, held)
				within(t, "rate", rate, 0.01, 0.002)
				setDecide(t, m, online.Decide{Class: &fraud, Precision: new(0.8)})
				_, precision := alerts(t, m, held)
				within(t, "precision", precision, 0.8, 0.05)
				if notes := m.Info(false).Decision.Notes; len(notes) > 0 {
					t.Errorf("got the notes %q", notes)
				}
			})
		}
	}
}

func TestThresholdFollowsDrift(t *testing.T) {
	before := frauds(2, 0.02, 1)
	after := edited(frauds(3, 0.02, 1), func(_ int, p *online.Point, _ *string) { p.Dense[0] += 0.7 })
	m := trained(t, online.Config{Preset: online.Linear, Decide: online.Decide{Class: &fraud, Rate: new(0.01)}}, 100_000, before)
	held := take(40_000, after)
	stale, _ := alerts(t, m, held)
	atLeast(t, "the rate before the change is learned", stale, 0.016)
	feed(t, m, 30_000, after)
	rate, _ := alerts(t, m, held)
	within(t, "rate", rate, 0.01, 0.0025)
}

// Only alerts get labels, as from a review queue, and every point is noticed.
func TestThresholdHoldsWhereOnlyAlertsAreLabelled(t *testing.T) {
	for _, d := range []online.Decide{{Class: &fraud, Rate: new(0.01)}, {Class: &fraud, Precision: new(0.8)}} {
		next := frauds(4, 0.02, 1)
		m := trained(t, online.Config{Preset: online.Linear, Decide: d}, 20_000, next)
		for _, p := range take(150_000, next) {
			a, err := m.Classify(p.Point)
			testenv.Must(t, err)
			if m.Notice(p.Point); a.Label == fraud {
				_, err = m.Train(&online.Example{Point: p.Point, Label: p.label, Importance: 1, Served: "fraud"})
				testenv.Must(t, err)
			}
		}
		if rate, precision := alerts(t, m, take(60_000, next)); d.Rate != nil {
			within(t, "rate", rate, 0.01, 0.0025)
		} else {
			within(t, "precision", precision, 0.8, 0.1) // the model itself wanders on such labels
		}
		wantNote(t, m, "look selected")
	}
}

func wantNote(t *testing.T, m *online.Model, part string) {
	t.Helper()
	if notes := m.Info(false).Decision.Notes; !strings.Contains(strings.Join(notes, "\n"), part) {
		t.Errorf("got the notes %q, want one with %q", notes, part)
	}
}

func TestTargetThatCannotBeMetIsNoted(t *testing.T) {
	r := seeded(5)
	noise := func() (online.Point, string) {
		return dense(normal(r, 3)...), []string{"ok", "fraud"}[count(r.IntN(20) == 0)]
	}
	m := newModel(t, online.Config{Decide: online.Decide{Class: &fraud, Precision: new(0.9)}})
	teach(t, m, dense(0, 0, 0), "ok")
	wantNote(t, m, "no point of the watched class")
	feed(t, m, 5000, noise)
	wantNote(t, m, "cannot be met")
	if rate, _ := alerts(t, m, take(5000, noise)); rate > 0.01 {
		t.Errorf("%v of the points get an answer that is mostly wrong", rate)
	}
}

func TestRiskIsCalibratedAndExplained(t *testing.T) {
	for _, others := range []int{1, 4} {
		next := frauds(6, 0.1, others)
		m := trained(t, online.Config{Decide: online.Decide{Class: &fraud, Above: new(0.2), Unsure: 0.7}}, 20_000, next)
		c := classifier(t, m, "")
		var risks, hits, points [4]float64
		for i, p := range take(20_000, next) {
			a := c.Classify(p.Point)
			quarter := int(a.Risk * 4)
			risks[quarter], hits[quarter], points[quarter] = risks[quarter]+a.Risk, hits[quarter]+float64(count(p.label == "fraud")), points[quarter]+1
			if a.Unsure != (a.Probability < 0.7) || (a.Label == fraud) != (a.Risk > 0.2) {
				t.Fatalf("got %+v", a)
			}
			if i < 200 {
				checkWatchedExplanation(t, a, c.Explain(p.Point, 10))
			}
		}
		for quarter := range risks {
			within(t, "the share of frauds", hits[quarter]/points[quarter], risks[quarter]/points[quarter], 0.06)
		}
	}
}

func checkWatchedExplanation(t *testing.T, a online.Answer, why online.Explanation) {
	t.Helper()
	var total float64
	for _, class := range why.Probabilities {
		if total += class.Probability; class.Class == fraud && class.Probability != a.Risk {
			t.Errorf("the risk is %v, and the class's probability %v", a.Risk, class.Probability)
		}
	}
	if within(t, "the sum of the probabilities", total, 1, 0.01); why.Probabilities[0] != (online.ClassProbability{Class: a.Label, Probability: a.Probability}) {
		t.Errorf("the answer is %+v, and the probabilities %v", a, why.Probabilities)
	}
	// The class sorts first, so its side of a lone score is the negative one.
	if at := slices.IndexFunc(why.Features, func(f online.Contribution) bool { return f.Feature == 0 }); why.Features[at].Value > 3 && why.Features[at].Effect <= 0 {
		t.Errorf("%+v does not speak for the watched class", why.Features[at])
	}
}

func TestAveragePrecision(t *testing.T) {
	// From the highest score down, the rarer class ranks first, third and fourth.
	var byScore, byRisk online.Evaluation
	byRisk.Watched = &fraud
	for i, label := range strings.Fields("fraud ok fraud fraud ok ok ok") {
		score := float64(i) - 1.5
		answer := online.Answer{Label: online.ParseLabel([]string{"fraud", "ok"}[count(score >= 0)]), Score: score, Risk: 1 / float64(2+i)}
		byScore.Add(label, answer)
		byRisk.Add(label, answer)
	}
	for _, r := range []online.Report{byScore.Report(), byRisk.Report()} {
		within(t, "average precision", *r.AveragePrecision, (1+2.0/3+3.0/4)/3, 1e-12)
		if within(t, "AUC", *r.AUC, 10.0/12, 1e-12); *r.Watched != fraud {
			t.Errorf("it is that of %v", r.Watched)
		}
	}
}

func TestThresholdHoldsAtOnceWhereNoMarginWasTallied(t *testing.T) {
	// Half of the frauds are taught under another label.
	next, held := frauds(6, 0.1, 1), take(10_000, frauds(7, 0.1, 1))
	split := take(8000, edited(next, func(i int, _ *online.Point, label *string) {
		if *label == "fraud" && i%2 == 0 {
			*label = "chargeback"
		}
	}))
	samples := func(points []labelled) (recent []online.Sample) {
		for _, p := range points {
			recent = append(recent, online.Sample{Point: p.Point, Label: online.ParseLabel(p.label)})
		}
		return recent
	}
	byRate := online.Decide{Class: &fraud, Rate: new(0.03)}
	for _, preset := range []online.Preset{online.Linear, online.Default} {
		m := trained(t, online.Config{Preset: preset, Decide: byRate}, len(split), replayed(split))
		testenv.Must(t, m.Relabel("chargeback", "fraud", samples(split)))
		rate, _ := alerts(t, m, held)
		within(t, "the rate after a merge", rate, 0.03, 0.008)
		wantNote(t, m, "had already learned")
		if feed(t, m, 6000, next); len(m.Info(false).Decision.Notes) > 0 {
			t.Errorf("got the notes %q", m.Info(false).Decision.Notes)
		}
	}

	// A steady model tallies nothing for its perceptron until a class is watched.
	points := take(8000, next)
	m := trained(t, online.Config{Preset: online.Linear}, len(points), replayed(points))
	testenv.Must(t, m.SetChampion(online.Perceptron))
	setDecide(t, m, byRate)
	wantNote(t, m, "no labelled point has been counted")
	m.Recount(samples(points))
	rate, _ := alerts(t, m, held)
	within(t, "the perceptron's rate", rate, 0.03, 0.008)
}

// Classes that lie in a row give the forest far larger leads than the SVM, and the two take turns to answer.
func TestAChangeOfChampionDoesNotLookLikeSelectedLabels(t *testing.T) {
	r := seeded(8)
	row := func() (online.Point, string) {
		x, class := normal(r, 3), r.IntN(7)
		x[2] += 2 * float64(class)
		return dense(x...), fmt.Sprint(class)
	}
	m, forestHasAnswered := newModel(t, online.Config{}), false
	for !forestHasAnswered || m.Champion() == online.Forest {
		if feed(t, m, 500, row); m.Seen() > 60_000 {
			t.Fatal("the SVM has not taken over from the forest")
		}
		forestHasAnswered = forestHasAnswered || m.Seen() > 2000 && m.Champion() == online.Forest
	}
	if feed(t, m, 3000, row); m.Info(false).Caveat != "" {
		t.Errorf("got the caveat %q", m.Info(false).Caveat)
	}
}
