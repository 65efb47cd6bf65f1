package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

// The most that a writer has in flight. One commit acknowledges all of it, so
// this is what a slow disk is paid with.
const (
	maxFlights     = 256
	maxFlightBytes = 8 << 20
)

// pipeline keeps learns in flight together. Each names the one before it, and
// the daemon takes none out of turn; so after any trouble, all that is not
// acknowledged is simply sent again.
type pipeline struct {
	c       *Client
	model   string
	name    string // the start of every id
	inbox   string
	replies chan *nats.Msg
	jobs    chan job
	stop    func()
	done    chan struct{} // closed when run has ended; err is then set
	err     error

	mu      sync.Mutex
	learned wire.Learned

	// Only run uses the rest.
	flights []flight
	first   int // the number of flights[0]
	bytes   int
	timer   *time.Timer
	wait    time.Duration
	end     time.Time // when patience runs out
	trouble error     // why the timer was shortened
	// sent counts the flights that are out. After trouble only the oldest is sent
	// until it is acknowledged, so that a daemon that is behind gets no more work.
	sent    int
	probing bool
	unsure  bool  // some message may have arrived
	before  error // the connection's last error when the wait began
}

// A flight is a message that is not yet acknowledged.
type flight struct {
	Message
	// One of these is set once the answer has come.
	reply   *wire.Learned
	refusal error
}

// A job is a message to send, or a wish to hear when all before it are acknowledged.
type job struct {
	message Message
	flushed chan struct{}
}

func startPipeline(ctx context.Context, c *Client, model string) (*pipeline, error) {
	p := &pipeline{
		c: c, model: model, name: rand.Text() + "-", inbox: c.conn.NewInbox() + ".", learned: wire.Learned{Model: model},
		replies: make(chan *nats.Msg, 8*maxFlights), jobs: make(chan job), done: make(chan struct{}), timer: time.NewTimer(0),
	}
	p.timer.Stop()
	sub, err := c.conn.ChanSubscribe(p.inbox+"*", p.replies)
	if err != nil {
		return nil, err
	}
	running, cancel := context.WithCancelCause(ctx)
	p.stop = func() { cancel(ErrClosed); <-p.done }
	go func() {
		defer close(p.done)
		p.err = p.run(running)
		_ = sub.Unsubscribe() // it fails only on a closed connection
	}()
	return p, nil
}

func (p *pipeline) send(m Message) error {
	return p.submit(job{message: m})
}

func (p *pipeline) submit(j job) error {
	select {
	case p.jobs <- j:
		return nil
	case <-p.done:
		return p.err
	}
}

func (p *pipeline) flush() error {
	flushed := make(chan struct{})
	if err := p.submit(job{flushed: flushed}); err != nil {
		return err
	}
	select {
	case <-flushed:
		return nil
	case <-p.done:
		return p.err
	}
}

func (p *pipeline) failure() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

func (p *pipeline) progress() wire.Learned {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.learned
}

