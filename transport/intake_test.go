package transport

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// A testIntake is an [Intake] that keeps what it refuses.
type testIntake struct {
	*Intake
	refused chan error
}

// newIntake fills in the options that are left empty.
func newIntake(t *testing.T, s *testServer, o IntakeOptions) testIntake {
	t.Helper()
	refused := make(chan error, 100)
	o.Prefix, o.Server, o.Refused = prefix, s.Server, func(_ *entry.Message, err error) { refused <- err }
	if o.Conn == nil {
		o.Conn = s.daemonConn(t)
	}
	if o.Obstacle == nil {
		o.Obstacle = func(string) error { return nil }
	}
	return testIntake{NewIntake(o), refused}
}

// take waits for n messages, and returns all that are queued.
func (in testIntake) take(t *testing.T, n int) (messages []entry.Message) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(n, " messages"), func() bool {
		for e, _ := in.Take(); e != nil; e, _ = in.Take() {
			messages = append(messages, e.Messages...)
			in.Done(e)
		}
		return len(messages) >= n
	})
	return messages
}

func bodies(messages []entry.Message) string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, string(m.Data))
	}
	return strings.Join(texts, " ")
}

func TestIntakeQueuesALearnWithItsHeadersAndParsesNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	in, user := newIntake(t, s, IntakeOptions{}), s.daemonConn(t)
	testenv.Must(t, in.Listen())
	msg := message("margin.learn.m", "not a point", "content-type", "text/csv", wire.HeaderID, "b", wire.HeaderFollows, "a", wire.HeaderRepeat, "true")
	msg.Reply = "inbox"
	testenv.Must(t, user.PublishMsg(msg))
	want := []entry.Message{{Verb: entry.Learn, Model: "m", Data: msg.Data, Reply: "inbox", ContentType: "text/csv", ID: "b", Follows: "a", Repeat: true}}
	if got := in.take(t, 1); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestIntakeRefusesWithAReasonAndGoesOn(t *testing.T) {
	t.Parallel()
	s := startServer(t, smallServer)
	in, user := newIntake(t, s, IntakeOptions{}), s.userConn(t)
	testenv.Must(t, in.Listen())
	largest := strings.Repeat("x", wire.MessageLimit(user.MaxPayload()))
	for msg, want := range map[*nats.Msg]error{
		message("margin.learn.a.b", ""):                                  wire.ErrBadInput,
		message("margin.learn."+strings.Repeat("m", wire.MaxName+1), ""): wire.ErrTooLarge,
		message("margin.learn.m", "", wire.HeaderRepeat, "perhaps"):      wire.ErrBadInput,
		message("margin.learn.m", largest+"x"):                           wire.ErrTooLarge,
	} {
		testenv.Must(t, user.PublishMsg(msg))
		testenv.Is(t, next(t, in.refused), want)
	}
	longest := strings.Repeat("h", wire.MaxHeader)
	testenv.Must(t, user.PublishMsg(message("margin.learn.m", largest, wire.HeaderID, longest, wire.HeaderFollows, longest, wire.HeaderContentType, longest)))
	equal(t, "the bytes queued", len(bodies(in.take(t, 1))), len(largest))
	equal(t, "lost", in.Lost(), 0)
}

func TestAnObstacleRefusesOnlyWhatCanBeSentAgain(t *testing.T) {
	t.Parallel()
	full := wire.ErrBusy.With("the disk is full")
	in := newIntake(t, startServer(t, ""), IntakeOptions{Obstacle: func(string) error { return full }})
	testenv.Is(t, in.Submit(&entry.Message{Verb: entry.Learn, Reply: "inbox", Data: []byte("request")}), full)
	testenv.Must(t, in.Submit(&entry.Message{Verb: entry.Learn, Data: []byte("publish")}))
	testenv.Must(t, in.Submit(&entry.Message{Verb: entry.Observe, Reply: "answers", Data: []byte("observed")}))
	equal(t, "queued", bodies(in.take(t, 2)), "publish observed")
}

func TestAFullBacklogLosesPublishesOnlyWithoutTheRelay(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		config string
		want   error
		lost   uint64
	}{{"", nil, 0}, {"max_payload: 2MB", wire.ErrBusy, 1}} {
		in := newIntake(t, startServer(t, c.config), IntakeOptions{})
		fillPast(t, in.Backlog, maxBacklog)
		testenv.Is(t, in.Submit(&entry.Message{Verb: entry.Learn, Reply: "inbox"}), wire.ErrBusy)
		testenv.Is(t, in.Submit(&entry.Message{Verb: entry.Tick}), c.want)
		testenv.Is(t, in.Submit(&entry.Message{Verb: entry.Learn}), c.want)
		equal(t, "lost", in.Lost(), c.lost)
	}
}

