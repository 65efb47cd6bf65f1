package features

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A trained is a Binder with a real default model behind it.
type trained struct {
	*online.Model
	binder *Binder
}

func (trained) Expect([]int32) {}

func (trained) SlotLimit() int { return online.MaxSlots }

// train learns data in its order, or shuffled if rng is given.
func train(t *testing.T, spec wire.Spec, format point.Format, data string, rng *rand.Rand) trained {
	t.Helper()
	model, err := online.New(spec.Config)
	if err != nil {
		t.Fatal(err)
	}
	m, batch := trained{model, New(spec)}, new(point.Batch)
	if err := batch.Decode([]byte(data), m.binder.Options(format, false)); err != nil {
		t.Fatal(err)
	}
	if rng != nil {
		rng.Shuffle(len(batch.Points), func(i, j int) { batch.Points[i], batch.Points[j] = batch.Points[j], batch.Points[i] })
	}
	if _, err := m.binder.Check(batch); err != nil {
		t.Fatal(err)
	}
	for i, p := range batch.Points {
		e := online.Example{Label: p.Label, Importance: p.Importance}
		if err := m.binder.Bind(batch, i, m, &e.Point); err != nil {
			t.Fatal(err)
		}
		if _, err := m.Train(&e); err != nil {
			t.Fatal(err)
		}
	}
	if m.Columns() != m.binder.Columns() || m.Slots() != m.binder.Slots() {
		t.Fatalf("the model has %d+%d features, and the Binder %d+%d", m.Columns(), m.Slots(), m.binder.Columns(), m.binder.Slots())
	}
	return m
}

func (m trained) accuracy() float64 { return m.Info(false).Accuracy }

func (m trained) weights() []float64 { return m.Info(true).Learners[online.SVM].Weights }

