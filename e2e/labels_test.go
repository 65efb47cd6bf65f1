package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/store"
)

// The data file is of format 1. Its models free and listed learned these rows, under this config.
const (
	paddedRows   = "a,b,label\n9,0,01\n0,9,02\n-9,-9,2.50\n"
	paddedConfig = "[models.listed]\nclasses = [\"01\", \"02\", \"2.50\"]\n"
)

func TestPaddedLabelsStillTeachAModelOfFormat1(t *testing.T) {
	t.Parallel()
	d := testenv.NewDaemon(t, "--config", testenv.File(t, "margin.toml", paddedConfig))
	packed, err := os.ReadFile(filepath.Join("testdata", "padded", "margin.db.gz"))
	testenv.Must(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	testenv.Must(t, err)
	data, err := io.ReadAll(unpacked)
	testenv.Must(t, errors.Join(err, os.WriteFile(filepath.Join(d.Data, store.FileName), data, 0o600)))
	file := testenv.File(t, "rows.csv", paddedRows)
	for range 2 {
		d.Start()
		conn := d.Conn()
		for _, model := range []string{"free", "listed"} {
			says(t, string(request(t, conn, "margin.learn."+model, `{"a":9,"b":0,"label":"01"}`).Data), `"learned":1`)
			d.Margin("learn", model, file, "--epochs", "20")
			says(t, d.Margin("eval", model, file, "--json"), `"accuracy":1,`, `"classes":[1,2,2.5]`)
		}
		says(t, string(request(t, conn, "margin.model.define.listed", `{"classes":["01","02","2.50"]}`).Data), `"seen":`)
		if info(t, d, "listed").Seen == 0 || strings.Contains(d.Output(), "discard") {
			t.Errorf("the spec was taken for another: %s", d.Output())
		}
		d.Stop()
	}
	d.Start()
	d.Margin("model", "reset", "listed")
	d.Margin("learn", "listed", file)
	d.Margin("learn", "new", file)
	refused(t, request(t, d.Conn(), "margin.learn.new", "9,0,1"), 400, `"01"`, "category")
}

func TestLabelsOfACategoryAreKeptAsWritten(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	const rows, classes = "9,0,1\n-9,0,1.0\n0,9,A\n0,-9,a\n", `"classes":["1","1.0","A","a"]`
	cases := map[string]struct{ column, spec string }{
		"plain":  {"label", `fields.label = "category"`},
		"named":  {"code", "label = \"code\"\nfields.code = \"category\""},
		"last":   {"code", `fields.code = "category"`},
		"listed": {"label", "classes = [\"1\", \"1.0\", \"A\", \"a\"]\nfields.label = \"category\""},
	}
	file := func(column string) string {
		return testenv.File(t, "rows.csv", "u,v,"+column+"\n"+strings.Repeat(rows, 30))
	}
	for model, c := range cases {
		spec := testenv.File(t, "spec.toml", c.spec)
		d.Margin("model", "define", model, "--spec", spec)
		d.Margin("learn", model, file(c.column))
		says(t, testenv.Margin(t, "fit", file(c.column), "--spec", spec, "--epochs", "1", "--json"), classes, info(t, d, model).Digest)
	}
	d.Stop()
	d.Start()
	conn := d.Conn()
	for model, c := range cases {
		d.Margin("model", "define", model, "--spec", testenv.File(t, "spec.toml", c.spec))
		says(t, string(request(t, conn, "margin.classify."+model, `{"u":-9,"v":0}`).Data), `"label":"1.0"`)
		says(t, d.Margin("eval", model, file(c.column), "--json"), `"accuracy":1,`, classes)
		says(t, d.Margin("model", "support", model, "--json"), classes)
	}
	refused(t, request(t, conn, "margin.learn.listed", "9,0,+1"), 400, "not one of the model's classes")
}
