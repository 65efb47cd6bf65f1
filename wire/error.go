package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// An Error is a daemon's refusal. [errors.Is] matches errors by their code, so
// errors.Is(err, ErrNotFound) holds for every 404.
type Error struct {
	Code        int    `json:"code"`
	Description string `json:"description"`
}

// The kinds of refusal. In each case, nothing was changed.
var (
	ErrBadInput   = &Error{400, "bad input"}
	ErrNotFound   = &Error{404, "not found"}
	ErrWrongState = &Error{409, "wrong state"}
	ErrTooLarge   = &Error{413, "past a limit"}
	ErrInternal   = &Error{500, "the daemon failed"}
	ErrBusy       = &Error{503, "busy or stopping"}
)

// maxDescription bounds an error that quotes a user's text.
const maxDescription = 2000

func (e *Error) Error() string { return e.Description }

// Is reports whether target is an Error with the same code.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// With returns an error of the same kind with its own description.
func (e *Error) With(format string, args ...any) *Error {
	text := fmt.Sprintf(format, args...)
	if len(text) > maxDescription {
		text = strings.ToValidUTF8(text[:maxDescription], "") + "…"
	}
	return &Error{e.Code, text}
}

// AsError returns err as an Error with err's whole text, and with the code of
// the Error in its chain, else that of [ErrInternal].
func AsError(err error) *Error {
	kind := ErrInternal
	errors.As(err, &kind)
	return kind.With("%s", err)
}

// ErrorReply is the body of a reply that refuses.
type ErrorReply struct {
	Error *Error `json:"error"`
}

// Body returns the body of the reply that carries e.
func (e *Error) Body() []byte {
	body, _ := json.Marshal(ErrorReply{e}) // a number and a string always encode
	return body
}
