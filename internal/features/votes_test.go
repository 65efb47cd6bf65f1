package features

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// records returns a message for each JSON value of the field v. A number before
// a value repeats it: "3×5".
func records(values ...string) (messages []string) {
	for _, value := range values {
		n := 1
		if count, rest, ok := strings.Cut(value, "×"); ok {
			_, _ = fmt.Sscan(count, &n)
			value = rest
		}
		messages = append(messages, slices.Repeat([]string{`{"v":` + value + `,"label":1}`}, n)...)
	}
	return messages
}

func TestKindGoesByTheMajority(t *testing.T) {
	const refused = `error: line 1: field "v" holds numbers`
	one := func(value string) string { return records(value)[0] }
	runScenarios(t, []scenario{
		{name: "placeholder first", after: records(`"None"`), learn: one("2.5"), want: "v:2.5"},
		{name: "many placeholders first", after: records(`15×"-"`, `15×"Unknown"`), learn: one("2.5"), want: "v:2.5"},
		{name: "placeholder later", after: records("30×2"), learn: one(`"none"`), want: "v:NaN"},
		{name: "placeholder in a classify", after: records("2"), read: `{"v":" — "}`, want: "v:NaN"},
		{name: "placeholder under a spec", spec: kinds("v", "number"), learn: one(`"(unknown)"`), want: "v:NaN"},
		{name: "junk after placeholders", after: records(`"None"`, "2"), learn: one(`"ERR"`), want: refused},
		{name: "placeholder in text", after: records(`"red"`), learn: one(`"unknown"`), want: "| v=unknown"},
		{name: "placeholder in a category", spec: kinds("v", "category"), learn: one(`"None"`), want: "| v=none"},
		{name: "rows that start with placeholders", learn: "None,-,a\n1,2,b\n3,4,a", want: "x1:3 x2:4"},

		{name: "code first", after: records(`"404"`), learn: one(`"no paper"`), want: "v:NaN | v=no v=no paper v=pap* v=paper v=paper*"},
		{name: "code first, classify", after: records(`"404"`), read: `{"v":"no paper"}`, want: "v:NaN"},
		{name: "code later", after: records(`"404"`, `2×"jam"`), learn: one(`"500"`), want: "v:NaN | v=500"},
		{name: "a tie is text", after: records(`10×"404"`, `10×"jam"`, `50×"404"`), learn: one(`"ink"`), want: "v:0 | v=ink"},
		{name: "true in quotes", after: records(`"true"`), learn: one(`"maybe"`), want: "v:NaN | v=maybe"},
		{name: "code first in a row", learn: "v,label\n404,1\njam,1", want: "v:NaN | v=jam"},
		{name: "code first in a vector", after: []string{`{"x":["404"],"label":1}`}, learn: `{"x":["jam"],"label":1}`, want: "x1:NaN | x1=jam"},
		{name: "text under a spec", spec: kinds("v", "text"), after: records(`30×"404"`), learn: one(`"jam"`), want: "| v=jam"},

		{name: "unquoted first", after: records("404"), learn: one(`"jam"`), want: refused},
		{name: "unquoted first in a vector", after: []string{`{"x":[404],"label":1}`}, learn: `{"x":["jam"],"label":1}`, want: `error: line 1: field "x1" holds numbers`},
		{name: "a majority in quotes", after: records(`11×"1.5"`), learn: one(`"ERR"`), want: refused},
		{name: "a majority, classify", after: records(`11×"1.5"`), read: `{"v":"ERR"}`, want: refused},
		{name: "a list is no vote", after: records(`"1.5"`), learn: one(`["a","b"]`), want: refused},

		{name: "outvoted text", after: records(`9×"pending"`, "10×1.5"), learn: one("2.5"), want: "v:2.5"},
		{name: "outvoted text again", after: records(`"pending"`, "30×1.5"), learn: one(`"Pending"`), want: "v:NaN | v=pending"},
		{name: "other text than the outvoted", after: records(`"pending"`, "30×1.5"), learn: one(`"ERR"`), want: refused},
		{name: "codes of both sorts", after: records(`"a1"`, `"b2"`, "30×17"), learn: one(`"c3"`), want: "v:NaN | v=c3"},
		{name: "text for good", after: records(`10×"jam"`, "30×1.5"), learn: one("2.5"), want: "| v=2.5"},
	})
}

func TestPlaceholdersTeachAsNullDoes(t *testing.T) {
	want := newRig(t, wire.Spec{})
	want.learn(records("3×null", "20×1.5", "null", "2")...)
	for _, word := range []string{`"None"`, `"-"`, `"unknown"`, `"--"`, `"N.A."`, `"<nil>"`} {
		r := newRig(t, wire.Spec{})
		if r.learn(records("3×"+word, "20×1.5", word, "2")...); saved(r.Binder) != saved(want.Binder) {
			t.Errorf("%s leaves the features %q", word, r.Names())
		}
	}
}

// undecidedTable returns columns that mix numbers in quotes, placeholders and
// a text, in shares that leave their kinds in doubt for a while.
func undecidedTable(rng *rand.Rand) table {
	var t table
	for i := range 1 + rng.IntN(4) {
		t.names = append(t.names, fmt.Sprint("x", i+1))
	}
	for n := range 40 {
		var row []string
		for i := range t.names {
			switch n {
			case 0:
				row = append(row, pick(rng, `"404"`, `"None"`, `"jam"`))
			case 1, 2, 3: // so that no later text is refused
				row = append(row, `"jam"`)
			default:
				row = append(row, pick(rng, `"404"`, `"2.5"`, `"1"`, `"-"`, "null", `"jam"`, []string{`"jam"`, `"7"`}[i%2]))
			}
		}
		t.rows = append(t.rows, row)
	}
	return t
}

