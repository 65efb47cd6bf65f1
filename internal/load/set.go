package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/margin/margin/point"
)

const (
	// smallFile is the most bytes of a file that is checked whole before fit learns from it.
	smallFile = 4 << 20
	// spoolMemory is the most bytes of frames kept without a temporary file.
	spoolMemory = 4 << 20
	// heldWeight bounds the decoded points held at once, for sorting or between passes.
	heldWeight = 12 << 20
)

// A Set is the checked points of some files, in the order to learn them.
type Set struct {
	Summary

	paths    []string
	o        Options
	spool    *spool // nil until a pass needs it
	layouts  []layout
	counters []counter // those that give away the class
	held     []*block  // the whole spool, decoded, where it is small
}

// A layout is the names that a stretch of points shares.
type layout struct {
	columns    []string
	label      string
	afterLabel int
}

func (l layout) matches(b *point.Batch) bool {
	return point.Fold(l.label) == point.Fold(b.LabelName) && l.afterLabel == b.AfterLabel && slices.Equal(l.columns, b.Columns)
}

// Open reads and checks the files, as one run of points. Close the set when done.
func Open(ctx context.Context, paths []string, o Options) (*Set, error) {
	s := &Set{paths: paths, o: o}
	return s.orNil(s.fill(ctx))
}

var errOneClass = errors.New("the file starts with one class")

// FirstPass opens one file and calls each with all its points, as [Open] and
// [Set.Each] would. A large file is handed over while it is read: after an error,
// throw away what each was given. If the file then proves to be sorted by class,
// FirstPass calls restart, which must do the same, and makes the pass again.
func FirstPass(ctx context.Context, path string, o Options, each func(*point.Batch) error, restart func() error) (*Set, error) {
	s := &Set{paths: []string{path}, o: o}
	if size := sizeOf(path); size > smallFile || strings.HasSuffix(path, ".gz") && size > smallFile/4 {
		if done, err := s.direct(ctx, each, restart); done || err != nil {
			return s.orNil(err)
		}
	}
	if err := s.fill(ctx); err != nil {
		return nil, err
	}
	return s.orNil(s.Each(ctx, each))
}

func (s *Set) orNil(err error) (*Set, error) {
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// direct makes a pass straight from the file, and reports whether it stands.
func (s *Set) direct(ctx context.Context, each func(*point.Batch) error, restart func() error) (bool, error) {
	labels, begun := newLabelStats(), false
	s.o.Note = once(s.o.Note)
	redo, err := s.scan(ctx, labels, func(b *point.Batch) error {
		// A file that starts with one class is likely to be sorted, and the pass to be wasted.
		if !begun && len(labels.classes) == 1 && len(b.Points) > 100 && !s.o.InOrder {
			return errOneClass
		}
		begun = true
		return each(b)
	})
	switch {
	case errors.Is(err, errOneClass):
		return false, nil
	case err != nil || !redo:
		return true, err
	}
	return false, restart()
}

// once keeps a file that is read twice from being described twice.
func once(note func(string)) func(string) {
	if note == nil {
		return nil
	}
	var said nameList
	return func(line string) {
		if said.add(line) {
			note(line)
		}
	}
}

// scan reads the files, and reports whether their points are to be shuffled or to lose s.counters.
func (s *Set) scan(ctx context.Context, labels *labelStats, each func(*point.Batch) error) (bool, error) {
	r := reader{o: &s.o, each: each, labels: labels}
	for _, path := range s.paths {
		if size := sizeOf(path); size < 0 || r.total < 0 {
			r.total = -1
		} else {
			r.total += size
		}
	}
	for i, path := range s.paths {
		if i > 0 && s.o.Next != nil {
			s.o.Point = s.o.Next()
		}
		if err := r.read(ctx, path); err != nil {
			return false, err
		}
	}
	if !r.features {
		return false, faultf(s.name(), "the points have a label but no features; check the columns, --ignore and the model's spec")
	}
	s.Summary = r.sum
	if sure, err := labels.checkClasses(); err != nil && !s.o.KnownClasses {
		// Someone who names the label may well have many classes and few points of each.
		if sure || s.o.Label == "" && s.o.Point.Label == "" {
			return false, err
		}
		s.o.note(err.Error())
	}
	if !labels.sorted() {
		return false, nil
	}
	s.counters = r.counters.found()
	return !s.o.InOrder || len(s.counters) > 0, nil
}

func (s *Set) fill(ctx context.Context) error {
	s.spool = &spool{limit: spoolMemory}
	sorted, err := s.scan(ctx, newLabelStats(), func(b *point.Batch) error {
		return s.spool.add(s.layoutOf(b), nil, b.Points)
	})
	if err == nil && len(s.counters) > 0 {
		for _, c := range s.counters {
			s.o.note(fmt.Sprintf("%s: %q only counts the points, which are sorted by class, so it is left out; to keep it, give it a kind in the model's spec", s.name(), c.name))
		}
		err = s.leaveOut(ctx, s.counters)
	}
	if err == nil && sorted && !s.o.InOrder {
		s.o.note(s.name() + ": the points are sorted by class, so they are shuffled with a fixed seed; --in-order keeps their order")
		s.spool, err = shuffle(ctx, s.spool, heldWeight)
		s.Shuffled = true
	}
	if err == nil {
		err = s.spool.freeBuffers()
	}
	if err != nil {
		s.Close()
	}
	return err
}

func (s *Set) name() string {
	if len(s.paths) > 1 {
		return fmt.Sprintf("%s and %d more", displayName(s.paths[0]), len(s.paths)-1)
	}
	return displayName(s.paths[0])
}

func (s *Set) layoutOf(b *point.Batch) int {
	for i, l := range slices.Backward(s.layouts) {
		if l.matches(b) {
			return i
		}
	}
	// The names of columns belong to the file's form, which no decode changes.
	s.layouts = append(s.layouts, layout{slices.Clone(b.Columns), strings.Clone(b.LabelName), b.AfterLabel})
	return len(s.layouts) - 1
}

// Close frees the set's temporary file.
func (s *Set) Close() {
	if s.spool != nil {
		s.spool.close()
	}
	s.spool, s.held = nil, nil
}
