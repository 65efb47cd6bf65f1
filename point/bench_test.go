package point_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

func benchmark(b *testing.B, data []byte) {
	var batch point.Batch
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		if err := batch.Decode(data, point.Options{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(batch.Points)), "ns/point")
}

func BenchmarkOnePoint(b *testing.B) {
	for _, c := range [][2]string{
		{"vector", `{"x":[-3.141593,2.718282],"label":1}`},
		{"record", `{"a":-3.141593,"b":2.718282,"label":"spam"}`},
		{"row", `-3.141593,2.718282,1`},
		{"row-word", `-3.141593,2.718282,spam`},
		{"row-text", `win a free prize tonight,spam`},
		{"row-header", "a,b,label\n-3.141593,2.718282,spam"},
		{"libsvm", `1 1:-3.141593 2:2.718282`},
	} {
		b.Run(c[0], func(b *testing.B) { benchmark(b, []byte(c[1])) })
	}
}

// generate writes about 100 KB of points, each as start, its cells, and end.
func generate(width int, start, end, sep string, cell func(k int, v float64) string) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for text.Len() < 100_000 {
		label := fmt.Sprint(2*random.IntN(2) - 1)
		cells := make([]string, width)
		for k := range cells {
			cells[k] = cell(k, random.NormFloat64())
		}
		text.WriteString(strings.ReplaceAll(start+strings.Join(cells, sep)+end+"\n", "LABEL", label))
	}
	return []byte(text.String())
}

func BenchmarkManyPoints(b *testing.B) {
	short := func(_ int, v float64) string { return fmt.Sprintf("%.6f", v) }
	long := func(_ int, v float64) string { return fmt.Sprint(v) }
	indexed := func(k int, v float64) string { return fmt.Sprintf("%d:%.6f", k+1, v) }
	for _, width := range []int{2, 32, 1024} {
		rows := generate(width, "", ",LABEL", ",", short)
		var batch point.Batch
		if err := batch.Decode(rows, point.Options{}); err != nil {
			b.Fatal(err)
		}
		run := func(name string, data []byte) {
			b.Run(fmt.Sprint(name, "/", width), func(b *testing.B) { benchmark(b, data) })
		}
		run("csv", rows)
		run("csv-17-digits", generate(width, "", ",LABEL", ",", long))
		run("libsvm", generate(width, "LABEL ", "", " ", indexed))
		run("json", generate(width, `{"x":[`, `],"label":LABEL}`, ",", short))
		run("frame", batch.AppendFrame(nil))
	}
	words := func(_ int, v float64) string { return []string{"free", "prize", "tonight", "café"}[int(100+10*v)%4] }
	texts := string(generate(20, "", ",LABEL", " ", words))
	b.Run("text/csv", func(b *testing.B) { benchmark(b, []byte("text,label\n"+texts)) })
	records := generate(20, `{"text":"`, `","label":LABEL}`, " ", words)
	b.Run("text/json", func(b *testing.B) { benchmark(b, records) })
}
