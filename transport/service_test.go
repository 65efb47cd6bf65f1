package transport

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// A testService is a started [Service], and a user's connection to its server.
type testService struct {
	*Service
	user *nats.Conn
}

// echo answers with its own name and what it was asked.
func echo(name string) Handler {
	return func(_ context.Context, r *Request) error {
		return r.Respond(fmt.Appendf(nil, "%s: %s %s %.9s %s", name, r.Verb, r.Model, r.Data, r.Learner))
	}
}

// startService starts a service whose handlers echo, unless adjust replaces them.
func startService(t *testing.T, s *testServer, adjust func(*ServiceOptions)) testService {
	t.Helper()
	o := ServiceOptions{
		Conn: s.daemonConn(t), Prefix: prefix, ID: "d", Version: "1.2.3",
		Classify: echo("Classify"), Change: echo("Change"), Read: echo("Read"), Backup: echo("Backup"), Status: echo("Status"),
		Reached: func(_, _ string) func(context.Context) error { return nil },
		Refused: func(_ *Request, err error) *wire.Error { return wire.AsError(err) },
		Guarded: func(subject string) bool { return subject == "orders" },
	}
	if adjust != nil {
		adjust(&o)
	}
	service, err := NewService(o)
	testenv.Must(t, err)
	t.Cleanup(service.Stop)
	testenv.Must(t, service.Start())
	return testService{service, s.daemonConn(t)}
}

func (s testService) ask(t *testing.T, subject, data string, headers ...string) *nats.Msg {
	t.Helper()
	reply, err := s.user.RequestMsgWithContext(patient(t), message(subject, data, headers...))
	testenv.Must(t, err)
	return reply
}

// askLater sends a request n times, and returns the channel of the replies.
func (s testService) askLater(t *testing.T, n int, msg *nats.Msg) <-chan *nats.Msg {
	t.Helper()
	msg.Reply = nats.NewInbox()
	replies := subscribe(t, s.user, msg.Reply)
	for range n {
		testenv.Must(t, s.user.PublishMsg(msg))
	}
	return replies
}

// A blocker holds up all who wait on it until it is released.
type blocker struct {
	waiting atomic.Int64
	release chan struct{}
}

func newBlocker() *blocker { return &blocker{release: make(chan struct{})} }

func (b *blocker) wait(ctx context.Context) error {
	b.waiting.Add(1)
	select {
	case <-b.release:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *blocker) handle(ctx context.Context, r *Request) error {
	if err := b.wait(ctx); err != nil {
		return err
	}
	return r.Respond([]byte("released"))
}

func (b *blocker) await(t *testing.T, n int) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(n, " to wait"), func() bool { return b.waiting.Load() >= int64(n) })
}

func TestEachSubjectReachesItsHandler(t *testing.T) {
	t.Parallel()
	s := startService(t, startServer(t, ""), nil)
	for subject, want := range map[string]string{
		"margin.classify.m":     "Classify: classify m body svm",
		"margin.classify.a.b":   "Classify: classify a.b body svm",
		"margin.model.reset.m":  "Change: reset m body svm",
		"margin.model.compare":  "Change: compare  body svm",
		"margin.model.info.a.b": "Read: info a.b body svm",
		"margin.model.list":     "Read: list  body svm",
		"margin.backup":         "Backup: backup  body svm",
		"margin.status":         "Status:   body ",
	} {
		equal(t, subject, string(s.ask(t, subject, "body", wire.HeaderLearner, "svm").Data), want)
	}
}

func TestABadRequestIsRefusedBeforeItsHandlerAndCounted(t *testing.T) {
	t.Parallel()
	s := startService(t, startServer(t, smallServer), nil)
	testenv.Is(t, refusal(t, s.ask(t, "margin.classify.m", "", wire.HeaderExplain, "please")), wire.ErrBadInput)
	testenv.Is(t, refusal(t, s.ask(t, "margin.classify.m", strings.Repeat("x", s.limit+1))), wire.ErrTooLarge)
	testenv.Is(t, refusal(t, s.ask(t, "margin.classify.m", strings.Repeat("x", s.limit))), nil)
	equal(t, "errors in the statistics", s.micro.Stats().Endpoints[0].NumErrors, 2)
}

