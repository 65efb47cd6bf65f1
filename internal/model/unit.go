// Package model holds one whole model, and applies messages to it.
//
// A [Model] is the binder, the learners, the window, the recent message ids and
// the points that wait for labels. A [Unit] is all that is kept under one name:
// the model, if there is one, and what outlives it. Units share nothing outside
// their [Group], so any two groups may run at once. The package has no I/O or clock,
// and the goroutines that it starts only share out work, and change no result.
//
// One goroutine at a time, the writer, may change a unit. Methods that others
// may call meanwhile say that they are safe beside the writer.
package model

import (
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A Unit is all that is kept under one name: a model or none, its snapshots, how
// far it has read its sources, and an import under way.
type Unit struct {
	name      string
	model     *Model                // the writer's; nil if there is none
	published atomic.Pointer[Model] // the same, for readers

	// mu guards history, sources, unfollowed, originals and whether there is a fleet against readers. The writer reads them without it.
	mu      sync.Mutex
	history history
	sources map[string]entry.Position // by stream
	// unfollowed says that the model no longer has any of those streams as its source.
	unfollowed bool

	upload    *upload
	originals []string

	successor *successor
	failure   string // why the last rebuild was given up
	standby   bool   // the unit is a successor, which takes no snapshot

	group  *Group  // nil unless the unit is a host or its guest
	fleet  *fleet  // nil unless its table is or was a fleet's
	member *member // nil unless a fleet made its model

	unsaved    Changes           // all but the model's own pages
	touched    bool              // some page of the model changed
	storedSize int64             // of the model, when it was last saved
	saving     map[string][]Page // snapshots on their way to disk, by folder

	turn   *Turn
	before entry.Usage // the unit's own, when the turn began
}

// NewUnit returns a unit that holds nothing. One with no name refuses every message.
func NewUnit(name string) *Unit { return &Unit{name: name} }

// A Turn is one unit's share of an entry. Any unit can use it again once it has ended.
type Turn struct {
	Messages []entry.Message
	// Time and Origin are the entry's. Position is what a client of replicas sends
	// back to see the entry's effects.
	Time             int64
	Origin, Position string
	// Usage is what all units took when the turn began.
	Usage entry.Usage
	// Copy, unless nil, is of the [Lender] of one of the messages.
	Copy *Copy
	// Pause, unless nil, is called often during a long turn, when a classify could run.
	Pause func()
	// Overlap, unless nil, reports whether the turn may use a second core, and keep classifies waiting a little longer.
	Overlap func() bool

	Result Result

	batch, labelled, unlabelled point.Batch

	runs    runs
	paused  int // how many messages came before the last pause
	dropped int // 1 more than the index of the turn's event of dropped points, or 0
}

// A Result is what the world must be told about a turn.
type Result struct {
	// Verdicts answer the messages that have a reply subject. They may be sent
	// only once the unit's changes are on disk.
	Verdicts []Verdict
	Events   []wire.Event
	// Answers are for the unlabelled points of the model's source.
	Answers []Answer
	// Learned counts the points learned.
	Learned int
	// NoRoom, unless nil, is why something was not taken for want of the shared room.
	NoRoom error
	// Stall is that of the unit, and Guests those of the others in its [Group], by name.
	Stall
	Guests map[string]Stall
}

// A Stall is a stop in the reading of a source stream.
type Stall struct {
	// Unread says that a message was neither applied nor passed, so the stream must be
	// read again from [Unit.SourcePosition]. Obstacle is what must end first, if anything.
	Unread   bool
	Obstacle error
}

// A Verdict is the answer to one message: a body, or an error.
type Verdict struct {
	// Verb, Model and Reply are those of the message.
	Verb         wire.Verb
	Model, Reply string
	Body         []byte
	Err          *wire.Error
}

// Unchanged returns the verdict of a message that changes nothing, in the entry with that position.
func Unchanged(m *entry.Message, position string) Verdict {
	return Verdict{m.Verb, m.Model, m.Reply, encode(wire.Changed{Result: wire.Unchanged, Position: position}), nil}
}

// An Answer is a classification to publish.
type Answer struct {
	// ID is the same each time that one answer is made.
	ID, Subject string
	Body        []byte
}

// An Input is what the caller has fetched for one message.
type Input struct {
	// Decoded, unless nil, has the message as [Unit.Decode] read it.
	Decoded *Decoded
	// Stored holds the pages that [Unit.Needs] asked for, or Err says why not.
	Stored page.Set
	Err    error
}

const (
	// smallMessage is the largest message that is decoded with its model locked.
	smallMessage = 511
	// messagesPerPause is the longest run of messages that keeps readers out.
	messagesPerPause = 128
	// keptPoints bounds the decoding memory that outlives an unusually large message.
	keptPoints = 1 << 16
)

// Begin starts a turn, and ends whatever has run out of time. Call [Unit.Apply]
// for each of the turn's messages in order, and then [Unit.End].
func (u *Unit) Begin(t *Turn) {
	u.turn, u.before, t.Result, t.dropped = t, u.Usage(), Result{}, 0
	t.paused, t.runs.decoded.count, t.runs.end, t.runs.options = 0, 0, 0, nil
	u.endOverdue()
}

func (u *Unit) endOverdue() {
	if due := u.Due(); due != 0 && due <= u.turn.Time {
		u.expireUpload()
		u.expireByEntry()
		u.unlock()
	}
}

// Apply applies message i of the turn, and records its verdict.
func (u *Unit) Apply(i int, in Input) {
	t := u.turn
	if i >= t.runs.end {
		u.learnRun(i, in.Decoded)
	}
	if i >= t.runs.end {
		u.applyAlone(&t.Messages[i], in)
	} else if u.endRun(i); i+1 < t.runs.end {
		return
	}
	u.showProgress()
	pause := i+1-t.paused >= messagesPerPause
	if pause || !u.mayStayLocked(t.Messages[i+1:]) {
		u.unlock()
	}
	if pause {
		if t.paused = i + 1; t.Pause != nil {
			t.Pause()
		}
	}
}

func (u *Unit) applyAlone(m *entry.Message, in Input) {
	t := u.turn
	body, err := u.attend(m, in)
	var refusal *wire.Error
	if err != nil {
		u.noteRoom(err)
		refusal = Refusal(err)
		// A learn that is only out of turn will be sent again.
		if refusal.Code != wire.ErrBusy.Code {
			u.announce(wire.Event{Type: wire.Rejected, Model: m.Model, Error: refusal, MessageID: m.ID})
		}
	}
	if m.Awaited() && (m.Verb != wire.Promote || err != nil) {
		t.Result.Verdicts = append(t.Result.Verdicts, Verdict{m.Verb, m.Model, m.Reply, body, refusal})
	}
}

// End finishes the turn, whose result is then whole.
func (u *Unit) End() {
	// A turn with no message is not given on every replica.
	if len(u.turn.Messages) > 0 {
		u.yield()
	}
	if t := u.turn; cap(t.batch.Points) > keptPoints {
		t.batch, t.labelled, t.unlabelled = point.Batch{}, point.Batch{}, point.Batch{}
	}
	u.turn = nil
}

func (u *Unit) noteRoom(err error) {
	if lacksRoom(err) {
		u.turn.Result.NoRoom = err
	}
}

// mayStayLocked reports whether the next message is one more of a short run of small learns.
func (u *Unit) mayStayLocked(rest []entry.Message) bool {
	return len(rest) > 0 && rest[0].Verb == entry.Learn && len(rest[0].Data) <= smallMessage && u.model != nil && u.model.worked <= stepWork
}

func (u *Unit) unlock() {
	if u.model != nil {
		u.model.unlock()
	}
}

// dispatch applies a message, and returns the body of its verdict.
func (u *Unit) dispatch(m *entry.Message, in Input) ([]byte, error) {
	if u.name == "" {
		return nil, wire.CheckName(m.Model)
	}
	switch m.Verb {
	case entry.Learn:
		return u.learn(m, in.Decoded)
	case entry.Observe:
		return nil, u.observe(m)
	case wire.Promote:
		return nil, u.promote(m)
	case entry.Remember:
		u.remember(m)
		return nil, nil
	case entry.Unfollow:
		u.setUnfollowed(true)
		return nil, nil
	case entry.Enlist:
		return nil, u.enlist(m)
	case entry.Ensure: // a table of its own takes a model out of its fleet
		u.leaveFleet()
	case entry.Yield: // which the end of the turn does
		return nil, nil
	case entry.Evict:
		u.evict(m)
		return nil, nil
	}
	changed, err := u.manage(m, in)
	if err != nil {
		return nil, err
	}
	changed.Model, changed.Position = u.name, u.turn.Position
	return encode(changed), nil
}

// announce adds an event to the result. Its id depends on no other unit.
func (u *Unit) announce(event wire.Event) {
	t := u.turn
	event.ID = fmt.Sprintf("%d-%s-e%d", t.Time, u.name, len(t.Result.Events))
	event.Time = time.Unix(0, t.Time).UTC()
	t.Result.Events = append(t.Result.Events, event)
}

// Name returns the unit's name.
func (u *Unit) Name() string { return u.name }

// Model returns the unit's model, or nil. It is safe beside the writer.
func (u *Unit) Model() *Model { return u.published.Load() }

// Missing returns the error for a name that has no model.
func Missing(name string) error {
	if err := wire.CheckName(name); err != nil {
		return err
	}
	return wire.ErrNotFound.With("there is no model %q; `margin model list` shows those that exist, and a first point to learn creates one", name)
}

// Empty reports whether the unit holds nothing, so that a new one could stand for it.
func (u *Unit) Empty() bool {
	return u.model == nil && u.history.last == 0 && len(u.sources) == 0 && u.upload == nil && u.fleet == nil && !u.Changed()
}

// Due returns the time by which the unit needs a turn, for a waiting point or
// an import to expire on time, or 0 if it needs none.
func (u *Unit) Due() int64 {
	var due int64
	if u.model != nil && u.goesByEntry() {
		due = u.model.due()
	}
	if f := u.fleet; f != nil && !u.followsStream() {
		due = sooner(due, sooner(f.waiting.first(), f.stepDue()))
	}
	if u.upload != nil && (due == 0 || u.upload.due < due) {
		due = u.upload.due
	}
	return due
}

// setModel makes m, which may be nil, the unit's model.
func (u *Unit) setModel(m *Model) {
	u.model, u.touched = m, false
	u.published.Store(m)
	if m != nil {
		m.snapshotDue = u.turn.Time + int64(snapshotEvery)
		u.resumeStream(m)
		u.touch()
	}
}

// touch records that the model changed.
func (u *Unit) touch() {
	u.touched, u.model.lastDigest = true, ""
	u.model.measure()
}

// Digest returns a hash of all that the model has learned, or "" if there is no model.
func (u *Unit) Digest() string {
	if u.model == nil {
		return ""
	}
	if u.model.lastDigest == "" {
		u.model.lastDigest = u.model.digest()
	}
	return u.model.lastDigest
}

// encode returns a reply as JSON.
func encode[T wire.Changed | wire.Learned | wire.Spec](reply T) []byte {
	body, _ := json.Marshal(reply) // none of these types holds anything that can fail
	return body
}
