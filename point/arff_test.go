package point_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/margin/margin/point"
)

const shopHeader = "% Sales, by us\n%\n@RELATION 'our shop'\n\n" +
	"@attribute 'unit price'\tREAL % in euros\n@Attribute size{ S, 'X L', NA}\n@attribute note string\n@attribute sold {no,yes}\n\n@DATA\n"

func TestARFF(t *testing.T) {
	const names = "unit price,size,note: "
	two := "@relation r\n@attribute a numeric\n@attribute k {u,v}\n@data\n"
	run(t, point.Options{}, []example{
		{shopHeader + "1.5,S,'it\\'s 5%, \\\\ \"ok\"\\nbye',no % sure\n% none\n\n?, 'X L', ?, yes\n2\tNA\t\"?\"\tno,{0.5}\n%\n",
			names + `1.5 NaN NaN size+"S" note="it's 5%, \\ \"ok\"\nbye" > no | NaN NaN NaN size+"X L" > yes | 2 NaN NaN size+"NA" note="?" > no *0.5`},
		{shopHeader + "{}\n{3 yes, 1 'X L', 0 2,2 hi}, {3}\n{0 ?,1 ?}",
			names + `0 NaN NaN size+"S" > no | 2 NaN NaN size+"X L" note="hi" > yes *3 | NaN NaN NaN > no`},
		{"\uFEFF" + strings.ReplaceAll(two, "\n", "\r\n") + "1,u\r\n\x1a", "a: 1 > u"},
		{strings.ReplaceAll(two, "\n", "\r") + "1,u\r2,v", "a: 1 > u | 2 > v"},
		{"@attribute class {u,v}\n@attribute n integer [1,10]\n@attribute b {TRUE,FALSE}\n@attribute c {1,2,3}\n@data\nv,3,FALSE,2", `n,b,c: 3 0 NaN c+"2" > v`},
		{"@relation r\n@attribute topic {u,v}\n@attribute w real\n@data\n{1 2}\n{0 v}", "w: 2 > u | 0 > v"},
		{"@relation r\n@attribute id string\n@attribute a real\n@attribute k {u}\n@data\nk7,1,u", `a: 1 > u #"k7"`},
		{two, "! a header, but no rows"},
		{two + "1,u\n1,2,u", "! line 6: the row has 3 values, but the header has 2 attributes"},
		{two + "1,w", `! line 5: column "k" has "w", which is not among the values`},
		{two + "one,u", `! column "a" holds numbers, but found "one"`},
		{two + "1,?", "! has no label"},
		{two + "1,'u", "! quote is never closed"},
		{two + "{2 1}", "! an index from 0 to 1"},
		{two + "{0 1", "! an index from 0 to 1"},
		{two + "{0 1,0 2}", "! the index 0 comes twice"},
		{two + "1,u,{-1}", "! must be a number, 0 or more"},
		{two + "1e999,u", "! is infinite"},
		{"@relation r\n@attribute bag relational\n", `! line 2: attribute "bag" has the type "relational"`},
		{"@relation r\n@attribute k {u,v\n@data\nu", "! line 2: the values of attribute"},
		{"@relation r\n@attribute a real\n1,2", "! line 3: expected @attribute or @data"},
	})
	run(t, point.Options{Label: "size", Ignore: []string{"note"}}, []example{{shopHeader + "1,S,x,no", `unit price,sold: 1 NaN sold+"no" > S`}})
	run(t, point.Options{Unlabelled: true, LabelColumn: "k"}, []example{{two + "1,?\n?,?", "a: 1 | NaN"}})
	run(t, point.Options{Text: is("at", "on"), Time: is("at", "on")}, []example{{
		"@relation r\n@attribute at date \"dd/MM/yyyy 'T'HH:mm\"\n@attribute on DATE MM-dd-yy\n@attribute k {u}\n@data\n'01/02/2024 T14:30',01-02-24,u",
		`at,on: NaN NaN at="2024-02-01T14:30:00Z" on="2024-01-02" > u`}})
}

func TestWideSparseARFFStaysSparse(t *testing.T) {
	header := "@relation words\n@attribute topic {u,v}\n@attribute class numeric\n@attribute id numeric\n@attribute ID numeric\n@attribute hue {red,tan}\n"
	for i := range 1000 {
		header += fmt.Sprintf("@attribute w%d numeric\n", i)
	}
	run(t, point.Options{}, []example{{header + "@data\n{1 2,1004 1}\n{0 v,2 0,3 1,4 tan}", `1:2 1004:1 > u | 3:1 hue+"tan" > v`}})
}

func TestSparseARFFIsDenseARFF(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var dense, sparse string
		for range rapid.IntRange(1, 5).Draw(t, "rows") {
			var cells, pairs []string
			for k, values := range [][]string{{"0", "-2.5", "?"}, {"S", "'X L'", "?"}, {"''", `'a, \'b\''`, "?"}, {"no", "yes"}} {
				i := rapid.IntRange(0, len(values)-1).Draw(t, "value")
				if cells = append(cells, values[i]); i > 0 {
					pairs = append(pairs, fmt.Sprint(k, " ", values[i]))
				}
			}
			dense += strings.Join(cells, ",") + "\n"
			sparse += "{" + strings.Join(rapid.Permutation(pairs).Draw(t, "order"), ",") + "}\n"
		}
		want, err := inParts([]byte(shopHeader+dense), point.Options{}, 7)
		if got, other := inParts([]byte(shopHeader+sparse), point.Options{}, 7); got != want || err != nil || other != nil {
			t.Fatalf("%s gave %s, %v, but\n%s gave %s, %v", sparse, got, other, dense, want, err)
		}
	})
}

func TestFastText(t *testing.T) {
	run(t, point.Options{}, []example{
		{"__label__a lovely stay, \"really\"\r\n\n#1 room __label__b\n__label__2\t1 2:3\nso __label__a good __label__a\n__label__b",
			`text: NaN text="lovely stay, \"really\"" > a | NaN text="#1 room" > b | NaN text="1 2:3" > 2 | NaN text="so good" > a | NaN > b`},
		{"__label__a,hello there\n__label__a,hi", `NaN x1="__label__a" > hello there | NaN x1="__label__a" > hi`},
		{"__label__a __label__b both", `! the labels "a" and "b", but a point has one label`},
		{"__label__a one\ntwo", "! line 2: the line has no word that starts with __label__"},
		{"Reviews, all\n__label__a one, two", "! line 1: the line has no word"},
		{"__label__a\u00a0one", `text: NaN text="one" > a`},
		{"label\tt\n__label__a\tone", `t: NaN t="one" > __label__a`},
		{"__label__a caf\xe9", "! not UTF-8"},
	})
	known := &point.Known{Columns: []point.Column{{Name: "review", Kind: point.Text}}}
	run(t, point.Options{Unlabelled: true, Width: 1, Known: known}, []example{
		{"__label__a __label__b one\ntwo", `review: NaN review="one" > a | NaN review="two"`},
	})
}

func TestASparseMessageIsBounded(t *testing.T) {
	header := "@relation r\n"
	for i := range 200 {
		header += fmt.Sprintf("@attribute w%d real\n", i)
	}
	run(t, point.Options{}, []example{{header + "@data\n" + strings.Repeat("{}\n", 25_000), "! send them in several messages"}})
}
