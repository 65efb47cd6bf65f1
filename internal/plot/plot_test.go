package plot_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
)

var gallery = flag.String("gallery", "", "a folder to write every case's picture to")

func TestCases(t *testing.T) {
	for _, c := range cases(t) {
		t.Run(c.name, func(t *testing.T) {
			c.subject.Name = c.name
			scene := compose(t, c.subject)
			text, _ := parseSVG(t, scene)
			if scene.View != c.view || len(scene.Marks) != c.marks || !strings.Contains(text, c.says) {
				t.Errorf("view %q with %d marks and the notes %q; want %q, %d and %q", scene.View, len(scene.Marks), scene.Notes, c.view, c.marks, c.says)
			}
			if scene.Blank == "" && (len(scene.X.Ticks) < 3 || len(scene.Y.Ticks) < 3) {
				t.Errorf("ticks %v and %v", scene.X.Ticks, scene.Y.Ticks)
			}
			if again, _ := parseSVG(t, compose(t, c.subject)); again != text {
				t.Error("the same model gave another picture")
			}
			checkShading(t, c.subject, scene)
			if *gallery != "" {
				writeFile(t, c.name+".svg", scene.WriteSVG)
				writeFile(t, c.name+".png", scene.WritePNG)
			}
		})
	}
}

func writeFile(t *testing.T, name string, write func(io.Writer) error) {
	var file bytes.Buffer
	if err := write(&file); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(*gallery, name), file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}

// checkShading checks that the picture is truthful: each point, and in a plane
// each spot, lies in the region of the class that the model answers for it.
func checkShading(t *testing.T, s plot.Subject, scene *plot.Scene) {
	t.Helper()
	if s.Model == nil || scene.Blank != "" {
		return
	}
	tries, faults := 0, 0
	try := func(at plot.XY, want int) {
		tries++
		if got, ok := scene.RegionAt(values(scene, at)); ok && got != want || !ok && (scene.View != plot.Leads || want == plot.Wrong) {
			faults++
		}
	}
	answer := func(p online.Point) int {
		a, err := s.Model.Classify(p)
		if err != nil {
			t.Fatal(err)
		}
		return slices.Index(scene.Classes, a.Label.String())
	}
	if len(scene.Marks) == len(s.Samples) {
		for i, mark := range scene.Marks {
			want := answer(s.Samples[i].Point)
			if scene.View == plot.Leads && want != mark.Class {
				want = plot.Wrong
			}
			try(mark.At, want)
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		at := plot.XY{r.Float64(), r.Float64()}
		if p, ok := scene.Point(values(scene, at)); ok {
			try(at, answer(p))
		}
	}
	allowed := 0
	if scene.Learner == online.Kernel || scene.Learner == online.Forest || scene.View == plot.Plane && s.Model.Config().Decide.HasThreshold() {
		allowed = tries / 200 // a curve is traced on a grid
	}
	if faults > allowed || tries == 0 {
		t.Errorf("%d of %d places are shaded as another class than is answered", faults, tries)
	}
}

func values(s *plot.Scene, at plot.XY) (x, y float64) {
	return s.X.Min*(1-at[0]) + s.X.Max*at[0], s.Y.Min*(1-at[1]) + s.Y.Max*at[1]
}

func TestAnyCoordinatesGiveAFinitePicture(t *testing.T) {
	sizes := []float64{0, 5e-324, 1e-300, 1e-9, 1, 1 + 1e-15, 1.7e9, 1e300, math.MaxFloat64, math.NaN()}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		samples, features, classes := make([]online.Sample, 1+r.IntN(6)), r.IntN(4), 1+r.IntN(5)
		for i := range samples {
			samples[i] = sample(strconv.Itoa(r.IntN(classes)), make([]float64, features)...)
			for j := range features {
				samples[i].Dense[j] = sizes[r.IntN(len(sizes))] * float64(1-2*r.IntN(2))
			}
		}
		s := trained(t, online.Config{Preset: []online.Preset{online.Default, online.Textbook, online.Nonlinear}[seed%3]}, 2, samples)
		s.Rough = true
		scene := compose(t, s)
		if _, err := json.Marshal(scene); err != nil || !(scene.X.Min < scene.X.Max && scene.Y.Min < scene.Y.Max) {
			t.Fatalf("%v: axes %v and %v: %v", samples, scene.X, scene.Y, err)
		}
		parseSVG(t, scene)
	}
}

func TestCaptureOutlivesLearning(t *testing.T) {
	large := words(200)
	large[0].Index[7] = 300_000
	for _, samples := range [][]online.Sample{blobs(200, 2, 2, 2), large} {
		s := trained(t, online.Config{}, 1, samples)
		want, captured := compose(t, s), plot.Capture(s)
		for _, sample := range samples {
			if _, err := s.Model.Learn(sample.Point, "another"); err != nil {
				t.Fatal(err)
			}
		}
		got, err := captured.Compose(t.Context())
		if err != nil || !bytes.Equal(got.SVG(plot.Page{}), want.SVG(plot.Page{})) {
			t.Errorf("later learning changed the picture (%v)", err)
		}
	}
}

func TestAxesHoldStillUntilPointsLeaveThem(t *testing.T) {
	s := trained(t, online.Config{}, 1, blobs(200, 2, 2, 2))
	s.Previous = compose(t, s)
	moved(s.Samples, [2]float64{1, 1}, [2]float64{0.1, 0})
	if scene := compose(t, s); scene.X.Min != s.Previous.X.Min {
		t.Error("a small move shifted the axes")
	}
	moved(s.Samples, [2]float64{1, 1}, [2]float64{5, 0})
	if scene := compose(t, s); len(scene.Marks) != 200 {
		t.Errorf("after a large move only %d points are in the frame", len(scene.Marks))
	}
}

func TestAnUnknownLearnerIsAnError(t *testing.T) {
	s := trained(t, online.Config{}, 1, lab())
	s.Learner = online.Kernel
	if _, err := plot.Compose(t.Context(), s); err == nil || !strings.Contains(err.Error(), "kernel") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLivePicture(b *testing.B) {
	for name, s := range map[string]plot.Subject{
		"plane":  trained(b, online.Config{}, 1, blobs(2000, 2, 2, 2)),
		"kernel": trained(b, online.Config{Preset: online.Nonlinear}, 1, circles(2000, 2)),
		"wide":   trained(b, online.Config{}, 1, blobs(2000, 32, 26, 2)),
	} {
		s.NoExact, s.Rough = true, true
		b.Run(name+"/capture", func(b *testing.B) {
			for b.Loop() {
				plot.Capture(s)
			}
		})
		b.Run(name+"/all", func(b *testing.B) {
			for b.Loop() {
				compose(b, s).SVG(plot.Page{})
			}
		})
	}
}
