package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

// A table is rows of cells as JSON writes them, under names in sorted order.
type table struct {
	names []string
	rows  [][]string
}

func randomTable(rng *rand.Rand, withText bool) table {
	var t table
	texts := map[int]bool{}
	for i := range 1 + rng.IntN(12) {
		t.names = append(t.names, fmt.Sprint("x", i+1))
		texts[i] = withText && rng.IntN(3) == 0
	}
	for n := range 1 + rng.IntN(20) {
		var row []string
		for i := range t.names {
			switch {
			case n == 0 && !withText:
				row = append(row, pick(rng, "1", "2.5")) // so that LIBSVM shows the width
			case withText && rng.IntN(8) == 0:
				row = append(row, "null")
			case texts[i] && n == 0:
				row = append(row, `"first"`)
			case texts[i] && t.rows[0][i] != "null":
				row = append(row, pick(rng, `"red"`, `"dark blue"`, "7", "true", fmt.Sprintf(`"w%d w%d"`, rng.IntN(30), rng.IntN(30))))
			default:
				row = append(row, pick(rng, "0", "1", "-3", "0.25", "1e9"))
			}
		}
		t.rows = append(t.rows, row)
	}
	return t
}

func (t table) write(rng *rand.Rand, form string, rows [][]string) string {
	var lines []string
	if form == "header" {
		lines = append(lines, pick(rng, strings.ToLower, strings.ToUpper)(strings.Join(t.names, ",")+",label"))
	}
	for _, row := range rows {
		var cells []string
		for i, cell := range row {
			if form == "record" {
				cells = append(cells, fmt.Sprintf("%q:%s", pick(rng, strings.ToLower, strings.ToUpper)(t.names[i]), cell))
			} else if cell != "0" {
				cells = append(cells, fmt.Sprintf("%d:%s", i+1, cell))
			}
		}
		rng.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
		lines = append(lines, map[string]string{
			"vector": `{"x":[` + strings.Join(row, ",") + `],"y":1}`,
			"record": `{` + strings.Join(cells, ",") + `,"label":1}`,
			"header": strings.Join(row, ",") + ",1",
			"libsvm": "1 qid:1 " + strings.Join(cells, " "),
		}[form])
	}
	return strings.Join(lines, "\n")
}

// teach sends a table in messages of random sizes, each in one of forms, with
// restarts in between.
func (t table) teach(r *rig, rng *rand.Rand, forms ...string) (bound []string) {
	for rows := t.rows; len(rows) > 0; {
		n := 1 + rng.IntN(len(rows))
		message := t.write(rng, pick(rng, forms...), rows[:n])
		batch := r.decode(message, false)
		if rng.IntN(3) == 0 {
			batch = r.decode(string(batch.AppendFrame(nil)), false)
		}
		more, err := r.bind(batch)
		if err != nil {
			r.tb.Fatalf("%s: %v", message, err)
		}
		if bound, rows = append(bound, more...), rows[n:]; rng.IntN(3) == 0 {
			r.restart()
		}
	}
	return bound
}

func TestEveryFormBindsAlike(t *testing.T) {
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 1))
		forms := []string{"vector", "record", "header"}
		withText := seed%2 == 0
		if !withText {
			forms = append(forms, "libsvm")
		}
		table, limit := randomTable(rng, withText), pick(rng, 30, online.MaxSlots)
		first := newRig(t, wire.Spec{})
		first.limit = limit
		want := table.teach(first, rng, "vector")
		for _, mix := range append(slices.Collect(slices.Chunk(forms, 1)), forms) {
			r := newRig(t, wire.Spec{})
			r.limit = limit
			if got := table.teach(r, rng, mix...); !slices.Equal(got, want) {
				t.Fatalf("seed %d, as %v:\n got %q\nwant %q", seed, mix, got, want)
			}
			if digest(r.Binder) != digest(first.Binder) || !slices.Equal(r.forgotten, first.forgotten) {
				t.Fatalf("seed %d: %v leaves another state than vectors do", seed, mix)
			}
		}
	}
}