func TestReplicasShareLearnsAndEachHasAWayOfItsOwn(t *testing.T) {
	t.Parallel()
	const count = 200
	s := startServer(t, "")
	user := s.daemonConn(t)
	a, b := newIntake(t, s, IntakeOptions{Queue: "q", ID: "a"}), newIntake(t, s, IntakeOptions{Queue: "q", ID: "b"})
	for _, in := range []testIntake{a, b} {
		testenv.Must(t, in.Listen())
		for _, model := range []string{"one", "two"} {
			_, err := in.Observe(Source{Model: model, Filter: "orders"})
			testenv.Must(t, err)
		}
	}
	for range count {
		testenv.Must(t, user.Publish(prefix.Learn("shared"), nil))
		testenv.Must(t, user.Publish(prefix.LearnVia("b", "routed"), nil))
		testenv.Must(t, user.Publish("orders", nil))
	}
	flush(t, user)
	got := map[string]int{}
	for _, in := range []testIntake{a, b} {
		in.Drain()
		for _, m := range in.take(t, 0) {
			got[m.Model]++
			got[in.o.ID+" "+m.Model]++
		}
	}
	if got["shared"] != count || got["a shared"] == 0 || got["b shared"] == 0 || got["b routed"] != count || got["a routed"] != 0 || got["one"] != count || got["two"] != count {
		t.Errorf("got %v", got)
	}
}

func TestAnObservedRequestIsNotMarginsToAnswer(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	in, user := newIntake(t, s, IntakeOptions{}), s.daemonConn(t)
	stop, err := in.Observe(Source{Model: "m", Filter: "orders.*", Answers: "answers"})
	testenv.Must(t, err)
	testenv.Must(t, user.PublishRequest("orders.new", "their.inbox", []byte("1")))
	flush(t, user)
	stop()
	if got, want := in.take(t, 0), []entry.Message{{Verb: entry.Observe, Model: "m", Data: []byte("1"), Reply: "answers", Event: &entry.Event{Subject: "orders.new"}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	_, err = user.RequestWithContext(patient(t), "orders.new", nil)
	testenv.Is(t, err, nats.ErrNoResponders)
}

func TestDrainKeepsAllThatHadArrivedAndListenStartsAgain(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	in, user := newIntake(t, s, IntakeOptions{}), s.daemonConn(t)
	for range 2 {
		testenv.Must(t, in.Listen())
		var want []string
		for i := range 1000 {
			want = append(want, fmt.Sprint(i))
			testenv.Must(t, user.Publish("margin.learn.m", []byte(want[i])))
		}
		flush(t, user)
		in.Drain()
		equal(t, "queued", bodies(in.take(t, 0)), strings.Join(want, " "))
		_, err := user.RequestWithContext(patient(t), "margin.learn.m", nil)
		testenv.Is(t, err, nats.ErrNoResponders)
	}
	equal(t, "subjects that the relay looks for", len(*in.subjectStarts.Load()), 1)
}

func TestAForbiddenSubjectIsRefusedAndSpoilsNoOther(t *testing.T) {
	t.Parallel()
	s := startServer(t, `authorization { users: [{user: u, password: p, permissions: {subscribe: {deny: "secret"}}}] }`)
	conn := s.userConn(t, nats.UserInfo("u", "p"))
	in := newIntake(t, s, IntakeOptions{Conn: conn})
	for range 2 {
		_, err := in.Observe(Source{Model: "m", Filter: "secret"})
		testenv.Is(t, err, nats.ErrPermissionViolation)
		equal(t, "subscriptions after a refusal", conn.NumSubscriptions(), 0)
	}
	_, err := in.Observe(Source{Model: "m", Filter: "orders"})
	testenv.Must(t, err)
}

func TestIntakeTellsTheRelayWhoTeachesAndWhenToWait(t *testing.T) {
	t.Parallel()
	in := newIntake(t, startServer(t, ""), IntakeOptions{})
	testenv.Must(t, in.Listen())
	_, err := in.Observe(Source{Model: "m", Filter: "orders.*.new"})
	testenv.Must(t, err)
	for chunk, want := range map[string]bool{
		"PUB margin.learn.m 1\r\n": true, "PING\r\nHPUB orders.eu.new 12 13\r\n": true, "PUB margin.classify.m inbox 1\r\n": false, "": false,
	} {
		equal(t, chunk, in.Teaches([]byte(chunk)), want)
	}
	equal(t, "congested while empty", in.Congested(), false)
	fillPast(t, in.Backlog, highWater)
	equal(t, "congested while full", in.Congested(), true)
	in.take(t, 1)
	equal(t, "congested once emptied", in.Congested(), false)
}

func TestWhatIntakeHasYetToReceiveCountsAsCongestion(t *testing.T) {
	t.Parallel()
	s, release := startServer(t, ""), make(chan struct{})
	defer close(release)
	in, user := newIntake(t, s, IntakeOptions{Obstacle: func(string) error { <-release; return nil }}), s.daemonConn(t)
	testenv.Must(t, in.Listen())
	for range highWater/maxBundle + 2 {
		testenv.Must(t, user.PublishRequest("margin.learn.m", "inbox", make([]byte, maxBundle)))
	}
	testenv.Eventually(t, "congestion", in.Congested)
	equal(t, "messages in the backlog", in.Len(), 0)
}
