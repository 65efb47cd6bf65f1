package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

const (
	// HTTPPatience is how long a caller may take to send a request. Headers have no limit
	// of their own, since a second deadline would add a measurable part to a classify's time.
	HTTPPatience = 10 * time.Second
	// replyPatience is how long a learn waits for its commit, and a large reply for its reader.
	replyPatience = time.Minute

	// idempotencyKey is HTTP's name for [wire.HeaderID].
	idempotencyKey = "Idempotency-Key"
	// formType is what curl -d calls any body.
	formType = "application/x-www-form-urlencoded"
)

var (
	errNotServing = wire.ErrBusy.With("the daemon is starting or stopping, or is a replica that is behind; nothing was applied, so try again")
	errNoLearn    = &wire.Error{Code: http.StatusForbidden, Description: "this daemon does not learn over HTTP; start it with --http-learn"}
	errSlowBody   = &wire.Error{Code: http.StatusRequestTimeout, Description: "the request did not arrive within " + HTTPPatience.String()}
	errNoVerdict  = &wire.Error{Code: http.StatusGatewayTimeout, Description: "the points may yet be learned; send them again with the same " + idempotencyKey}
	errNoRoute    = wire.ErrNotFound.With("there is no such path; use POST /v1/classify/MODEL, POST /v1/learn/MODEL, GET /v1/models or GET /v1/models/MODEL")

	jsonType = []string{"application/json"}
)

// An API serves /v1 by the handlers of a [Service] and through an [Intake]. It
// admits everyone, and its server must have a ReadTimeout of [HTTPPatience].
type API struct {
	Service *Service
	Intake  *Intake
	// Learns lets callers change models: by a learn, or by a classify whose points are remembered.
	Learns bool

	held atomic.Int64 // bytes of bodies and replies, and of requests that wait
}

// An exchange is one HTTP request, which is answered on its own goroutine. The
// reply is kept until the handler has returned, so a slow caller holds no turn.
type exchange struct {
	Request
	api   *API
	held  int64
	reply []byte
	wait  func(context.Context) error // if set, the reply goes only after it
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e := &exchange{api: a}
	e.exchange = e
	defer e.release()
	if refusal := e.route(w, r); refusal != nil {
		RefuseHTTP(w, r, refusal)
		return
	}
	if len(e.reply) > smallRequest {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(replyPatience)) // a connection always has one
	}
	w.Header()["Content-Type"] = jsonType
	_, _ = w.Write(e.reply) // if it is lost, the caller asks again
}

// RefuseHTTP answers with the body and headers that a refusal has over NATS, and its code as the status.
func RefuseHTTP(w http.ResponseWriter, r *http.Request, e *wire.Error) {
	header, body := w.Header(), e.Body()
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header["Content-Type"] = jsonType
	header.Set(micro.ErrorCodeHeader, strconv.Itoa(e.Code))
	header.Set(micro.ErrorHeader, headerText(e.Description))
	if e.Is(wire.ErrBusy) {
		header.Set("Retry-After", "1")
	}
	large := r.ContentLength < 0 || r.ContentLength > smallRequest
	if large {
		header.Set("Connection", "close")
	}
	w.WriteHeader(e.Code)
	_, _ = w.Write(body) // if it is lost, the caller asks again
	// Some clients read no reply until they have sent all, and would see only a broken pipe.
	if large && http.NewResponseController(w).Flush() == nil {
		_, _ = io.CopyN(io.Discard, r.Body, 2*wire.MaxMessage) // however it ends, the connection is closed
	}
}

func (e *exchange) route(w http.ResponseWriter, r *http.Request) *wire.Error {
	resource, model, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/"), "/")
	e.Model, e.ReadOnly = model, !e.api.Learns
	method, serving, answer := http.MethodGet, &e.api.Service.started, (*exchange).describe
	switch {
	case resource == "classify" && model != "":
		e.Verb, method, answer = "classify", http.MethodPost, (*exchange).classify
	case resource == "learn" && model != "":
		e.Verb, method, answer, serving = entry.Learn, http.MethodPost, (*exchange).learn, &e.api.Intake.listening
	case resource == "models" && model != "":
		e.Verb = wire.Describe
	case resource == "models":
		e.Verb = wire.List
	default:
		return errNoRoute
	}
	switch {
	case r.Method != method:
		w.Header().Set("Allow", method)
		return &wire.Error{Code: http.StatusMethodNotAllowed, Description: "this path takes only " + method}
	case e.Verb == entry.Learn && e.ReadOnly:
		return errNoLearn
	case !serving.Load():
		return errNotServing
	}
	if err := cmp.Or(e.readHeaders(r.Header), e.readBody(r)); err != nil {
		return e.refusal(r.Context(), err)
	}
	return answer(e, r)
}

