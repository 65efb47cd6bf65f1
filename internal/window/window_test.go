package window

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire/plain"
)

func windowPages(w *Window) page.Set {
	pages := page.Set{}
	w.Save(pages.Put, true)
	return pages
}

// The window must hold what a plain list of the latest points would, through
// any mix of amendments, commits and restarts.
func TestWindowMatchesAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{0, 1, 3, 10, 300}).Draw(t, "size")
		w, twin, store := New(size), New(size), page.Set{}
		var list []plain.Sample
		columns, serial := 1, 0.0
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				slots := rapid.SliceOfNDistinct(rapid.Int32Range(0, 5), 0, 3, rapid.ID).Draw(t, "slots")
				for range rapid.SampledFrom([]int{1, 1, 2, 200}).Draw(t, "count") {
					serial++
					s := plain.Sample{Point: plain.Point{Dense: slices.Repeat([]float64{serial}, columns), Index: slices.Clone(slots), Value: nil}, Label: plain.ParseLabel(fmt.Sprint("c", int(serial)%3))}
					for _, slot := range slots {
						s.Value = append(s.Value, serial+float64(slot))
					}
					w.Add(&s.Point, s.Label)
					twin.Add(&s.Point, s.Label)
					list = append(list, s)
				}
				list = list[max(0, len(list)-size):]
			},
			"forget": func(t *rapid.T) {
				slot := rapid.Int32Range(0, 5).Draw(t, "slot")
				w.Forget(slot)
				twin.Forget(slot)
				for i, s := range list {
					if k := slices.Index(s.Index, slot); k >= 0 {
						list[i].Index, list[i].Value = slices.Delete(s.Index, k, k+1), slices.Delete(s.Value, k, k+1)
					}
				}
			},
			"missing column": func(*rapid.T) { columns++ },
			"zero column": func(*rapid.T) {
				w.AddZeroColumns(columns, 1)
				twin.AddZeroColumns(columns, 1)
				for i := range list {
					gap := slices.Repeat([]float64{math.NaN()}, columns-len(list[i].Dense))
					list[i].Dense = append(append(list[i].Dense, gap...), 0)
				}
				columns++
			},
			"commit": func(t *rapid.T) {
				w.Save(store.Put, false)
				if !maps.EqualFunc(store, windowPages(twin), slices.Equal) {
					t.Fatal("the commits do not add up to the pages of a window that was never saved")
				}
				if rapid.Bool().Draw(t, "restart") {
					var err error
					if w, err = Load(store, ""); err != nil {
						t.Fatal(err)
					}
				}
				w.Save(func(key string, _ []byte) { t.Fatalf("page %q was written with no change", key) }, false)
			},
			"": func(t *rapid.T) {
				same := func(a, b plain.Sample) bool {
					return a.Label == b.Label && slices.Equal(a.Index, b.Index) && slices.Equal(a.Value, b.Value) &&
						slices.Compare(a.Dense, b.Dense) == 0
				}
				if got := w.Samples(); !slices.EqualFunc(got, list, same) || w.Len() != len(list) {
					t.Fatalf("holds %v, want %v", got, list)
				}
			},
		})
	})
}

func TestWindowCommitWritesOnlyWhatChanged(t *testing.T) {
	w, p := New(2000), plain.Point{Dense: []float64{1, 2}}
	for range 5000 {
		w.Add(&p, plain.ParseLabel("a"))
	}
	w.Save(page.Set{}.Put, false)
	w.Add(&p, plain.ParseLabel("a"))
	written := page.Set{}
	w.Save(written.Put, false)
	if len(written) != 1 {
		t.Errorf("one point wrote %d pages", len(written))
	}
}

func TestWindowIsBoundedInBytes(t *testing.T) {
	w, label := New(2000), plain.ParseLabel("a")
	wide := plain.Point{Dense: make([]float64, 1024)}
	for range 3000 {
		w.Add(&wide, label)
	}
	if w.Size() > 1<<20 || w.Len() < 120 {
		t.Errorf("holds %d points in %d bytes", w.Len(), w.Size())
	}
	if n := testing.AllocsPerRun(1000, func() { w.Add(&wide, label) }); n > 0 {
		t.Errorf("%v allocations for a point", n)
	}
	for slot := range int32(200_000) {
		w.Forget(slot)
	}
	if w.Size() > 1<<20 {
		t.Errorf("forgetting grew it to %d bytes", w.Size())
	}
}

func FuzzLoadWindow(f *testing.F) {
	w := New(10)
	w.Add(&plain.Point{Dense: []float64{1, math.NaN()}, Index: []int32{4}, Value: []float64{2}}, plain.ParseLabel("a"))
	w.Forget(3)
	w.AddZeroColumns(2, 2)
	w.Add(&plain.Point{Dense: []float64{5, 6, 7, 8}}, plain.ParseLabel("b"))
	pages := windowPages(w)
	f.Add(pages[headKey], pages["0"])
	f.Fuzz(func(t *testing.T, head, block []byte) {
		w, err := Load(page.Set{headKey: head, "0": block}, "")
		if err != nil {
			return
		}
		w.Add(&plain.Point{Dense: []float64{1}}, plain.ParseLabel("a"))
		if n := len(w.Samples()); n > w.Len() {
			t.Errorf("%d samples from a window of %d", n, w.Len())
		}
		if _, err := Load(windowPages(w), ""); err != nil && w.first < 1<<61 {
			t.Errorf("cannot load what it saved: %v", err)
		}
	})
}

func BenchmarkWindowAdd(b *testing.B) {
	w, p, label := New(2000), plain.Point{Dense: []float64{1, 2}}, plain.ParseLabel("a")
	for b.Loop() {
		w.Add(&p, label)
	}
}