func TestDigestTellsFeaturesApart(t *testing.T) {
	digests := map[string]bool{}
	messages := []string{`{"a":2,"label":1}`, `{"b":2,"label":1}`, `{"a":"x","label":1}`, `{"a":"y","label":1}`}
	for _, message := range messages {
		r := newRig(t, wire.Spec{})
		r.learn(message)
		digests[digest(r.Binder)] = true
	}
	if len(digests) != len(messages) {
		t.Errorf("%d digests for %d models", len(digests), len(messages))
	}
}

var wildNames = []string{"a", "A", "b", "c", "t", "t.0", "t.1", "x0", "x1", "x2", "X3", "x500", "t=p"}

// wildBatch returns points of any form, which often do not fit together.
func wildBatch(rng *rand.Rand) *point.Batch {
	batch := new(point.Batch)
	form, width := rng.IntN(5), 1+rng.IntN(3)
	for i := 0; form == 0 && i < width; i++ {
		batch.Columns = append(batch.Columns, pick(rng, wildNames...))
	}
	for line := range 1 + rng.IntN(4) {
		if form < 2 && line+1 == fewRows {
			break // so many rows would settle kinds, which single ones do not
		}
		p := point.Point{Line: line + 1, Untyped: form < 2 && rng.IntN(2) == 0, Importance: pick(rng, 1.0, 1, 1, 1, 0)}
		number := func() float64 { return pick(rng, 0, 1, 2.5, math.NaN()) }
		switch form {
		case 0, 1:
			for i := range width {
				p.Values = append(p.Values, number())
				if math.IsNaN(p.Values[i]) && rng.IntN(3) == 0 {
					name := fmt.Sprint("x", i+1)
					if form == 0 {
						name = batch.Columns[i]
					}
					p.Fields = append(p.Fields, point.TextField(name, "p q"))
				}
			}
		case 2:
			x := map[int32]float64{}
			for range rng.IntN(4) {
				x[pick[int32](rng, 0, 1, 1, 2, 2, 3, 9, 500)] = number()
			}
			sparse := point.SparseVector(x)
			p.Sparse, p.Index, p.Values = true, sparse.Index, sparse.Values
		}
		for n := rng.IntN(4); n > 0 && (form > 2 || rng.IntN(8) == 0); n-- {
			name := pick(rng, wildNames...)
			p.Fields = append(p.Fields, pick(rng, point.NumberField(name, number()), point.NumberField(name, 3),
				point.TextField(name, "4"), point.TextField(name, "None"), point.TextField(name, "2024-01-02 03:04"),
				point.BoolField(name, true), point.TextField(name, "p r"), point.ItemField(name, "s")))
		}
		batch.Points = append(batch.Points, p)
	}
	return batch
}

func wildSpec(rng *rand.Rand) wire.Spec {
	return pick(rng, wire.Spec{}, wire.Spec{}, kinds("t", "category", "x2", "text"), kinds("x1", "ignore", "a", "number"), kinds("c", "time", "x3", "time"),
		wire.Spec{Features: []string{"t", "x1", "b"}})
}

func only(batch *point.Batch, i int) *point.Batch {
	return &point.Batch{Columns: batch.Columns, Points: batch.Points[i : i+1]}
}

// Whatever is sent, a batch is checked and bound as its points are one by one,
// by a model that restarts after each, and as a Checker checks them.
func TestBatchesAndRestartsChangeNothing(t *testing.T) {
	accepted, refused := 0, 0
	for seed := range uint64(3000) {
		rng := rand.New(rand.NewPCG(seed, 2))
		spec := wildSpec(rng)
		whole, single := newRig(t, spec), newRig(t, spec)
		whole.limit = pick(rng, 0, 3, 1000)
		single.limit = whole.limit
		checker := NewChecker(spec, wire.Schema{})
		for range 6 {
			batch, before := wildBatch(rng), saved(whole.Binder)
			_, verdict := whole.Check(batch)
			for i := range batch.Points {
				_, _ = whole.Read(&whole.reader, batch, i)
			}
			if saved(whole.Binder) != before {
				t.Fatalf("seed %d: a check or a read changed the state", seed)
			}
			want, fault := bindSingly(single, checker, batch)
			if fmt.Sprint(verdict) != fmt.Sprint(fault) {
				t.Fatalf("seed %d: the batch gets %v, and its points %v", seed, verdict, fault)
			}
			batch.Points = batch.Points[:len(want)]
			got, err := whole.bind(batch)
			if err != nil || !slices.Equal(got, want) || saved(whole.Binder) != saved(single.Binder) {
				t.Fatalf("seed %d: %v\n got %q\nwant %q", seed, err, got, want)
			}
			if accepted += len(want); fault != nil {
				refused++
			}
		}
	}
	if accepted < 5000 || refused < 1000 {
		t.Errorf("only %d points were accepted and %d refused", accepted, refused)
	}
}

