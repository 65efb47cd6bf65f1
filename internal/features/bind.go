package features

import (
	"errors"
	"slices"
	"strings"

	"github.com/margin/margin/online"
	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/point"
)

// A Target is the model that bound points go to.
type Target interface {
	// AddZeroColumns adds n columns that were zero in every earlier point.
	AddZeroColumns(n int)
	// Forget says that slot is about to stand for another feature.
	Forget(slot int32)
	// Expect says that the point being bound has these slots, so that they can be fetched meanwhile.
	Expect(slots []int32)
	// SlotLimit returns how many slots the model may have now.
	SlotLimit() int
}

// ErrNotRoutine is for a point that must be checked before it is bound.
var ErrNotRoutine = errors.New("the point is not routine")

// Bind sets out to the features of point i of a batch, adding any that are new.
// The next Bind reuses the slices of out, which may also alias the batch.
//
// A batch's points must be bound in order. One of importance 0 changes nothing,
// nor does one that would not pass [Binder.Check], whose fault is returned.
func (b *Binder) Bind(batch *point.Batch, i int, to Target, out *online.Point) error {
	return b.bind(batch, i, false, to, out)
}

// BindRoutine is [Binder.Bind] for a batch that has had no check. A point that would fail one, or change
// more than slots and counts, gives [ErrNotRoutine] and changes nothing. [Binder.Abandon] must then follow.
func (b *Binder) BindRoutine(batch *point.Batch, i int, to Target, out *online.Point) error {
	return b.bind(batch, i, true, to, out)
}

func (b *Binder) bind(batch *point.Batch, i int, routine bool, to Target, out *online.Point) (err error) {
	p, w := &batch.Points[i], &b.work
	b.words = b.words[:0]
	switch {
	case routine && b.label == "" && isLabelName(batch):
		err = ErrNotRoutine
	case b.shape.isDirect(&w.header, batch, i):
		b.bindColumns(batch, p, p.Values, out)
	case w.order.fits(&b.shape, p):
		b.bindColumns(batch, p, w.ordered(p), out)
	default:
		*out, err = b.bindCells(batch, i, routine, to)
	}
	if i < len(batch.Points)-1 {
		return err
	}
	if b.rowVoted {
		b.rowVoted = false
		b.closeVotes(batch)
	}
	if w.checked != nil || len(w.cells)+len(w.bag)+len(w.spare)+len(w.header.sites) > 0 {
		w.release()
	}
	return err
}

// bindColumns binds a point that has every column and nothing else.
func (b *Binder) bindColumns(batch *point.Batch, p *point.Point, dense []float64, out *online.Point) {
	out.Dense, out.Index, out.Value = dense, nil, nil
	if teaches(p) {
		if len(b.watched) > 0 {
			b.watch(dense, nil)
		}
		b.counted(batch)
	}
}

func (b *Binder) bindCells(batch *point.Batch, i int, routine bool, to Target) (online.Point, error) {
	p, w := &batch.Points[i], &b.work
	switch fault := b.lookAt(batch, i); {
	case routine && (fault != nil || w.extends || w.strange && b.renamedField(w, p) != nil):
		return online.Point{}, ErrNotRoutine
	case fault != nil:
		return online.Point{}, fault
	case !teaches(p):
		return b.gather(w, p), nil
	}
	if w.extends {
		b.grow(batch, i, to)
	}
	b.gatherColumns(w, p)
	if p.Sparse {
		b.watch(w.dense, nil)
	} else {
		b.watch(w.dense, w)
		b.countAbsent(w)
	}
	b.gatherSlots(w, p, true)
	if len(w.slots.index) > 0 {
		to.Expect(w.slots.index)
	}
	b.listNewcomers(w)
	b.slots.admit(w.fresh, &w.slots, to)
	clear(w.fresh) // a key may lie in the message
	b.words = b.appendWords(b.words, w, p)
	b.counted(batch)
	return w.point(), nil
}

// grow records what is new in an inspected point, and inspects it afresh.
func (b *Binder) grow(batch *point.Batch, i int, to Target) {
	s, w := &b.shape, &b.work
	zeros := s.extend(w, batch, i)
	if zeros > 0 && b.points > 0 {
		to.AddZeroColumns(zeros)
	}
	b.addColumns(zeros)
	b.markOutvoted(w)
	b.rowVoted = b.rowVoted || batch.Points[i].Untyped
	s.publish()
	_ = s.inspect(w, batch, i, true) // a point fits the shape that was extended for it
	b.listSlots(w, &batch.Points[i])
}

func (b *Binder) counted(batch *point.Batch) {
	b.points++
	b.headDirty = true
	if b.label == "" && isLabelName(batch) {
		b.label = strings.Clone(batch.LabelName)
	}
}

// gather returns the known features of a point that has been looked at.
func (b *Binder) gather(w *scratch, p *point.Point) online.Point {
	b.gatherColumns(w, p)
	b.gatherSlots(w, p, false)
	return w.point()
}

func (w *scratch) point() online.Point {
	return online.Point{Dense: w.dense, Index: w.slots.index, Value: w.slots.values()}
}

// A Reader is the working memory of [Binder.Read]. Its zero value is ready, and
// it can serve any Binder, one call at a time.
type Reader struct {
	work  scratch
	words []novelty.Word
}

// Read returns the features of point i for a classify, leaving out those that
// the model does not know. The result is valid until r is used again, and may
// alias the batch. The error is a [*point.Error].
func (b *Binder) Read(r *Reader, batch *point.Batch, i int) (online.Point, error) {
	p, s, w := &batch.Points[i], &b.shape, &r.work
	r.words = r.words[:0]
	if s.isDirect(&w.header, batch, i) {
		return online.Point{Dense: p.Values}, nil
	}
	if w.order.fits(s, p) {
		return online.Point{Dense: w.ordered(p)}, nil
	}
	fault := s.inspect(w, batch, i, false)
	if fault == nil {
		fault = b.noKnownFieldFault(w, p)
	}
	if fault == nil && w.strange {
		fault = b.renamedField(w, p)
	}
	if fault != nil {
		return online.Point{}, fault
	}
	b.listSlots(w, p)
	read := b.gather(w, p)
	r.words = b.appendWords(r.words, w, p)
	return read, nil
}

// noKnownFieldFault finds a record that has none of the fields that the model always
// learned from. Its answer would look sound, and be the same for any values.
// Where fields are words, an unknown one is nothing unusual.
func (b *Binder) noKnownFieldFault(w *scratch, p *point.Point) *point.Error {
	s := &b.shape
	if w.known || len(p.Values) > 0 || s.slotNumbers > 0 || s.sparse {
		return nil
	}
	oneText := s.count == 1 && s.at(0).kind == text
	if !oneText && !slices.ContainsFunc(b.columns, func(c column) bool { return c.shown == varied && b.absent(&c) == 0 }) {
		return nil
	}
	for i := range w.cells {
		if c := &w.cells[i]; c.kind != ignored {
			fault := s.unknownFields(c.name)
			fault.Line = p.Line
			return fault
		}
	}
	return nil
}
