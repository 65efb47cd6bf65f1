package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// sales writes n points whose price decides the class. Row is a format with the
// arguments price, quantity, label and the point's number.
func sales(header, row string, n int, cheap, dear string) string {
	rng, text := rand.New(rand.NewPCG(1, 2)), header
	for i := range n {
		price, label := 1+rng.Float64(), cheap
		if rng.IntN(2) == 0 {
			price, label = price+5, dear
		}
		text += fmt.Sprintf(row+"\n", fmt.Sprintf("%.2f", price), rng.IntN(9), label, i)
	}
	return text
}

const (
	salesHeader = "price,qty,label\n"
	salesRow    = "%[1]s,%[2]d,%[3]s"
	salesRecord = `{"price":%[1]s,"qty":%[2]d,"label":%[3]q}`
)

func file(t *testing.T, text string) string { return testenv.File(t, "f", text) }

func tryFit(t *testing.T, args ...string) testenv.Outcome {
	return testenv.Run(t, testenv.Command(t, append([]string{"fit", "--epochs", "1"}, args...)...))
}

// stops checks that a command failed with each phrase, and did not advise --skip-bad.
func stops(t *testing.T, got testenv.Outcome, phrases ...string) {
	t.Helper()
	if says(t, got.Stderr, phrases...); got.Status != 1 || strings.Contains(got.Stderr, "--skip-bad") {
		t.Errorf("exit status %d: %s", got.Status, got.Stderr)
	}
}

// notes checks that a command succeeded, and said each phrase.
func notes(t *testing.T, got testenv.Outcome, phrases ...string) testenv.Outcome {
	t.Helper()
	if says(t, got.Stderr, phrases...); got.Status != 0 {
		t.Fatalf("exit status %d: %s", got.Status, got.Stderr)
	}
	return got
}

func classesOf(t *testing.T, d *testenv.Daemon, model string) string {
	return fmt.Sprint(info(t, d, model).Classes)
}

func TestARenamedColumnIsRefused(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	rows, records := sales(salesHeader, salesRow, 40, "no", "yes"), sales("", salesRecord, 40, "no", "yes")
	for model, text := range map[string]string{"rows": rows, "records": records} {
		train := file(t, text)
		d.Margin("learn", model, train)
		for _, other := range []string{rows, records} {
			renamed := file(t, strings.ReplaceAll(other, "price", "cost"))
			for _, got := range []testenv.Outcome{
				d.Try("learn", model, renamed, "--skip-bad"), d.Try("classify", model, renamed), d.Try("eval", model, renamed),
				d.Try("learn", "fresh", train, renamed), tryFit(t, train, "--test", renamed),
			} {
				stops(t, got, `"price" is absent`, `"cost" is unknown`)
			}
		}
		for _, verb := range []string{"learn", "classify"} {
			for _, body := range []string{"Price_EUR,qty,label\n1,1,no", `{"Price_EUR":1,"qty":1,"label":"no"}`} {
				refused(t, request(t, conn, "margin."+verb+"."+model, body), 400, `"price" is absent`, `"Price_EUR" is unknown`)
			}
		}
		notes(t, d.Try("eval", model, file(t, "qty,label\n1,no\n")), `column "price" is absent`)
		notes(t, d.Try("learn", model, file(t, "cost,qty,price,label\n1,1,,no\n")))
	}
}

func TestLabelsThatLookAlike(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn, codes := d.Conn(), testenv.File(t, "spec.toml", `fields."label" = "category"`)
	for i, pair := range [][2]string{{"2.1", "2.10"}, {"2.10", "2.1"}, {"01", "1"}, {"7", "007"}, {"no", "no."}, {"ok", "ｏｋ"}, {"１", "1"}} {
		model, path := fmt.Sprint("m", i), file(t, sales(salesHeader, salesRow, 60, pair[0], pair[1]))
		both := []string{`"` + pair[0] + `"`, `"` + pair[1] + `"`, `fields."label" = "category"`}
		for _, got := range []testenv.Outcome{tryFit(t, path), d.Try("learn", model, path)} {
			if says(t, got.Stderr, both...); got.Status != 1 {
				t.Errorf("%q gave the exit status %d", pair, got.Status)
			}
		}
		answer[wire.Learned](t, request(t, conn, "margin.learn.single"+model, "1,1,"+pair[0]))
		refused(t, request(t, conn, "margin.learn.single"+model, "1,1,"+pair[1]), 400, both...)

		d.Margin("model", "define", model, "--spec", codes)
		d.Margin("learn", model, path, "--epochs", "5")
		says(t, d.Margin("classify", model, file(t, "price,qty\n1.5,4\n6.5,4\n")), "\n"+pair[0]+",", "\n"+pair[1]+",")
		says(t, d.Margin("eval", model, path), "accuracy 1.0000")
	}
	d.Margin("learn", "one", file(t, salesHeader+"1,1,1\n1,2,+1\n2,1,1.0\n3,1,0\n"))
	d.Stop()
	d.Start()
	if got := classesOf(t, d, "one") + classesOf(t, d, "m0"); got != "[0 1][2.1 2.10]" {
		t.Errorf("the classes are %s", got)
	}
	words := file(t, sales(salesHeader, salesRow, 20, "False", "True"))
	stops(t, d.Try("learn", "one", words), "written in two ways")
	stops(t, d.Try("eval", "one", words), `the labels "false", "true" are not among the model's classes, "0", "1"`)
	stops(t, tryFit(t, file(t, sales(salesHeader, salesRow, 20, "no", "yes")), "--test", file(t, sales(salesHeader, salesRow, 20, "no.", "yes."))), `"no.", "yes."`)
	other := file(t, salesHeader+"1,1,1\n1,2,-1\n")
	notes(t, d.Try("eval", "one", other), `"-1"`, "1 of 2 points can only be wrong")
	notes(t, d.Try("learn", "one", other), `no class "-1" yet`)
}

