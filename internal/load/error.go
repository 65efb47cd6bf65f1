package load

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/margin/margin/point"
)

// An Error is a fault in a file.
type Error struct {
	File string
	// Err is the fault, often a [*point.Error].
	Err error
	// Advice continues the fault's own words with what to do.
	Advice string
}

func (e *Error) Error() string {
	joint := ": "
	if pe, ok := errors.AsType[*point.Error](e.Err); ok && pe.Line > 0 {
		joint = " "
	}
	return e.File + joint + e.Err.Error() + e.Advice
}

func (e *Error) Unwrap() error { return e.Err }

// inFile names the file, which an error of the system would do a second time.
func inFile(name string, err error) *Error {
	if pe, ok := errors.AsType[*fs.PathError](err); ok {
		err = pe.Err
	}
	return &Error{File: name, Err: err}
}

func faultf(name, format string, args ...any) *Error {
	return inFile(name, fmt.Errorf(format, args...))
}

// badPoint is the error for the first bad point of a part, which holds the good ones before it.
func (r *reader) badPoint(p *part, bad *point.Error) *Error {
	e := inFile(r.src.name, r.located(*bad, bad.Line))
	// Where the user named no label, it may have been looked for in the wrong place.
	misplaced := strings.Contains(bad.Message, "has no label") && strings.Contains(bad.Message, "give it one") && r.o.Label == "" && r.form.Format != point.LIBSVM
	switch _, advice, advised := strings.Cut(bad.Message, "; "); {
	case r.o.SkipBad || bad.OfForm:
	case !r.skippingHelps(p):
		if misplaced {
			e.Advice = ", or name the label with --label"
		}
	case misplaced:
		e.Advice = ", name the label with --label, or pass --skip-bad"
	case !advised:
		e.Advice = "; fix it, or pass --skip-bad"
	case strings.Contains(advice, ","): // a list, or a choice already
		e.Advice = ". To leave such points out, pass --skip-bad"
	default:
		e.Advice = ", or pass --skip-bad"
	}
	return e
}

// skippingHelps reads a part again as --skip-bad would. Unless that gets to its
// end and most points are good, it is the file's form that was not understood.
func (r *reader) skippingHelps(p *part) bool {
	var again point.Batch
	bad, checked := 0, len(p.batch.Points)
	if again.DecodePart(r.form, p.text, p.line, func(*point.Error) { bad++ }) != nil {
		return false
	}
	good := r.file.Points
	if r.labels != nil { // which hands over nothing of a part that has an error
		good += int64(checked)
	}
	for i := checked; i < len(again.Points); i++ {
		if p := &again.Points[i]; r.o.LateLabels && len(p.Values)+len(p.Fields) == 0 || r.checkPoint(&again, i) == nil {
			good++
		} else {
			bad++
		}
	}
	return good >= int64(bad)
}

// located turns a check's refusal into an error with a line. A check knows only
// fields, but in rows the user sees columns.
func (r *reader) located(located point.Error, line int) *point.Error {
	located.Line = line
	if subject := fmt.Sprintf("line %d: field ", line); r.noun() == "column" && located.Field != "" {
		if rest, ok := strings.CutPrefix(located.Error(), subject); ok {
			located.Message = "column " + rest
		}
	}
	return &located
}
