package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/wire"
)

// A Handler answers a request through [Request.Respond], or sees to it that a
// reply is sent later, or returns the refusal.
type Handler func(context.Context, *Request) error

// ServiceOptions describe a [Service].
type ServiceOptions struct {
	Conn   *nats.Conn
	Prefix wire.Prefix
	// Queue is the queue group of replicas, or empty.
	Queue string
	// ID names this daemon, and Version is its SemVer, with no "v".
	ID, Version string

	// Classify, Change and Status must not wait for anything. Read, for the
	// verbs that change nothing, and Backup may take long.
	Classify, Change, Read, Backup, Status Handler
	// Reached returns nil if the daemon has applied the position in a request's
	// After header to its model, and else a function that waits for that.
	Reached func(model, position string) func(context.Context) error
	// Refused gives a refusal its code, and may report it.
	Refused func(*Request, error) *wire.Error
	// Guarded reports whether a subject is one that the daemon learns from.
	Guarded func(subject string) bool
}

// A Service is margin's NATS micro service.
type Service struct {
	o     ServiceOptions
	conn  *nats.Conn
	limit int

	micro     micro.Service
	started   atomic.Bool // micro is set
	transfers transfers
	callers   callers
	// Large classifies and long reads take turns apart, so that neither starves the other.
	classifyTurns, readTurns chan struct{}
	modelTurns               modelTurns
	queued                   atomic.Int64 // bytes of the requests that wait for a turn

	ctx     context.Context
	cancel  context.CancelFunc
	mu      sync.RWMutex // orders the start of work before the wait for it
	working sync.WaitGroup
}

const (
	// smallRequest is the largest classify that is answered in line, where the
	// requests behind it wait.
	smallRequest = 4 << 10
	// maxQueued bounds the bytes of the requests that wait for a turn.
	maxQueued = 256 << 20
	// queuedOverhead is what a waiting request is taken to need besides its body.
	queuedOverhead = 16 << 10
)

var errCrowded = wire.ErrBusy.With("the daemon has too many requests waiting; try again")

