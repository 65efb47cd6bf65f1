package load

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

// write saves a file in a fresh working directory, so that messages name it plainly.
func write(t *testing.T, name, text string) string {
	t.Helper()
	if filepath.Base(name) == name {
		t.Chdir(t.TempDir())
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func repeat(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i))
	}
	return text.String()
}

// A record keeps what a read handed out.
type record struct {
	points []string
	lines  []int
	notes  []string
}

func (r *record) each(b *point.Batch) error {
	for _, p := range b.Points {
		text := fmt.Sprint(b.Columns, p.Values)
		for _, f := range p.Fields {
			text += " " + f.Name + "=" + f.Text
		}
		r.points, r.lines = append(r.points, text+" > "+p.Label), append(r.lines, p.Line)
	}
	return nil
}

func (r *record) note(line string) { r.notes = append(r.notes, line) }

func (r *record) String() string { return strings.Join(r.points, " | ") }

// open reads files as learn does.
func open(t *testing.T, o Options, paths ...string) (*record, Summary, error) {
	t.Helper()
	r := new(record)
	o.Note = r.note
	set, err := Open(t.Context(), paths, o)
	if err != nil {
		return r, Summary{}, err
	}
	defer set.Close()
	return r, set.Summary, set.Each(t.Context(), r.each)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v\nwant %s", err, want)
	}
}