func TestLongReadsTakeTurnsAndHoldUpNothingElse(t *testing.T) {
	t.Parallel()
	reads := newBlocker()
	s := startService(t, startServer(t, ""), func(o *ServiceOptions) { o.Read = reads.handle })
	turns := cap(s.readTurns)
	replies := s.askLater(t, turns+3, message("margin.model.info.m", ""))
	reads.await(t, turnsPerModel)
	var others []<-chan *nats.Msg
	for i := range turns { // one model's reads leave the other turns free
		others = append(others, s.askLater(t, 1, message(fmt.Sprint("margin.model.info.other", i), "")))
		reads.await(t, min(turns, turnsPerModel+i+1))
	}
	for _, subject := range []string{"margin.model.reset.m", "margin.classify.m", "margin.status"} {
		testenv.Is(t, refusal(t, s.ask(t, subject, strings.Repeat("x", smallRequest+1))), nil)
	}
	equal(t, "reads at once", reads.waiting.Load(), int64(turns))
	close(reads.release)
	for range turns + 3 {
		equal(t, "the reply", string(next(t, replies).Data), "released")
	}
	for _, replies := range others {
		next(t, replies)
	}
	testenv.Eventually(t, "the queue to empty", func() bool { return s.queued.Load() == 0 })
}

func TestALargeClassifyDoesNotHoldUpASmallOne(t *testing.T) {
	t.Parallel()
	large := newBlocker()
	s := startService(t, startServer(t, ""), func(o *ServiceOptions) {
		o.Classify = func(ctx context.Context, r *Request) error {
			if len(r.Data) > smallRequest {
				return large.handle(ctx, r)
			}
			return r.Respond([]byte("small"))
		}
	})
	s.askLater(t, cap(s.classifyTurns), message("margin.classify.m", strings.Repeat("x", smallRequest+1)))
	large.await(t, cap(s.classifyTurns))
	equal(t, "the reply", string(s.ask(t, "margin.classify.m", "").Data), "small")
}

func TestTheQueueOfRequestsIsBounded(t *testing.T) {
	t.Parallel()
	reads := newBlocker()
	s := startService(t, startServer(t, ""), func(o *ServiceOptions) { o.Read = reads.handle })
	s.queued.Add(maxQueued - queuedOverhead) // which leaves room for one
	first := s.askLater(t, 1, message("margin.model.list", ""))
	testenv.Is(t, refusal(t, s.ask(t, "margin.model.list", "")), wire.ErrBusy)
	close(reads.release)
	testenv.Is(t, refusal(t, next(t, first)), nil)
	testenv.Eventually(t, "room again", func() bool { return refusal(t, s.ask(t, "margin.model.list", "")) == nil })
}

func TestARequestWaitsForItsPositionWithoutTakingATurn(t *testing.T) {
	t.Parallel()
	position := newBlocker()
	s := startService(t, startServer(t, ""), func(o *ServiceOptions) {
		o.Reached = func(_, after string) func(context.Context) error {
			return map[string]func(context.Context) error{
				"ahead": position.wait, "never": func(context.Context) error { return wire.ErrBusy },
			}[after]
		}
	})
	n := cap(s.readTurns)
	var waiting []<-chan *nats.Msg
	for i, subject := range []string{"margin.classify.m", "margin.model.list"} {
		waiting = append(waiting, s.askLater(t, n, message(subject, "", wire.HeaderAfter, "ahead")))
		position.await(t, (i+1)*n)
		testenv.Is(t, refusal(t, s.ask(t, subject, "", wire.HeaderAfter, "passed")), nil)
		testenv.Is(t, refusal(t, s.ask(t, subject, "", wire.HeaderAfter, "never")), wire.ErrBusy)
		equal(t, "replies before the position", len(waiting[i]), 0)
	}
	close(position.release)
	for _, replies := range waiting {
		testenv.Is(t, refusal(t, next(t, replies)), nil)
	}
}

