package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

const (
	maxTransfers = 32
	maxChunk     = 1 << 20
	// transferIdle is how long a transfer waits for its client.
	transferIdle = time.Minute
)

// Content is what a transfer sends.
type Content interface {
	io.ReaderAt
	io.Closer
}

type memoryContent struct{ *bytes.Reader }

func newMemoryContent(data []byte) memoryContent {
	return memoryContent{bytes.NewReader(bytes.Clone(data))}
}

func (memoryContent) Close() error { return nil }

// transfers holds the large replies that clients fetch chunk by chunk, at their own pace.
type transfers struct {
	mu   sync.Mutex
	open map[string]*transfer
}

type transfer struct {
	content Content
	size    int64
	idle    *time.Timer
}

// Offer replies with a transfer of content, which it closes in the end.
func (r *Request) Offer(content Content, size int64) error {
	s, token := r.service, rand.Text()
	t := &s.transfers
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.open) >= maxTransfers {
		content.Close()
		return wire.ErrBusy.With("%d large replies are being fetched; try again", len(t.open))
	}
	if t.open == nil {
		t.open = map[string]*transfer{}
	}
	t.open[token] = &transfer{content, size, time.AfterFunc(transferIdle, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.end(token)
	})}
	body, err := json.Marshal(wire.Transfer{Subject: s.o.Prefix.Transfer(s.o.ID), Token: token, Size: size})
	if err == nil {
		s.replyWith(r.Reply, body, nats.Header{wire.HeaderChunked: {"true"}})
	}
	return err
}

func (t *transfers) serve(_ context.Context, r *Request) error {
	var chunk wire.Chunk
	if err := wire.ParseRequest(r.Data, &chunk); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	open := t.open[chunk.Token]
	if open == nil {
		return wire.ErrNotFound.With("the transfer has ended; make the request again")
	}
	if chunk.Offset < 0 || chunk.Offset > open.size {
		return wire.ErrBadInput.With("the offset %d is not from 0 to %d", chunk.Offset, open.size)
	}
	if chunk.Offset == open.size {
		t.end(chunk.Token)
		return r.Respond([]byte(`{"ended":true}`))
	}
	open.idle.Reset(transferIdle)
	data := make([]byte, min(open.size-chunk.Offset, maxChunk, int64(r.service.limit)))
	if n, err := open.content.ReadAt(data, chunk.Offset); n < len(data) {
		return err
	}
	return r.Respond(data)
}

// end frees a transfer. The caller holds t.mu.
func (t *transfers) end(token string) {
	if open := t.open[token]; open != nil {
		open.idle.Stop()
		open.content.Close()
		delete(t.open, token)
	}
}

func (t *transfers) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for token := range t.open {
		t.end(token)
	}
}
