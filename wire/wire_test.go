package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/margin/margin/wire/plain"
)

func TestAnswersAreWrittenAsEncodingJSONReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Answer{
			Label: plain.ParseLabel("c" + rapid.String().Draw(t, "label")), Score: rapid.Float64().Draw(t, "score"),
			Probability: rapid.Float64Range(0, 1).Draw(t, "probability"), OneClass: rapid.Bool().Draw(t, "one class"),
		}
		if rapid.Bool().Draw(t, "id") {
			want.ID = json.RawMessage(`"a\"b"`)
		}
		if rapid.Bool().Draw(t, "explained") {
			want.Probabilities, want.Features = map[string]float64{"a": 1}, []Reason{{"x1", 1, 2, 3}}
		}
		many := AppendAnswerer(append(want.AppendJSON([]byte(`{"results":[`)), ']'), plain.SVM, 7)
		want.Learner, want.Seen = plain.SVM, 7
		one := want.AppendJSON(nil)

		var slow Answer
		if err := json.Unmarshal(one, &slow); err != nil || !reflect.DeepEqual(slow, want) {
			t.Fatalf("%s: got %+v, %v", one, slow, err)
		}
		for _, text := range [][]byte{one, many} {
			if got, err := ParseAnswers(text); err != nil || !reflect.DeepEqual(got, []Answer{want}) {
				t.Fatalf("%s: got %+v, %v", text, got, err)
			}
		}
	})
}

func TestErrorsMatchByCode(t *testing.T) {
	err := fmt.Errorf("outer: %w", ErrNotFound.With("no %s", strings.Repeat("é", 5000)))
	if got := AsError(err); !errors.Is(err, ErrNotFound) || errors.Is(err, ErrBusy) || got.Code != 404 || len(got.Description) > maxDescription+3 {
		t.Errorf("got %d with %d bytes", got.Code, len(got.Description))
	}
	if got := AsError(errors.New("plain")); got.Code != 500 || got.Description != "plain" {
		t.Errorf("got %+v", got)
	}
}

func TestBadSpecsNameTheirField(t *testing.T) {
	for text, field := range map[string]string{
		`{"preset":"best"}`: "preset", `{"windw":1}`: "windw", `{"window":-1}`: "window", `{"svm":{"rate":"fast"}}`: "svm.rate",
		`{"fields":{"a":"string"}}`: `"a"`, `{"remember":{"count":-1}}`: "remember.count", `{"remember":{"for":"3d"}}`: "3d",
		`{"classes":[0,1],"remember":{"otherwise":2}}`: "remember.otherwise", `{} {}`: "follows", `[]`: "array",
	} {
		if _, err := ParseSpec([]byte(text)); !errors.Is(err, ErrBadInput) || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v, want a 400 that names %s", text, err, field)
		}
	}
}

func TestABrokenExportNamesItsLine(t *testing.T) {
	for text, line := range map[string]string{"": "line 1:", "{\n\"digest\": \"cut\n}": "line 2:", "{\n\n}}": "line 3:"} {
		if _, err := ParsePortable([]byte(text)); !errors.Is(err, ErrBadInput) || !strings.HasPrefix(err.Error(), line) {
			t.Errorf("%q: got %v, want %s", text, err, line)
		}
	}
}

func FuzzValidName(f *testing.F) {
	for _, name := range []string{"", "aZ09_-", "a.b", "@", "[", "`", "{", "é", strings.Repeat("a", 64), strings.Repeat("a", 65)} {
		f.Add(name)
	}
	rule := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	f.Fuzz(func(t *testing.T, name string) {
		if ValidName(name) != rule.MatchString(name) {
			t.Errorf("%q", name)
		}
	})
}

func FuzzParseAnswers(f *testing.F) {
	f.Add([]byte(`{"results":[{"id":1,"label":"a","score":-1e-7,"probability":1}],"learner":"svm","seen":2}`))
	f.Add([]byte(`{ "label" : true , "score" : 2 , "more" : [1] }`))
	f.Fuzz(func(t *testing.T, data []byte) {
		answers, _ := ParseAnswers(data)
		for _, a := range answers {
			a.Learner = plain.SVM
			if text := a.AppendJSON(nil); a.Label.String() != "" && !json.Valid(text) {
				t.Errorf("%s", text)
			}
		}
	})
}
