package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

func TestPublicDataAsItIs(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	for _, set := range []struct {
		file, preset string
		rows         int64
		// The least accuracies: test-then-train, on the file after one pass, and on the file after fit's passes.
		online, once, refitted float64
	}{
		{"phishing.csv", "default", 1250, 0.87, 0.84, 0.87},
		{"wdbc.csv", "default", 569, 0.93, 0.9, 0.95},
		{"banana.csv", "nonlinear", 5300, 0.85, 0.85, 0.85}, // no line does much better than a constant guess
		{"segment.csv", "default", 2310, 0.8, 0.77, 0.85},
		{"digits.csv", "default", 1797, 0.85, 0.82, 0.95},
		{"iris.csv", "default", 150, 0.7, 0.67, 0.95},
		{"wine.csv", "default", 178, 0.85, 0.82, 0.95},
		{"penguins.csv", "default", 344, 0.9, 0.87, 0.95},
		{"mammography.csv", "default", 11183, 0.979, 0.979, 0.979},
		{"elec.csv", "default", 45312, 0.75, 0.62, 0.62}, // the last state of a time series suits its past less
		{"heart_scale", "default", 270, 0.75, 0.72, 0.8},
		{"sms.tsv", "default", 5574, 0.981, 0.95, 0.99},
	} {
		t.Run(set.file, func(t *testing.T) {
			model, _, _ := strings.Cut(set.file, ".")
			file := []string{testenv.Data(t, set.file)}
			if model == "penguins" {
				file = append(file, "--label", "species")
			}
			if set.preset != "default" {
				d.Margin("model", "define", model, "--preset", set.preset)
			}
			d.Margin(append([]string{"learn", model}, file...)...)
			learned := info(t, d, model)
			if learned.Seen != set.rows || learned.Accuracy < set.online {
				t.Errorf("learn: accuracy %.4f on %d points, want %.4f on %d", learned.Accuracy, learned.Seen, set.online, set.rows)
			}
			scored := testenv.JSON[online.Report](t, d.Margin("eval", model, file[0], "--json"))
			if guess := constantGuess(scored.Confusion); min(set.online, set.once, set.refitted) <= guess {
				t.Errorf("a constant guess has an accuracy of %.4f, and would pass", guess)
			}
			file = append(file, "--preset", set.preset, "--test", file[0])
			once := fit(t, append(file, "--epochs", "1")...)
			if once.Digest != learned.Digest || once.Test.Accuracy != scored.Accuracy || scored.Points != set.rows {
				t.Errorf("fit and the daemon differ: digests %s and %s, accuracy %g and %g", once.Digest, learned.Digest, once.Test.Accuracy, scored.Accuracy)
			}
			if scored.Accuracy < set.once {
				t.Errorf("eval: accuracy %.4f, want %.4f", scored.Accuracy, set.once)
			}
			if got := fit(t, file...).Test.Accuracy; got < set.refitted {
				t.Errorf("fit: accuracy %.4f, want %.4f", got, set.refitted)
			}
		})
	}
}

// constantGuess returns the accuracy of always answering the commonest class.
func constantGuess(confusion [][]int64) float64 {
	var most, all int64
	for _, answers := range confusion {
		var points int64
		for _, n := range answers {
			points += n
		}
		most, all = max(most, points), all+points
	}
	return float64(most) / float64(all)
}

func TestAFileWithABadRowTeachesNothing(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("model", "define", "m", "--spec", testenv.File(t, "spec.toml", `classes = ["ham", "spam"]`))
	d.Margin("learn", "m", testenv.File(t, "first.csv", "amount,age,label\n1,2,ham\n3,4,spam\n"))
	want := info(t, d, "m").Digest
	// Far more than one message comes before the bad row.
	good := "amount,age,label\n" + strings.Repeat("1,2,ham\n3,4,spam\n", 30_000)
	for row, phrases := range map[string][]string{
		"ERR,2,ham": {`"amount"`, `"ERR"`, "--skip-bad"}, "1,ham": nil, "1,2,spma": {`"spma"`, `"ham"`}, "1,2,": {"label"}, "inf,2,ham": {`"amount"`},
	} {
		got := d.Try("learn", "m", testenv.File(t, "orders.csv", good+row+"\n"))
		says(t, got.Stderr, append(phrases, "orders.csv line 60002")...)
		if got.Status != 1 || info(t, d, "m").Digest != want {
			t.Fatalf("%s: exit status %d, or the model changed", row, got.Status)
		}
	}
	says(t, d.Margin("learn", "m", testenv.File(t, "orders.csv", good+"ERR,2,ham\n"), "--skip-bad", "--json"), `"learned":60000`, `"skipped":1`)
}

