package plot_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/png"
	"math"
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