func publicData(t *testing.T, name string) string {
	data, err := os.ReadFile(testenv.Data(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestPublicSets(t *testing.T) {
	for _, set := range []struct {
		name, label string
		format      point.Format
		rng         *rand.Rand
		least       float64
	}{
		{"sms.tsv", "", point.TSV, nil, 0.981},
		{"penguins.csv", "species", point.CSV, rand.New(rand.NewPCG(1, 1)), 0.95},
		{"heart_scale", "", point.LIBSVM, nil, 0.78},
	} {
		t.Run(set.name, func(t *testing.T) {
			m := train(t, wire.Spec{Label: set.label}, set.format, publicData(t, set.name), set.rng)
			t.Logf("accuracy %.4f over %d points, with %d columns and %d slots", m.accuracy(), m.Seen(), m.Columns(), m.Slots())
			if m.accuracy() < set.least {
				t.Errorf("want at least %v", set.least)
			}
		})
	}
}

// stream writes n points of JSON: a and b decide the label, and extra adds fields.
func stream(n int, extra func(rng *rand.Rand, i int) string) string {
	rng, other := rand.New(rand.NewPCG(2, 7)), rand.New(rand.NewPCG(3, 7))
	return joined(n, "\n", func(i int) string {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		return fmt.Sprintf(`{"a":%.4f,"b":%.4f,%s"label":%t}`, a, b, extra(other, i), a+b+0.2*rng.NormFloat64() > 0)
	})
}

func TestFieldsThatTeachNothingDoNoHarm(t *testing.T) {
	const n = 5000
	clean := train(t, wire.Spec{}, point.JSON, stream(n, func(*rand.Rand, int) string { return "" }), nil).accuracy()
	for name, extra := range map[string]func(rng *rand.Rand, i int) string{
		"constant":  func(*rand.Rand, int) string { return `"c":7,` },
		"Unix time": func(_ *rand.Rand, i int) string { return fmt.Sprintf(`"c":%d,`, 1_700_000_000+13*i) },
		"tiny":      func(rng *rand.Rand, _ int) string { return fmt.Sprintf(`"c":%g,`, 1e-9*rng.Float64()) },
		"ISO time": func(_ *rand.Rand, i int) string {
			return fmt.Sprintf(`"c":%q,`, time.Unix(int64(1_700_000_000+13*i), 0).UTC().Format(time.RFC3339))
		},
		"address": func(rng *rand.Rand, _ int) string {
			return `"c":"` + joined(4, ".", func(int) string { return fmt.Sprint(rng.IntN(256)) }) + `",`
		},
		"e-mail": func(_ *rand.Rand, i int) string { return fmt.Sprintf(`"c":"user%d@example.com",`, i) },
		"UUID": func(rng *rand.Rand, _ int) string {
			return `"c":"` + joined(5, "-", func(int) string { return fmt.Sprintf("%04x", rng.IntN(1<<16)) }) + `",`
		},
	} {
		got := train(t, wire.Spec{}, point.JSON, stream(n, extra), nil).accuracy()
		if t.Logf("%s: %.4f against %.4f", name, got, clean); got < clean-0.01 {
			t.Errorf("%s does harm", name)
		}
	}
}

func TestOneHugeValueDoesNotStopLearning(t *testing.T) {
	data := `{"a":0,"b":0,"label":true}` + "\n" + `{"a":1e308,"n":1,"label":true}` + "\n" + `{"a":1,"n":-1e308,"label":false}` + "\n"
	m := train(t, wire.Spec{}, point.JSON, data+stream(3000, func(*rand.Rand, int) string { return "" }), nil)
	if m.accuracy() < 0.9 || slices.ContainsFunc(m.weights(), func(w float64) bool { return math.IsNaN(w) || math.IsInf(w, 0) }) {
		t.Errorf("accuracy %.3f with weights %v", m.accuracy(), m.weights())
	}
}

func TestPresenceTeaches(t *testing.T) {
	for _, share := range []float64{0.2, 0.8} {
		rng := rand.New(rand.NewPCG(4, 7))
		data := joined(1000, "\n", func(i int) string {
			if i == 0 || rng.Float64() < share {
				return `{"the":1,"free":1,"label":"spam"}`
			}
			return `{"the":1,"label":"ham"}`
		})
		if got := train(t, wire.Spec{}, point.JSON, data, nil).accuracy(); got < 0.97 {
			t.Errorf("a word in %v of the points gives an accuracy of %.3f", share, got)
		}
	}
}

func TestWordCountsTeachAsTextDoes(t *testing.T) {
	var lines []string
	for line := range strings.Lines(publicData(t, "sms.tsv")) {
		label, text, _ := strings.Cut(line, "\t")
		counts := map[string]int{}
		for from, to := nextWord(text, 0); from < to; from, to = nextWord(text, to) {
			counts[strings.ToLower(text[from:to])]++
		}
		words, _ := json.Marshal(counts)
		lines = append(lines, fmt.Sprintf(`{"words":%s,"label":%q}`, words, label))
	}
	m := train(t, wire.Spec{}, point.JSON, strings.Join(lines[1:], "\n"), nil)
	if t.Logf("accuracy %.4f, with %d columns", m.accuracy(), m.Columns()); m.accuracy() < 0.97 {
		t.Error("want at least 0.97")
	}
}

func TestLIBSVMWithoutZerosLearnsAsCSV(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 7))
	var csv, libsvm string
	for n := range 300 {
		x := make([]float64, 6)
		pairs := ""
		for i := range min(len(x), 1+n/10) { // the later columns start as zeros
			if x[i] = pick(rng, 0, 1, 2.5, -4); x[i] != 0 {
				pairs += fmt.Sprintf(" %d:%v", i+1, x[i])
			}
		}
		label := fmt.Sprint(x[0]+x[3] > x[5])
		csv += joined(len(x), ",", func(i int) string { return fmt.Sprint(x[i]) }) + "," + label + "\n"
		libsvm += label + pairs + "\n"
	}
	a, b := train(t, wire.Spec{}, point.CSV, csv, nil), train(t, wire.Spec{}, point.LIBSVM, libsvm, nil)
	if !slices.EqualFunc(a.weights(), b.weights(), func(v, w float64) bool { return math.Abs(v-w) < 1e-9 }) || digest(a.binder) != digest(b.binder) {
		t.Errorf("CSV gives %v, and LIBSVM %v", a.weights(), b.weights())
	}
}

func TestEachFormLeavesOneDigest(t *testing.T) {
	digests := map[string]string{}
	for _, data := range []string{`{"x":[-3,3],"y":1}`, "x1,x2,kind\n-3,3,1", "-3,3,1", `{"X2":3,"x1":-3,"label":1}`, "1 1:-3 2:3"} {
		m := train(t, wire.Spec{}, "", data, nil)
		digests[hashOf(func(put page.Put) { m.Save(put, true); m.binder.Digest(put) })] = data
	}
	if len(digests) != 1 {
		t.Errorf("got %v", digests)
	}
}
