package client

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

// The most messages, and bytes, that a [Writer] has in flight. One commit can
// acknowledge them all, so the more there are, the less a slow disk holds it up.
// But the daemon must have room for several writers' bytes, or they would delay other models.
const (
	maxInFlight      = 256
	maxInFlightBytes = 16 << 20
)

// inFlight holds a [Writer]'s messages until they are acknowledged. Each names
// the one before it, and the daemon takes none out of turn. So after any
// failure, all that is not acknowledged is simply sent again.
//
// One goroutine calls its methods, except for [inFlight.acknowledged].
type inFlight struct {
	c        *Client
	model    string
	idPrefix string // a message's id is this and its number, unless it brings one
	inbox    string // a message's reply subject is this and its number

	queue []pending // oldest first
	first int       // the number of queue[0]
	sent  int       // how many of the queue have been published in this try
	bytes int
	// everSent is the number of the first message that no try has published.
	everSent int

	retry retrier     // of the oldest message
	timer *time.Timer // ends the wait for its answer, or the pause before its next try
	// route is the subject of the daemon that last answered, so that messages in
	// flight together reach one replica, in turn. At the start and after a failure
	// it is empty, and only the oldest is sent: a daemon that is behind gets no more work.
	route        string
	viaForbidden bool  // the user may teach, but not choose a replica
	earlierError error // the connection's last error when the wait began

	mu      sync.Mutex
	learned wire.Learned
}

// A pending message is one whose turn to be acknowledged has not come.
type pending struct {
	Message
	// Either reply or refusal is set once the answer has come.
	reply   *wire.Learned
	refusal error
}

func (f *inFlight) empty() bool { return len(f.queue) == 0 }

func (f *inFlight) full() bool { return len(f.queue) >= maxInFlight || f.bytes >= maxInFlightBytes }

// acknowledged returns the sum of the replies that have come in turn.
func (f *inFlight) acknowledged() wire.Learned {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.learned
}

func (f *inFlight) add(ctx context.Context, m Message) error {
	m.ID = cmp.Or(m.ID, f.idPrefix+strconv.Itoa(f.first+len(f.queue)))
	f.queue, f.bytes = append(f.queue, pending{Message: m}), f.bytes+len(m.Data)
	if len(f.queue) == 1 {
		f.awaitOldest(ctx)
	}
	return f.publish()
}

// awaitOldest starts the wait, and the client's patience, for a message that has become the oldest.
func (f *inFlight) awaitOldest(ctx context.Context) {
	if f.retry.cause != nil { // a message behind the acknowledged one was turned away
		f.sent = 0
	}
	f.retry, f.earlierError = f.c.newRetrier(ctx, resend), f.c.conn.LastError()
	f.retry.mayHaveArrived = f.first < f.everSent
	if f.timer.Stop(); !f.empty() {
		f.timer.Reset(f.retry.timeout())
	}
}

func (f *inFlight) subject() string { return cmp.Or(f.route, f.c.o.Prefix.Learn(f.model)) }

// publish sends the messages that may go out now.
func (f *inFlight) publish() error {
	for ; f.sent < len(f.queue) && f.retry.cause == nil && (f.route != "" || f.sent == 0); f.sent++ {
		m, follows := &f.queue[f.sent], ""
		if m.reply != nil {
			continue
		}
		if f.sent > 0 {
			follows = f.queue[f.sent-1].ID
		}
		msg := f.c.learnMsg(f.model, &m.Message, follows)
		msg.Subject, msg.Reply = f.subject(), f.inbox+strconv.Itoa(f.first+f.sent)
		if err := f.c.conn.PublishMsg(msg); err != nil {
			return f.failed(f.c.errorOf(nil, err))
		}
		f.everSent = max(f.everSent, f.first+f.sent+1)
	}
	return nil
}

func (f *inFlight) receive(ctx context.Context, reply *nats.Msg) error {
	number, _ := strconv.Atoi(strings.TrimPrefix(reply.Subject, f.inbox))
	i := number - f.first
	if i < 0 || i >= len(f.queue) {
		return nil // a second answer to a message that was sent twice
	}
	if err := f.c.errorOf(reply, nil); err != nil {
		if i > 0 && !f.retry.temporary(err) {
			f.queue[i].refusal = err // it waits for its turn, so that the count of learned points is exact
			return nil
		}
		f.retry.mayHaveArrived = f.retry.mayHaveArrived || i > 0 // the oldest is still unanswered
		return f.failed(err)
	}
	learned, err := parse[wire.Learned](reply.Data, nil)
	if err != nil {
		return err
	}
	f.c.notePosition(learned.Position)
	f.queue[i].reply = &learned
	if i > 0 {
		return nil
	}
	if f.route == "" {
		if f.route = f.subject(); learned.Replica != "" && !f.viaForbidden {
			f.route = f.c.o.Prefix.LearnVia(learned.Replica, f.model)
		}
	}
	f.dropAcknowledged()
	f.awaitOldest(ctx)
	if !f.empty() && f.queue[0].refusal != nil {
		return f.queue[0].refusal
	}
	return f.publish()
}

// dropAcknowledged counts and removes the oldest messages, as far as they have their replies.
func (f *inFlight) dropAcknowledged() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for !f.empty() && f.queue[0].reply != nil {
		oldest := f.queue[0]
		f.learned.Learned += oldest.reply.Learned
		f.learned.Seen, f.learned.Position = oldest.reply.Seen, oldest.reply.Position
		f.queue[0] = pending{}
		f.queue, f.first, f.bytes, f.sent = f.queue[1:], f.first+1, f.bytes-len(oldest.Data), max(0, f.sent-1)
	}
}

// failed starts the pause before the next try, unless it has begun, or returns
// the error that ends the writer.
func (f *inFlight) failed(err error) error {
	pausing := f.retry.cause != nil
	if err = f.retry.failed(err); err == nil && !pausing {
		f.timer.Reset(retryPause)
	}
	return err
}

// timerFired starts the next try if a pause has ended, and else fails the try that is out.
func (f *inFlight) timerFired() error {
	if f.retry.cause != nil {
		f.retry.retrying()
		f.sent, f.route = 0, ""
		f.timer.Reset(f.retry.timeout())
		return f.publish()
	}
	if denial := f.c.forbidden(f.subject(), f.earlierError); denial != nil {
		if f.subject() == f.c.o.Prefix.Learn(f.model) {
			return denial
		}
		f.viaForbidden = true
	}
	return f.failed(ErrNoAnswer)
}
