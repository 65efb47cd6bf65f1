package load

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
)

func gzipped(t *testing.T, text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, err := io.WriteString(w, text)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

func TestEncodings(t *testing.T) {
	const text, want = "Titel\r\n\r\ngröße;Label\r\n-3,5;é\r\n2;b", "[größe] [-3.5] > é | [größe] [2] > b"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{"plain": text, "bom.csv": "\uFEFF" + text, "utf16.txt": utf16, "a.csv.GZ": gzipped(t, utf16), "packed": gzipped(t, text), "unpacked.gz": text, "-": gzipped(t, utf16)} {
		r, _, err := open(t, Options{Stdin: iotest.OneByteReader(strings.NewReader(saved))}, write(t, name, saved))
		note := displayName(name) + `: CSV with semicolons, decimal commas; a title is passed over; the label is column "Label"; no text columns`
		if err != nil || r.String() != want || !slices.Equal(r.notes, []string{note}) || !slices.Equal(r.lines, []int{4, 5}) {
			t.Errorf("%s gave %s on lines %v, %v, and the notes %q", name, r, r.lines, err, r.notes)
		}
	}
}

func TestFaultsNameThePlaceAndTheCure(t *testing.T) {
	rows := "a,b,label\n" + strings.Repeat("1,2,u\n", 5)
	for _, c := range []struct {
		name, text string
		o          Options
		want       string
	}{
		{"f", "", Options{}, "f: the file is empty"},
		{"f", "a,b,label\n", Options{}, "f: there is a header, but no rows under it"},
		{"f", "a,b,c\n", Options{}, "f: there is a header, but no rows under it"},
		{"f", "[ ]", Options{}, "f: there are no points"},
		{"f", rows + "1,u\n", Options{}, "f line 7: the row has 2 cells, but the header has 3; give it every cell, or pass --skip-bad"},
		{"f", rows + "1,2,\n", Options{}, `f line 7: the point has no label in "label"; give it one, name the label with --label, or pass --skip-bad`},
		{"f", "a,label\nERR,u\n1,u\n2,v\n3,u\n", Options{}, `f line 2: column "a" holds numbers, but found "ERR"`},
		{"f", "a;label\nmm;-\n1,5;u\n2,5;v\n3,5;u\n", Options{}, `f line 2: column "a" holds numbers, but found "mm"`},
		{"f", `{"a":"ERR","label":1}` + strings.Repeat(`{"a":1,"label":1}`, 3), Options{}, `f line 1: field "a" holds numbers`},
		{"f", rows, Options{Label: "c"}, `no column "c" for --label; the columns are "a", "b", "label"`},
		{"f", rows, Options{Ignore: []string{"A", "c"}}, `f: there is no column "c" for --ignore; the columns are "a", "b", "label"`},
		{"f", "1,2,3", Options{Label: "c"}, `there is no column "c" for --label; the columns are "x1", "x2", "x3"`},
		{"f", `{"a":1,"label":1}`, Options{Label: "c"}, `there is no field "c" for --label; the fields are "a", "label"`},
		{"f", "1 1:1", Options{Ignore: []string{"1"}}, "LIBSVM has no named columns"},
		{"f", `[{"a":1,"label":1},`, Options{}, "f: the JSON array has no closing ]"},
		{"f", `{"a":{"0":1,"1":2},"label":{"0":1,"1":0}}`, Options{}, "save it as records"},
		{"f", rows + "\"" + strings.Repeat("1,2,u\n", point.MaxLine/4), Options{}, "f line 7: the point is longer than 8 MiB, or a quote in it is never closed"},
		{"f", "1,2,\n3,inf,u\n", Options{SkipBad: true}, "f: all 2 points are bad"},
		{"f", "PK\x03\x04\x00\x00", Options{}, "the format zip"},
		{"f.gz", gzipped(t, rows)[:20], Options{}, "f.gz: the compressed data is cut short"},
	} {
		r, _, err := open(t, c.o, write(t, c.name, c.text))
		if wantError(t, err, c.want); len(r.points) > 0 {
			t.Errorf("%.40q taught %s", c.text, r)
		}
	}
	_, _, err := open(t, Options{}, "absent.csv")
	wantError(t, err, "absent.csv: no such file")
	_, _, err = open(t, Options{}, ".")
	wantError(t, err, ".: is a directory")
}

func TestLabelAndIgnore(t *testing.T) {
	o := Options{Label: "Kind", Ignore: []string{"geo"}}
	for text, want := range map[string]string{
		"kind,geo,a,t\nu,inf,1,hi":                       `[a t] [1 NaN] t=hi > u f: CSV; the label is column "kind"; text in "t"`,
		`{"kind":"u","geo":{"lat":Infinity},"t":["hi"]}`: `[] [] t=hi > u f: JSON; the label is field "kind"; text in "t"`,
	} {
		r, _, err := open(t, o, write(t, "f", text))
		if got := r.String() + " " + strings.Join(r.notes, "\n"); err != nil || got != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

// Each file spans several parts, so points, lines and skipping must survive the cuts.
func TestLongFiles(t *testing.T) {
	const n = 30_000
	for name, c := range map[string]struct {
		start, good, bad, end string
	}{
		"csv": {"a,t,label\n", "%d,\"x,\ny\",%d\n", "1,\"x\ny\"\n", ""},
		"tsv": {"a\tt\tlabel\n", "%d\t\"stray\t%d\n", "1\t2\n", ""},
		"arff": {"@relation r\n@attribute a real\n" + repeat(200, func(i int) string { return fmt.Sprintf("@attribute w%d real\n", i) }) + "@attribute k {0,1}\n@data\n",
			"{0 %d,201 %d}\n", "{0 x}\n", ""},
		"libsvm":      {"", "%[2]d 1:%[1]d\n", "1 1:x\n", ""},
		"json lines":  {"", `{"x":[%d],"y":%d}` + "\n", `{"x":[1,` + "\n", ""},
		"pretty json": {"", "{\n \"x\": [%d],\n \"y\": %d\n}\n", "{\n \"x\": [1],\n \"y\": null\n}\n", ""},
		"json array":  {"[", `{"x":[%d],"t":"}]","y":%d},`, `{"x":[Infinity]},`, `{"x":[0],"y":null}]`},
	} {
		var lines []int
		line := 1 + strings.Count(c.start, "\n")
		path := write(t, "f", c.start+repeat(n, func(i int) (text string) {
			if text = c.bad; i%1000 != 999 {
				text, lines = fmt.Sprintf(c.good, i, i%2), append(lines, line)
			}
			line += strings.Count(text, "\n")
			return text
		})+c.end)

		var r record
		var read, total int64
		next := 0
		o := Options{SkipBad: true, Note: r.note, Progress: func(a, b int64) { read, total = a, b }}
		sum, err := inOrder(t.Context(), path, o, func(b *point.Batch) error {
			for _, p := range b.Points {
				if next%1000 == 999 {
					next++
				}
				if p.Values[0] != float64(next) {
					return fmt.Errorf("got point %v in place of %d", p.Values, next)
				}
				next++
			}
			return r.each(b)
		})
		want := Summary{Points: n - 30, Skipped: int64(30 + min(len(c.end), 1))}
		if err != nil || sum != want || !slices.Equal(r.lines, lines) || read != total || total < 2*partSize || len(r.notes) != maxReported+2 {
			t.Errorf("%s: %+v, %v, %d of %d bytes, notes %q", name, sum, err, read, total, r.notes)
		}
	}
}

func TestCheck(t *testing.T) {
	path := write(t, "orders.csv", "amount,label\n1,u\nERR,v\n3\n4,v\n")
	o := Options{Check: func(b *point.Batch, i int) error {
		if f := b.Points[i].Fields; len(f) > 0 {
			return &point.Error{Field: f[0].Name, Message: `holds numbers, but found "ERR"`}
		}
		return nil
	}}
	var before record
	_, err := inOrder(t.Context(), path, o, before.each)
	wantError(t, err, `orders.csv line 3: column "amount" holds numbers, but found "ERR"; fix it, or pass --skip-bad`)
	if before.String() != "[amount] [1] > u" {
		t.Errorf("before the error came %s", &before)
	}

	o.SkipBad = true
	r, sum, err := open(t, o, path)
	if err != nil || sum.Skipped != 2 || r.String() != "[amount] [1] > u | [amount] [4] > v" ||
		!strings.HasPrefix(r.notes[1], "skipped orders.csv line 3") || r.notes[3] != "orders.csv: skipped 2 of 4 points" {
		t.Errorf("got %s, %+v, %v, and the notes %q", r, sum, err, r.notes)
	}
}

func TestPipeIsAnsweredAsItArrives(t *testing.T) {
	for _, sent := range [][]string{{"a,b\n1,2\n", "3,4\n"}, {"[1,2]\n", `{"x":[3,4]}`}, {`[{"x":[1,2]}`, `,{"x":[3,4]}`}} {
		in, out := io.Pipe()
		ctx, cancel := context.WithCancel(t.Context())
		got, done := make(chan float64), make(chan error)
		go func() {
			_, err := inOrder(ctx, "-", Options{Stdin: in, Point: point.Options{Unlabelled: true}}, func(b *point.Batch) error {
				got <- b.Points[0].Values[0]
				return nil
			})
			done <- err
		}()
		for i, text := range sent {
			if _, err := io.WriteString(out, text); err != nil {
				t.Fatal(err)
			}
			select {
			case v := <-got:
				if v != float64(2*i+1) {
					t.Errorf("%q gave %v", text, v)
				}
			case err := <-done:
				t.Fatalf("%q: %v", text, err)
			}
		}
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("cancelling gave %v", err)
		}
		out.Close()
	}
}

func TestPublicData(t *testing.T) {
	for name, want := range map[string]Summary{
		"lab.csv": {Points: 4}, "phishing.csv": {Points: 1250}, "wdbc.csv": {Points: 569}, "banana.csv": {Points: 5300},
		"segment.csv": {Points: 2310}, "digits.csv": {Points: 1797}, "mammography.csv": {Points: 11183, Shuffled: true},
		"elec.csv": {Points: 45312}, "heart_scale": {Points: 270}, "sms.tsv": {Points: 5574},
		"iris.csv": {Points: 150, Shuffled: true}, "wine.csv": {Points: 178, Shuffled: true}, "penguins.csv": {Points: 344, Shuffled: true},
	} {
		r, sum, err := open(t, Options{Label: map[string]string{"penguins.csv": "species"}[name]}, testenv.Data(t, name))
		if err != nil || sum != want || len(r.points) != int(want.Points) {
			t.Errorf("%s gave %+v, %v", name, sum, err)
		} else if name == "mammography.csv" && !slices.ContainsFunc(r.points, func(p string) bool { return strings.HasSuffix(p, "> -1") }) {
			t.Errorf("no label is -1, as in %s", r.points[0])
		}
	}
}

// inOrder is Stream with no work.
func inOrder(ctx context.Context, path string, o Options, each func(*point.Batch) error) (Summary, error) {
	return Stream(ctx, path, o, func(*point.Batch) (struct{}, error) { return struct{}{}, nil }, func(b *point.Batch, _ struct{}) error { return each(b) })
}

func TestStreamOverlapsOnlyQuickWorkWhoseOrderIsFree(t *testing.T) {
	path := write(t, "rows.csv", strings.Repeat("1,0.5,0\n2,0.5,1\n", partSize))
	for _, c := range []struct {
		o        Options
		takes    time.Duration
		overlaps bool
	}{
		{Options{}, slowWork / 2, true},
		{Options{}, 2 * slowWork, false},
		{Options{OneAtATime: true}, slowWork / 2, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var working atomic.Int64
			overlapped := false
			_, err := Stream(t.Context(), path, c.o, func(*point.Batch) (bool, error) {
				defer working.Add(-1)
				beside := working.Add(1) > 1
				time.Sleep(c.takes) // on the bubble's clock
				return beside, nil
			}, func(_ *point.Batch, beside bool) error {
				overlapped = overlapped || beside
				return nil
			})
			if err != nil || overlapped != c.overlaps {
				t.Errorf("work of %s with OneAtATime %t: overlapped is %t, error %v", c.takes, c.o.OneAtATime, overlapped, err)
			}
		})
	}
}

// The bubble's clock stands still, so no work is taken for slow.
func TestStreamUsesResultsInOrderUpToTheFirstFailure(t *testing.T) {
	synctest.Test(t, streamUpToTheFirstFailure)
}

func streamUpToTheFirstFailure(t *testing.T) {
	const rows, failing = 200_000, 150_000
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "%d,0.5,%d\n", i+10, i%2)
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	var started atomic.Int64
	overtaken, refusal, next := make(chan struct{}), errors.New("refused"), 1
	_, err := Stream(t.Context(), path, Options{}, func(b *point.Batch) (int, error) {
		first := b.Points[0].Line
		switch started.Add(1) {
		case 2:
			<-overtaken
		case 3:
			defer close(overtaken)
		}
		if first > failing {
			return 0, refusal
		}
		return first, nil
	}, func(b *point.Batch, first int) error {
		if last := b.Points[len(b.Points)-1]; first != next || int(last.Values[0]) != last.Line+9 {
			t.Errorf("line %d came in place of %d, and its batch ends in %v", first, next, last)
		}
		next += len(b.Points)
		return nil
	})
	if !errors.Is(err, refusal) || next <= failing || next > rows {
		t.Errorf("it ended before line %d with %v", next, err)
	}
}

func TestTheNotesSayWhatWasAssumed(t *testing.T) {
	for text, want := range map[string]string{
		"label,a\n" + strings.Repeat("u,1\nv,2\n", 8) + "Total,24\n": `only the last row has the label "Total"`,
		"1,2,\n3,4,\n": `the empty cell that ends each row is no column; the label is column "x2"`,
		"label;t\nu;\"one\nv;two\nv;three\"\nu;four\n": "line 2: a quoted cell takes in lines that look like rows",
	} {
		r, _, err := open(t, Options{}, write(t, "f", text))
		if got := strings.Join(r.notes, "\n"); err != nil || !strings.Contains(got, want) {
			t.Errorf("%q gave %v and the notes %s", text, err, got)
		}
	}
}
