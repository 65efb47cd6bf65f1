package wire

import (
	"time"

	"github.com/margin/margin/wire/plain"
)

// EventType says what happened.
type EventType string

// The types of event.
const (
	Rejected    EventType = "rejected"
	Drift       EventType = "drift"
	NewClass    EventType = "class"
	NewChampion EventType = "champion"
	// Dropped tells of waiting points that were pushed out before their time.
	Dropped EventType = "dropped"
	// Missed tells of messages that a source stream dropped before they were read or,
	// with an error that says why, of a fleet's events whose key has no model.
	Missed EventType = "missed"
	// Idle tells of a fleet's model that was deleted for want of events.
	Idle EventType = "idle"
)

// An Event is published on a model's events subject.
type Event struct {
	// ID is the same each time that one event is sent.
	ID    string    `json:"id"`
	Type  EventType `json:"type"`
	Model string    `json:"model"`
	Time  time.Time `json:"time"`
	Seen  int64     `json:"seen,omitempty"`
	// Error says why a message was rejected, and MessageID is that message's id.
	Error     *Error        `json:"error,omitempty"`
	MessageID string        `json:"message_id,omitempty"`
	Class     *plain.Label  `json:"class,omitempty"`
	Champion  plain.Learner `json:"champion,omitempty"`
	// Count is how many points were dropped, or messages of Stream missed. With
	// AtMost, some of those messages may not have been for the model.
	Count  uint64 `json:"count,omitempty"`
	AtMost bool   `json:"at_most,omitempty"`
	Stream string `json:"stream,omitempty"`
}
