package load

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/point"
)

// maxReported is how many skipped points of a file get a note each.
const maxReported = 5

// A reader makes one pass over files.
type reader struct {
	o      *Options
	each   func(*point.Batch) error
	busy   <-chan struct{} // set by an each that keeps its batch, and closed once it lets go
	labels *labelStats     // nil unless the points are to be learned
	live   bool            // hand over points as they arrive
	total  int64           // bytes in all the files, or -1
	before int64           // bytes in the files already read
	sum    Summary
	// features is set once a point has a feature, or an id that stands for some.
	features bool
	counters counters

	// Of the file being read:
	src       *source
	form      *point.Form
	file      Summary
	described bool
	small     bool            // all of it was in hand when its form was settled
	joined    bool            // a note has told of [point.Batch.Joined]
	strangers nameList        // fields that were new to the model, though checking may have added them since
	numeric   map[string]bool // the fields in which text is a bad point
}

func (r *reader) read(ctx context.Context, path string) (err error) {
	if r.src, err = openSource(path, r.o.Stdin); err != nil {
		return err
	}
	defer r.src.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if sizeOf(path) < 0 {
		r.src.follow(ctx)
	}
	if err := r.settle(ctx); err != nil {
		return err
	}
	r.file, r.described, r.joined, r.strangers = Summary{}, false, false, nameList{}
	classes := 0
	if r.labels != nil {
		classes = len(r.labels.classes)
	}
	if err = r.eachPart(ctx, r.use); err == nil && r.labels != nil {
		r.noteNewClasses(classes)
		r.noteTotals()
	}
	r.before += r.src.raw.n.Load()
	r.sum.Points, r.sum.Skipped = r.sum.Points+r.file.Points, r.sum.Skipped+r.file.Skipped
	switch {
	case err != nil:
		return err
	case r.file.Points == 0 && r.file.Skipped > 0:
		return faultf(r.src.name, "all %d points are bad, so none is left", r.file.Skipped)
	case r.file.Points == 0:
		return faultf(r.src.name, "there are no points")
	case r.file.Skipped > 0:
		r.o.note(fmt.Sprintf("%s: skipped %d of %d points", r.src.name, r.file.Skipped, r.file.Skipped+r.file.Points))
	}
	return nil
}

func (r *reader) use(p *part) error {
	if _, ok := errors.AsType[*Error](p.err); ok {
		return p.err
	}
	b := &p.batch
	if !r.described && len(b.Points) > 0 {
		if err := r.introduce(b); err != nil {
			return err
		}
	}
	if err := r.checkTail(b); err != nil {
		return err
	}
	if b.Joined > 0 && !r.joined {
		r.joined = true
		r.o.note(fmt.Sprintf("%s line %d: a quoted cell takes in lines that look like rows, and is read as one text; "+
			"if its quotes are stray, remove them, or save the file as TSV", r.src.name, b.Joined))
	}
	if err := r.check(p); err != nil {
		return err
	}
	for _, bad := range p.bad[:min(int64(len(p.bad)), max(maxReported-r.file.Skipped, 0))] {
		r.o.note("skipped " + inFile(r.src.name, bad).Error())
	}
	r.file.Skipped += p.skipped
	// What is to be learned is thrown away after an error, so none of it need be handed over.
	if len(b.Points) > 0 && (p.err == nil || r.labels == nil) {
		if r.labels != nil {
			r.counters.add(b, &r.o.Point)
		}
		if err := r.each(b); err != nil {
			return named(r.src.name, err)
		}
		r.file.Points += int64(len(b.Points))
	}
	if bad, ok := errors.AsType[*point.Error](p.err); ok {
		return r.badPoint(p, bad)
	}
	if r.o.Progress != nil {
		r.o.Progress(r.before+p.read, r.total)
	}
	return nil
}

// introduce takes what it can from the first points of a file.
func (r *reader) introduce(b *point.Batch) error {
	absent, err := r.absentFields(b)
	if err != nil {
		return err
	}
	fields := survey(b, &r.o.Point)
	if r.described = true; r.labels != nil {
		r.labels.file, r.labels.column = r.src.name, strings.Clone(labelName(r.form, b))
		r.numeric = numericNames(fields)
		if r.small && r.form.Separator != 0 && r.o.Point.Known == nil {
			typeNumbers(b, fields)
		}
	}
	r.o.note(r.describe(b, fields, absent))
	return nil
}

// named adds the file to a callback's error about a point.
func named(file string, err error) error {
	if _, ok := errors.AsType[*point.Error](err); ok {
		return inFile(file, err)
	}
	return err
}

// check takes out of the part the points that are refused, or all from the first
// of them on. Its own error is about no one point: the file's labels as a whole,
// or a check that could not be made.
func (r *reader) check(p *part) error {
	if r.o.Check == nil && r.labels == nil {
		return nil
	}
	b, kept := &p.batch, 0
	for i := range b.Points {
		pt := &b.Points[i]
		if r.labels != nil && r.labels.overflows(pt.Label) && !r.o.KnownClasses {
			return r.labels.tooMany()
		}
		if err := r.checkPoint(b, i); err != nil {
			bad, ok := errors.AsType[*point.Error](err)
			if !ok {
				return err
			}
			if bad = r.located(*bad, pt.Line); !r.o.SkipBad || bad.OfForm {
				p.err = bad
				break
			}
			p.skip(bad)
			continue
		}
		if r.labels != nil {
			r.labels.add(pt.Label)
			r.features = r.features || len(pt.Values)+len(pt.Fields) > 0 || pt.ID != ""
		}
		if kept < i {
			b.Points[kept] = *pt
		}
		kept++
	}
	b.Points = b.Points[:kept]
	return nil
}

func (r *reader) checkPoint(b *point.Batch, i int) error {
	for k := 0; r.numeric != nil && k < len(b.Points[i].Fields); k++ {
		if f := &b.Points[i].Fields[k]; f.Kind == point.Text && r.numeric[f.Name] && !point.IsPlaceholder(f.Text) {
			return features.NotNumber(f.Name, f.Text)
		}
	}
	if r.o.Check == nil {
		return nil
	}
	return r.o.Check(b, i)
}
