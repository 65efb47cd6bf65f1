// Package entry defines what intake hands to the engine: messages, bundled
// into ordered entries.
package entry

import "github.com/margin/margin/wire"

// An Entry is a bundle of messages, and the unit of order.
type Entry struct {
	// Position is the entry's place in the replicas' stream. A single daemon
	// leaves it zero.
	Position Position
	// Origin names the run of the replica that made the entry, and Number counts
	// that run's entries, so that one appended twice is applied once.
	Origin string
	Number uint64
	// Seed says that the origin's state, up to this entry, is from now on that
	// of every replica.
	Seed bool
	// Time is when intake closed the bundle, in Unix nanoseconds. It is the
	// engine's only clock.
	Time int64
	// Usage is what all models took at the origin, when it made the entry. Replicas
	// check the shared limits against it, since each one's models are at other
	// positions. If it is nil, the engine uses its own running total.
	Usage    *Usage
	Messages []Message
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
	// Replay is a message of a source stream, for the model that is to take another's place.
	Replay wire.Verb = "replay"
	// Remember keeps the points of a classify until their labels come.
	Remember wire.Verb = "remember"
	// Tick tells every model the entry's time, which may expire waiting points.
	Tick wire.Verb = "tick"
	// Purge is a delete that asks for no trace to be left.
	Purge wire.Verb = "purge"
	// Evict deletes the snapshot whose id is the message's body, to make room.
	Evict wire.Verb = "evict"
	// Yield gives a model a turn, at whose end it gives up what the shared room needs.
	Yield wire.Verb = "yield"
	// Unfollow says that a model no longer has a source stream.
	Unfollow wire.Verb = "unfollow"
	// Enlist gives a fleet what the config says of it.
	Enlist wire.Verb = "enlist"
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
	// Source is set for an [Observe] that came from a user's stream.
	Source *Source
	// Event is set for an [Observe] that has one, but in the entries of format 1.
	Event *Event
}

// An Event says where the body of an [Observe] came from, and what its source asks for it.
type Event struct {
	Subject string
	// Key chooses the model of a fleet. Where the event's points hold theirs, KeyField names it instead.
	Key, KeyField string
	// Unsure is where unsure answers are published, if anywhere.
	Unsure  string
	Explain bool
}

// Described returns the message's Event, or an empty one.
func (m *Message) Described() Event {
	if m.Event == nil {
		return Event{}
	}
	return *m.Event
}

// A Source is the place of a message in a user's stream.
type Source struct {
	Stream string
	Position
	Link
}

// A Link ties a message of a source stream to the one before, so that none is skipped.
type Link struct {
	// After is the position that the reader queued last.
	After Position
	// Passed marks a message with no event: nothing since After is for the model.
	Passed bool
	// Missed counts the messages since After that the stream dropped unread. With
	// AtMost, some of them may not have been for the model.
	Missed uint64
	AtMost bool
	// Until, unless 0, is a time of the stream before which nothing more was published.
	Until int64
}

// Overhead is about what a message takes in memory besides its texts.
const Overhead = 224

// What a [Source] and an [Event] take besides their texts.
const (
	sourceSize = 80
	eventSize  = 80
)

// Size returns the bytes that the message takes, in memory and at most in an entry.
func (m *Message) Size() int {
	size := Overhead + len(m.Model) + len(m.Data) + len(m.Reply) + len(m.ContentType) + len(m.ID) + len(m.Follows) + len(m.Part)
	for _, label := range m.Served {
		size += len(label) + 2
	}
	if m.Source != nil {
		size += len(m.Source.Stream) + sourceSize
	}
	if e := m.Event; e != nil {
		size += len(e.Subject) + len(e.Key) + len(e.KeyField) + len(e.Unsure) + eventSize
	}
	return size
}

// Awaited reports whether anyone waits for the message's verdict.
func (m *Message) Awaited() bool { return m.Reply != "" && m.Verb != Observe }