func TestStopRefusesWhatIsRunningOrWaiting(t *testing.T) {
	t.Parallel()
	reads := newBlocker()
	s := startService(t, startServer(t, ""), func(o *ServiceOptions) { o.Read = reads.handle })
	n := cap(s.readTurns) + 2
	replies := s.askLater(t, n, message("margin.model.list", ""))
	testenv.Eventually(t, "the requests", func() bool { return s.queued.Load() == int64(n*queuedOverhead) })
	s.Stop()
	for range n {
		testenv.Is(t, refusal(t, next(t, replies)), wire.ErrBusy)
	}
	testenv.Is(t, s.runInTurn(&Request{}, nil, reads.handle), wire.ErrBusy)
}

func TestAPausedReplicaLeavesItsShareToTheOther(t *testing.T) {
	t.Parallel()
	server := startServer(t, "")
	replica := func(id string) testService {
		return startService(t, server, func(o *ServiceOptions) { o.Queue, o.ID, o.Classify = "q", id, echo(id) })
	}
	a, b := replica("a"), replica("b")
	answerers := func() string {
		seen := map[string]bool{}
		for range 64 {
			seen[string(a.ask(t, "margin.classify.m", "").Data[:1])] = true
		}
		return fmt.Sprint(seen)
	}
	equal(t, "who answers", answerers(), "map[a:true b:true]")
	b.Pause()
	flush(t, b.conn)
	equal(t, "who answers during a pause", answerers(), "map[a:true]")
	statuses := a.askLater(t, 1, message("margin.status", ""))
	testenv.Is(t, refusal(t, next(t, statuses)), nil)
	testenv.Is(t, refusal(t, next(t, statuses)), nil)
	testenv.Must(t, b.Start())
	equal(t, "who answers after it", answerers(), "map[a:true b:true]")
}

// Users choose their reply subjects, which the daemon may have no right to publish on.
func TestAForbiddenReplyIsNoErrorOfALaterStart(t *testing.T) {
	t.Parallel()
	server := startServer(t, `authorization { users: [{user: u, password: p, permissions: {publish: {deny: "secret"}}}] }`)
	s := startService(t, server, func(o *ServiceOptions) { o.Conn = server.userConn(t, nats.UserInfo("u", "p")) })
	s.Reply("secret", nil)
	flush(t, s.conn)
	testenv.Is(t, s.conn.LastError(), nats.ErrPermissionViolation)
	s.Pause()
	testenv.Must(t, s.Start())
}

func TestStartNamesASubjectThatIsForbidden(t *testing.T) {
	t.Parallel()
	server := startServer(t, `authorization { users: [{user: u, password: p, permissions: {subscribe: {deny: "margin.backup"}}}] }`)
	s, err := NewService(ServiceOptions{Conn: server.userConn(t, nats.UserInfo("u", "p")), Prefix: prefix, ID: "d", Version: "1.2.3"})
	testenv.Must(t, err)
	defer s.Stop()
	says(t, s.Start(), "margin.backup")
}

func TestNeighbourFindsAnotherDaemonButNotItself(t *testing.T) {
	t.Parallel()
	server := startServer(t, "")
	daemon := func(id string, p wire.Prefix) testService {
		status, err := json.Marshal(wire.Status{ID: id})
		testenv.Must(t, err)
		return startService(t, server, func(o *ServiceOptions) {
			o.Prefix, o.Status = p, func(_ context.Context, r *Request) error { return r.Respond(status) }
		})
	}
	first := daemon("first", prefix)
	daemon("elsewhere", "other")
	if other, found := first.Neighbour(t.Context()); found {
		t.Errorf("alone under its prefix, it found %q", other.ID)
	}
	daemon("second", prefix)
	testenv.Eventually(t, "the second daemon", func() bool {
		other, found := first.Neighbour(t.Context())
		return found && other.ID == "second"
	})
}
