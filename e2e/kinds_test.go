package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// A valueRow is a point with the one field v.
type valueRow struct{ value, label string }

func (r valueRow) json() string { return fmt.Sprintf(`{"v":%q,"label":%q}`, r.value, r.label) }

func valuesAsJSON(rows []valueRow) string {
	var text strings.Builder
	for _, r := range rows {
		fmt.Fprintln(&text, r.json())
	}
	return text.String()
}

func valuesAsCSV(rows []valueRow) string {
	text := "v,label\n"
	for _, r := range rows {
		text += r.value + "," + r.label + "\n"
	}
	return text
}

func startWithSource(t *testing.T) *testenv.Daemon {
	t.Helper()
	return testenv.StartDaemon(t, "--config", testenv.File(t, "margin.toml", "[models.source]\nsource.subject = \"events\""))
}

// teachEveryWay teaches rows as single messages with a restart among the first, as
// batches, as a source's events and as files, and returns the one model that all must give.
func teachEveryWay(t *testing.T, d *testenv.Daemon, rows []valueRow) wire.Info {
	t.Helper()
	conn := d.Conn()
	for i, r := range rows {
		if i == 5 {
			d.Stop()
			d.Start()
			conn = d.Conn()
		}
		answer[wire.Learned](t, request(t, conn, "margin.learn.single", r.json()))
	}
	answer[wire.Learned](t, request(t, conn, "margin.learn.batch", valuesAsJSON(rows)))
	for part := range slices.Chunk(rows, 7) {
		answer[wire.Learned](t, request(t, conn, "margin.learn.rows", valuesAsCSV(part)))
	}
	for _, r := range rows {
		testenv.Must(t, conn.Publish("events", []byte(r.json())))
	}
	awaitSeen(t, d.URL, "source", int64(len(rows)))
	csv := testenv.File(t, "rows.csv", valuesAsCSV(rows))
	d.Margin("learn", "csv", csv)
	d.Margin("learn", "jsonl", testenv.File(t, "rows.jsonl", valuesAsJSON(rows)))
	want := info(t, d, "single")
	for _, model := range []string{"batch", "rows", "source", "csv", "jsonl"} {
		if got := info(t, d, model); got.Digest != want.Digest {
			t.Errorf("%s differs from single points: its features are %.20q, not %.20q", model, got.Features, want.Features)
		}
	}
	if got := testenv.JSON[wire.Info](t, testenv.Margin(t, "fit", csv, "--epochs", "1", "--json")); got.Digest != want.Digest {
		t.Errorf("fit differs from single points: its features are %.20q", got.Features)
	}
	return want
}

func heldOutAccuracy(t *testing.T, d *testenv.Daemon, model, text string) float64 {
	t.Helper()
	return testenv.JSON[struct{ Accuracy float64 }](t, d.Margin("eval", model, testenv.File(t, "test.txt", text), "--json")).Accuracy
}

func TestANumericFieldMayStartWithPlaceholders(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"None", "-", "unknown"} {
		t.Run(word, func(t *testing.T) {
			t.Parallel()
			d, rng := startWithSource(t), rand.New(rand.NewPCG(1, 2))
			var rows []valueRow
			for i := range 400 {
				x := rng.NormFloat64()
				r := valueRow{fmt.Sprintf("%.3f", 20+x), map[bool]string{true: "hot", false: "cold"}[x > 0]}
				if i < 3 || i%50 == 0 {
					r.value = word
				}
				rows = append(rows, r)
			}
			if got := teachEveryWay(t, d, rows[:300]).Features; !slices.Equal(got, []string{"v"}) {
				t.Errorf("the features are %.20q", got)
			}
			if got := heldOutAccuracy(t, d, "single", valuesAsCSV(rows[300:])); got < 0.9 {
				t.Errorf("the accuracy is %v", got)
			}
			conn := d.Conn()
			answer[wire.Answer](t, request(t, conn, "margin.classify.single", fmt.Sprintf(`{"v":%q}`, word)))
			refused(t, request(t, conn, "margin.learn.single", valueRow{"ERR", "hot"}.json()), 400, `"v" holds numbers`, `"ERR"`)
			rows[6].value = "ERR"
			says(t, d.Try("learn", "junk", testenv.File(t, "junk.csv", valuesAsCSV(rows))).Stderr, `junk.csv line 8: column "v" holds numbers, but found "ERR"`)
		})
	}
}

