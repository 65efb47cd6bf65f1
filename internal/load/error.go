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

// badPoint is the error for a point that --skip-bad would leave out.
func badPoint(name string, err *point.Error) *Error {
	e := inFile(name, err)
	text := err.Message
	if strings.Contains(text, "as records") {
		return e // the point is the whole file
	}
	switch _, advice, advised := strings.Cut(text, "; "); {
	case !advised:
		e.Advice = "; fix it, or pass --skip-bad"
	case strings.Contains(text, "has no label"):
		e.Advice = ", name the label with --label, or pass --skip-bad"
	case strings.Contains(advice, ","): // a list, or a choice already
		e.Advice = ". To leave such points out, pass --skip-bad"
	default:
		e.Advice = ", or pass --skip-bad"
	}
	return e
}

// located turns a check's refusal into an error with a line. A check knows only
// fields, but in rows the user sees columns.
func (r *reader) located(located point.Error, line int) *point.Error {
	located.Line = line
	if subject := fmt.Sprintf("line %d: field ", line); r.form.Separator != 0 && located.Field != "" {
		if rest, ok := strings.CutPrefix(located.Error(), subject); ok {
			located.Message = "column " + rest
		}
	}
	return &located
}