func TestVotesDependOnlyOnTheOrderOfPoints(t *testing.T) {
	lateColumns := 0
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 7))
		table := undecidedTable(rng)
		single := newRig(t, wire.Spec{})
		var want []string
		for row := range slices.Chunk(table.rows, 1) {
			message := table.write(rng, "vector", row)
			if err := checkRemotely(single, message); err != nil {
				t.Fatalf("seed %d: the Checker said %v", seed, err)
			}
			want = append(want, single.learn(message))
			single.restart()
		}
		for _, forms := range [][]string{{"vector"}, {"record"}, {"header"}, {"vector", "record", "header"}} {
			r := newRig(t, wire.Spec{})
			if got := table.teach(r, rng, forms...); !slices.Equal(got, want) || digest(r.Binder) != digest(single.Binder) {
				t.Fatalf("seed %d, as %v:\n got %q\nwant %q", seed, forms, got, want)
			}
		}
		if slices.ContainsFunc(single.shape.fields, func(f *field) bool { return f.lateColumn && f.column != f.id }) {
			lateColumns++
		}
	}
	if lateColumns < 30 {
		t.Errorf("only %d tables had a column out of order", lateColumns)
	}
}

// The pages are those that format 1 has for "a,t,label\n1,red,1\n2,404,1".
func TestFieldsStoredWithoutVotesKeepTheirKinds(t *testing.T) {
	stored := page.Set{
		"head": []byte("\x04\x04\x04\x04\x00\x00\x04\nlabel\x00"),
		"f0":   []byte("\x02a\x02a\x02\x02\x02t\x02t\x06\x00"),
		"c0":   []byte("\x00\x04"),
		"n0":   []byte("\nt=red\nt=404"),
		"m0":   []byte("\x00"),
	}
	b, err := Load(wire.Spec{}, stored)
	if err != nil {
		t.Fatal(err)
	}
	if got := digest(b); got != "c737a13a80a22c42d66cf5bc66f71290e4a7cec34e02f9b6a1a4bad78d5846a4" {
		t.Errorf("the digest is %s", got)
	}
	r := newRig(t, wire.Spec{})
	r.Binder = b
	if _, err := r.read("a,t\nERR,red"); err == nil {
		t.Error("a took text")
	}
	if got := r.learn(slices.Repeat([]string{"a,t,label\n3,404,1"}, 30)...); got != "a:3 | t=404" {
		t.Errorf("got %s", got)
	}
}

func TestRowsThatComeTogetherSettleAKind(t *testing.T) {
	table := func(cells string) string { return "v,label\n" + strings.ReplaceAll(cells+" ", " ", ",1\n") }
	const refused = `: field "v" holds numbers, but found "ERR"`
	runScenarios(t, []scenario{
		{name: "junk after a table", after: []string{table("1 2 3 4")}, learn: records(`"ERR"`)[0], want: "error: line 1" + refused},
		{name: "junk in a classify", after: []string{table("1 NA 2 3 - 4")}, read: `{"v":"ERR"}`, want: "error: line 1" + refused},
		{name: "junk in a table", whole: true, learn: table("1 ERR 2 3 4"), want: "error: line 3" + refused},
		{name: "junk in a long table", whole: true, learn: table("1 ERR 2 ERR" + strings.Repeat(" 3", 40)), want: "error: line 3" + refused},
		{name: "junk in a later table", whole: true, after: []string{table("1")}, learn: table("2 3 ERR 4"), want: "error: line 4" + refused},
		{name: "a few codes", after: []string{table("404 500 503")}, learn: table("jam"), want: "v:NaN | v=jam"},
		{name: "codes one by one", after: slices.Repeat([]string{table("404")}, 9), learn: table("jam"), want: "v:NaN | v=jam"},
		{name: "codes in quotes", after: []string{strings.Join(records(`9×"404"`), "")}, learn: table("jam"), want: "v:NaN | v=jam"},
		{name: "codes above text", learn: table("404 500 503 404 500" + strings.Repeat(" jam", 15)), want: "v:0 | v=jam"},
	})
}

func TestNAIsAValueAmongTexts(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "row", learn: "c,n,label\nUS,1,a\nNA,NA,b", want: "n:NaN | c=na"},
		{name: "row alone", after: []string{"US,1,a"}, learn: "NA,NA,b", want: "x2:NaN | x1=na"},
		{name: "under a code", after: []string{"US,1,a", "DE,1,a"}, learn: "404,1,a\nNA,2,b", want: "x2:2 | x1=na"},
		{name: "record", after: records(`"US"`, `"NA"`), read: `{"v":"NA"}`, want: "| v=na"},
		{name: "vector", after: []string{"US,1,a"}, learn: `{"x":["NA","NA"],"label":1}`, want: "x2:NaN | x1=na"},
		{name: "null is none", after: []string{"US,1,a"}, learn: `{"x":[null,2],"label":1}`, want: "x2:2"},
		{name: "it has no vote", after: records(`"kg"`, `30×"NA"`, "12×1"), learn: records("2")[0], want: "v:2"},
	})
}
