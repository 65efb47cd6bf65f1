package load

import (
	"context"
	"errors"

	"github.com/margin/margin/point"
)

// Each makes a pass over the points. Over a small set it costs only the calls.
func (s *Set) Each(ctx context.Context, each func(*point.Batch) error) error {
	if s.spool == nil {
		s.o.Progress = nil
		if err := s.fill(ctx); err != nil {
			return err
		}
	}
	use := func(b *block) error {
		l := s.layouts[b.layout]
		b.batch.Columns, b.batch.LabelName, b.batch.AfterLabel = l.columns, l.label, l.afterLabel
		err := each(&b.batch)
		if _, ok := errors.AsType[*point.Error](err); ok && len(s.paths) == 1 {
			return inFile(s.name(), err)
		}
		return err
	}
	if s.spool.weight > heldWeight {
		return s.spool.each(ctx, nil, use)
	}
	if err := s.hold(ctx); err != nil {
		return err
	}
	for _, b := range s.held {
		if err := use(b); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *Set) hold(ctx context.Context) error {
	if s.held != nil {
		return nil
	}
	var held []*block
	err := s.spool.each(ctx, &held, func(*block) error { return nil })
	if err == nil {
		s.held = held
	}
	return err
}

// Frames makes a pass over the points as binary frames of at most size bytes,
// save for a point that is larger by itself. A frame is valid only during the call.
func (s *Set) Frames(ctx context.Context, size int, send func(frame []byte, points int) error) error {
	var w point.FrameWriter
	var names layout // of the frame being filled
	err := s.Each(ctx, func(b *point.Batch) error {
		for rest, fits := b.Points, w.Points() > 0 && names.matches(b); len(rest) > 0; fits = false {
			if !fits {
				if w.Points() > 0 {
					if err := send(w.Bytes(), w.Points()); err != nil {
						return err
					}
				}
				w.Start(w.Bytes()[:0], b)
				names = layout{b.Columns, b.LabelName, b.AfterLabel}
			}
			rest = rest[w.Add(rest, size):]
		}
		return nil
	})
	if err != nil {
		return err
	}
	return send(w.Bytes(), w.Points())
}