// NewService returns a service that answers only on the status subject, by
// which daemons find each other, until [Service.Start].
func NewService(o ServiceOptions) (*Service, error) {
	cores := runtime.GOMAXPROCS(0)
	s := &Service{
		o: o, conn: o.Conn, limit: wire.MessageLimit(o.Conn.MaxPayload()),
		classifyTurns: make(chan struct{}, cores), readTurns: make(chan struct{}, turnsPerModel*cores+1),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	earlier := s.conn.LastError()
	for subject, handle := range map[string]Handler{o.Prefix.Status(): o.Status, o.Prefix.Transfer(o.ID): s.transfers.serve} {
		_, err := s.conn.Subscribe(subject, func(msg *nats.Msg) {
			s.run(&Request{Reply: msg.Reply, Data: msg.Data, service: s}, handle)
		})
		if err != nil {
			return nil, err
		}
	}
	return s, confirmSubscriptions(s.conn, earlier)
}

// Start adds the endpoints, unless they are there.
func (s *Service) Start() (err error) {
	if s.micro != nil {
		return nil
	}
	prefix, earlier := s.o.Prefix, s.conn.LastError()
	s.micro, err = micro.AddService(s.conn, micro.Config{
		Name: "margin", Version: s.o.Version, Description: "A streaming classifier. Teach it on " + prefix.Learn("<model>"),
		QueueGroup: s.o.Queue, QueueGroupDisabled: s.o.Queue == "",
		// Learn is no endpoint, because an endpoint must reply before it returns.
		Metadata: map[string]string{"prefix": string(prefix), "daemon": s.o.ID, "learn": prefix.Learn(">"), "events": prefix.Events(">")},
	})
	if err != nil {
		return err
	}
	for _, e := range []struct {
		name, subject string
		// address reads what follows the subject's fixed start.
		address func(rest string) (wire.Verb, string)
		route   func(*Request) error
	}{
		{"classify", prefix.Classify(">"), func(model string) (wire.Verb, string) { return "classify", model }, s.routeClassify},
		{"model", prefix.Model(">", ""), func(rest string) (wire.Verb, string) {
			verb, model, _ := strings.Cut(rest, ".")
			return wire.Verb(verb), model
		}, s.routeVerb},
		{"backup", prefix.Backup(), func(string) (wire.Verb, string) { return "backup", "" }, s.routeBackup},
	} {
		handler := micro.HandlerFunc(func(req micro.Request) {
			r := &Request{Reply: req.Reply(), Data: req.Data(), service: s}
			r.Verb, r.Model = e.address(req.Subject()[len(e.subject)-len(">"):])
			s.handle(req, r, e.route)
		})
		if err := s.micro.AddEndpoint(e.name, handler, micro.WithEndpointSubject(e.subject)); err != nil {
			return err
		}
	}
	s.started.Store(true)
	return confirmSubscriptions(s.conn, earlier)
}

// handle checks a request and routes it. It refuses through the endpoint, so
// that the service's statistics count it.
func (s *Service) handle(req micro.Request, r *Request, route func(*Request) error) {
	var err error
	r.Headers, err = readHeaders(nats.Header(req.Headers()))
	if err = cmp.Or(err, checkSize(r.Data, s.limit)); err == nil {
		err = route(r)
	}
	if err != nil {
		if e := s.o.Refused(r, err); s.mayReply(r.Reply) {
			_ = req.Error(strconv.Itoa(e.Code), headerText(e.Description), e.Body()) // if it is lost, the sender asks again
		}
	}
}

// inLine reports whether a classify is quick, and has nothing to wait for.
func (s *Service) inLine(r *Request) bool {
	return len(r.Data) <= smallRequest && (r.After == "" || s.o.Reached(r.Model, r.After) == nil)
}

func (s *Service) routeClassify(r *Request) error {
	if !s.inLine(r) {
		return s.runInTurn(r, s.classifyTurns, s.o.Classify)
	}
	return s.o.Classify(s.ctx, r)
}

func (s *Service) routeVerb(r *Request) error {
	if r.Verb.Changes() {
		return s.o.Change(s.ctx, r)
	}
	return s.runInTurn(r, nil, s.read)
}

func (s *Service) routeBackup(r *Request) error { return s.runInTurn(r, s.readTurns, s.o.Backup) }

// runInTurn is [Service.awaitTurn] on a goroutine of its own.
func (s *Service) runInTurn(r *Request, turns chan struct{}, handle Handler) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.ctx.Err() != nil {
		return errStopping
	}
	size := int64(len(r.Data) + queuedOverhead)
	if s.queued.Add(size) > maxQueued {
		s.queued.Add(-size)
		return errCrowded
	}
	s.working.Go(func() {
		defer s.queued.Add(-size)
		s.run(r, func(ctx context.Context, r *Request) error { return s.awaitTurn(ctx, r, turns, handle) })
	})
	return nil
}

// awaitTurn answers a request once the daemon has reached its After position
// and turns has room. Nil turns set no limit.
func (s *Service) awaitTurn(ctx context.Context, r *Request, turns chan struct{}, handle Handler) error {
	if wait := s.o.Reached(r.Model, r.After); wait != nil {
		if err := wait(ctx); err != nil {
			return err
		}
	}
	return inTurn(ctx, turns, func() error { return handle(ctx, r) })
}

// run calls a handler, and sends its refusal if it returns one.
func (s *Service) run(r *Request, handle Handler) {
	err := handle(s.ctx, r)
	if err != nil && s.ctx.Err() != nil {
		err = errStopping
	}
	if err != nil {
		s.Refuse(r.Reply, s.o.Refused(r, err))
	}
}

// Pause removes the endpoints, which [Service.Start] can add again.
func (s *Service) Pause() {
	s.started.Store(false)
	if s.micro != nil {
		_ = s.micro.Stop() // it fails only on a closed connection
		s.micro = nil
	}
}

// Stop ends all work, and sends the replies that are still buffered.
func (s *Service) Stop() {
	s.Pause()
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.working.Wait()
	s.transfers.close()
	_ = s.Flush() // a reply that is lost is asked for again
}

// Neighbour returns the status of another daemon under the same prefix, if one
// answers. This one already listens, so of two that start together at least one
// finds the other.
func (s *Service) Neighbour(ctx context.Context) (other wire.Status, found bool) {
	// The server says at once if nobody listens. Someone who only watches the
	// subject makes it a wait.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	reply, err := s.conn.RequestWithContext(ctx, s.o.Prefix.Status(), nil)
	found = err == nil && json.Unmarshal(reply.Data, &other) == nil && other.ID != ""
	return other, found
}
