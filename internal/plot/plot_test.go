package plot_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"image/png"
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
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
)

var gallery = flag.String("gallery", "", "a folder to write every case's picture to")

// An element is one of an SVG's, which are all children of its root.
type element struct {
	XMLName    xml.Name
	Class      string     `xml:"class,attr"`
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
}

func (e element) attribute(name string) string {
	if i := slices.IndexFunc(e.Attributes, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.Attributes[i].Value
	}
	return ""
}

func (e element) number(name string) float64 {
	x, err := strconv.ParseFloat(e.attribute(name), 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

func parseSVG(t *testing.T, scene *plot.Scene) (text string, byClass map[string][]element) {
	t.Helper()
	var file bytes.Buffer
	if err := scene.WriteSVG(&file); err != nil {
		t.Fatal(err)
	}
	return file.String(), elementsOf(t, file.Bytes())
}

func elementsOf(t *testing.T, file []byte) map[string][]element {
	t.Helper()
	var root struct {
		Children []element `xml:",any"`
	}
	if err := xml.Unmarshal(file, &root); err != nil {
		t.Fatal(err)
	}
	byClass := map[string][]element{}
	for _, e := range root.Children {
		byClass[e.Class] = append(byClass[e.Class], e)
	}
	return byClass
}

// reader returns how someone would read a pixel's coordinates off the ticks.
func reader(t *testing.T, byClass map[string][]element) func(x, y float64) (float64, float64) {
	t.Helper()
	var across, up [][2]float64 // pixel and value
	for _, tick := range byClass["tick"] {
		value, err := strconv.ParseFloat(strings.ReplaceAll(tick.Text, "−", "-"), 64)
		if err != nil {
			t.Fatal(err)
		}
		if tick.attribute("text-anchor") == "middle" {
			across = append(across, [2]float64{tick.number("x"), value})
		} else {
			up = append(up, [2]float64{tick.number("y") - tick.number("font-size")/3, value})
		}
	}
	read := func(ticks [][2]float64, pixel float64) float64 {
		a, b := ticks[0], ticks[len(ticks)-1]
		return a[1] + (pixel-a[0])*(b[1]-a[1])/(b[0]-a[0])
	}
	return func(x, y float64) (float64, float64) { return read(across, x), read(up, y) }
}

func TestLinesAndRingsAreWhereTheExactSolutionPutsThem(t *testing.T) {
	for name, c := range map[string]struct {
		samples   []online.Sample
		w1, w2, b float64
		rings     [][2]float64
	}{
		"lab":        {lab(), -5.0 / 13, -1.0 / 13, 1.0 / 13, [][2]float64{{-3, 3}, {2, 4}}},
		"vertical":   {[]online.Sample{sample("0", 1, 5), sample("1", 3, 5)}, 1, 0, -2, [][2]float64{{1, 5}, {3, 5}}},
		"horizontal": {[]online.Sample{sample("1", 2, -3), sample("0", 2, 1)}, 0, -0.5, -0.5, [][2]float64{{2, -3}, {2, 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			rows := "x1,x2,label\n"
			for _, s := range c.samples {
				rows += fmt.Sprintf("%v,%v,%v\n", s.Dense[0], s.Dense[1], s.Label)
			}
			path := filepath.Join(t.TempDir(), "exact.svg")
			testenv.Margin(t, "fit", testenv.File(t, name+".csv", rows), "--learner", "exact", "--plot", path)
			file, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			byClass := elementsOf(t, file)
			read := reader(t, byClass)
			lines := slices.Concat(byClass["boundary exact"], byClass["margin exact"])
			if len(lines) != 3 || len(byClass["ring"]) != len(c.rings) {
				t.Fatalf("%d lines and %d rings", len(lines), len(byClass["ring"]))
			}
			for i, want := range []float64{0, 1, -1} {
				line := lines[i]
				for _, end := range []string{"1", "2"} {
					x, y := read(line.number("x"+end), line.number("y"+end))
					if score := c.w1*x + c.w2*y + c.b; !(math.Abs(score-want) < 0.002) {
						t.Errorf("the line for %v ends at (%.3f, %.3f), which scores %v", want, x, y, score)
					}
				}
				length := math.Hypot(line.number("x1")-line.number("x2"), line.number("y1")-line.number("y2"))
				if dashed := line.attribute("stroke-dasharray") != ""; dashed != (want == 0) || length < 400 {
					t.Errorf("the line for %v is %.0f long, and dashed: %v", want, length, dashed)
				}
			}
			for i, ring := range byClass["ring"] {
				if x, y := read(ring.number("cx"), ring.number("cy")); !(math.Hypot(x-c.rings[i][0], y-c.rings[i][1]) < 0.005) {
					t.Errorf("a ring is at (%v, %v), want %v", x, y, c.rings[i])
				}
			}
		})
	}
}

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
	if scene.Learner == online.Kernel {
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

func TestUsersTextStaysText(t *testing.T) {
	s := trained(t, online.Config{}, 1, []online.Sample{sample("<script>", 0, 0), sample(`"]]>&`, 1, 1), sample("a\x00\nb", 2, 0)})
	s.Name, s.FeatureName = "</title><a>", func(int) string { return "<img src=x>\x1b" }
	text, byClass := parseSVG(t, compose(t, s))
	var said []string
	for _, e := range slices.Concat(byClass["legend"], byClass["label"], byClass["title"]) {
		said = append(said, e.Text)
	}
	for _, want := range []string{"<script>", `"]]>&`, "a\uFFFD\uFFFDb", "<img src=x>\uFFFD", s.Name} {
		if !slices.Contains(said, want) || strings.Contains(text, want) && strings.ContainsAny(want, "<&") {
			t.Errorf("%q is not there as text among %q", want, said)
		}
	}
}

func TestPNGHasThePointsWhereTheSVGDoes(t *testing.T) {
	scene := compose(t, solved(t, lab()))
	var file bytes.Buffer
	if err := scene.WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	_, byClass := parseSVG(t, scene)
	for i, want := range [][3]uint32{{0xe6, 0x9f, 0x00}, {0x00, 0x72, 0xb2}} {
		ring := byClass["ring"][i]
		r, g, b, _ := picture.At(int(2*ring.number("cx"))+4, int(2*ring.number("cy"))+3).RGBA()
		if got := [3]uint32{r >> 8, g >> 8, b >> 8}; got != want {
			t.Errorf("inside ring %d the colour is %x, want %x", i, got, want)
		}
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
