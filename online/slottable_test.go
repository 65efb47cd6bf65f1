package online_test

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
)

// Rows move as slots and classes come, and a loaded model has other room for
// classes than one that grew. Neither may show in what is stored.
func TestCommitsAddUpWhileRowsMove(t *testing.T) {
	for _, preset := range []online.Preset{online.Default, online.Textbook, online.Nonlinear} {
		c := online.Config{Preset: preset, Kernel: online.KernelConfig{Budget: 4}}
		steady, restarted, stored, r := newModel(t, c), newModel(t, c), page.Set{}, seeded(1)
		for i := range 600 {
			class, slots := r.IntN(1+i/32), int32(2+6*i)
			p := online.Point{Index: []int32{int32(class), 20 + r.Int32N(slots)}, Value: []float64{1, 1 + 9*r.Float64()}}
			forgotten := r.Int32N(slots)
			for _, m := range []*online.Model{steady, restarted} {
				m.Forget(forgotten)
				teach(t, m, p, strconv.Itoa(class))
			}
			if restarted.Save(stored.Put, false); i%50 != 49 {
				continue
			}
			if !maps.EqualFunc(stored, pagesOf(steady), slices.Equal) {
				t.Fatalf("%s: after %d points the commits do not add up to the model", preset, i+1)
			}
			var err error
			if restarted, err = online.Load(stored); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestLoadMakesNoRoomForSlotsThatAreOnlyClaimed(t *testing.T) {
	m := trained(t, online.Config{}, 100, texts(1, 3))
	teach(t, m, online.Point{Index: []int32{200_000}, Value: []float64{1}}, "0")
	pages := pagesOf(m)
	maps.DeleteFunc(pages, func(key string, _ []byte) bool {
		return strings.Contains(key, "/w") || strings.Contains(key, "/i") || strings.HasPrefix(key, "slots/")
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := online.Load(pages)
	runtime.ReadMemStats(&after)
	if !errors.Is(err, page.ErrDamaged) {
		t.Fatalf("got %v", err)
	}
	if took := int64(after.TotalAlloc - before.TotalAlloc); took > m.Size()/4 {
		t.Errorf("the load took %d bytes, for a model of %d", took, m.Size())
	}
}

func TestPackedWeightsLoadOnlyUpToTheLimitGiven(t *testing.T) {
	m := trained(t, online.Config{}, 100, texts(1, 3))
	teach(t, m, online.Point{Index: []int32{200_000}, Value: []float64{1}}, "0")
	if saved := int64(bytesSaved(m, true)); saved > m.Size()/4 {
		t.Errorf("weights that are nearly all zero take %d of their %d bytes", saved, m.Size())
	}
	if _, err := online.LoadUpTo(pagesOf(m), m.Size()/2); !errors.Is(err, page.ErrDamaged) {
		t.Errorf("with half the room, got %v", err)
	}
	if loaded, err := online.LoadUpTo(pagesOf(m), m.Size()); err != nil || digest(loaded) != digest(m) {
		t.Errorf("with enough room, got another model or %v", err)
	}
}
