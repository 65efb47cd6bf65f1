package load

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

func labelled(n int, label func(i int) any) string {
	return "a,outcome\n" + repeat(n, func(i int) string { return fmt.Sprintln(fmt.Sprint(i, ",", label(i))) })
}

func TestWhichOrdersAreShuffled(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	chance := func(p float64) int {
		if random.Float64() < p {
			return 1
		}
		return 0
	}
	run := 0
	for name, c := range map[string]struct {
		n        int
		label    func(i int) any
		shuffled bool
	}{
		"sorted":            {1000, func(i int) any { return i / 500 }, true},
		"few rows":          {12, func(i int) any { return i / 6 }, true},
		"many classes":      {1000, func(i int) any { return i / 20 }, true},
		"nearly sorted":     {1000, func(i int) any { return i/500 ^ chance(0.05) }, true},
		"grouped":           {1200, func(i int) any { return i / 200 % 3 }, true},
		"sorted folds":      {8000, func(i int) any { return i % 1000 / 950 }, true},
		"a rare class last": {5000, func(i int) any { return i / 4950 }, true},
		"mixed spellings":   {1000, func(i int) any { return []string{"spam", "Spam", "1", "1.0"}[i/500*2+i%2] }, true},
		"random":            {1000, func(int) any { return chance(0.5) }, false},
		"very rare class":   {1000, func(i int) any { return min(i%400, 1) }, false},
		"one class":         {100, func(int) any { return 1 }, false},
		"runs":              {10_000, func(int) any { run ^= chance(0.01); return run }, false},
		"drifting share":    {10_000, func(i int) any { return chance(0.1 + 0.8*float64(i)/10_000) }, false},
	} {
		path := write(t, "f", labelled(c.n, c.label))
		r, sum, err := open(t, Options{}, path)
		if err != nil || sum.Shuffled != c.shuffled || slices.IsSorted(r.lines) == c.shuffled || len(r.notes) == 2 != c.shuffled {
			t.Errorf("%s gave %+v, %v, and the notes %q", name, sum, err, r.notes)
		}
		kept, _, err := open(t, Options{InOrder: true}, path)
		if err != nil || !slices.IsSorted(kept.lines) || !slices.Equal(slices.Sorted(slices.Values(r.points)), slices.Sorted(slices.Values(kept.points))) {
			t.Errorf("%s: the points in order are others, or %v", name, err)
		}
	}
}

func TestLabelsThatAreNoClasses(t *testing.T) {
	for _, c := range []struct {
		n     int
		label func(i int) any
		want  string
	}{
		{6, func(i int) any { return float64(i) + 0.5 }, `the label "outcome" has 6 different values in 6 points, such as "0.5" and "1.5": it looks like a regression target`},
		{900, func(i int) any { return float64(i%70) / 10 }, "a regression target"},
		{400, func(i int) any { return i % 200 }, "an id or a regression target"},
		{20, func(i int) any { return fmt.Sprint("order-", i) }, "an id or free text, not a class; name the column of classes with --label"},
		{50_000, func(i int) any { return i }, "more than 1000 different values"},
	} {
		_, _, err := open(t, Options{SkipBad: true}, write(t, "f", labelled(c.n, c.label)))
		wantError(t, err, c.want)
	}
	ratings := write(t, "f", labelled(100, func(i int) any { return float64(i%10) / 2 }))
	if _, _, err := open(t, Options{}, ratings); err != nil {
		t.Errorf("half stars: %v", err)
	}
	letters := write(t, "f", labelled(26, func(i int) any { return string(rune('a' + i)) }))
	for notes, o := range []Options{{KnownClasses: true}, {Label: "outcome"}} {
		if r, _, err := open(t, o, letters); err != nil || len(r.notes) != 1+notes {
			t.Errorf("one point a class gave %v and the notes %q", err, r.notes)
		}
	}
}

