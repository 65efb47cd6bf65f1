package point_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

var textModel = point.Options{Unlabelled: true, Width: 1, Known: &point.Known{Columns: []point.Column{{Name: "t", Kind: point.Text}}}}

func TestWrappedJSONIsNeverARow(t *testing.T) {
	var examples []example
	for _, in := range []string{
		`"{\"a\":1,\"label\":\"ok\"}"`, `"\"{\\\"a\\\":1,\\\"label\\\":1}\""`, `"[{\"a\": 1, \"label\": 1}]"`, `"{\n  \"a\": 1,\n  \"label\": 1\n}"`,
		`b'{"a":1,"label":"ok"}'`, `b"{'a': 1, 'label': 'ok'}"`, `b'{"a":1,"label":1}\n'`, `bytearray(b'{"a":1,"label":1}')`,
		`'{"a":1,"label":1}'`, `"{"a":1,"label":1}"`, `"{""a"":1,""label"":1}"`, "`{\"a\":1,\"label\":1}`", `"{\"a\":1,\"lab`,
		`"[1,2,3]"`, `b'[[1, 2], [3, 4]]'`, `data={"a":1,"label":1}`, `data: {"a":1,"label":1}`, `f({"a":1,"label":1});`, "\x1e{\"a\":1,\"label\":1}",
		"\n " + `"{\"a\":1,\"label\":1}"` + "\n" + `"{\"a\":2,\"label\":0}"`, `["{\"a\":1,\"label\":1}"]`, `&quot;{&quot;a&quot;:1,&quot;label&quot;:1}`,
		`%7B%22a%22%3A1%7D`, `eyJhIjoxLCJsYWJlbCI6Im9rIn0=`, `{\"a\":1,\"label\":1}`,
	} {
		examples = append(examples, example{in, "! JSON that is encoded twice or wrapped"})
	}
	run(t, point.Options{}, examples)
	run(t, textModel, examples)
	run(t, point.Options{Format: point.JSON}, examples[:5])
	run(t, point.Options{Format: point.CSV}, append(examples[:5:5], example{`{"a":1,"label":1}`, "! JSON"}, example{"[1,2]", "! JSON"}))
	run(t, point.Options{}, []example{
		{`2024-01-31 INFO sent {"a":1,"label":"ok"}`, "! wrapped in other text"},
		{"k1\t" + `{"a":1,"label":"ok"}`, "! wrapped in other text"},
		{`"{""a"":1}",u`, `NaN x1="{\"a\":1}" > u`},
		{`"[1,2]";u`, `NaN x1="[1,2]" > u`},
		{"log {\"a\":1}\tu", `NaN x1="log {\"a\":1}" > u`},
	})
	run(t, textModel, []example{{"see [1]", `NaN x1="see [1]"`}, {"50% off {today}", `NaN x1="50% off {today}"`}, {"<p>hi</p>", `NaN x1="<p>hi</p>"`}})
}

