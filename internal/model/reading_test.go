package model

import (
	"fmt"
	"strings"
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

const (
	bareTexts  = "free prize now,spam\nhello there,ham\nwin cash,spam\nsee you,ham\n"
	labelFirst = "Label,a,b\n1,-3,3\n1,-5,2\n0,2,4\n0,3,2\n"
)

// scores returns the answers to a classify, in a form that can be compared.
func (h *harness) scores(data string) string {
	h.t.Helper()
	answers, err := h.classify("m", data)
	if err != nil {
		return "! " + err.Description
	}
	var text strings.Builder
	for _, a := range answers {
		fmt.Fprintln(&text, a.Label, a.Score)
	}
	return text.String()
}

// taught returns a harness whose model m has learned the messages, with a restart after the first.
func taught(t *testing.T, first string, later ...string) *harness {
	t.Helper()
	h := on(t, memory{})
	h.learn("m", first)
	h.restart()
	for _, data := range later {
		h.learn("m", data)
	}
	return h
}

func TestAModelDecidesHowLaterPointsAreLearned(t *testing.T) {
	for _, c := range []struct{ first, later, same string }{
		{bareTexts, "win a prize,new\nhello you,ham\nsee you,ham\nhi,ham", `[{"x1":"win a prize","label":"new"},{"x1":"hello you","label":"ham"},{"x1":"see you","label":"ham"},{"x1":"hi","label":"ham"}]`},
		{"text,label\n" + bareTexts, "prize,spam\na,ham\nb,ham\nc,ham", "text,label\nprize,spam\na,ham\nb,ham\nc,ham"},
		{bareTexts, "#win,spam\n#you,ham\nhi,ham", "x1,label\n#win,spam\n#you,ham\nhi,ham"},
		{"text,spam\na,spam\nb,ham", "prize,spam", `{"x":["prize"],"label":"spam"}`},
		{"red,1,yes\nblue,2,no", "green,?,maybe\nblue,2,no", `{"x":["green",null],"label":"maybe"}{"x":["blue",2],"label":"no"}`},
		{"1,1,1,a\n2,2,2,b", "0,1,2,c" + strings.Repeat("\n3,3,3,a", 4), `{"x":[0,1,2],"label":"c"}` + strings.Repeat(`{"x":[3,3,3],"label":"a"}`, 4)},
		{"1,1,a\n2,2,b", "p,q,kind\n3,4,a", "3,4,a"},
		{labelFirst, "1,-4,1\n0,5,1\n2,7,7", "a,b,label\n-4,1,1\n5,1,0\n7,7,2"},
		{labelFirst, `{"x":[-4,1],"label":1}`, "1,-4,1"},
		{"a,label,t\n1,u,red\n2,v,tan", "3,v,red", `{"a":3,"t":"red","label":"v"}`},
		{"a,b,y\n1,2,u\n3,4,v", "y,b,a\nu,6,5", `{"x":[5,6],"label":"u"}`},
		{"a,b,y\n1,2,u\n3,4,v", `{"y":"u","b":6,"a":5}`, "5,6,u"},
		{"a,b,x\n1,2,u\n3,4,v", `{"x":[5,6],"label":"u"}`, "5,6,u"},
	} {
		got, want := taught(t, c.first, c.later).info("m"), taught(t, c.first, c.same).info("m")
		if got.Digest != want.Digest || got.Seen != want.Seen {
			t.Errorf("after %q, %q gives %d points of %v, but %q gives %d of %v", c.first, c.later, got.Seen, got.Classes, c.same, want.Seen, want.Classes)
		}
	}
}

func TestAModelDecidesHowRowsAreClassified(t *testing.T) {
	const sms, mixed = "label\ttext\nspam\tfree prize now\nham\thi there\n", "n,text,label\n1,free prize,spam\n2,hi there,ham"
	for _, c := range []struct{ first, rows, same string }{
		{bareTexts, "win\nhello\nsee\nfree", `[["win"],["hello"],["see"],["free"]]`},
		{bareTexts, "#free\n#cash\nhi, you, there\n1,234", `[["#free"],["#cash"],["hi, you, there"],["1,234"]]`},
		{bareTexts, "win,ham\nhello,spam", `[["win"],["hello"]]`},
		{bareTexts, "hello,cash", `["hello,cash"]`},
		{sms, "Hi, free prize now", `{"text":"Hi, free prize now"}`},
		{sms, "ham\tfree, now\nodd\thi", `[["free, now"],["hi"]]`},
		{sms, "Text\nfree, now\nhi", `[["free, now"],["hi"]]`},
		{mixed, "1,free,ham\n2,hi,odd", `[[1,"free"],[2,"hi"]]`},
		{mixed, `1,"Hi, free"`, `[1,"Hi, free"]`},
		{"red,1,yes\nblue,2,no", "green,?\nblue,2\nblue,2\nred,2", `[["green",null],["blue",2],["blue",2],["red",2]]`},
		{"1,1,1,a\n2,2,2,b", "0,1,2\n1,1,0\n5,5,1\n6,5,0\n3,3,3", "[[0,1,2],[1,1,0],[5,5,1],[6,5,0],[3,3,3]]"},
		{"red,1,yes\nblue,2,no", "red,\n7,2", `[["red",null],["7",2]]`},
		{"2019,2020,label\n1,2,a\n4,3,b", "2020,2019\n5,6", "[6,5]"},
		{labelFirst, "1,-3,3\n0,2,4", "[[-3,3],[2,4]]"},
		{labelFirst, "-3,3", "[-3,3]"},
	} {
		h := taught(t, c.first)
		if got, want := h.scores(c.rows), h.scores(c.same); got != want || want[0] == '!' {
			t.Errorf("after %q, %q gives\n%s, but %q gives\n%s", c.first, c.rows, got, c.same, want)
		}
	}
	if got := taught(t, mixed).scores("1,Hi, free prize"); !strings.Contains(got, "put quotes around text") {
		t.Errorf("text with a comma gives %s", got)
	}
}

func TestAmbiguousRowsAreRefused(t *testing.T) {
	h := taught(t, labelFirst)
	h.refuse(message(entry.Learn, "m", "-3,3,1\n2,4,0"), 400, "label in cell 1")
	const rows = "hue,ok\nred,y\nred,n\ntan,y"
	h.refuse(message(entry.Learn, "new", rows), 400, "could be a header or a point")
	taught(t, bareTexts).refuse(message(entry.Learn, "m", "body,kind\n"+bareTexts), 400, "could be a header or a point")
	for name, data := range map[string]string{"header": rows, "bare": "hue,n\nred,y\nred,y\ntan,y"} {
		h.do(wire.Define, name, `{"classes":["y","n"]}`)
		h.learn(name, data)
	}
	equal(t, "under a header", h.info("header").Seen, 3)
	equal(t, "without one", h.info("bare").Seen, 4)
	h.learn("prose", "a prize for you,spam"+strings.Repeat("\nhi,ham", 20))
	equal(t, "with a sentence first", h.info("prose").Seen, 21)
}

func TestTheLabelColumnStays(t *testing.T) {
	var file point.Batch
	if err := file.Decode([]byte("age,class,survived\n20,1,yes\n30,3,no"), point.Options{Label: "survived"}); err != nil {
		t.Fatal(err)
	}
	h := taught(t, string(file.AppendFrame(nil)),
		`{"age":3,"class":2,"survived":"yes"}`, `{"x":[4,1],"label":"no"}`, "survived,class,age\nno,2,50")
	h.refuse(message(entry.Learn, "m", `{"age":3,"class":2}`), 400, "no label")
	h.refuse(message(entry.Learn, "m", "age,class\n3,2"), 400, "is a feature")
	equal(t, "classes", fmt.Sprint(h.info("m").Classes), "[no yes]")
	equal(t, "features", fmt.Sprint(h.model("m").binder.Names()), "[age class]")
	equal(t, "label column", h.model("m").Expectation().Schema.LabelColumn, "survived")
}

func TestOptionsAreReplacedOnlyWhenTheyChange(t *testing.T) {
	h := taught(t, labelFirst)
	before := h.model("m").options.Load()
	h.learn("m", `{"a":1,"b":2,"label":1}`+"\n"+`{"x":[5,6],"label":0}`)
	equal(t, "after routine points", h.model("m").options.Load(), before)
	h.learn("m", "7,1,2")
	equal(t, "the old options know the new class", before.IsClass("7"), false)
	equal(t, "the new ones do", h.model("m").options.Load().IsClass("7.0"), true)
}

func TestALearnDecodedAheadIsReadByTheModelItMeets(t *testing.T) {
	h := on(t, memory{})
	h.do(wire.Define, "m", "{}")
	messages := []entry.Message{message(entry.Learn, "m", labelFirst), message(entry.Learn, "m", "1,-4,5")}
	var decoded [2]Decoded
	for i := range messages {
		h.unit("m").Decode(messages, i, &decoded[i])
	}
	h.turn(h.unit("m"), messages, map[int]*Decoded{0: &decoded[0], 1: &decoded[1]})
	equal(t, "digest", h.info("m").Digest, taught(t, labelFirst, "1,-4,5").info("m").Digest)
}

// observe sends an event of m's source, whose answer is published.
func (h *harness) observe(data string) {
	m := message(entry.Observe, "m", data)
	m.Reply = "answers"
	h.apply(m)
}

func TestASourceReadsOnlyWhatItsSpecNames(t *testing.T) {
	const spec = `{"features":["total"],"label":"review.verdict"}`
	h, plain := on(t, memory{}), on(t, memory{})
	h.do(wire.Define, "m", spec)
	plain.do(wire.Define, "m", spec)
	for i, extra := range []string{`"label":"express"`, `"importance":"high"`, `"importance":0`, `"id":{"$oid":"ab"}`, `"x":[1,2],"y":3`} {
		labelled := fmt.Sprintf(`"total":%d,"review":{"verdict":%d}}`, i, i%2)
		h.observe("{" + extra + "," + labelled)
		h.observe("{" + extra + `,"total":9}`)
		plain.learn("m", "{"+labelled)
	}
	equal(t, "digest", h.info("m").Digest, plain.info("m").Digest)
	equal(t, "answers", len(h.answers), 5)
	equal(t, "rejections", h.count(wire.Rejected), 0)
	h.observe(`{"total":1,"review":{"verdict":{"a":1}}}`)
	equal(t, "rejections of a label that is an object", h.count(wire.Rejected), 1)
}

func TestASourceOfRows(t *testing.T) {
	h := on(t, memory{})
	h.do(wire.Define, "m", "{}")
	for _, row := range []string{"1,2,a", "3,4,b", "5,6", "5,6,"} {
		h.observe(row)
	}
	equal(t, "digest", h.info("m").Digest, taught(t, "1,2,a\n3,4,b").info("m").Digest)
	equal(t, "answers", len(h.answers), 2)
}

func TestALateLabelMatchesItsIDAsANumber(t *testing.T) {
	h := taught(t, "1,2,a")
	h.do(wire.Define, "m", `{"remember":{}}`)
	h.ask("m", `{"id":3.0,"x":[3,4]}`)
	h.learn("m", `{"id":3,"label":"b"}`)
	equal(t, "seen", h.info("m").Seen, 2)
}
