package transport

import (
	"bytes"
	"context"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/wire"
)

// A Request is a message that the [Service] answers.
type Request struct {
	Verb  wire.Verb
	Model string
	Reply string
	Data  []byte
	Headers
	// ReadOnly says that the sender may change nothing, so no point of its is remembered.
	ReadOnly bool

	// One of these is set, as it came by NATS or by HTTP.
	service  *Service
	exchange *exchange
}

// Respond sends the reply. One that is too large for a message becomes a
// transfer, if the sender can fetch one. Body is not kept.
func (r *Request) Respond(body []byte) error {
	if r.exchange != nil {
		return r.exchange.respond(nil, body)
	}
	s := r.service
	if len(body) <= s.limit {
		s.Reply(r.Reply, body)
		return nil
	}
	if !r.Chunked {
		return wire.ErrTooLarge.With("the reply has %d bytes, and a message may have %d; ask for less, or use the margin command or its Go client", len(body), s.limit)
	}
	return r.Offer(newMemoryContent(body), int64(len(body)))
}

// RespondAfter is [Request.Respond] once wait has returned, on a goroutine of its own.
func (r *Request) RespondAfter(wait func(context.Context) error, body []byte) error {
	if r.exchange != nil {
		return r.exchange.respond(wait, body)
	}
	body = bytes.Clone(body)
	return r.service.runInTurn(r, nil, func(ctx context.Context, r *Request) error {
		if err := wait(ctx); err != nil {
			return err
		}
		return r.Respond(body)
	})
}

// Reply publishes the answer to a request. If NATS is away it is lost, and the
// sender's retry gets it again.
func (s *Service) Reply(subject string, body []byte) {
	s.callers.deliver(subject, body, nil)
	if s.mayReply(subject) {
		_ = s.conn.Publish(subject, body)
	}
}

// Refuse publishes the refusal of a request.
func (s *Service) Refuse(subject string, e *wire.Error) {
	s.callers.deliver(subject, nil, e)
	s.replyWith(subject, e.Body(), nats.Header{
		micro.ErrorCodeHeader: {strconv.Itoa(e.Code)},
		micro.ErrorHeader:     {headerText(e.Description)},
	})
}

func (s *Service) replyWith(subject string, body []byte, header nats.Header) {
	if s.mayReply(subject) {
		_ = s.conn.PublishMsg(&nats.Msg{Subject: subject, Data: body, Header: header})
	}
}

// mayReply refuses reply subjects that are commands. Otherwise a user who may
// only classify could have the daemon publish, with its own rights, to
// margin.model.delete, to a model's source or to JetStream.
func (s *Service) mayReply(subject string) bool {
	if subject == "" || subject[0] == '$' {
		return false
	}
	if rest, own := strings.CutPrefix(subject, string(s.o.Prefix)); own && strings.HasPrefix(rest, ".") {
		return false
	}
	return !s.o.Guarded(subject)
}

// headerText keeps a user's text from ending a header.
func headerText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Announce publishes an event or an answer, under an id by which a stream or a
// subscriber can tell a repeat.
func (s *Service) Announce(subject, id string, body []byte) error {
	return s.conn.PublishMsg(&nats.Msg{Subject: subject, Data: body, Header: nats.Header{wire.HeaderID: {id}, wire.HeaderOutput: {"true"}}})
}

// Flush returns once the server has all that was published, or says why not.
func (s *Service) Flush() error {
	if !s.conn.IsConnected() {
		return nats.ErrDisconnected
	}
	return s.conn.FlushTimeout(2 * time.Second)
}
