package transport

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// IntakeOptions describe an [Intake].
type IntakeOptions struct {
	// Conn serves intake alone, so that a flood delays no classify.
	Conn   *nats.Conn
	Prefix wire.Prefix
	// Queue is the queue group of replicas. A single daemon joins none, so that
	// a second one could never take half of the points.
	Queue string
	// ID names this daemon among them.
	ID string
	// Domain is that of the JetStream with the sources' streams, or empty for the nearest.
	Domain string
	// Server is the embedded server, or nil.
	Server *Server
	// Obstacle returns why no request for a model can be acknowledged now, or nil.
	Obstacle func(model string) error
	// Refused is told of each message that is turned away.
	Refused func(m *entry.Message, err error)
}

// Intake receives the messages that teach, and parses none of them.
type Intake struct {
	*Backlog
	o        IntakeOptions
	limit    int // of a message's body, in bytes
	lossless bool
	lost     atomic.Uint64
	// listening is true from [Intake.Listen] until [Intake.Drain].
	listening atomic.Bool

	mu            sync.Mutex
	subs          []*nats.Subscription
	subjectStarts atomic.Pointer[[][]byte] // each subject up to its first wildcard
}

// NewIntake returns an intake that has yet to subscribe.
func NewIntake(o IntakeOptions) *Intake {
	limit := wire.MessageLimit(o.Conn.MaxPayload())
	in := &Intake{Backlog: NewBacklog(limit), o: o, limit: limit, lossless: o.Server != nil && o.Server.Lossless()}
	in.subjectStarts.Store(new([][]byte))
	return in
}

// Listen subscribes to the learn subjects.
func (in *Intake) Listen() error {
	in.listening.Store(true)
	// With >, not *, a name with a dot gets a reason instead of "no responders".
	err := in.learnFrom(in.o.Prefix.Learn(">"), in.o.Queue)
	if err == nil && in.o.Queue != "" {
		err = in.learnFrom(in.o.Prefix.LearnVia(in.o.ID, ">"), "")
	}
	return err
}

func (in *Intake) learnFrom(subject, queue string) error {
	start := len(subject) - len(">")
	_, err := in.subscribe(subject, queue, func(msg *nats.Msg) {
		in.receive(msg, entry.Message{Verb: entry.Learn, Model: msg.Subject[start:], Reply: msg.Reply})
	})
	return err
}

// trialQueue ends the name of the queue group of [Intake.TryObserve]. No model's name can.
const trialQueue = "-(trial)"

// TryObserve reports whether the server would refuse [Intake.Observe]. It joins
// a queue group of its own, and so takes no message from a replica.
func (in *Intake) TryObserve(subject string) error {
	conn := in.o.Conn
	earlier := conn.LastError()
	sub, err := conn.QueueSubscribe(subject, string(in.o.Prefix)+trialQueue, func(*nats.Msg) {})
	if err != nil {
		return err
	}
	return errors.Join(confirmSubscriptions(conn, earlier), sub.Unsubscribe())
}

func (in *Intake) subscribe(subject, queue string, handle nats.MsgHandler) (*nats.Subscription, error) {
	earlier := in.o.Conn.LastError()
	sub, err := in.o.Conn.QueueSubscribe(subject, queue, handle)
	if err != nil {
		return nil, err
	}
	// The handler never waits, so little gathers here. The backlog has the bound.
	if err := sub.SetPendingLimits(-1, -1); err != nil {
		return nil, err
	}
	in.mu.Lock()
	in.subs = append(in.subs, sub)
	starts, start := *in.subjectStarts.Load(), []byte(subject[:strings.IndexAny(subject+"*", "*>")])
	if !slices.ContainsFunc(starts, func(known []byte) bool { return bytes.Equal(known, start) }) {
		in.subjectStarts.Store(new(append(slices.Clone(starts), start)))
	}
	in.mu.Unlock()
	err = confirmSubscriptions(in.o.Conn, earlier)
	if errors.Is(err, nats.ErrPermissionViolation) {
		in.drain(sub) // or else the library would subscribe again at each reconnect
	}
	return sub, err
}

// confirmSubscriptions waits until the server has the connection's subscriptions,
// and reports one that it does not permit. A connection keeps its last error, so
// the caller gives the one that it had before subscribing, which does not count.
func confirmSubscriptions(conn *nats.Conn, earlier error) error {
	if err := conn.Flush(); err != nil {
		return err
	}
	if err := conn.LastError(); deniesSubscription(err) && !errors.Is(err, earlier) {
		return err
	}
	return nil
}

func (in *Intake) receive(msg *nats.Msg, m entry.Message) {
	if isOutput(msg.Header) {
		return
	}
	err := in.readInto(&m, msg.Data, msg.Header)
	if err == nil {
		err = in.Submit(&m)
	}
	if err != nil {
		refused := m // so that m need not live on the heap
		in.o.Refused(&refused, err)
	}
}

// readInto gives m a message's body and headers.
func (in *Intake) readInto(m *entry.Message, data []byte, header nats.Header) error {
	if len(header) > 0 {
		h, err := readHeaders(header)
		if err != nil {
			return err
		}
		h.copyTo(m)
	}
	if err := cmp.Or(checkSize(data, in.limit), wire.CheckName(m.Model)); err != nil {
		return err
	}
	m.Data = data
	return nil
}

// Submit queues a message, or says why not. A request is refused while it could
// not be acknowledged. A plain publish cannot be sent again, so it is taken
// while there is any room.
func (in *Intake) Submit(m *entry.Message) error {
	if m.Awaited() {
		if err := in.o.Obstacle(m.Model); err != nil {
			return err
		}
		return in.Add(m)
	}
	if in.lossless {
		return in.add(m)
	}
	err := in.Add(m)
	if err != nil && m.Verb != entry.Tick {
		in.lost.Add(1)
	}
	return err
}

// Lost returns how many plain publishes found no room.
func (in *Intake) Lost() uint64 { return in.lost.Load() }

// Teaches implements [Gate].
func (in *Intake) Teaches(chunk []byte) bool {
	return slices.ContainsFunc(*in.subjectStarts.Load(), func(start []byte) bool { return bytes.Contains(chunk, start) })
}

// Congested implements [Gate]. Work gathers in three places: in the server, in
// the client library and in the backlog.
func (in *Intake) Congested() bool {
	held := int(in.bytes.Load()) + in.o.Server.Pending(in.o.Conn)
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, sub := range in.subs {
		if messages, size, err := sub.Pending(); err == nil {
			held += size + messages*entry.Overhead
		}
	}
	return held > highWater
}

// Drain ends every subscription, and returns once what they had received is queued.
func (in *Intake) Drain() {
	in.listening.Store(false)
	in.mu.Lock()
	subs := slices.Clone(in.subs)
	in.mu.Unlock()
	var draining sync.WaitGroup
	for _, sub := range subs {
		draining.Go(func() { in.drain(sub) })
	}
	draining.Wait()
}

func (in *Intake) drain(sub *nats.Subscription) {
	closed := sub.StatusChanged(nats.SubscriptionClosed)
	if in.o.Conn.IsConnected() && sub.Drain() == nil {
		select {
		case <-closed:
		case <-time.After(5 * time.Second): // the server has stopped answering
		}
	}
	_ = sub.Unsubscribe() // it fails only if the drain has done it
	in.mu.Lock()
	defer in.mu.Unlock()
	in.subs = slices.DeleteFunc(in.subs, func(other *nats.Subscription) bool { return other == sub })
}
