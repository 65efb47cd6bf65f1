package online_test

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/margin/margin/online"
)

func labels(texts ...string) (all []online.Label) {
	for _, text := range texts {
		all = append(all, online.ParseLabel(text))
	}
	return all
}

func TestSpellingsOfOneClass(t *testing.T) {
	// Classes in rising order: the JSON of the first spelling, then the spellings.
	classes := [][]string{
		{`-10`, "-1e1", "-10.0"},
		{`-1`, "-1", "-1.00"},
		{`0`, "-0", "0.0", "+0e5"},
		{`0.025`, ".025", "2.5E-2"},
		{`"01"`, "01", " 01"},
		{`1`, "+1", "1", "1.0", " 1 ", "1.", "1.000000e+00"},
		{`2`, "2"},
		{`2.1`, "2.1", "2.10e0"},
		{`"2.10"`, "2.10"},
		{`10`, "10"},
		{`9007199254740992`, "9007199254740992"},
		{`9007199254740993`, "9007199254740993", "9.007199254740993e15"},
		{`false`, "False", "FALSE"},
		{`true`, "True", "true"},
		{`"0x10"`, "0x10"},
		{`"12e4567"`, "12e4567"},
		{`"a\"b"`, `a"b`},
		{`"café"`, "café", "CAFE\u0301"},
		{`"ham"`, "ham"},
		{`"NaN"`, "NaN", "nan"},
		{`"Spam"`, "Spam", " spam", "SPAM\t"},
		{`"οδός"`, "οδός", "ΟΔΌΣ"},
	}
	var before online.Label
	for _, class := range classes {
		first := online.ParseLabel(class[1])
		if got := string(first.AppendJSON(nil)); got != class[0] {
			t.Errorf("%q is written %s, want %s", class[1], got, class[0])
		}
		if online.Compare(before, first) >= 0 || before.Key() == first.Key() {
			t.Errorf("%q does not come before %q", before, first)
		}
		for _, l := range labels(class[2:]...) {
			if l.Key() != first.Key() || online.Compare(l, first) != 0 {
				t.Errorf("%q and %q are two classes", l, first)
			}
		}
		before = first
	}
}

func TestLabelsInSpecs(t *testing.T) {
	want := labels("ham", "1", "2.5", "true", "9007199254740993")
	const list = `["ham", 1, 2.5, true, 9007199254740993]`
	var fromJSON, fromTOML online.Config
	if err := json.Unmarshal([]byte(`{"classes":`+list+`}`), &fromJSON); err != nil || !slices.Equal(fromJSON.Classes, want) {
		t.Errorf("JSON gave %v, %v", fromJSON.Classes, err)
	}
	if err := toml.Unmarshal([]byte(`classes = `+list), &fromTOML); err != nil || !slices.Equal(fromTOML.Classes, want) {
		t.Errorf("TOML gave %v, %v", fromTOML.Classes, err)
	}
	if err := json.Unmarshal([]byte(`{"classes":[[1]]}`), &fromJSON); err == nil {
		t.Error("a list was taken as a label")
	}
}

func FuzzParseLabel(f *testing.F) {
	for _, text := range []string{"1", "-0.50e1", "Spam", "TRUE", "\xff", "1e100", "."} {
		f.Add(text, "2")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		l, other := online.ParseLabel(a), online.ParseLabel(b)
		var back online.Label
		if err := json.Unmarshal(l.AppendJSON(nil), &back); err != nil || back != l || online.ParseLabel(l.String()) != l {
			t.Fatalf("%q came back as %q, %v", l, back, err)
		}
		if (online.Compare(l, other) == 0) != (l.Key() == other.Key()) {
			t.Fatalf("keys and order disagree on %q and %q", l, other)
		}
		x, xIsNumber := new(big.Rat).SetString(string(l.AppendJSON(nil)))
		y, yIsNumber := new(big.Rat).SetString(string(other.AppendJSON(nil)))
		if xIsNumber && yIsNumber && online.Compare(l, other) != x.Cmp(y) {
			t.Fatalf("%q and %q are out of order", l, other)
		}
		if sent, ok := new(big.Rat).SetString(strings.TrimSpace(a)); xIsNumber && ok && sent.Cmp(x) != 0 {
			t.Fatalf("%q became %q", a, l)
		}
	})
}
