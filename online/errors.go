package online

import (
	"errors"

	"github.com/margin/margin/wire/plain"
)

// The errors that callers can tell apart with [errors.Is].
var (
	// ErrNoClass is the answer of a model that has learned nothing.
	ErrNoClass = errors.New("the model has seen no class yet")
	// ErrNoLearner marks the name of a learner that the model does not have.
	ErrNoLearner = errors.New("no such learner")
	// ErrUnknownClass marks a label that is none of the model's classes.
	ErrUnknownClass = errors.New("no such class")
	// ErrLastClass is why a model's only class is not retired.
	ErrLastClass = errors.New("a model must keep a class")
	// ErrLimit marks a point that would take the model past one of its limits.
	ErrLimit = plain.ErrLimit
)
