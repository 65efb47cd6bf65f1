package transport

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// startAPI returns an API that learns into an intake which nothing drains.
func startAPI(t *testing.T, o IntakeOptions) (*API, testIntake) {
	t.Helper()
	server := startServer(t, "")
	intake := newIntake(t, server, o)
	testenv.Must(t, intake.Listen())
	return &API{Service: startService(t, server, nil).Service, Intake: intake.Intake, Learns: true}, intake
}

// post returns the reply to a request, when it comes.
func post(ctx context.Context, api *API, path string, body io.Reader) <-chan *httptest.ResponseRecorder {
	replied := make(chan *httptest.ResponseRecorder, 1)
	go func() {
		w := httptest.NewRecorder()
		api.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodPost, path, body))
		replied <- w
	}()
	return replied
}

func TestHTTPLearnsWaitForTheirOwnVerdictsInBoundedRoom(t *testing.T) {
	t.Parallel()
	api, intake := startAPI(t, IntakeOptions{})
	api.held.Store(maxQueued - 2*queuedOverhead)
	learn := func(body string) <-chan *httptest.ResponseRecorder {
		return post(t.Context(), api, "/v1/learn/m", strings.NewReader(body))
	}
	first, firstAddress := learn("a"), intake.take(t, 1)[0].Reply
	second, secondAddress := learn("b"), intake.take(t, 1)[0].Reply

	third := next(t, learn("c"))
	equal(t, "the status with no room", third.Code, http.StatusServiceUnavailable)
	equal(t, "Retry-After", third.Header().Get("Retry-After"), "1")
	equal(t, "a small classify meanwhile", next(t, post(t.Context(), api, "/v1/classify/m", strings.NewReader("x"))).Code, http.StatusOK)

	api.Service.Refuse(secondAddress, wire.ErrWrongState)
	api.Service.Reply(firstAddress, []byte("learned"))
	equal(t, "the first reply", next(t, first).Body.String(), "learned")
	equal(t, "the second status", next(t, second).Code, http.StatusConflict)
	equal(t, "the room still held", api.held.Load(), maxQueued-2*queuedOverhead)
	equal(t, "messages queued", intake.Len(), 0)
}

func TestAnHTTPLearnWithNoVerdictIsNotCalledRefused(t *testing.T) {
	t.Parallel()
	api, intake := startAPI(t, IntakeOptions{})
	ctx, hangUp := context.WithCancel(t.Context())
	replied, address := post(ctx, api, "/v1/learn/m", strings.NewReader("a")), intake.take(t, 1)[0].Reply
	hangUp()
	equal(t, "the status", next(t, replied).Code, http.StatusGatewayTimeout)
	if _, waits := api.Service.callers.waiting.Load(address); waits {
		t.Error("the caller is still listed")
	}
}

func TestHTTPQueuesNothingThatItRefuses(t *testing.T) {
	t.Parallel()
	api, intake := startAPI(t, IntakeOptions{Obstacle: func(model string) error {
		if model == "behind" {
			return wire.ErrBusy
		}
		return nil
	}})
	status := func(path string, end error) int {
		return next(t, post(t.Context(), api, path, io.MultiReader(strings.NewReader("1,2,a\n"), iotest.ErrReader(end)))).Code
	}
	equal(t, "a body that stalls", status("/v1/learn/m", os.ErrDeadlineExceeded), http.StatusRequestTimeout)
	equal(t, "a body cut short", status("/v1/learn/m", io.ErrUnexpectedEOF), http.StatusBadRequest)
	equal(t, "a model that is behind", status("/v1/learn/behind", io.EOF), http.StatusServiceUnavailable)
	intake.Drain()
	equal(t, "a learn after intake has stopped", status("/v1/learn/m", io.EOF), http.StatusServiceUnavailable)
	api.Service.Pause()
	equal(t, "a classify while paused", status("/v1/classify/m", io.EOF), http.StatusServiceUnavailable)
	equal(t, "messages queued", intake.Len(), 0)
	equal(t, "the room still held", api.held.Load(), 0)
}
