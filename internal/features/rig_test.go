package features

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A rig drives a Binder as the engine does, from the text of messages. It is
// also the Target, and records what it is told.
type rig struct {
	*Binder
	tb     testing.TB
	spec   wire.Spec
	batch  point.Batch
	reader Reader
	stored page.Set

	limit     int
	zeros     int
	forgotten []int32
}

func newRig(tb testing.TB, spec wire.Spec) *rig {
	return &rig{Binder: New(spec), tb: tb, spec: spec, stored: page.Set{}, limit: online.MaxSlots}
}

func (r *rig) AddZeroColumns(n int) { r.zeros += n }
func (r *rig) Forget(slot int32)    { r.forgotten = append(r.forgotten, slot) }
func (r *rig) Expect([]int32)       {}
func (r *rig) SlotLimit() int       { return r.limit }

func (r *rig) decode(message string, unlabelled bool) *point.Batch {
	r.tb.Helper()
	if err := r.batch.Decode([]byte(message), r.Options("", unlabelled)); err != nil {
		r.tb.Fatalf("decoding %s: %v", message, err)
	}
	return &r.batch
}

func (r *rig) bindPoint(batch *point.Batch, i int, out *online.Point) {
	if err := r.Bind(batch, i, r, out); err != nil {
		r.tb.Fatalf("binding point %d: %v", i, err)
	}
}

// bind checks and binds a batch, and describes its points.
func (r *rig) bind(batch *point.Batch) ([]string, error) {
	r.tb.Helper()
	growth, err := r.Check(batch)
	if err != nil {
		return nil, err
	}
	var bound []string
	for i := range batch.Points {
		var p online.Point
		r.bindPoint(batch, i, &p)
		bound = append(bound, r.describe(p))
	}
	if growth.Columns != r.Columns() {
		r.tb.Fatalf("Check foresaw %d columns, and Bind left %d", growth.Columns, r.Columns())
	}
	return bound, nil
}

// learn binds messages, and describes the last point.
func (r *rig) learn(messages ...string) (last string) {
	r.tb.Helper()
	for _, message := range messages {
		bound, err := r.bind(r.decode(message, false))
		if err != nil {
			r.tb.Fatalf("learning %s: %v", message, err)
		}
		last = bound[len(bound)-1]
	}
	return last
}

// read describes the last point of a classify.
func (r *rig) read(message string) (last string, err error) {
	r.tb.Helper()
	batch := r.decode(message, true)
	for i := range batch.Points {
		p, err := r.Read(&r.reader, batch, i)
		if err != nil {
			return "", err
		}
		last = r.describe(p)
	}
	return last, nil
}

// describe writes a point as its columns, a bar, and its slots sorted by name.
func (r *rig) describe(p online.Point) string {
	r.tb.Helper()
	if len(p.Dense) != r.Columns() || len(p.Index) != len(p.Value) {
		r.tb.Fatalf("%v does not fit %d columns", p, r.Columns())
	}
	var columns []string
	for i, x := range p.Dense {
		columns = append(columns, fmt.Sprintf("%s:%v", strings.ToLower(r.Name(i)), x))
	}
	slots := map[string]bool{}
	for i, slot := range p.Index {
		if slot < 0 || int(slot) >= r.Slots() || slices.Contains(p.Index[:i], slot) {
			r.tb.Fatalf("slot %d is repeated or out of range in %v", slot, p.Index)
		}
		text := r.Name(r.Columns() + int(slot))
		if p.Value[i] != 1 {
			text += fmt.Sprintf(":%v", p.Value[i])
		}
		slots[text] = true
	}
	if len(slots) > 0 {
		columns = append(append(columns, "|"), slices.Sorted(maps.Keys(slots))...)
	}
	return strings.Join(columns, " ")
}

// restart commits what changed, and goes on from all that has been committed.
func (r *rig) restart() {
	r.tb.Helper()
	r.Save(r.stored.Put, false)
	loaded, err := Load(r.spec, r.stored)
	if err != nil {
		r.tb.Fatal(err)
	}
	if saved(loaded) != saved(r.Binder) || loaded.Size() != r.Size() {
		r.tb.Fatal("the committed pages do not add up to the state")
	}
	r.Binder = loaded
}

func hashOf(save func(put page.Put)) string {
	h := sha256.New()
	save(func(key string, data []byte) { fmt.Fprintf(h, "%s %d %s", key, len(data), data) })
	return fmt.Sprintf("%x", h.Sum(nil))
}

func saved(b *Binder) string  { return hashOf(func(put page.Put) { b.Save(put, true) }) }
func digest(b *Binder) string { return hashOf(b.Digest) }

// outcome joins a result and its error, so that a table can expect either.
func outcome(tb testing.TB, bound string, err error) string {
	tb.Helper()
	if err == nil {
		return bound
	}
	if _, ok := errors.AsType[*point.Error](err); !ok {
		tb.Fatalf("%v is a %T", err, err)
	}
	return "error: " + err.Error()
}

func kinds(pairs ...string) wire.Spec {
	spec := wire.Spec{Fields: map[string]wire.FieldKind{}}
	for pair := range slices.Chunk(pairs, 2) {
		spec.Fields[pair[0]] = wire.FieldKind(pair[1])
	}
	return spec
}
