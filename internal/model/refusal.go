package model

import (
	"errors"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// Refusal gives any error of a model, or of the packages under it, its code.
func Refusal(err error) *wire.Error {
	fault, inPoint := errors.AsType[*point.Error](err)
	switch {
	case inPoint && fault.Limit, errors.Is(err, online.ErrExactLimit):
		return wire.ErrTooLarge.With("%s", err)
	case inPoint, errors.Is(err, online.ErrNoLearner):
		return wire.ErrBadInput.With("%s", err)
	case errors.Is(err, online.ErrUnknownClass):
		return wire.ErrNotFound.With("%s", err)
	case errors.Is(err, online.ErrNoClass), errors.Is(err, online.ErrLastClass), errors.Is(err, online.ErrExactClasses):
		return wire.ErrWrongState.With("%s", err)
	}
	return wire.AsError(err)
}
