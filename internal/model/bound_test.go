package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// twins are two models of one spec, one bound a batch ahead of its learners and one taught in turn.
type twins struct {
	t             *testing.T
	pipeline      *Pipeline
	waiting       []*bound
	lessons       []Lesson
	ahead, inTurn *Model
	batch         point.Batch // every message is decoded into this memory, as a file's are
	bounds        int
}

func newTwins(t *testing.T, preset online.Preset) *twins {
	t.Helper()
	w := &twins{t: t}
	for _, m := range []**Model{&w.ahead, &w.inTurn} {
		var err error
		if *m, err = New("m", wire.Spec{Config: online.Config{Preset: preset}}); err != nil {
			t.Fatal(err)
		}
	}
	w.pipeline = NewPipeline(w.ahead)
	return w
}

func (w *twins) decode(data string) *point.Batch {
	w.t.Helper()
	if err := decode(&w.batch, []byte(data), "", w.inTurn.binder.Options("", false)); err != nil {
		w.t.Fatal(err)
	}
	return &w.batch
}

func (w *twins) learn(data string, lesson Lesson) {
	w.t.Helper()
	batch := w.decode(data)
	if err := w.inTurn.Learn(batch, lesson); err != nil {
		w.t.Fatal(err)
	}
	if err := w.learnAhead(batch, lesson); err != nil {
		w.t.Fatal(err)
	}
}

// fewPoints is the size below which a batch is learned in turn.
const fewPoints = 64

// learnAhead binds a batch if it can, and leaves its training for later.
func (w *twins) learnAhead(batch *point.Batch, lesson Lesson) (err error) {
	if len(batch.Points) < fewPoints || !w.pipeline.ownLabels(batch) {
		w.catchUp()
		if err = w.ahead.Learn(batch, lesson); err == nil {
			w.pipeline.noteLabels(batch)
		}
		return err
	}
	for next := 0; next < len(batch.Points) && err == nil; w.bounds++ {
		b := new(bound)
		next, err = b.bind(w.ahead, batch, next, len(batch.Points), &lesson)
		w.waiting, w.lessons = append(w.waiting, b), append(w.lessons, lesson)
	}
	return err
}

func (w *twins) catchUp() {
	w.t.Helper()
	for i, b := range w.waiting {
		if err := b.train(w.lessons[i]); err != nil {
			w.t.Fatal(err)
		}
	}
	w.waiting, w.lessons = nil, nil
}

// limitSlots makes slots scarce, until a new class has the limit worked out again.
func (w *twins) limitSlots(n int64) {
	for _, m := range []*Model{w.ahead, w.inTurn} {
		m.classCount()
		m.limit.perSlot = wire.MaxModelSize / 2 / n
	}
}

func (w *twins) compare() {
	w.t.Helper()
	w.catchUp()
	if w.bounds == 0 {
		w.t.Fatal("no batch was bound ahead")
	}
	equal(w.t, "digest", w.ahead.digest(), w.inTurn.digest())
	got, want := page.Set{}, page.Set{}
	w.ahead.window.Save(got.Put, true)
	w.inTurn.window.Save(want.Put, true)
	if !maps.EqualFunc(got, want, slices.Equal) {
		w.t.Fatal("the windows differ")
	}
}

// A lineWriter writes a point whose features grow in number with the round.
type lineWriter func(random *rand.Rand, round, class int) string

func recordLine(random *rand.Rand, round, class int) string {
	return fmt.Sprintf(`{"x":{"a":%.3f,"n%d":%.3f,"t":"w%d Class%d r%d"},"label":"c%d","importance":%d}`,
		random.NormFloat64()+float64(class), random.IntN(1+round), 20+random.Float64(),
		random.IntN(30), class, random.IntN(5000), class, random.IntN(5))
}

// libsvmLine brings columns that were zero until then, and in late rounds slots.
func libsvmLine(random *rand.Rand, round, class int) string {
	line := fmt.Sprintf("%d 1:%.3f %d:1", class, random.NormFloat64()+float64(class), 2+random.IntN(1+2*round))
	if round >= 10 {
		line += fmt.Sprintf(" %d:2", 1000+random.IntN(5000))
	}
	return line
}

func TestBindingAheadLeavesWhatLearnWould(t *testing.T) {
	const slots = 100
	for name, line := range map[string]lineWriter{"records": recordLine, "libsvm": libsvmLine} {
		for seed, preset := range []online.Preset{"", online.Textbook, online.Nonlinear} {
			t.Run(name+"/"+string(preset), func(t *testing.T) {
				w, random := newTwins(t, preset), rand.New(rand.NewPCG(uint64(seed), 7))
				for round := range 24 {
					var data strings.Builder
					for range []int{150, fewPoints, 90, 1, 200, fewPoints - 1}[round%6] {
						fmt.Fprintln(&data, line(random, round, random.IntN(2+min(round/4, 2))))
					}
					if round >= 9 || round == 1 {
						w.limitSlots(slots)
					}
					w.learn(data.String(), Lesson{Repeat: round%7 == 6})
				}
				w.compare()
				equal(t, "classes", len(w.ahead.learner.Classes()), 4)
				if got := w.ahead.learner.Slots(); got < slots || got > 1300 {
					t.Fatalf("%d slots do not show that any was reused", got)
				}
			})
		}
	}
}

func TestBindingAheadSplitsABatchThatBindsWide(t *testing.T) {
	const width = 1500
	w := newTwins(t, online.Textbook)
	var wide strings.Builder
	for index := range width {
		fmt.Fprintf(&wide, " %d:1", index+1)
	}
	narrow := strings.Repeat("0 1:1\n1 2:1 7:3\n", 3*maxBoundValues/width)
	w.learn("0"+wide.String()+"\n"+narrow, Lesson{})
	w.learn(narrow, Lesson{})
	w.compare()
	if w.bounds < 3 {
		t.Fatalf("the batch was learned in only %d parts", w.bounds)
	}
}

// What was found in a lone point must not be taken for the next in its memory.
func TestBindingAheadAfterALonePoint(t *testing.T) {
	w := newTwins(t, "")
	many := strings.Repeat(`{"x":{"a":1,"b":2,"t":"one"},"label":0}`+"\n"+`{"x":{"a":3,"b":1,"t":"two"},"label":1}`+"\n", fewPoints)
	w.learn(many, Lesson{})
	w.learn(`{"x":{"a":1,"b":2},"label":0}`, Lesson{})
	w.learn(many, Lesson{})
	w.compare()
}

func TestBindingAheadNamesABadPointAsLearnWould(t *testing.T) {
	w := newTwins(t, "")
	good := strings.Repeat(`{"x":{"a":1},"label":0}`+"\n", fewPoints)
	w.learn(good, Lesson{})
	batch := w.decode(good + `{"x":{"a":"word"},"label":0}`)
	want := w.inTurn.Learn(batch, Lesson{})
	if want == nil {
		t.Fatal("a word was taken for a number")
	}
	equal(t, "error", fmt.Sprint(w.learnAhead(batch, Lesson{})), want.Error())
}