func TestTheSpecMakesValuesOfImportanceAndNA(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	for i, text := range []string{sales(salesHeader, salesRow, 40, "no", "yes"), sales("", salesRecord, 40, "no", "yes")} {
		path := file(t, strings.ReplaceAll(text, "price", "importance"))
		notes(t, tryFit(t, path), `"importance" weighs the points`)
		for k, spec := range []string{`fields.importance = "number"`, `features = ["importance", "qty"]`} {
			model := fmt.Sprintf("m%d%d", i, k)
			d.Margin("model", "define", model, "--spec", file(t, spec))
			d.Margin("learn", model, path)
			if got := info(t, d, model).Features; !slices.Equal(got, []string{"importance", "qty"}) {
				t.Errorf("with %s, the features are %q", spec, got)
			}
		}
	}
	spec, path := file(t, "classes = [\"NA\", \"EU\"]\nfields.country = \"category\""), file(t, "country,label\n"+strings.Repeat("NA,NA\nDE,EU\n", 20))
	d.Margin("model", "define", "na", "--spec", spec)
	d.Margin("learn", "na", path)
	answer[wire.Learned](t, request(t, d.Conn(), "margin.learn.na", `{"country":"NA","label":"NA"}`))
	if got := info(t, d, "na"); !slices.Equal(got.Features, []string{"country=na", "country=de"}) || got.Seen != 41 {
		t.Errorf("%d points gave the features %q", got.Seen, got.Features)
	}
	says(t, d.Margin("eval", "na", path)+notes(t, tryFit(t, path, "--spec", spec, "--test", path)).Stdout, "accuracy 1.0000 on 40 points")
}

func TestOneRowGivesOneAnswer(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("learn", "m", file(t, sales(salesHeader, salesRow, 40, "no", "yes")))
	const rows = "price,qty\n1,1\n,\n\n9,1\n,\n"
	if got := strings.Split(d.Margin("classify", "m", file(t, rows)), "\n"); len(got) != 5 || !strings.HasPrefix(got[3], "yes,") {
		t.Errorf("the answers are %q", got)
	}
	if got := answer[struct{ Results []wire.Answer }](t, request(t, d.Conn(), "margin.classify.m", rows)); len(got.Results) != 3 {
		t.Errorf("there are %d answers", len(got.Results))
	}
}

func TestARFFAndFastText(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	const header = "% sales\n@relation s\n@attribute price real\n@attribute qty integer\n@attribute label {no,yes}\n@data\n"
	words := "@relation w\n@attribute topic {no,yes}\n"
	for i := range 9000 {
		words += fmt.Sprintf("@attribute word%d numeric\n", i)
	}
	rows := tryFit(t, file(t, sales(salesHeader, salesRow, 60, "no", "yes")), "--json").Stdout
	for model, text := range map[string]string{
		"dense":    sales(header, salesRow, 60, "no", "yes"),
		"sparse":   sales(header, "{0 %[1]s, 1 %[2]d, 2 %[3]s}", 60, "no", "yes"),
		"wide":     sales(words+"@data\n", "{%[3]s, 1%[2]d 1}", 60, "8000 1", "0 yes, 9000 2"),
		"fastText": sales("", "__label__%[3]s stay, room %[2]d", 60, "no awful", "yes lovely"),
	} {
		path := file(t, text)
		d.Margin("learn", model, path)
		got := info(t, d, model)
		if want := testenv.JSON[wire.Info](t, notes(t, tryFit(t, path, "--json")).Stdout); got.Digest != want.Digest || got.Seen != 60 {
			t.Errorf("%s: learn and fit differ, or saw %d points", model, got.Seen)
		}
		if (model == "dense" || model == "sparse") && got.Digest != testenv.JSON[wire.Info](t, rows).Digest {
			t.Errorf("%s ARFF differs from CSV", model)
		}
		answer[wire.Learned](t, request(t, d.Conn(), "margin.learn."+model, text))
		says(t, d.Margin("eval", model, path), "accuracy 1.0000 on 60 points")
		if n := strings.Count(d.Margin("classify", model, path), "\n"); n != 61 {
			t.Errorf("%s gave %d lines", model, n)
		}
	}
	says(t, d.Margin("classify", "fastText", file(t, "a lovely, lovely stay\nawful\n")), "\nyes,", "\nno,")
}