func TestAWrongLabelColumnIsNamed(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	prices, ids := "rooms,kind,price\n", "rooms,kind,customer\n"
	for i := range 300 {
		prices += fmt.Sprintf("%d,k%d,%.2f\n", random.IntN(6), i%2, 1000*random.Float64())
		ids += fmt.Sprintf("%d,k%d,c%05d\n", random.IntN(6), i%2, i)
	}
	for text, cause := range map[string]string{prices: "regression", ids: "id"} {
		file := testenv.File(t, "rows.csv", text)
		got := testenv.Run(t, testenv.Command(t, "fit", file))
		if says(t, got.Stderr, cause, "--label"); got.Status != 1 {
			t.Errorf("exit status %d", got.Status)
		}
		testenv.Margin(t, "fit", file, "--label", "kind")
	}
}

func TestClassifyMatchesColumnsByNameAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("learn", "m", testenv.File(t, "train.csv", "a,b,label\n"+strings.Repeat("-5,1,=cmd()\n5,1,-1\n", 20)))
	cmd := testenv.Command(t, "classify", "m", "-", "--server", d.URL)
	cmd.Stdin = strings.NewReader("B;ID;A\r\n1;@x;-5,5\r\n1;7;5\r\n")
	lines := strings.Split(testenv.Run(t, cmd).Stdout, "\n")
	for i, start := range []string{"id,label,score,probability", "'@x,'=cmd(),", "7,-1,-"} {
		if len(lines) != 4 || !strings.HasPrefix(lines[i], start) {
			t.Fatalf("got %q", lines)
		}
	}
}

func TestRepeatedPassesDoNotFlatterAccuracy(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 2))
	var noise strings.Builder
	for range 50 {
		for range 100 {
			fmt.Fprintf(&noise, "%.3f,", random.NormFloat64())
		}
		fmt.Fprintln(&noise, random.IntN(2))
	}
	file := testenv.File(t, "noise.csv", noise.String())
	if got := fit(t, file, "--epochs", "100", "--test", file); got.Accuracy > 0.7 || got.Test.Accuracy < 0.95 {
		t.Errorf("test-then-train %.2f, and on what it has learned by heart %.2f", got.Accuracy, got.Test.Accuracy)
	}
}

func TestALargeModelCrossesInChunksAndItsExportGivesItsScores(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t) // which takes messages of 1 MiB
	d := testenv.StartDaemon(t, "--server", server.URL)
	random := rand.New(rand.NewPCG(3, 3))
	var sparse strings.Builder
	for i := range 12_000 {
		fmt.Fprint(&sparse, i%2, " ", 1+i%2, ":1")
		for j := range 10 {
			fmt.Fprintf(&sparse, " %d:%.2f", 1000+j*100_000+random.IntN(100_000), random.Float64())
		}
		sparse.WriteString("\n")
	}
	d.Margin("learn", "m", testenv.File(t, "sparse.svm", sparse.String()))
	refused(t, request(t, d.Conn(), "margin.model.info.m", ""), 413, "margin command")
	file := testenv.File(t, "m.json", "")
	d.Margin("model", "export", "m", "-o", file)
	d.Margin("model", "import", "copy", file)
	data, err := os.ReadFile(file)
	testenv.Must(t, err)
	export := testenv.JSON[wire.Export](t, string(data))
	if copied := info(t, d, "copy"); len(data) < 2<<20 || copied.Digest != export.Digest || len(copied.Features) < 50_000 {
		t.Errorf("%d bytes, %d features, digests %s and %s", len(data), len(copied.Features), copied.Digest, export.Digest)
	}

	last := len(export.Features) - 1
	l := export.Learners[export.Champion]
	want := l.Bias + 2*l.Weights[slices.Index(export.Features, "x2")] + 3*l.Weights[last]
	got := answer[wire.Answer](t, request(t, d.Conn(), "margin.classify.copy", "0 2:2 "+export.Features[last][1:]+":3", "content-type", "text/x-libsvm"))
	if math.Abs(got.Score-want) > 1e-9 {
		t.Errorf("the score is %g, and w·x + b from the export %g", got.Score, want)
	}
}
