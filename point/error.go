package point

import (
	"fmt"
	"strconv"
	"strings"
)

// Limits on a message and its points. Input past one gets an [Error] with Limit set.
const (
	MaxPoints   = 1 << 20 // points in a message
	MaxDepth    = 32      // levels of nesting in JSON
	MaxFeatures = 1 << 20 // values and fields
	MaxName     = 1024    // bytes in a column's name or a field's dotted path
	MaxID       = 256     // bytes in an id
	MaxLine     = 8 << 20 // bytes in a row, a LIBSVM line or a JSON point
)

// An Error says what is wrong with the input, and where.
type Error struct {
	// Line is where the point starts, counted from 1, or 0 for the whole input.
	Line int
	// Field is the field or column at fault, if there is one.
	Field string
	// Limit is set where the input is well formed but past a limit.
	Limit bool
	// OfForm is set where the fault is in the input's form, and so in all its points.
	OfForm bool
	// Message says what is wrong and what to do. Unless it quotes Field itself,
	// it continues a sentence that starts with the field.
	Message string
}

func (e *Error) Error() string {
	text := e.Message
	if name := quote(e.Field); e.Field != "" && !strings.Contains(text, name) {
		text = "field " + name + " " + text
	}
	if e.Line > 0 {
		return fmt.Sprintf("line %d: %s", e.Line, text)
	}
	return text
}

// ErrOnlyHeader is the error for a header that no point follows.
var ErrOnlyHeader = &Error{Message: "there is a header, but no rows under it"}

func errorf(format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}

func limitf(format string, args ...any) *Error {
	e := errorf(format, args...)
	e.Limit = true
	return e
}

// in names the field at fault. The name is cloned, since an error outlives its input.
func (e *Error) in(field string) *Error {
	e.Field = strings.Clone(field)
	return e
}

func (e *Error) ofForm() *Error {
	e.OfForm = true
	return e
}

func (e *Error) at(line int) *Error {
	e.Line = line
	return e
}

// asError keeps a nil *Error from becoming an error that is not nil.
func asError(e *Error) error {
	if e == nil {
		return nil
	}
	return e
}

const infinite = "is infinite; give a finite number, or leave the value out"

func infiniteField(name string) *Error { return errorf(infinite).in(name) }

func infiniteColumn(name string) *Error {
	return errorf("column %s %s", quote(name), infinite).in(name)
}

func longName(name string) *Error {
	return limitf("the name %s is longer than %d bytes", quote(name), MaxName)
}

func notUTF8(what, text string) *Error {
	return errorf("the %s %s is not UTF-8; save the text as UTF-8", what, quote(text))
}

// quote makes a user's text safe and short enough for a message.
func quote(s string) string {
	const most = 80
	if len(s) > most {
		return strconv.Quote(strings.ToValidUTF8(s[:most], "") + "…")
	}
	return strconv.Quote(s)
}

// List quotes names for a message, and counts those that would make it too long.
func List(names []string) string {
	const most = 30
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quote(name))
	}
	text := strings.Join(quoted, ", ")
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}
