package plot

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/margin/margin/online"
)

// A sketch is a scene in the making.
type sketch struct {
	scene   Scene
	options Options
	samples []online.Sample
	shown   []int // the samples to draw
	classOf map[online.Label]int
	// columns and features count the model's dense features, and all of them.
	columns, features int
}

// A placer gives the values of the two axes for a sample.
type placer func(sample int) (x, y float64)

func newSketch(s Subject) (*sketch, error) {
	k := &sketch{scene: Scene{Title: s.Name}, options: s.Options, samples: s.Samples, columns: s.columns()}
	if err := k.survey(s); err != nil {
		return nil, err
	}
	learners, err := learnersOf(s)
	if err != nil {
		return nil, err
	}
	if len(learners) == 0 {
		k.scene.Blank = "No points yet"
		return k, nil
	}
	k.scene.Learner = learners[0].name
	k.choose(s)
	if k.introduce(s); learners[0].decided {
		k.note("Boundaries follow the threshold on the risk of %s.", isolate(shorten(s.Model.Config().Decide.Class.String(), 22)))
	}
	switch classes := len(k.scene.Classes); {
	case k.columns > 0 && (k.features == k.columns && k.columns <= 2 || classes == 1):
		k.drawPlane(s, learners)
	case classes <= 2:
		k.drawTwoScores(s, learners)
	case classes == 3:
		k.drawThreeScores(learners[0])
	default:
		k.drawLeads(learners[0])
	}
	return k, nil
}

// survey counts the features, and finds each sample's class.
func (k *sketch) survey(s Subject) error {
	var classes []online.Label
	switch {
	case s.Exact != nil:
		classes, k.features = s.Exact.Classes, len(exactLearner(s.Exact).planes()[1].weights)
	case s.Model != nil:
		classes, k.features = s.Model.Classes(), k.columns+s.Model.Slots()
	default:
		return errors.New("no model to draw")
	}
	for _, class := range classes {
		k.scene.Classes = append(k.scene.Classes, class.String())
	}
	k.classOf = map[online.Label]int{}
	for _, sample := range s.Samples {
		if _, ok := k.classOf[sample.Label]; ok {
			continue
		}
		class, ok := slices.BinarySearchFunc(classes, sample.Label, online.Compare)
		if !ok {
			return fmt.Errorf("a point has the label %q, which is not a class", sample.Label)
		}
		k.classOf[sample.Label] = class
	}
	return nil
}

// choose picks the samples to draw. A fixed stride would miss a class that
// alternates with another, so it draws lots. A few support vectors are always in.
func (k *sketch) choose(s Subject) {
	wanted := map[int]bool{}
	if s.Exact != nil && s.Exact.ExactSolution != nil && len(s.Exact.SupportVectors) <= MaxPoints/10 {
		for _, v := range s.Exact.SupportVectors {
			wanted[v.Sample] = true
		}
	}
	lots := rand.New(rand.NewPCG(1, 1))
	left, places := len(k.samples)-len(wanted), MaxPoints-len(wanted)
	for i := range k.samples {
		if !wanted[i] {
			left--
			if lots.IntN(left+1) >= places {
				continue
			}
			places--
		}
		k.shown = append(k.shown, i)
	}
}

func (k *sketch) introduce(s Subject) {
	all, seen := len(k.samples), 0
	if s.Model != nil {
		seen = int(s.Model.Seen())
	}
	switch {
	case all == 0:
		k.note("The model keeps none of its %s.", count(seen, "point"))
	case len(k.shown) < all && all < seen:
		k.note("A sample of %s from the latest %s.", count(len(k.shown), "point"), commas(all))
	case len(k.shown) < all:
		k.note("A sample of %s from %s.", count(len(k.shown), "point"), commas(all))
	case all < seen:
		k.note("The latest %s of %s.", commas(all), count(seen, "point"))
	default:
		k.note("%s.", count(all, "point"))
	}
	if len(k.scene.Classes) == 1 {
		k.note("One class so far, so there is no boundary.")
	}
}

func (k *sketch) note(format string, args ...any) {
	k.scene.Notes = append(k.scene.Notes, fmt.Sprintf(format, args...))
}

// locate returns the axes' values for each sample shown.
func (k *sketch) locate(place placer) (xs, ys []float64) {
	xs, ys = make([]float64, len(k.shown)), make([]float64, len(k.shown))
	for i, sample := range k.shown {
		xs[i], ys[i] = place(sample)
	}
	return xs, ys
}

// mark draws the samples shown, once the axes are set.
func (k *sketch) mark(xs, ys []float64) {
	missing, outside := 0, 0
	k.scene.Marks = make([]Mark, 0, len(xs))
	for i, sample := range k.shown {
		if at, ok := k.inFrame(xs[i], ys[i]); ok {
			k.scene.Marks = append(k.scene.Marks, Mark{at, k.classOf[k.samples[sample].Label]})
		} else if math.IsNaN(xs[i]) || math.IsNaN(ys[i]) {
			missing++
		} else {
			outside++
		}
	}
	if missing > 0 {
		k.note("Not drawn: %s with a missing value.", count(missing, "point"))
	}
	if outside > 0 {
		k.note("Not drawn: %s far outside the frame.", count(outside, "point"))
	}
}

func (k *sketch) inFrame(x, y float64) (XY, bool) {
	at := XY{math.Round(k.scene.X.place(x)*1e5) / 1e5, math.Round(k.scene.Y.place(y)*1e5) / 1e5}
	return at, at[0] >= 0 && at[0] <= 1 && at[1] >= 0 && at[1] <= 1
}

// ring rings the support vectors among the samples shown, and says what was solved.
func (k *sketch) ring(e *online.Exact, place placer) {
	if e.ExactSolution == nil {
		return
	}
	k.scene.Support = len(e.SupportVectors)
	for _, v := range e.SupportVectors {
		if _, shown := slices.BinarySearch(k.shown, v.Sample); !shown {
			continue
		}
		if at, ok := k.inFrame(place(v.Sample)); ok {
			k.scene.Rings = append(k.scene.Rings, at)
		}
	}
	switch {
	case !e.Converged:
		k.note("The exact SVM stopped short of its optimum.")
	case e.HardMargin:
		k.note("The exact SVM has a hard margin, %.4g wide.", e.MarginWidth)
	case e.MarginWidth == 0:
		k.note("The exact SVM, with C = %v, finds that no line helps.", e.C)
		k.scene.Rings, k.scene.Support = nil, 0
	default:
		k.note("The exact SVM has a soft margin, %.4g wide, with C = %v.", e.MarginWidth, e.C)
	}
}

func commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return commas(n) + " " + noun
}