func TestATextFieldMayStartWithNumbers(t *testing.T) {
	t.Parallel()
	d, rng := startWithSource(t), rand.New(rand.NewPCG(3, 4))
	rows := []valueRow{{"404", "web"}, {"500", "web"}, {"403", "web"}}
	for range 300 {
		r := []valueRow{{"the printer is jammed", "desk"}, {"no toner", "desk"}, {"the page is slow", "web"}, {"login fails", "web"}, {"404", "web"}}[rng.IntN(5)]
		rows = append(rows, r)
	}
	if got := teachEveryWay(t, d, rows[:200]); !slices.Contains(got.Features, "v=toner") || !slices.Contains(got.Features, "v=404") {
		t.Errorf("the features are %q", got.Features)
	}
	if got := heldOutAccuracy(t, d, "single", valuesAsJSON(rows[200:])); got < 0.99 {
		t.Errorf("the accuracy is %v", got)
	}
	// The model knows the field by now, whatever a later file starts with.
	d.Margin("learn", "csv", testenv.File(t, "later.csv", valuesAsCSV(rows[:4])))

	conn := d.Conn()
	answer[wire.Learned](t, request(t, conn, "margin.learn.typed", `{"v":404,"label":"web"}`))
	refused(t, request(t, conn, "margin.learn.typed", rows[3].json()+rows[4].json()+rows[5].json()), 400, "holds numbers")
}

func TestATimeTeachesByHourAndDay(t *testing.T) {
	t.Parallel()
	d, rng := testenv.StartDaemon(t), rand.New(rand.NewPCG(5, 6))
	weeks := func(first, n, points int, spell func(time.Time) string) (rows []valueRow) {
		for range points {
			at := time.Date(2024, 1, 1+7*first, 0, 0, rng.IntN(n*7*86400), 0, time.UTC)
			open := at.Hour() >= 9 && at.Hour() < 17 && at.Weekday() != time.Sunday
			rows = append(rows, valueRow{spell(at), map[bool]string{true: "open", false: "shut"}[open]})
		}
		return rows
	}
	d.Margin("model", "define", "m", "--spec", testenv.File(t, "spec.toml", `fields.v = "time"`))
	learned := d.Try("learn", "m", testenv.File(t, "rows.csv", valuesAsCSV(weeks(0, 4, 4000, func(at time.Time) string { return at.Format(time.DateTime) }))))
	says(t, learned.Stderr, `times in "v"`)
	if got := info(t, d, "m").Features; len(got) != 24+7 || !slices.Contains(got, "v=hour 09") || !slices.Contains(got, "v=sunday") {
		t.Errorf("the features are %q", got)
	}
	for name, spell := range map[string]func(time.Time) string{
		"milliseconds": func(at time.Time) string { return fmt.Sprint(at.UnixMilli()) },
		"an offset":    func(at time.Time) string { return at.In(time.FixedZone("", -7*3600)).Format(time.RFC3339) },
	} {
		if got := heldOutAccuracy(t, d, "m", valuesAsJSON(weeks(30, 1, 500, spell))); got < 0.97 {
			t.Errorf("with %s, the accuracy half a year later is %v", name, got)
		}
	}
	bad := d.Try("learn", "m", testenv.File(t, "bad.csv", "v,label\n2024-01-02,open\n01/02/2024,shut\n"))
	says(t, bad.Stderr, `bad.csv line 3: column "v" holds times, but found "01/02/2024"`, "either order")
}

func TestShufflingASortedFileKeepsItsTextsAcceptable(t *testing.T) {
	t.Parallel()
	rows := []valueRow{{"None", "a"}, {"jam", "a"}, {"jam", "a"}, {"ink", "a"}}
	for i := range 400 {
		r := valueRow{fmt.Sprint(400 + i%7), []string{"a", "b"}[i/200]}
		if i%16 == 0 {
			r.value = fmt.Sprint("word", i)
		}
		rows = append(rows, r)
	}
	got := testenv.Run(t, testenv.Command(t, "fit", testenv.File(t, "sorted.csv", valuesAsCSV(rows))))
	if says(t, got.Stderr, "shuffled"); got.Status != 0 {
		t.Errorf("exit status %d: %s", got.Status, got.Stderr)
	}
}

func TestASmallFileFixesItsColumnsOfNumbers(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("learn", "m", testenv.File(t, "two.csv", "city,v,label\nOslo,1,a\nRome,2,b"))
	refused(t, request(t, d.Conn(), "margin.learn.m", `{"city":"Oslo","v":"ERR","label":"a"}`), 400, `"v" holds numbers`)
	d.Margin("learn", "tickets", testenv.File(t, "tickets.csv", "v,label\n404,a\n500,a\njam,b\nno ink,b\nslow,a"))
	says(t, string(request(t, d.Conn(), "margin.learn.tickets", `{"v":"no paper","label":"b"}`).Data), `"learned":1`)
}

func TestAFallingRowNumberIsLeftOut(t *testing.T) {
	t.Parallel()
	text := "n,v,label\n"
	for i := range 40 {
		text += fmt.Sprintf("%d,%d,%d\n", 40-i, i%7, i/20)
	}
	says(t, testenv.Margin(t, "fit", testenv.File(t, "sorted.csv", text), "--json"), `"features":["v"]`)
}
