package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

// The most that a writer has in flight. One commit can acknowledge all of it, so
// the more there is, the less a slow disk holds the writer up.
const (
	maxFlights     = 256
	maxFlightBytes = 16 << 20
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
	sent    int       // counts the flights that are out
	// route is the subject of the daemon that last answered, so that messages in
	// flight together reach one replica, in turn. At the start and after trouble it
	// is empty, and only the oldest is sent: a daemon that is behind gets no more work.
	route    string
	unrouted bool  // the user may teach, but not choose a replica
	unsure   bool  // some message may have arrived
	before   error // the connection's last error when the wait began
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
				err = p.setBack(ErrNoAnswer)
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
	for ; p.sent < len(p.flights) && p.trouble == nil && (p.route != "" || p.sent == 0); p.sent++ {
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
	p.wait, p.end, p.trouble, p.before = firstWait, p.c.deadline(ctx), nil, p.c.conn.LastError()
	if p.timer.Stop(); len(p.flights) > 0 {
		p.timer.Reset(p.wait)
	}
}

func (p *pipeline) subject() string { return cmp.Or(p.route, p.c.o.Prefix.Learn(p.model)) }

func (p *pipeline) publish(i int) error {
	follows := ""
	if i > 0 {
		follows = p.flights[i-1].ID
	}
	msg := p.c.learnMsg(p.model, &p.flights[i].Message, follows)
	msg.Subject, msg.Reply = p.subject(), p.inbox+strconv.Itoa(p.first+i)
	if err := p.c.conn.PublishMsg(msg); err != nil {
		return p.setBack(p.c.judge(nil, err))
	}
	return nil
}
