// Package entry defines what intake hands to the engine: messages, bundled
// into ordered entries.
package entry

import "github.com/margin/margin/wire"

// An Entry is a bundle of messages, and the unit of order.
type Entry struct {
	// Position is the entry's place in the replicas' stream. A single daemon
	// leaves it zero.
	Position Position
	// Time is when intake closed the bundle, in Unix nanoseconds. It is the
	// engine's only clock.
	Time     int64
	Messages []Message
}

// A Position is a place in a JetStream stream. A stream that loses its tail
// reuses sequence numbers, so the time of the message there is part of it.
type Position struct {
	Sequence uint64
	Time     int64
}

// Covers reports whether a reader at p has already passed other.
func (p Position) Covers(other Position) bool {
	return other.Sequence <= p.Sequence && other.Time <= p.Time
}

// The verbs that no user can send. The others are those of package wire.
const (
	// Learn teaches labelled points.
	Learn wire.Verb = "learn"
	// Ensure is a define from the config file, which never discards learning.
	Ensure wire.Verb = "ensure"
	// Observe is a message from a model's source: its labelled points are
	// learned, and the others answered.
	Observe wire.Verb = "observe"
	// Remember keeps the points of a classify until their labels come.
	Remember wire.Verb = "remember"
	// Tick carries only the entry's time, so that waiting points can expire.
	Tick wire.Verb = "tick"
)

// A Message is one request to change a model.
type Message struct {
	Verb  wire.Verb
	Model string
	Data  []byte
	// Reply is where the verdict goes, if anywhere. For [Observe], it is where
	// answers are published.
	Reply string

	// These come from the headers of the same names.
	ContentType, ID, Follows, Part string
	Repeat                         bool

	// Served holds the labels that were answered for the points to [Remember].
	Served []string
	// Source is the place of an [Observe] in the user's stream, if it came from one.
	Source Position
}

// overhead is about what a message takes in memory besides its texts.
const overhead = 224

// Size returns the bytes that the message takes, in memory and at most in an entry.
func (m *Message) Size() int {
	size := overhead + len(m.Model) + len(m.Data) + len(m.Reply) + len(m.ContentType) + len(m.ID) + len(m.Follows) + len(m.Part)
	for _, label := range m.Served {
		size += len(label) + 2
	}
	return size
}