// refusal gives an error its code, and has it reported. A caller that hangs up is no fault.
func (e *exchange) refusal(ctx context.Context, err error) *wire.Error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errSlowBody
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		return errStopping
	}
	return e.api.Service.o.Refused(&e.Request, err)
}

func (e *exchange) readHeaders(header http.Header) (err error) {
	if key, given := header[idempotencyKey]; given {
		if id := header.Get(wire.HeaderID); id != "" && id != key[0] {
			return wire.ErrBadInput.With("the headers %s and %s differ; give only one", idempotencyKey, wire.HeaderID)
		}
		header[wire.HeaderID] = key
	}
	if e.Headers, err = readHeaders(nats.Header(header)); strings.HasPrefix(e.ContentType, formType) {
		e.ContentType = ""
	}
	return err
}

func (e *exchange) readBody(r *http.Request) (err error) {
	limit := e.api.Service.limit
	switch size := r.ContentLength; {
	case size > int64(limit):
		return tooLarge(size, limit)
	case 0 <= size && size <= smallRequest:
		e.Data = make([]byte, size)
		_, err = io.ReadFull(r.Body, e.Data)
	default:
		e.Data, err = io.ReadAll(heldReader{io.LimitReader(r.Body, int64(limit)+1), e})
	}
	switch {
	case len(e.Data) > limit:
		return wire.ErrTooLarge.With("the message has more than the limit of %d bytes; split it, as margin learn does", limit)
	case err == nil, errors.Is(err, wire.ErrBusy), errors.Is(err, os.ErrDeadlineExceeded):
		return err
	}
	return wire.ErrBadInput.With("the body cannot be read: %v", err)
}

// A heldReader counts bytes as they come, so that merely announcing a large body takes no room.
type heldReader struct {
	io.Reader
	e *exchange
}

func (h heldReader) Read(p []byte) (int, error) {
	n, err := h.Reader.Read(p)
	return n, cmp.Or(h.e.hold(n), err)
}

// hold takes room until the exchange ends. HTTP has its own, so that it cannot crowd out NATS.
func (e *exchange) hold(size int) error {
	if e.held += int64(size); e.api.held.Add(int64(size)) > maxQueued {
		return errCrowded
	}
	return nil
}

func (e *exchange) release() {
	if e.held > 0 {
		e.api.held.Add(-e.held)
	}
}

// respond keeps a reply, to be sent once wait, unless nil, has returned.
func (e *exchange) respond(wait func(context.Context) error, body []byte) error {
	if len(body) > smallRequest {
		if err := e.hold(min(len(body), maxQueued/2)); err != nil { // the largest reply must fit too
			return err
		}
	}
	e.reply, e.wait = bytes.Clone(body), wait
	return nil
}

func (e *exchange) classify(r *http.Request) *wire.Error {
	s, ctx := e.api.Service, r.Context()
	var err error
	if s.inLine(&e.Request) {
		err = s.o.Classify(ctx, &e.Request)
	} else if err = e.hold(queuedOverhead); err == nil {
		err = s.awaitTurn(ctx, &e.Request, s.classifyTurns, s.o.Classify)
	}
	if err == nil && e.wait != nil {
		err = e.wait(ctx)
	}
	return e.refusal(ctx, err)
}

func (e *exchange) describe(r *http.Request) *wire.Error {
	s, ctx := e.api.Service, r.Context()
	if query := r.URL.Query(); query.Has("brief") && e.Verb == wire.Describe {
		brief, err := strconv.ParseBool(cmp.Or(query.Get("brief"), "true"))
		if err != nil {
			return e.refusal(ctx, wire.ErrBadInput.With("brief is %q, and must be true or false", query.Get("brief")))
		}
		e.Data = []byte(`{"brief":` + strconv.FormatBool(brief) + `}`)
	}
	err := e.hold(queuedOverhead)
	if err == nil {
		err = s.awaitTurn(ctx, &e.Request, nil, s.read)
	}
	return e.refusal(ctx, err)
}

func (e *exchange) learn(r *http.Request) *wire.Error {
	callers, ctx := &e.api.Service.callers, r.Context()
	address, verdict := callers.add()
	defer callers.remove(address)
	m := entry.Message{Verb: entry.Learn, Model: e.Model, Data: e.Data, Reply: address}
	e.copyTo(&m)
	err := cmp.Or(wire.CheckName(e.Model), e.hold(queuedOverhead))
	if err == nil {
		err = e.api.Intake.Submit(&m)
	}
	if err != nil {
		return e.refusal(ctx, err)
	}
	select {
	case v := <-verdict:
		e.reply = v.body
		return v.refusal
	case <-ctx.Done():
	case <-time.After(replyPatience):
	}
	return errNoVerdict
}
