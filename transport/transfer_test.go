package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

func offered(t *testing.T, reply *nats.Msg) wire.Transfer {
	t.Helper()
	testenv.Must(t, refusal(t, reply))
	equal(t, "the header of an offer", reply.Header.Get(wire.HeaderChunked), "true")
	return testenv.JSON[wire.Transfer](t, string(reply.Data))
}

func (s testService) chunk(t *testing.T, offer wire.Transfer, offset int) *nats.Msg {
	t.Helper()
	body, err := json.Marshal(wire.Chunk{Token: offer.Token, Offset: int64(offset)})
	testenv.Must(t, err)
	return s.ask(t, offer.Subject, string(body))
}

func TestALargeReplyComesWholeInChunks(t *testing.T) {
	t.Parallel()
	s := startService(t, startServer(t, smallServer), func(o *ServiceOptions) {
		o.Classify = func(_ context.Context, r *Request) error {
			size, _ := strconv.Atoi(r.Model)
			body := noise(size)
			defer clear(body)
			return r.Respond(body)
		}
	})
	subject := func(size int) string { return prefix.Classify(strconv.Itoa(size)) }
	if reply := s.ask(t, subject(s.limit), "", wire.HeaderChunked, "true"); !bytes.Equal(reply.Data, noise(s.limit)) {
		t.Errorf("a reply that just fits came as %d bytes with %v", len(reply.Data), reply.Header)
	}
	for _, size := range []int{s.limit + 1, 3 * s.limit, 3*s.limit + 7} {
		testenv.Is(t, refusal(t, s.ask(t, subject(size), "")), wire.ErrTooLarge)
		offer := offered(t, s.ask(t, subject(size), "", wire.HeaderChunked, "true"))
		var got []byte
		for len(got) < int(offer.Size) {
			s.chunk(t, offer, len(got)) // as if its reply were lost
			reply := s.chunk(t, offer, len(got))
			testenv.Must(t, refusal(t, reply))
			got = append(got, reply.Data...)
		}
		if !bytes.Equal(got, noise(size)) {
			t.Errorf("%d bytes came as %d others", size, len(got))
		}
	}
}

type countedContent struct {
	*strings.Reader
	closed *atomic.Int64
}

func (c countedContent) Close() error {
	c.closed.Add(1)
	return nil
}

// startBackups returns a service that offers ten digits as a backup of size bytes, and counts those that it closes.
func startBackups(t *testing.T, size int64) (testService, *atomic.Int64) {
	closed := new(atomic.Int64)
	return startService(t, startServer(t, ""), func(o *ServiceOptions) {
		o.Backup = func(_ context.Context, r *Request) error {
			return r.Offer(countedContent{strings.NewReader("0123456789"), closed}, size)
		}
	}), closed
}

func TestABadChunkRequestIsRefusedAndTheTransferGoesOn(t *testing.T) {
	t.Parallel()
	s, closed := startBackups(t, 10)
	offer := offered(t, s.ask(t, "margin.backup", ""))
	testenv.Is(t, refusal(t, s.chunk(t, offer, -1)), wire.ErrBadInput)
	testenv.Is(t, refusal(t, s.chunk(t, offer, 11)), wire.ErrBadInput)
	testenv.Is(t, refusal(t, s.ask(t, offer.Subject, "not JSON")), wire.ErrBadInput)
	testenv.Is(t, refusal(t, s.chunk(t, wire.Transfer{Subject: offer.Subject, Token: "another"}, 0)), wire.ErrNotFound)
	equal(t, "the chunk", string(s.chunk(t, offer, 7).Data), "789")
	equal(t, "closed before the end", closed.Load(), 0)
	testenv.Is(t, refusal(t, s.chunk(t, offer, 10)), nil)
	equal(t, "closed at the end", closed.Load(), 1)
	testenv.Is(t, refusal(t, s.chunk(t, offer, 0)), wire.ErrNotFound)
}

func TestContentThatIsCutShortIsAnErrorAndNotZeros(t *testing.T) {
	t.Parallel()
	s, _ := startBackups(t, 11)
	testenv.Is(t, refusal(t, s.chunk(t, offered(t, s.ask(t, "margin.backup", "")), 0)), wire.ErrInternal)
}

func TestTransfersAreBoundedAndEachIsClosedOnce(t *testing.T) {
	t.Parallel()
	s, closed := startBackups(t, 10)
	var offer wire.Transfer
	for range maxTransfers {
		offer = offered(t, s.ask(t, "margin.backup", ""))
	}
	testenv.Is(t, refusal(t, s.ask(t, "margin.backup", "")), wire.ErrBusy)
	equal(t, "closed after a refusal", closed.Load(), 1)

	s.transfers.mu.Lock()
	s.transfers.open[offer.Token].idle.Reset(0) // its client has stayed away
	s.transfers.mu.Unlock()
	testenv.Eventually(t, "the idle transfer to end", func() bool { return closed.Load() == 2 })
	offered(t, s.ask(t, "margin.backup", ""))
	s.Stop()
	equal(t, "closed after a stop", closed.Load(), maxTransfers+2)
}
