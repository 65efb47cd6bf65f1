package transport

import (
	"context"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func TestNoReplyGoesToASubjectThatIsACommand(t *testing.T) {
	t.Parallel()
	server := startServer(t, "")
	s := startService(t, server, nil)
	published := subscribe(t, s.user, ">") // which does not hear the user's own messages
	for _, subject := range []string{"", "margin.model.delete.m", "margin.learn.m", "$JS.API.STREAM.DELETE.s", "orders", "marginal"} {
		s.Reply(subject, nil)
		s.Refuse(subject, wire.ErrBusy)
		for _, explain := range []string{"true", "a bad value"} {
			msg := message("margin.classify.m", "", wire.HeaderExplain, explain)
			msg.Reply = subject
			testenv.Must(t, s.user.PublishMsg(msg))
		}
	}
	for range 4 {
		equal(t, "the subject of a reply", next(t, published).Subject, "marginal")
	}
}

func TestARefusalKeepsAUsersTextOutOfOtherHeaders(t *testing.T) {
	t.Parallel()
	const text = "no model a\r\nMargin-Chunked: true"
	refuse := func(context.Context, *Request) error { return wire.ErrNotFound.With(text) }
	s := startService(t, startServer(t, ""), func(o *ServiceOptions) { o.Classify, o.Read = refuse, refuse })
	for _, subject := range []string{"margin.classify.m", "margin.model.info.m"} { // answered in line, and in turn
		reply := s.ask(t, subject, "")
		testenv.Is(t, refusal(t, reply), wire.ErrNotFound)
		says(t, refusal(t, reply), text)
		equal(t, "the header", reply.Header.Get(micro.ErrorHeader), "no model a  Margin-Chunked: true")
		equal(t, "headers", len(reply.Header), 2)
	}
}

func TestRespondAfterWaitsAsideAndKeepsItsOwnBody(t *testing.T) {
	t.Parallel()
	commit := newBlocker()
	s := startService(t, startServer(t, ""), func(o *ServiceOptions) {
		o.Classify = func(_ context.Context, r *Request) error {
			body := []byte("answer")
			defer clear(body)
			if r.Model == "failing" {
				return r.RespondAfter(func(context.Context) error { return wire.ErrWrongState }, body)
			}
			return r.RespondAfter(commit.wait, body)
		}
	})
	replies := s.askLater(t, 1, message("margin.classify.m", ""))
	testenv.Is(t, refusal(t, s.ask(t, "margin.classify.failing", "")), wire.ErrWrongState)
	equal(t, "replies before the wait is over", len(replies), 0)
	close(commit.release)
	equal(t, "the reply", string(next(t, replies).Data), "answer")
}

func TestAnnounceCarriesAnIDAndFlushSaysWhenNATSIsAway(t *testing.T) {
	t.Parallel()
	server := startServer(t, "")
	s := startService(t, server, nil)
	events := subscribe(t, s.user, "margin.events.m")
	testenv.Must(t, s.Announce("margin.events.m", "7", []byte("news")))
	event := next(t, events)
	equal(t, "the event", event.Header.Get(wire.HeaderID)+" "+string(event.Data), "7 news")
	testenv.Eventually(t, "a flush", func() bool { return s.Flush() == nil })
	server.Shutdown()
	testenv.Eventually(t, "the connection to break", func() bool { return !s.conn.IsConnected() })
	testenv.Is(t, s.Flush(), nats.ErrDisconnected)
}