// bindSingly binds each point as a batch of its own, up to the first that fails.
func bindSingly(r *rig, checker *Checker, batch *point.Batch) (bound []string, err error) {
	for i := range batch.Points {
		remote := checker.Check(batch, i)
		one, err := r.bind(only(batch, i))
		if (remote == nil) != (err == nil) {
			r.tb.Fatalf("the Checker said %v, and the Binder %v", remote, err)
		}
		if err != nil {
			return bound, err
		}
		bound = append(bound, one...)
		r.restart()
	}
	return bound, nil
}

func TestImportanceZeroLeavesNoTrace(t *testing.T) {
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 3))
		r := newRig(t, wildSpec(rng))
		for range 4 {
			_, _ = r.bind(wildBatch(rng))
			batch, before := wildBatch(rng), saved(r.Binder)
			for i := range batch.Points {
				batch.Points[i].Importance = 0
			}
			if _, _ = r.bind(batch); saved(r.Binder) != before {
				t.Fatalf("seed %d: the state changed", seed)
			}
		}
	}
}

// A batch and a Reader are used again for the next message, whose header may differ.
func TestHeaderIsNotKeptForTheNextMessage(t *testing.T) {
	r := newRig(t, wire.Spec{})
	for range 2 {
		for message, want := range map[string]string{"a,b,label\n1,2,1\n3,4,1": "a:3 b:4", "b,a,label\n1,2,1\n3,4,1": "a:4 b:3"} {
			r.learn("a,b,label\n0,0,1\n0,0,1")
			if read, err := r.read(message); read != want || r.learn(message) != want {
				t.Errorf("%q gives %q, %v", message, read, err)
			}
		}
	}
}

func TestReadersRunSideBySide(t *testing.T) {
	r := newRig(t, wire.Spec{})
	r.learn("a,b,t,label\n2,,hello,1")
	batch := r.decode(`[{"a":1,"b":"x","t":"hello you","c":2,"label":1},{"b":"y","a":3,"label":1}]`, false)
	want := saved(r.Binder)
	var wg sync.WaitGroup
	wg.Go(func() {
		if _, err := r.Check(batch); err != nil {
			t.Error(err)
		}
		r.Save(r.stored.Put, false)
	})
	for range 4 {
		wg.Go(func() {
			p, err := r.Read(new(Reader), batch, 0)
			if err != nil || len(p.Index) != 1 || saved(r.Binder) != want || len(r.Schema().Kinds) != 3 {
				t.Errorf("got %v, %v", p, err)
			}
		})
	}
	wg.Wait()
}

// Slots are summed in their order, so that too must not depend on the order of the fields.
func TestTheOrderOfFieldsLeavesNoTrace(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 4))
	rigs := [2]*rig{newRig(t, wire.Spec{}), newRig(t, wire.Spec{})}
	rigs[0].limit, rigs[1].limit = 300, 300
	for range 500 {
		var fields []string
		for _, name := range []string{"a", "b", "c", "d"} {
			text := joined(1+rng.IntN(12), " ", func(int) string { return pick(rng, "to", "word", "wordy", "worded", "unusually", "é") })
			fields = append(fields, fmt.Sprintf("%q:%q", name, text+fmt.Sprint(" w", rng.IntN(99))))
		}
		var points [2]online.Point
		for k, r := range rigs {
			rng.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
			r.bindPoint(r.decode("{"+strings.Join(fields, ",")+`,"label":1}`, false), 0, &points[k])
			r.describe(points[k])
		}
		if !slices.Equal(points[0].Index, points[1].Index) {
			t.Fatalf("%v gives the slots %v, and in another order %v", fields, points[0].Index, points[1].Index)
		}
	}
	if saved(rigs[0].Binder) != saved(rigs[1].Binder) || len(rigs[0].forgotten) == 0 {
		t.Errorf("the states differ, or none of the slots was reused")
	}
}
