package client

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// linger is the longest that a point waits for others to share its message.
const linger = 20 * time.Millisecond

// maxFramePoints keeps a message of narrow points, once decoded, within a core's cache.
const maxFramePoints = 4096

// ErrClosed is the error of a [Writer] that was closed.
var ErrClosed = errors.New("the writer is closed")

// A Writer teaches one model a run of points, in order and each exactly once.
// It batches them, keeps several messages in flight, and makes its caller wait
// when the daemon falls behind. It is safe for concurrent use.
//
// Its first error is final, and every later call returns it. No point that was
// written after the one at fault is learned, nor any that shared its message.
type Writer struct {
	pipe *pipeline

	mu     sync.Mutex
	frame  point.FrameWriter
	timer  *time.Timer // sends a frame that has lingered
	size   int         // the most bytes in a frame
	closed bool
}

// NewWriter returns a writer that works until ctx ends or it is closed.
func (c *Client) NewWriter(ctx context.Context, model string) (*Writer, error) {
	if err := wire.CheckName(model); err != nil {
		return nil, err
	}
	pipe, err := startPipeline(ctx, c, model)
	if err != nil {
		return nil, err
	}
	w := &Writer{pipe: pipe, size: c.FrameSize()}
	w.frame.Start(nil, &point.Batch{})
	w.timer = time.AfterFunc(linger, func() {
		_ = w.whileOpen(w.sendFrame) // the next call returns the error
	})
	return w, nil
}

// whileOpen runs work under the lock, unless the writer has failed or is closed.
func (w *Writer) whileOpen(work func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.pipe.failure(); err != nil {
		return err
	}
	if w.closed {
		return ErrClosed
	}
	return work()
}

// Write queues labelled points, which it does not keep.
func (w *Writer) Write(points ...point.Point) error {
	return w.whileOpen(func() error {
		for len(points) > 0 {
			if w.frame.Points() == 0 {
				w.timer.Reset(linger)
			}
			room := min(len(points), maxFramePoints-w.frame.Points())
			if points = points[w.frame.Add(points[:room], w.size):]; len(points) > 0 {
				if err := w.sendFrame(); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// WriteMessage queues points that are already written, as a message of their
// own. It does not keep m.Data.
func (w *Writer) WriteMessage(m Message) error {
	return w.whileOpen(func() error {
		if err := w.sendFrame(); err != nil {
			return err
		}
		m.Data = bytes.Clone(m.Data)
		return w.pipe.send(m)
	})
}

// sendFrame sends the points gathered so far.
func (w *Writer) sendFrame() error {
	if w.frame.Points() == 0 {
		return nil
	}
	data := w.frame.Bytes()
	w.frame.Start(make([]byte, 0, len(data)), &point.Batch{})
	return w.pipe.send(Message{Data: data, Format: point.Binary})
}

// Flush returns once all that was written is learned and on disk.
func (w *Writer) Flush() error {
	return w.whileOpen(func() error {
		if err := w.sendFrame(); err != nil {
			return err
		}
		return w.pipe.flush()
	})
}

// Close flushes the writer and frees it.
func (w *Writer) Close() error {
	err := w.Flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.timer.Stop()
	w.pipe.stop()
	return err
}

// Learned returns what the daemon has acknowledged so far: the points of this
// writer, and the model's seen at the last of them.
func (w *Writer) Learned() wire.Learned { return w.pipe.flight.acknowledged() }
