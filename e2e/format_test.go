package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/store"
	"github.com/margin/margin/wire"
)

// Each folder under testdata holds a data file and an export that margin wrote
// in one format, and what it then answered. Once a format is released, its
// folder must never change.
var writeFormat = flag.Bool("write-format", false, "write the folder of today's format under testdata")

// stored is what a version with a fixture's data must say.
type stored struct {
	Seen    map[string]int64
	Answers map[string][]wire.Answer
}

var fixtureSpecs = map[string]string{
	"plain":    `{"window":20,"remember":{"for":"80000h"}}`,
	"textbook": `{"window":20,"preset":"textbook","classes":["a","b","c"]}`,
	"curved":   `{"window":20,"preset":"nonlinear","kernel":{"budget":8},"fields":{"zip":"category"}}`,
}

func fixturePoints(seed uint64, n int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for range n {
		class := random.IntN(3)
		fmt.Fprintf(&text, `{"u":%.2f,"v":%.2f,"zip":"z%d","note":"w%d w%d","label":"%c"}`+"\n",
			random.NormFloat64()+float64(class), 100*random.Float64(), random.IntN(3), class, random.IntN(9), 'a'+class)
	}
	return text.String()
}

func recallStored(t *testing.T, d *testenv.Daemon) stored {
	t.Helper()
	s, conn := stored{map[string]int64{}, map[string][]wire.Answer{}}, d.Conn()
	for model := range fixtureSpecs {
		s.Seen[model] = info(t, d, model).Seen
		answers, err := wire.ParseAnswers(request(t, conn, "margin.classify."+model, fixturePoints(9, 4)).Data)
		testenv.Must(t, err)
		s.Answers[model] = answers
	}
	return s
}

func writeFixture(t *testing.T, dir string) {
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	for model, spec := range fixtureSpecs {
		answer[wire.Changed](t, request(t, conn, "margin.model.define."+model, spec))
		answer[wire.Learned](t, request(t, conn, "margin.learn."+model, fixturePoints(1, 100), wire.HeaderID, "first"))
		d.Margin("model", "snapshot", model, "early")
		answer[wire.Learned](t, request(t, conn, "margin.learn."+model, fixturePoints(2, 50)))
	}
	answer[wire.Answer](t, request(t, conn, "margin.classify.plain", `{"id":"late","u":1}`))
	want, err := json.Marshal(recallStored(t, d))
	testenv.Must(t, errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "stored.json"), want, 0o644)))
	d.Margin("model", "export", "curved", "-o", filepath.Join(dir, "export.json"))
	d.Stop()

	data, err := os.ReadFile(filepath.Join(d.Data, store.FileName))
	testenv.Must(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(data)
	testenv.Must(t, errors.Join(err, packer.Close(), os.WriteFile(filepath.Join(dir, "margin.db.gz"), packed.Bytes(), 0o644)))
}

func TestEveryFormatStillOpensWhole(t *testing.T) {
	t.Parallel()
	folder := func(format int) string { return filepath.Join("testdata", fmt.Sprint("format", format)) }
	if *writeFormat {
		writeFixture(t, folder(store.Format))
	}
	for format := 1; format <= store.Format; format++ {
		dir := folder(format)
		if _, err := os.Stat(dir); err != nil && format == store.Format { // not released yet
			dir = t.TempDir()
			writeFixture(t, dir)
		}
		read := func(name string) []byte {
			data, err := os.ReadFile(filepath.Join(dir, name))
			testenv.Must(t, err)
			return data
		}
		d := testenv.NewDaemon(t)
		unpacked, err := gzip.NewReader(bytes.NewReader(read("margin.db.gz")))
		testenv.Must(t, err)
		data, err := io.ReadAll(unpacked)
		testenv.Must(t, errors.Join(err, os.WriteFile(filepath.Join(d.Data, store.FileName), data, 0o600)))
		d.Start()
		want := testenv.JSON[stored](t, string(read("stored.json")))
		sameStored(t, recallStored(t, d), want)
		d.Margin("model", "import", "curved", filepath.Join(dir, "export.json"))
		sameStored(t, recallStored(t, d), want)

		conn := d.Conn()
		says(t, string(request(t, conn, "margin.learn.textbook", fixturePoints(1, 100), wire.HeaderID, "first").Data), `"seen":100,"duplicate":true`)
		says(t, string(request(t, conn, "margin.learn.plain", `{"id":"late","label":"b"}`).Data), `"seen":151`)
		refused(t, request(t, conn, "margin.learn.textbook", `{"u":1,"label":"d"}`), 400, "classes")
		says(t, d.Margin("model", "support", "textbook"), "over 20 points")
		says(t, d.Margin("model", "rollback", "plain", "early"), "100 points")

		// What was learned since is stored in today's format, beside what was not touched.
		answer[wire.Learned](t, request(t, conn, "margin.learn.curved", fixturePoints(3, 300)))
		want = recallStored(t, d)
		d.Stop()
		d.Start()
		sameStored(t, recallStored(t, d), want)
	}
}

// sameStored allows for the rounding of another architecture.
func sameStored(t *testing.T, got, want stored) {
	t.Helper()
	for model, answers := range want.Answers {
		for i, w := range answers {
			g := got.Answers[model][i]
			if got.Seen[model] != want.Seen[model] || g.Label != w.Label || math.Abs(g.Score-w.Score)+math.Abs(g.Probability-w.Probability) > 1e-9 {
				t.Errorf("%s: got %+v, want %+v", model, g, w)
			}
		}
	}
}
