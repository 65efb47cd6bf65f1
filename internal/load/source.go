package load

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A source is the text of one file.
type source struct {
	name string
	file *os.File // nil for standard input
	raw  countingReader
	text io.Reader

	pending []byte      // text that was read but not used, which comes first
	arrived chan []byte // the text of a pipe that is followed, or nil
	failure error       // why arrived was closed
	ended   bool
}

type countingReader struct {
	r io.Reader
	n atomic.Int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n.Add(int64(n))
	return n, err
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// sizeOf is the size of a file that can be read again, or -1.
func sizeOf(path string) int64 {
	if info, err := os.Stat(path); path != "-" && err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return -1
}

func openSource(path string, stdin io.Reader) (*source, error) {
	s := &source{name: displayName(path)}
	switch {
	case path != "-":
		file, err := os.Open(path)
		if err != nil {
			return nil, inFile(path, err)
		}
		s.file, s.raw.r = file, file
	case stdin != nil:
		s.raw.r = stdin
	default:
		s.raw.r = os.Stdin
	}
	s.text = transform.NewReader(&inflater{raw: bufio.NewReaderSize(&s.raw, partSize)}, unicode.BOMOverride(transform.Nop))
	return s, nil
}

// An inflater decompresses what starts as gzip does. It looks only when it is first
// read, since a pipe may keep it waiting.
type inflater struct {
	raw *bufio.Reader
	r   io.Reader
}

func (f *inflater) Read(p []byte) (int, error) {
	if f.r == nil {
		f.r = f.raw
		magic, err := f.raw.Peek(2)
		if string(magic) == "\x1f\x8b" {
			f.r, err = gzip.NewReader(f.raw)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
	}
	return f.r.Read(p)
}

func (s *source) close() {
	if s.file != nil {
		_ = s.file.Close() // it was only read
	}
}

// follow reads ahead, so that fill can tell when a pipe has gone quiet and can be
// cancelled. A read of standard input cannot be, so the goroutine may outlast ctx.
func (s *source) follow(ctx context.Context) {
	s.arrived = make(chan []byte, 64)
	go func() {
		defer close(s.arrived)
		for s.failure == nil {
			buf := make([]byte, 4096)
			var n int
			n, s.failure = s.text.Read(buf)
			select {
			case s.arrived <- buf[:n]:
			case <-ctx.Done():
				s.failure = ctx.Err()
			}
		}
	}()
}

// forever is the patience of a fill that waits until its buffer is full.
const forever = -1

// fill appends text until buf is full or the text ends, or until the first text
// from a followed pipe has waited for as long as patience.
func (s *source) fill(ctx context.Context, buf []byte, patience time.Duration) ([]byte, error) {
	var deadline <-chan time.Time
	for start := len(buf); len(buf) < cap(buf) && !s.done(); {
		room := buf[len(buf):cap(buf)]
		var n int
		var err error
		switch {
		case len(s.pending) > 0:
			n = copy(room, s.pending)
			s.pending = s.pending[n:]
		case s.arrived == nil:
			n, err = s.text.Read(room)
		default:
			if deadline == nil && len(buf) > start && patience != forever {
				deadline = time.After(patience)
			}
			err = s.await(ctx, deadline)
		}
		switch buf = buf[:len(buf)+n]; {
		case err == nil:
		case errors.Is(err, errQuiet):
			return buf, nil
		case errors.Is(err, io.EOF):
			s.ended = true
		case errors.Is(err, io.ErrUnexpectedEOF):
			return buf, faultf(s.name, "the compressed data is cut short")
		default:
			return buf, inFile(s.name, err)
		}
	}
	return buf, nil
}

// done reports whether all the text has been handed out.
func (s *source) done() bool { return s.ended && len(s.pending) == 0 }

var errQuiet = errors.New("nothing more has arrived")

func (s *source) await(ctx context.Context, deadline <-chan time.Time) error {
	select {
	case text, ok := <-s.arrived:
		if !ok {
			return s.failure
		}
		s.pending = text
		return nil
	case <-deadline:
		return errQuiet
	case <-ctx.Done():
		return ctx.Err()
	}
}