func TestShuffleIsTheSameInAnyMemory(t *testing.T) {
	var b point.Batch
	text := "t,a,label\nword,0,u\n" + repeat(5000, func(i int) string { return fmt.Sprintf("%d,%d,u\n", i, i) })
	if err := b.Decode([]byte(text), point.Options{}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", t.TempDir())
	var first []int
	for _, c := range []struct{ memory, batch int }{{1 << 30, 5001}, {100_000, 700}, {8000, 33}} {
		in := &spool{limit: c.memory}
		for points := range slices.Chunk(b.Points, c.batch) {
			if err := in.add(0, nil, points); err != nil {
				t.Fatal(err)
			}
		}
		out, err := shuffle(t.Context(), in, int64(c.memory))
		if err != nil {
			t.Fatal(err)
		}
		var r record
		if err := out.each(t.Context(), nil, func(b *block) error { return r.each(&b.batch) }); err != nil {
			t.Fatal(err)
		}
		if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
			t.Errorf("the spool left %v", left)
		}
		out.close()
		if first == nil {
			first = r.lines
		}
		// The first text stays first, or the column would be taken for numbers.
		if !slices.Equal(r.lines, first) || r.lines[0] != 2 || slices.IsSorted(r.lines) || len(slices.Compact(slices.Sorted(slices.Values(r.lines)))) != 5001 {
			t.Errorf("%+v gave %d lines, starting %v", c, len(r.lines), r.lines[:10])
		}
	}
}

func TestFirstPassAgreesWithOpen(t *testing.T) {
	const n = 45_000
	padding := strings.Repeat(" ", 100) // makes the file large at little cost
	for name, c := range map[string]struct {
		label    func(i int) int
		restarts int
	}{
		"mixed":         {func(i int) int { return i % 2 }, 0},
		"sorted":        {func(i int) int { return 2 * i / n }, 0},
		"nearly sorted": {func(i int) int { return 2*i/n ^ i%50/49 }, 1},
	} {
		path := write(t, "f", labelled(n, func(i int) any { return fmt.Sprint(c.label(i), padding) }))
		want, sum, err := open(t, Options{}, path)
		if err != nil {
			t.Fatal(err)
		}
		var first, second record
		restarts := 0
		set, err := FirstPass(t.Context(), path, Options{Note: first.note}, first.each, func() error {
			restarts, first.points = restarts+1, nil
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if spooled := set.spool != nil; spooled != sum.Shuffled || restarts != c.restarts || set.Summary != sum {
			t.Errorf("%s: spooled %v, %d restarts, %+v", name, spooled, restarts, set.Summary)
		}
		if err := set.Each(t.Context(), second.each); err != nil || !slices.Equal(first.points, want.points) ||
			!slices.Equal(second.points, want.points) || !slices.Equal(first.notes, want.notes) {
			t.Errorf("%s: the passes differ, or %v; notes %q", name, err, first.notes)
		}
		set.Close()
	}
}

func TestFramesOfSeveralFiles(t *testing.T) {
	dir := t.TempDir()
	ham := write(t, filepath.Join(dir, "ham"), "a,b,label\n"+strings.Repeat("1,2,ham\n", 100))
	spam := write(t, filepath.Join(dir, "spam"), "b,a,label\n"+strings.Repeat("3,4,spam\n", 100))
	want, sum, err := open(t, Options{}, ham, spam)
	if kinds := slices.Compact(slices.Sorted(slices.Values(want.points))); err != nil || !sum.Shuffled ||
		!slices.Equal(kinds, []string{"[a b] [1 2] > ham", "[b a] [3 4] > spam"}) {
		t.Fatalf("got %q, %+v, %v", kinds, sum, err)
	}
	set, err := Open(t.Context(), []string{ham, spam}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	for range 2 {
		var got record
		var b point.Batch
		err := set.Frames(t.Context(), 80, func(frame []byte, points int) error {
			if err := b.Decode(frame, point.Options{}); err != nil || len(frame) > 80 || len(b.Points) != points || b.LabelName != "label" {
				t.Fatalf("a frame of %d bytes and %d points: %v", len(frame), points, err)
			}
			return got.each(&b)
		})
		if err != nil || !slices.Equal(got.points, want.points) {
			t.Errorf("the frames hold other points, or %v", err)
		}
	}
}

func TestFramesAreFilledAcrossParts(t *testing.T) {
	const n, size = 100_000, 700_000
	set, err := Open(t.Context(), []string{write(t, "f", labelled(n, func(i int) any { return i % 2 }))}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	var sizes []int
	var got record
	var b point.Batch
	err = set.Frames(t.Context(), size, func(frame []byte, _ int) error {
		sizes = append(sizes, len(frame))
		return errors.Join(b.Decode(frame, point.Options{}), got.each(&b))
	})
	if err != nil || len(sizes) != 2 || sizes[0] > size || sizes[0] < size-20 || len(got.lines) != n || got.lines[n-1] != n+1 {
		t.Errorf("got frames of %v bytes with %d points, %v", sizes, len(got.lines), err)
	}
}
