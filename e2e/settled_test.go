package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

func TestSettledModelReadsLaterFiles(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	file := func(text string) string { return testenv.File(t, "rows.csv", text) }
	for name, c := range map[string]struct{ first, later, same string }{
		"texts":       {"free prize,spam\nhi,ham\nwin,spam\nbye,ham\n", "win a prize,spam\nhello,ham\nsee you,ham\nhi,ham\n", "x1,label\nwin a prize,spam\nhello,ham\nsee you,ham\nhi,ham\n"},
		"one-text":    {"text,label\nfree prize,spam\nhi,ham\n", "win,spam\n", "text,label\nwin,spam\n"},
		"label-first": {"Label,a,t\n1,-3,red\n0,2,tan\n", "1,-5,red\n0,3,tan\n", "a,t,label\n-5,red,1\n3,tan,0\n"},
		"reordered":   {"a,b,y\n1,2,u\n4,3,v\n", "y,b,a\nu,6,5\nv,1,7\n", "a,b,y\n5,6,u\n7,1,v\n"},
	} {
		first, later, same := file(c.first), file(c.later), file(c.same)
		d.Margin("learn", name, first)
		for _, command := range [][]string{{"classify", name}, {"eval", name}} {
			if got, want := d.Margin(append(command, later)...), d.Margin(append(command, same)...); got != want {
				t.Errorf("%v gives\n%s, want\n%s", command, got, want)
			}
		}
		if got, want := testenv.Margin(t, "fit", first, "--test", later), testenv.Margin(t, "fit", first, "--test", same); got != want {
			t.Errorf("%s: fit --test gives\n%s, want\n%s", name, got, want)
		}
		d.Margin("learn", name, later)
		d.Margin("learn", name+"-at-once", first, later)
		d.Margin("learn", name+"-same", first, same)
		if want := info(t, d, name+"-same").Digest; info(t, d, name).Digest != want || info(t, d, name+"-at-once").Digest != want {
			t.Errorf("%s: the later file taught something else", name)
		}
	}
	got := d.Margin("classify", "texts", file("Hi, win a free prize\nhello\nsee you\nfree\n"))
	if want := d.Margin("classify", "texts", file(`[["Hi, win a free prize"],["hello"],["see you"],["free"]]`)); got != want {
		t.Errorf("lines of text give\n%s, want\n%s", got, want)
	}

	d.Margin("learn", "nested", file(`{"a":1,"review":{"verdict":"u"}}`), "--label", "review.verdict")
	answer[wire.Learned](t, request(t, d.Conn(), "margin.learn.nested", `{"a":2,"review":{"verdict":"v"}}`))
	if got := info(t, d, "nested"); len(got.Classes) != 2 || len(got.Features) != 1 {
		t.Errorf("got the classes %v and the features %v", got.Classes, got.Features)
	}
}

func TestSettledFitNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	const rows = "a,b,label\n1,2,u\n3,4,v\n"
	for _, c := range []struct{ text, flag, want string }{
		{rows, "--ignore=a,b", "no features"},
		{"label\nu\nv\n", "--in-order", "no features"},
		{rows, "--ignore=label", "leaves out the label"},
		{rows + "ERR,1,u\n", "--in-order", "no text columns"},
		{rows + "ERR,1,u\n", "--in-order", "spec. To leave such points out, pass --skip-bad"},
	} {
		got := testenv.Run(t, testenv.Command(t, "fit", testenv.File(t, "rows.csv", c.text), c.flag))
		if says(t, got.Stderr, c.want); got.Status != 1 {
			t.Errorf("%q with %s: exit status %d", c.text, c.flag, got.Status)
		}
	}
}

func TestSettledPassesIgnorePointsOfNoImportance(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("1,1,u\n2,1,v\n3,1,u\n", 200)
	weights := func(middle string) []float64 {
		file := testenv.File(t, "rows.csv", "a,importance,label\n"+half+middle+half)
		return testenv.JSON[wire.Info](t, testenv.Margin(t, "fit", file, "--in-order", "--json")).Learners[online.SVM].Weights
	}
	if got, want := weights(strings.Repeat("9,0,v\n", 1000)), weights(""); len(want) != 1 || !slices.Equal(got, want) {
		t.Errorf("with points of importance 0 the weights are %v, want %v", got, want)
	}
}
