package features

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A Binder gives meaning to the features of one model's points.
type Binder struct {
	shape   shape
	columns []column
	// watched lists the columns that have not shown a value other than 1, so
	// that a vector need not visit the rest.
	watched []int32
	slots   dictionary
	points  int64 // how many points have taught
	records int64 // how many of them, since the binder was made or loaded, could have lacked a column
	label   string

	rowVoted     bool // a row of the batch being bound may have had a say in a kind
	headDirty    bool
	columnsDirty page.Dirty
	work         scratch
	words        []novelty.Word
}

// New returns the Binder of a model that has seen nothing.
func New(spec wire.Spec) *Binder {
	return &Binder{shape: newShape(spec), headDirty: true}
}

// Options says how to decode a message for the model as it is now. The result
// is safe to use while the Binder changes.
func (b *Binder) Options(format point.Format, unlabelled bool) point.Options {
	return b.shape.options(format, unlabelled, b.label)
}

// Gave reports whether o, a result of [Binder.Options], is still up to date.
func (b *Binder) Gave(o *point.Options) bool {
	return o.Known == b.shape.known && o.LabelColumn == b.label
}

// Columns returns how many columns the model has.
func (b *Binder) Columns() int { return len(b.columns) }

// Slots returns how many slots the model has.
func (b *Binder) Slots() int { return b.slots.count }

// Name returns the name of a feature: a column, or past them a slot. It is
// empty for a feature that does not exist.
func (b *Binder) Name(feature int) string {
	switch slot := feature - len(b.columns); {
	case feature < 0 || slot >= b.slots.count:
		return ""
	case slot < 0:
		return b.columns[feature].field.name
	default:
		return string(b.slots.name(slot))
	}
}

// Names returns the name of every feature: the columns, then the slots.
func (b *Binder) Names() []string {
	names := make([]string, len(b.columns)+b.slots.count)
	for i := range names {
		names[i] = b.Name(i)
	}
	return names
}

// Size estimates the bytes of state. Equal state gives an equal estimate.
func (b *Binder) Size() int64 {
	const perField, perColumn, perSlot, perAlias = 160, 24, 24, 96
	return int64(len(b.shape.fields)*perField + b.shape.keyBytes +
		len(b.columns)*perColumn + b.slots.count*perSlot + b.slots.nameBytes + len(b.slots.foldedCodes)*perAlias + 2*len(b.slots.pairs.marks))
}
