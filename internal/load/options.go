package load

import (
	"io"

	"github.com/margin/margin/point"
)

// Options say how to read files. The zero value reads labelled points.
type Options struct {
	// Point is how the model reads points. Leave its Format empty to have each
	// file's found.
	Point point.Options
	// Next, unless nil, gives Point anew for each file after the first, which may
	// have given the model its columns.
	Next func() point.Options

	// Fields, unless nil, is compared with the names in each file.
	Fields Fields

	// Label and Ignore are --label and --ignore. Unlike their namesakes in Point,
	// they must name columns that the file has.
	Label  string
	Ignore []string
	// SkipBad leaves out bad points, and notes the first few and their number.
	SkipBad bool
	// InOrder keeps the order of points that are sorted by class.
	InOrder bool
	// KnownClasses says that the model lists its classes, so that labels which
	// hardly repeat are no sign of a mistake.
	KnownClasses bool
	// LateLabels says that the model takes points that are only an id and a label.
	// Any share of those may be bad, having come too late.
	LateLabels bool
	// OneAtATime keeps [Stream] from overlapping batches, for work whose order matters.
	OneAtATime bool

	// Check, unless nil, sees every point in file order, and may refuse it with a
	// [*point.Error]. Any other error ends the reading, even with SkipBad, and is
	// returned as it is. A file that [FirstPass] reads twice is checked twice.
	Check func(b *point.Batch, i int) error
	// Note, unless nil, gets lines for the user: each file's form, label and text
	// columns, what was skipped, and whether the points were shuffled.
	Note func(line string)
	// Progress, unless nil, gets the bytes read so far and the size of all the
	// files, which is -1 if unknown.
	Progress func(read, total int64)
	// Stdin stands in for os.Stdin, unless nil.
	Stdin io.Reader
}

func (o *Options) note(line string) {
	if o.Note != nil {
		o.Note(line)
	}
}

// Summary counts what was read.
type Summary struct {
	Points, Skipped int64
	// Shuffled is set if the points were sorted by class and no longer are.
	Shuffled bool
}
