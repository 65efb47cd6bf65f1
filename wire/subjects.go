package wire

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Prefix is the start of every subject that one daemon, or one group of
// replicas, serves.
type Prefix string

// DefaultPrefix is the prefix unless another is configured.
const DefaultPrefix Prefix = "margin"

// Learn returns the subject that teaches a model.
func (p Prefix) Learn(model string) string { return string(p) + ".learn." + model }

// LearnVia returns the subject that teaches a model through one replica. Learns
// that are in flight together keep their order only if they take the same way.
func (p Prefix) LearnVia(replica, model string) string {
	return string(p) + ".via." + replica + "." + model
}

// Classify returns the subject that asks a model.
func (p Prefix) Classify(model string) string { return string(p) + ".classify." + model }

// Events returns the subject of a model's events.
func (p Prefix) Events(model string) string { return string(p) + ".events." + model }

// Model returns the subject of a verb. [List] and [Compare] take no model.
func (p Prefix) Model(verb Verb, model string) string {
	return strings.TrimSuffix(string(p)+".model."+string(verb)+"."+model, ".")
}

// Status returns the subject on which every daemon answers with its [Status].
func (p Prefix) Status() string { return string(p) + ".status" }

// Backup returns the subject that answers with a copy of the data file.
func (p Prefix) Backup() string { return string(p) + ".backup" }

// Transfer returns the subject from which one daemon's large replies are fetched.
func (p Prefix) Transfer(daemon string) string { return string(p) + ".transfer." + daemon }

// Validate checks that the prefix is one or more names joined by dots.
func (p Prefix) Validate() error {
	for name := range strings.SplitSeq(string(p), ".") {
		if !ValidName(name) {
			return fmt.Errorf("%q is not a prefix: use names of 1 to %d letters, digits, _ or -, joined by dots", p, MaxName)
		}
	}
	return nil
}

// Verb is an operation on a model.
type Verb string

// The verbs of the model subjects.
const (
	List      Verb = "list"
	Describe  Verb = "info"
	Expects   Verb = "schema"
	Waits     Verb = "waiting"
	Define    Verb = "define"
	Reset     Verb = "reset"
	Delete    Verb = "delete"
	Support   Verb = "support"
	Plot      Verb = "plot"
	Snap      Verb = "snapshot"
	Snapshots Verb = "snapshots"
	Rollback  Verb = "rollback"
	Dump      Verb = "export"
	Import    Verb = "import"
	Set       Verb = "set"
	Relabel   Verb = "relabel"
	Retire    Verb = "retire"
	Promote   Verb = "promote"
	Rebuild   Verb = "rebuild"
	// Compare, which takes no model, makes replicas compare their digests.
	Compare Verb = "compare"
)

// Changes reports whether the verb is applied in order with the learns, and answered after a commit.
func (v Verb) Changes() bool {
	switch v {
	case Define, Reset, Delete, Snap, Rollback, Import, Set, Relabel, Retire, Promote, Rebuild, Compare:
		return true
	default:
		return false
	}
}

// The headers of requests and replies. Their names match in any letter case.
const (
	// HeaderContentType names the form of the points.
	HeaderContentType = "Content-Type"
	// HeaderID makes a learn safe to send again.
	HeaderID = "Nats-Msg-Id"
	// HeaderFollows holds the id of a message that must have been learned
	// first. It keeps the order of learns that are in flight together.
	HeaderFollows = "Margin-Follows"
	// HeaderOutput, if true, marks an answer or event that margin published. No model reads one.
	HeaderOutput = "Margin-Output"
	// HeaderRepeat, if true, marks points that train but are not scored.
	HeaderRepeat = "Margin-Repeat"
	// HeaderLearner names the learner that is to answer.
	HeaderLearner = "Margin-Learner"
	// HeaderExplain, if true, asks for the reasons of each answer.
	HeaderExplain = "Margin-Explain"
	// HeaderAfter holds a position that the answering replica must have reached.
	HeaderAfter = "Margin-After"
	// HeaderPart numbers the parts of a large import, as "2/5".
	HeaderPart = "Margin-Part"
	// HeaderChunked, if true, says that the sender can fetch a large reply. On
	// a reply, it says that the body is a [Transfer].
	HeaderChunked = "Margin-Chunked"
)

// The limits on what a daemon takes. Past one, the answer is [ErrTooLarge].
const (
	// MaxName is the length of the longest model name.
	MaxName = 64
	// MaxMessage is the size of the largest message, in bytes. A joined server
	// may allow less.
	MaxMessage = 8 << 20
	// MaxHeader is the length of the longest header value, such as an id.
	MaxHeader = 1024
	// MaxModels is the most models that a daemon holds.
	MaxModels = 100_000
	// MaxModelSize is the most bytes of weights in one model.
	MaxModelSize = min(1<<30, AddressShare)
	// MaxTotalSize is the most bytes in all models before none may grow.
	MaxTotalSize = min(2<<30, AddressShare)
	// IDLife is how long a model recognises every message id.
	IDLife = time.Hour
	// RecentIDs is how many of its latest ids it recognises for longer, while there is room.
	RecentIDs = 100_000
)

// AddressShare bounds each large limit where an int has 32 bits, at 256 MiB. The heap
// and two maps of the data file, its own and a backup's, must then fit in 3 GiB.
const AddressShare = (math.MaxInt + 1) / 8

// envelope is the room that headers, and a replica's entry, need around a message.
const envelope = 16 << 10

// MessageLimit returns the size of the largest message on a server that allows maxPayload bytes.
func MessageLimit(maxPayload int64) int {
	return int(min(MaxMessage, max(maxPayload-envelope, maxPayload/2)))
}

// NoModel stands in an event's subject where the message had no valid model name.
const NoModel = "~"

// ValidName reports whether name matches [A-Za-z0-9_-]{1,64}.
func ValidName(name string) bool {
	for i := range len(name) {
		c := name[i]
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (c < '0' || c > '9') && c != '_' && c != '-' {
			return false
		}
	}
	return name != "" && len(name) <= MaxName
}

// CheckName explains why name cannot name a model, or returns nil.
func CheckName(name string) error {
	switch {
	case ValidName(name):
		return nil
	case len(name) > MaxName:
		return ErrTooLarge.With("the model name is %d bytes long, and the limit is %d", len(name), MaxName)
	default:
		return ErrBadInput.With("%q is not a model name: use 1 to %d letters, digits, _ or -", name, MaxName)
	}
}
