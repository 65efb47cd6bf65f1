package online_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
)

func bytesSaved(m *online.Model, all bool) (n int) {
	m.Save(func(_ string, data []byte) { n += len(data) }, all)
	return n
}

func TestACommitCostsWhatChanged(t *testing.T) {
	m := trained(t, online.Config{}, 500, texts(1, 3))
	word := func(slot int32) online.Point { return online.Point{Index: []int32{slot}, Value: []float64{1}} }
	teach(t, m, word(200_000), "0")
	whole := bytesSaved(m, false)
	if n := bytesSaved(m, false); n != 0 {
		t.Errorf("an idle model saved %d bytes", n)
	}
	if teach(t, m, word(200_001), "1"); bytesSaved(m, false) > 100<<10 {
		t.Errorf("one new word dirtied over 100 KiB of %d bytes", whole)
	}
}

func TestSizeFollowsTheState(t *testing.T) {
	for _, preset := range []online.Preset{online.Default, online.Textbook, online.Nonlinear} {
		m := newModel(t, online.Config{Preset: preset})
		m.KeepPoints(false)
		foreseen := m.Hosted().SizeFor(300, 0, 4)
		feed(t, m, 250, blobs(1, 300, 4, 1)) // too few for the tallies of margins to count
		if m.Size() != foreseen {
			t.Errorf("%s: size %d, foreseen as %d", preset, m.Size(), foreseen)
		}
		within(t, "Size over the bytes saved", float64(foreseen)/float64(bytesSaved(m, true)), 1.1, 0.25)
	}
}

func pagesToDamage(tb testing.TB) (page.Set, []string) {
	m := newModel(tb, online.Config{Preset: online.Nonlinear, Kernel: online.KernelConfig{Budget: 3}})
	h := history{seeded(1), 2, 3, 4, false}
	for range 40 {
		h.step(tb, m)
	}
	pages := pagesOf(m)
	return pages, slices.Sorted(maps.Keys(pages))
}

// loadAndUse checks that whatever loads also works.
func loadAndUse(t *testing.T, pages page.Set, key string, data []byte) {
	pages = maps.Clone(pages)
	pages[key] = data
	m, err := online.Load(pages)
	if err != nil {
		if !errors.Is(err, page.ErrDamaged) {
			t.Fatal(err)
		}
		return
	}
	h := history{seeded(2), 2, 3, 4, false}
	checkAnswers(t, m, h.point(0))
	for range 30 {
		h.step(t, m)
	}
	checkAnswers(t, m, h.point(1))
}

func TestLoadSurvivesDamage(t *testing.T) {
	pages, keys := pagesToDamage(t)
	r := seeded(1)
	for _, key := range keys {
		without := maps.Clone(pages)
		delete(without, key)
		if _, err := online.Load(without); !errors.Is(err, page.ErrDamaged) && key != "memory/counts" { // as in an export
			t.Errorf("without %q: %v", key, err)
		}
		for range 60 {
			data := slices.Clone(pages[key])
			data[r.IntN(len(data))] = byte(r.Uint32())
			loadAndUse(t, pages, key, data)
		}
	}
}

func FuzzLoad(f *testing.F) {
	pages, keys := pagesToDamage(f)
	for i, key := range keys {
		f.Add(uint8(i), pages[key])
	}
	f.Fuzz(func(t *testing.T, i uint8, data []byte) { loadAndUse(t, pages, keys[int(i)%len(keys)], data) })
}