func TestAColumnWithoutAHeaderHasOneName(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	path, spec := file(t, sales("", "%[3]s,%[1]s,%[2]d", 200, "no", "yes")), file(t, `fields.x3 = "ignore"`)
	d.Margin("model", "define", "spec", "--spec", spec)
	d.Margin("learn", "spec", path, "--label", "x1")
	d.Margin("learn", "flag", path, "--label", "x1", "--ignore", "x3")
	fitted := testenv.JSON[wire.Info](t, tryFit(t, path, "--label", "x1", "--spec", spec, "--json").Stdout)
	for _, got := range []wire.Info{info(t, d, "spec"), info(t, d, "flag"), fitted} {
		if !slices.Equal(got.Features, []string{"x2"}) {
			t.Errorf("the features are %q", got.Features)
		}
	}
	d.Margin("learn", "spec", path)
	says(t, d.Margin("eval", "spec", path), "accuracy 1.0000")
	says(t, d.Margin("classify", "spec", "--point", "6.5,1"), "\nyes,")
}

func TestACountOfSortedRowsIsLeftOut(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	for model, form := range map[string][2]string{
		"header": {"row,noise,label\n", "%d,%.3f,%d\n"}, "bare": {"", "%d,%.3f,%d\n"}, "json": {"", `{"row":%d,"noise":%.3f,"label":%d}` + "\n"},
	} {
		rng, text, unseen := rand.New(rand.NewPCG(1, 2)), form[0], form[0]
		for i := range 400 {
			text += fmt.Sprintf(form[1], 1+i+i/9, rng.Float64(), i/200)
		}
		for i := range 400 { // the same counts with other noise, since a forest remembers some of what it learned
			unseen += fmt.Sprintf(form[1], 1+i+i/9, rng.Float64(), i/200)
		}
		path := file(t, text)
		notes(t, d.Try("learn", model, path), "only counts the points")
		got := info(t, d, model)
		if slices.Contains(got.Features, "row") || got.Digest != testenv.JSON[wire.Info](t, tryFit(t, path, "--json").Stdout).Digest {
			t.Errorf("%s: the features are %q, or fit differs", model, got.Features)
		}
		if accuracy := heldOutAccuracy(t, d, model, unseen); accuracy > 0.65 {
			t.Errorf("%s: noise gave the accuracy %v", model, accuracy)
		}
		if kept := tryFit(t, path, "--spec", file(t, "fields.row = \"number\"\nfields.x1 = \"number\"")); strings.Contains(kept.Stderr, "only counts") {
			t.Errorf("%s: the spec did not keep the column", model)
		}
	}
}

func TestSkipBadIsAdvisedOnlyWhereItHelps(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`"{\"a\":1,\"label\":\"ok\"}"`:               "encoded twice",
		"1 |f red big\n-1 |f tan\n":                  "Vowpal Wabbit",
		"[[1,2,0],[3,4,1]]":                          `write a labelled vector as {"x"`,
		`{"a":1,"kind":1}` + "\n" + `{"a":2}`:        "name the label with --label",
		"a,b,label\n1,u\n2,v\n3,u\n":                 "the row has 2 cells",
		`[{"a":1,"label":1},{"a":"1,"label":1}]`:     "invalid JSON",
		"t,label\ncaf\xe9,u\nth\xe9,v\nna\xefve,u\n": "not UTF-8",
	} {
		stops(t, tryFit(t, file(t, text)), want)
	}
	stops(t, tryFit(t, file(t, "[[1,2,3,4,0],[3,4,5,6,1]]"), "--label", "x5"), "bare vectors", "a row of CSV")
	oneBad := file(t, salesHeader+"1,no\n"+sales("", salesRow, 9, "no", "yes"))
	says(t, tryFit(t, oneBad).Stderr, "line 2", "or pass --skip-bad")
	notes(t, tryFit(t, oneBad, "--skip-bad"), "skipped 1 of 10")
	notes(t, tryFit(t, file(t, "t,label\nfine,u\n\"so good,u\nbad,v\nnice one\",u\nmeh,v\n")), "line 3: a quoted cell takes in lines")
}