func zipOf(t *testing.T, names ...string) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, name := range names {
		if _, err := w.Create(name); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

func TestOtherFormatsAreRefusedByName(t *testing.T) {
	for _, e := range []example{
		{zipOf(t, "a.csv"), "zip"}, {zipOf(t, "[Content_Types].xml", "xl/workbook.xml"), "xlsx"},
		{"PAR1\x15\x04\x15\x00,1\n", "parquet"}, {"BZh91AY&SY\xc3\x28,1\n", "bz2"}, {"\xfd7zXZ\x00\x00\x04", "xz"},
		{"\x28\xb5\x2f\xfd\x04\x58,1", "zst"}, {"\x1f\x8b\x08\x00", "gz"}, {"SQLite format 3\x00", "sqlite"},
		{"<?xml version=\"1.0\"?>\n<a>1,2</a>", "xml"}, {"<!DOCTYPE html>\n<p>Sorry, not found</p>", "html"},
		{"1 |f red big", "Vowpal Wabbit"}, {"-1 2.0 'tag|a x y |b z:0.5\n", "Vowpal Wabbit"}, {"0 | price:.23 sqft:.25", "Vowpal Wabbit"},
		{"1 | red big", "Vowpal Wabbit"}, {"1 | red\n-1 | tan big", "Vowpal Wabbit"}, {"# a note\nspam |f red", "Vowpal Wabbit"}, {"b'1,2,u'", "Python"},
		{"1|f a b", "Vowpal Wabbit"}, {"-1|words red big\n1|words tan", "Vowpal Wabbit"}, {"1|f red", "Vowpal Wabbit"}, {"1| red big", "Vowpal Wabbit"},
		{"1|f a b|g c", "Vowpal Wabbit"}, {"0|shop price:2.5", "Vowpal Wabbit"},
		{"|f red", "Vowpal Wabbit"}, {"1:0.5 2:1 |f a", "Vowpal Wabbit"}, {"1 |f red\n-1 |f tan", "Vowpal Wabbit"},
	} {
		_, inFile := point.Settle([]byte(e.in), point.Options{})
		for _, err := range []error{inFile, new(point.Batch).Decode([]byte(e.in), point.Options{})} {
			if fault, ok := errors.AsType[*point.Error](err); !ok || !fault.OfForm || !strings.Contains(err.Error(), " "+e.want) {
				t.Errorf("%.40q gave %v, which does not name %s", e.in, err, e.want)
			}
		}
	}
	run(t, point.Options{}, []example{
		{"1 | 2 | u", "1 2 > u"},
		{"1 |New York |u", `1 NaN x2="New York" > u`},
		{"1 | red | not spam", `1 NaN x2="red" > not spam`},
		{"1 | 12:30 | u", `1 NaN x2="12:30" > u`},
		{"1|not spam", "1 > not spam"},
		{"b'hi',b'u'", `NaN x1="b'hi'" > b'u'`},
		{"BMI,label\n1,u", "BMI: 1 > u"},
		{"1|New York|not spam", `1 NaN x2="New York" > not spam`},
	})
	run(t, point.Options{Label: "x1"}, []example{{"1|a lovely stay", `x2: NaN x2="a lovely stay" > 1`}})
	run(t, point.Options{IsClass: is("a bad stay")}, []example{{"1|a bad stay", "1 > a bad stay"}})
}

func TestAnEmptyRowAmongOthersIsAnswered(t *testing.T) {
	run(t, point.Options{Unlabelled: true, Width: 2}, []example{
		{"a,b\n1,1\n,\n9,1", "a,b: 1 1 | NaN NaN | 9 1"},
		{"a;b\r\n;\r\n\r\n1;1\r\n\"\";\"\"\r\n \r\n9;1\r\n;\r\n;\r\n\r\n", "a,b: NaN NaN | 1 1 | NaN NaN | 9 1"},
		{"a\tb\n1\t1\n\t\n9\t1\n\t\n", "a,b: 1 1 | NaN NaN | 9 1"},
		{",\n1,1\n,\n9,\n,", "NaN NaN | 1 1 | NaN NaN | 9 NaN"},
		{"a\n1\n\"\"\n\n9", "a: 1 | NaN | 9"},
		{"ERR\n1,1\n2,2", "! line 1: the row has 1 cell"},
	})
}

func TestAWordForAMissingValueMayBeAValue(t *testing.T) {
	run(t, point.Options{Text: is("c", "x1", "at"), Time: is("at")}, []example{
		{"c,n,at,label\nNA,NA,NA,u\n,1,,u\nnull,1,,u", `c,n,at: NaN NaN NaN c="NA" > u | NaN 1 NaN > u | NaN 1 NaN c="null" > u`},
		{`{"c":"NA","n":"NA","label":1}{"c":null,"label":1}{"c":"","label":1}`, `c="NA" n=? > 1 | c=? > 1 | c=? > 1`},
		{`{"x":["NA","NA"],"y":1}{"x":[null,1],"y":1}`, `NaN NaN x1="NA" x2=? > 1 | NaN 1 > 1`},
	})
	for _, o := range []point.Options{{IsClass: is("NA")}, {Text: is("label")}} {
		run(t, o, []example{{"a,label\n1,NA", "a: 1 > NA"}, {`{"a":1,"label":"NA"}`, "a=1(1) > NA"}, {`{"a":1,"label":null}`, "! no label"}})
	}
	run(t, point.Options{}, []example{{"a,label\n1,NA", `! "NA" stands for a missing value; if it is a class, list the classes`}})
	var b point.Batch
	if err := b.Decode([]byte(frameOf(nil, point.Record(point.TextField("c", "NA")).Labelled("1"))), point.Options{Text: is("c")}); err != nil || show(&b) != `c="NA" > 1` {
		t.Errorf("a frame gave %s, %v", show(&b), err)
	}
}

func TestARuledLineMakesNoClass(t *testing.T) {
	run(t, point.Options{}, []example{
		{"a,b,label\n-,--,-\n1,2,u", `! line 2: the row holds only marks such as "-"`},
		{"a,b,label,\n-,-,-,\n1,2,u,", `! line 2: the row holds only marks such as "-"`},
		{"a;label;b\r\n1;u;2\r\n\"---\"; --- ;---\r\n", `! line 3: the row holds only marks such as "---"`},
		{"a,label\n1,u\n...,...", `! line 3: the row holds only marks such as "..."`},
		{"====,====\ntext,label\n====,====\nhi,u", `! the row holds only marks such as "===="`},
		{"text,label\n:---:,:--:\nhi,u", `! line 2: the row holds only marks`},
		{"a,b,label\n1,2,u\n,,───", `! line 3: the row holds only marks`},
		{"text,label\nbad,*\n,***", `text: NaN text="bad" > * | NaN > ***`},
		{"a,b,label\n1,2,-\n,,-\n3,4,+", "a,b: 1 2 > - | NaN NaN > - | 3 4 > +"},
		{"text,label\ngood,+\n...,-", `text: NaN text="good" > + | NaN text="..." > -`},
	})
	run(t, point.Options{IsClass: is("-")}, []example{{"text,label\ngood,+\n-,-", `text: NaN text="good" > + | NaN text="-" > -`}})
}

func TestAFieldIsNotTheLabelOfOnePointAndAFeatureOfTheNext(t *testing.T) {
	const points = `{"a":1,"class":"eco"}` + "\n" + `{"a":2,"class":"biz","label":"late"}`
	run(t, point.Options{}, []example{
		{points, `! is the label of an earlier point, but this one has another`},
		{`{"class":"eco","label":1}{"label":2,"class":"biz"}`, `class="eco" > 1 | class="biz" > 2`},
		{`{"a":1,"class":"u"}{"a":2,"label":"v"}`, `a=1(1) > u | a=2(2) > v`},
	})
	run(t, point.Options{Label: "class"}, []example{{points, `a=1(1) > eco | a=2(2) label="late" > biz`}})
}

func TestTextMustBeUTF8(t *testing.T) {
	frame := frameOf(nil, point.Record(point.TextField("t", "caf\xe9")).Labelled("u"))
	var examples []example
	for _, in := range []string{
		"t,label\ncaf\xe9,u", "1,caf\xe9 noir,u", "t\tlabel\nok\tu\n\"\x93hi\x94\"\tu", "{\"t\":\"caf\xe9\",\"label\":1}",
		"{\"t\":[\"caf\xe9\"],\"label\":1}", "{\"x\":[\"caf\xe9\"],\"y\":1}", shopHeader + "1,S,caf\xe9,no", frame,
	} {
		examples = append(examples, example{in, "! is not UTF-8; save the text as UTF-8"})
	}
	run(t, point.Options{}, examples)
	run(t, point.Options{Ignore: []string{"t"}}, []example{{"t,a,label\ncaf\xe9,1,u", "a: 1 > u"}})
	if err := new(point.Batch).Decode([]byte(frame), point.Options{Stored: true}); err != nil {
		t.Errorf("a stored frame gave %v", err)
	}
}

func TestAListedImportanceIsAFeature(t *testing.T) {
	run(t, point.Options{Listed: is("importance")}, []example{
		{"a,Importance,label\n1,-2,u", "a,Importance: 1 -2 > u"},
		{`{"importance":"high","label":1}`, `importance="high" > 1`},
	})
}

func TestStrayQuotesInAMessage(t *testing.T) {
	run(t, point.Options{}, []example{
		{"t,label\nfine,u\n\"so good,u\nbad,v\nnice one\",u\nmeh,v", "! line 3: a quoted cell takes in lines that look like rows"},
		{"t,label\n\"so good,u\nbad, sad,v\nnice one\",u", "! line 2: a quoted cell takes in lines"},
		{"label,t\nu,\"so good\nu,nice one\"", "! line 2: a quoted cell takes in lines"},
		{"t,label\n\"Hi, Bob\nbye\",u", `t: NaN t="Hi, Bob\nbye" > u`},
	})
}

func TestSeveralLabelsInLIBSVM(t *testing.T) {
	var examples []example
	for _, in := range []string{"1,2 1:1", "1,2,3 7:0.5\n", "-1,+1 1:1", "1, 2 1:1 2:1", "1,2 1:1\n3 2:1"} {
		examples = append(examples, example{in, "! a point has one label"})
	}
	run(t, point.Options{}, examples)
}

func TestAPositionNamesOneColumn(t *testing.T) {
	run(t, point.Options{Label: "x1", Text: is("x2")}, []example{{"u,01,5", "x2,x3: NaN 5 x2=1(01) > u"}})
	run(t, point.Options{Label: "x1", Ignore: []string{"x2"}}, []example{{"u,01,5", "x3: 5 > u"}})
	// Later rows are the model's positions, whatever those are called.
	known := &point.Known{Columns: []point.Column{{Name: "x2", Kind: point.Item}, {Name: "x3", Kind: point.Number}}, AfterLabel: 2}
	var b point.Batch
	if err := b.Decode([]byte("u,01,5"), point.Options{Width: 2, Known: known, Text: is("x2")}); err != nil || show(&b) != "NaN 5 x1=1(01) > u" {
		t.Errorf("got %s, %v", show(&b), err)
	}
}
