package config

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/margin/margin/internal/testenv"
)

// One spec, as TOML and as the JSON that it must give.
const (
	specTOML = `# Größen
classes = [-1, 2.5, true, "groß"]
label = "a.b"
window = 0
svm = {rate = 1, lambda = 0}
[fields]
"geo.lat" = "number"
[remember]
for = "90s"
otherwise = -1
`
	specJSON = `{"classes":[-1,2.5,true,"groß"],"svm":{"rate":1,"lambda":0},"label":"a.b",` +
		`"fields":{"geo.lat":"number"},"window":0,"remember":{"for":"1m30s","otherwise":-1}}`
)

// savings returns text as editors save it.
func savings(t *testing.T, text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	saved := map[string]string{"clean": text, "CRLF": crlf, "UTF-8 with a mark": "\uFEFF" + crlf, "no last line break": strings.TrimSpace(text)}
	for name, order := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
		var err error
		if saved[name], err = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf); err != nil {
			t.Fatal(err)
		}
	}
	return saved
}

func TestConfigAsEditorsSaveIt(t *testing.T) {
	isolate(t)
	const text = "data = '/srv/größe'\n[models.a]\nclasses = ['groß', 1]\nsource.subject = 'orders.>'\n"
	want := mustLoad(t, text, Settings{})
	if want.Data != "/srv/größe" || want.Models["a"].Source.Subject != "orders.>" {
		t.Fatalf("got %+v", want)
	}
	for name, saved := range savings(t, text) {
		if got := mustLoad(t, saved, Settings{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestSpecAsEditorsSaveIt(t *testing.T) {
	for _, text := range []string{specTOML, "\n" + specJSON + "\n"} {
		for name, saved := range savings(t, text) {
			spec, err := ReadSpec(testenv.File(t, "spec", saved))
			if got, _ := json.Marshal(spec); err != nil || string(got) != specJSON {
				t.Errorf("%s: got %s and %v, want %s", name, got, err, specJSON)
			}
		}
	}
}

func TestSpecFaults(t *testing.T) {
	for text, want := range map[string]string{
		"\npreste = 'default'":         `spec line 2: unknown key "preste"`,
		`{"preste":"default"}`:         `unknown field "preste"`,
		"{\n\"window\": 1,\n}":         "spec line 3: invalid character '}'",
		"{":                            "spec line 1: unexpected end",
		"window = -1":                  "spec: window: -1",
		`{"window":-1}`:                "window: -1",
		"remember.for = 90":            "remember.for, where there must be a time with its unit",
		"[source]\nsubject = 'a'":      `unknown key "source"`,
		strings.Repeat("#", maxFile+1): "larger than 16 MiB",
	} {
		_, err := ReadSpec(testenv.File(t, "spec", text))
		wantFault(t, err, want)
	}
}
