package load

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/margin/margin/point"
)

const (
	// headLines is how many lines a form is settled from, at the least, unless
	// they come to more than headSize bytes.
	headLines = 32
	headSize  = 4 << 20
	// headPatience is how long the first text from a live pipe waits for more
	// before it settles the form.
	headPatience = 200 * time.Millisecond
)

// settle finds the form of the source from its first text, and leaves the source
// at its first point.
func (r *reader) settle(ctx context.Context) error {
	src, patience := r.src, time.Duration(forever)
	if r.live {
		patience = headPatience
	}
	options := r.o.Point
	if r.o.Label != "" {
		options.Label = r.o.Label
	}
	options.Ignore = slices.Concat(options.Ignore, r.o.Ignore)

	var buf []byte
	for {
		var err error
		if len(buf) == cap(buf) {
			buf = slices.Grow(buf, max(len(buf), partSize))
		}
		if buf, err = src.fill(ctx, buf, patience); err != nil {
			return err
		}
		quiet := !src.done() && len(buf) < cap(buf)
		head, enough := headOf(buf, src.done())
		if !enough && (!quiet || len(head) == 0) {
			continue
		}
		r.form, err = point.Settle(head, options)
		// An ARFF header takes a line for each column.
		long := errors.Is(err, point.ErrOnlyHeader) && !src.done() && len(buf) <= 2*point.MaxLine
		if long || quiet && (err != nil && !isOfForm(err) || err == nil && r.mayBeHeader(head)) {
			continue
		}
		if err != nil {
			return r.formError(err, head)
		}
		r.small = src.ended
		src.pending = append(buf[r.form.Start:], src.pending...)
		if src.ended && !r.o.Point.Unlabelled && r.mayBeHeader(head) {
			return inFile(src.name, point.ErrOnlyHeader)
		}
		return r.checkFlags(head)
	}
}

// headOf returns the whole lines of buf, and whether they are enough to settle a form.
func headOf(buf []byte, ended bool) (head []byte, enough bool) {
	if format, _ := point.FormatOf("", buf); ended || format == point.JSON && len(bytes.TrimSpace(buf)) > len("[") {
		return buf, true
	}
	head = buf[:bytes.LastIndexAny(buf, "\r\n")+1]
	if len(buf) > 2*point.MaxLine {
		return buf, true
	}
	lines := max(bytes.Count(head, []byte("\n")), bytes.Count(head, []byte("\r")))
	return head, lines >= headLines || lines > 1 && len(head) >= headSize
}

// mayBeHeader reports whether head is one row without a number, or a JSON
// bracket that could open either a list or a vector.
func (r *reader) mayBeHeader(head []byte) bool {
	form, known := r.form, r.o.Point.Known
	rest := bytes.TrimSpace(head[form.Start:])
	if form.Format == point.JSON {
		return !form.List && string(rest) == "["
	}
	if form.Header || form.Separator == 0 || bytes.IndexByte(rest, form.LineEnd) >= 0 {
		return false
	}
	if r.o.Point.Width > 0 && !known.Has(point.Number) {
		return false // the model takes rows without a number
	}
	var b point.Batch
	return b.DecodePart(form, rest, 1, nil) == nil && len(b.Points) == 1 &&
		!slices.ContainsFunc(b.Points[0].Values, func(v float64) bool { return !math.IsNaN(v) })
}

func isOfForm(err error) bool {
	fault, ok := errors.AsType[*point.Error](err)
	return ok && fault.OfForm
}

func (r *reader) formError(err error, head []byte) error {
	if r.src.ended && len(bytes.TrimSpace(head)) == 0 {
		return faultf(r.src.name, "the file is empty")
	}
	e := inFile(r.src.name, err)
	if pe, ok := errors.AsType[*point.Error](err); ok && pe.Field != "" && pe.Field == r.o.Point.Label && r.o.Label == "" {
		e.Advice = "; name one with --label"
	}
	return e
}
