package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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
	// headPatience is how long a live pipe may pause before what has come so far
	// settles its form.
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
		if quiet && (err != nil || mayBeHeader(r.form, head)) {
			continue
		}
		if err != nil {
			return r.unsettled(err, head)
		}
		src.pending = append(buf[r.form.Start:], src.pending...)
		if src.ended && !r.o.Point.Unlabelled && mayBeHeader(r.form, head) {
			return faultf(src.name, "there is a header, but no rows under it")
		}
		return r.checkFlags(head)
	}
}

// headOf returns the whole lines of buf, and whether they are enough to settle a form.
func headOf(buf []byte, ended bool) (head []byte, enough bool) {
	if format, _ := point.FormatOf("", buf); ended || format == point.JSON && len(bytes.TrimSpace(buf)) > 64 {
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
func mayBeHeader(form *point.Form, head []byte) bool {
	rest := bytes.TrimSpace(head[form.Start:])
	if form.Format == point.JSON {
		return !form.List && string(rest) == "["
	}
	if form.Header || form.Format == point.LIBSVM || bytes.IndexByte(rest, form.LineEnd) >= 0 {
		return false
	}
	var b point.Batch
	return b.DecodePart(form, rest, 1, nil) == nil && len(b.Points) == 1 &&
		!slices.ContainsFunc(b.Points[0].Values, func(v float64) bool { return !math.IsNaN(v) })
}

func (r *reader) unsettled(err error, head []byte) error {
	if len(bytes.TrimSpace(head)) == 0 {
		return faultf(r.src.name, "the file is empty")
	}
	e := inFile(r.src.name, err)
	if pe, ok := errors.AsType[*point.Error](err); ok && pe.Field != "" && pe.Field == r.o.Point.Label && r.o.Label == "" {
		e.Advice = "; name one with --label"
	}
	return e
}

// checkFlags refuses a --label or --ignore that names nothing in the file.
func (r *reader) checkFlags(head []byte) error {
	if r.o.Label == "" && len(r.o.Ignore) == 0 {
		return nil
	}
	kind, names := "column", r.form.Columns
	switch r.form.Format {
	case point.LIBSVM:
		return faultf(r.src.name, "LIBSVM has no named columns, so --label and --ignore do not apply")
	case point.JSON:
		kind, names = "field", fieldNames(head)
	}
	for i, wanted := range slices.Concat([]string{r.o.Label}, r.o.Ignore) {
		if wanted == "" || slices.ContainsFunc(names, func(name string) bool { return point.Covers(wanted, name) }) {
			continue
		}
		flag := "--ignore"
		if i == 0 {
			flag = "--label"
		}
		// JSON has no header, so a field may first come after the points looked at.
		if kind == "field" && !r.src.ended && (i > 0 || len(names) == 0) {
			r.o.note(fmt.Sprintf("%s: the first points have no field %q for %s", r.src.name, wanted, flag))
			continue
		}
		return faultf(r.src.name, "there is no %s %q for %s; the %ss are %s", kind, wanted, flag, kind, point.List(names))
	}
	return nil
}

// fieldNames lists the fields of the JSON points in head.
func fieldNames(head []byte) []string {
	var names nameList
	var b point.Batch
	// Naming a label that nothing has makes plain fields of class and target.
	form, err := point.Settle(head, point.Options{Format: point.JSON, Unlabelled: true, Label: "\x00"})
	if err != nil || b.DecodePart(form, head[form.Start:], 1, func(*point.Error) {}) != nil {
		return nil
	}
	for _, p := range b.Points {
		if p.ID != "" {
			names.add("id")
		}
		if p.Importance != 1 {
			names.add("importance")
		}
		for _, f := range p.Fields {
			names.add(f.Name)
		}
	}
	if b.LabelName != "" {
		names.add(b.LabelName)
	}
	return names.list
}