func (p *pipeline) run(ctx context.Context) (err error) {
	var flushed chan struct{}
	var refused error // a message that cannot be sent; those before it still finish
	reconnected := p.c.conn.StatusChanged(nats.CONNECTED)
	defer p.c.conn.RemoveStatusListener(reconnected)
	for err == nil {
		if len(p.flights) == 0 && refused != nil {
			return refused
		}
		if len(p.flights) == 0 && flushed != nil {
			close(flushed)
			flushed = nil
		}
		jobs := p.jobs
		if flushed != nil || refused != nil || len(p.flights) >= maxFlights || p.bytes >= maxFlightBytes {
			jobs = nil
		}
		select {
		case j := <-jobs:
			if flushed = j.flushed; flushed == nil {
				if refused = p.c.checkSize(j.message.Data); refused == nil {
					err = p.launch(ctx, j.message)
				}
			}
		case reply := <-p.replies:
			err = p.receive(ctx, reply)
		case <-p.timer.C:
			err = p.resend(ctx)
		case <-reconnected:
			if len(p.flights) > 0 {
				err = p.setBack(0, ErrNoAnswer)
			}
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

func (p *pipeline) launch(ctx context.Context, m Message) error {
	m.ID = cmp.Or(m.ID, p.name+strconv.Itoa(p.first+len(p.flights)))
	p.flights, p.bytes = append(p.flights, flight{Message: m}), p.bytes+len(m.Data)
	if len(p.flights) == 1 {
		p.advanced(ctx)
	}
	return p.pump()
}

// pump sends the flights that are not out.
func (p *pipeline) pump() error {
	for ; p.sent < len(p.flights) && p.trouble == nil && (!p.probing || p.sent == 0); p.sent++ {
		if p.flights[p.sent].reply == nil {
			if err := p.publish(p.sent); err != nil {
				return err
			}
		}
	}
	return nil
}

// advanced starts the wait for the oldest message afresh.
func (p *pipeline) advanced(ctx context.Context) {
	if p.trouble != nil { // a later message was turned away
		p.sent = 0
	}
	p.wait, p.end, p.trouble, p.probing, p.before = firstWait, p.c.deadline(ctx), nil, false, p.c.conn.LastError()
	if p.timer.Stop(); len(p.flights) > 0 {
		p.timer.Reset(p.wait)
	}
}

func (p *pipeline) publish(i int) error {
	follows := ""
	if i > 0 {
		follows = p.flights[i-1].ID
	}
	msg := p.c.learnMsg(p.model, &p.flights[i].Message, follows)
	msg.Reply = p.inbox + strconv.Itoa(p.first+i)
	if err := p.c.conn.PublishMsg(msg); err != nil {
		return p.setBack(i, p.c.judge(nil, err))
	}
	return nil
}

// passing reports whether the failure of flight i is worth waiting out. Only
// the first try of the first message can show that there never was a daemon.
func (p *pipeline) passing(i int, err error) bool {
	return p.c.passing(err) || errors.Is(err, ErrNoAnswer) || errors.Is(err, ErrNoDaemon) && (i > 0 || p.unsure)
}

// setBack arranges to send everything again soon, if err is one that may pass.
func (p *pipeline) setBack(i int, err error) error {
	if !p.passing(i, err) {
		return err
	}
	if p.trouble == nil {
		p.trouble = err
		p.timer.Reset(2 * pause)
	}
	return nil
}

func (p *pipeline) receive(ctx context.Context, reply *nats.Msg) error {
	number, _ := strconv.Atoi(strings.TrimPrefix(reply.Subject, p.inbox))
	i := number - p.first
	if i < 0 || i >= len(p.flights) {
		return nil // a second answer to a message that was sent twice
	}
	if err := p.c.judge(reply, nil); err != nil {
		if i > 0 && !p.passing(i, err) {
			p.flights[i].refusal = err // it waits for its turn, so that the count is exact
			return nil
		}
		return p.setBack(i, err)
	}
	learned, err := parse[wire.Learned](reply.Data, nil)
	if err != nil {
		return err
	}
	p.c.reach(learned.Position)
	p.flights[i].reply = &learned
	if i > 0 {
		return nil
	}
	p.mu.Lock()
	for len(p.flights) > 0 && p.flights[0].reply != nil {
		oldest := p.flights[0]
		p.learned.Learned += oldest.reply.Learned
		p.learned.Seen, p.learned.Position = oldest.reply.Seen, oldest.reply.Position
		p.flights[0] = flight{}
		p.flights, p.first, p.bytes, p.sent = p.flights[1:], p.first+1, p.bytes-len(oldest.Data), max(0, p.sent-1)
	}
	p.mu.Unlock()
	p.advanced(ctx)
	if len(p.flights) > 0 && p.flights[0].refusal != nil {
		return p.flights[0].refusal
	}
	return p.pump()
}

func (p *pipeline) resend(ctx context.Context) error {
	cause := p.trouble
	if cause == nil {
		if denial := p.c.forbidden(p.c.o.Prefix.Learn(p.model), p.before); denial != nil {
			return denial
		}
		cause, p.wait = ErrNoAnswer, min(2*p.wait, longestWait)
	}
	if !time.Now().Before(p.end) {
		return giveUp(ctx, cause, true)
	}
	p.c.o.Retrying(cause)
	p.trouble, p.sent, p.probing, p.unsure = nil, 0, true, true
	p.timer.Reset(min(p.wait, time.Until(p.end)))
	return p.pump()
}
