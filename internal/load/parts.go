package load

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/margin/margin/point"
)

const (
	// A part has at most about partSize bytes and partLines lines, which keeps its text and points within a core's cache.
	partSize, partLines = 128 << 10, 2048
	// maxParts bounds the parts in flight. More decoders would only wait for the
	// one consumer.
	maxParts = 6
	// livePatience is how long a point from a pipe waits for others to join it.
	livePatience = 5 * time.Millisecond
)

// A part is a stretch of whole points on its way from the file to the consumer.
type part struct {
	text    []byte
	line    int   // on which text starts
	read    int64 // bytes of the file read by its end
	batch   point.Batch
	bad     []*point.Error // the first few points skipped
	skipped int64
	err     error
	decoded chan struct{}
	busy    <-chan struct{} // unless nil, the part may be filled again only once this closes
}

// cut sends the source's parts in order, each already being decoded, and takes
// them back through free. The last may carry only an error.
func (r *reader) cut(ctx context.Context, parts chan<- *part, free <-chan *part) {
	defer close(parts)
	var rest []byte
	closed := false // the text so far ends with a bracket that closes a list
	for line, size := r.form.Line, partSize; !r.src.done() || len(rest) > 0; {
		var p *part
		select {
		case p = <-free:
		case <-ctx.Done():
			return
		}
		if p.busy != nil {
			<-p.busy
		}
		n, err := r.fillPart(ctx, p, rest, line, size)
		if text := bytes.TrimRight(p.text, " \t\r\n\x1a"); len(text) > 0 {
			closed = text[len(text)-1] == ']'
		}
		if err == nil && r.src.done() && r.form.List && !closed {
			err = faultf(r.src.name, "the JSON array has no closing ]; the file may be cut short")
		}
		n = r.form.Bound(p.text[:n])
		rest, p.text, p.read = append(rest[:0], p.text[n:]...), p.text[:n], r.src.raw.n.Load()
		if p.err = err; err != nil {
			p.decoded <- struct{}{}
			parts <- p
			return
		}
		p.line = line
		line += bytes.Count(p.text, []byte{r.form.LineEnd})
		if line-p.line > partLines/4 {
			size = min(partSize, len(p.text)/(line-p.line)*partLines)
		}
		go r.decode(p)
		parts <- p
	}
}

// fillPart reads until p.text, which starts with rest, has a whole point, and
// returns the length of the whole points in it.
func (r *reader) fillPart(ctx context.Context, p *part, rest []byte, line, size int) (n int, err error) {
	patience := time.Duration(forever)
	if r.live {
		patience = livePatience
	}
	// After a long point, do not keep its memory, nor fill it with short ones.
	if cap(p.text) > 4*partSize && len(rest) < partSize {
		p.text, p.batch = nil, point.Batch{}
	}
	p.text = append(slices.Grow(p.text[:0], partSize), rest...)
	if r.form.Format == point.ARFF { // whose parts are bounded, and so may leave whole points
		if n = r.form.Cut(p.text); n > 0 {
			return n, nil
		}
	}
	for {
		if len(p.text) == cap(p.text) {
			p.text = slices.Grow(p.text, min(len(p.text), 1<<20))
		}
		if p.text, err = r.fillTo(ctx, p.text, size, patience); err != nil || r.src.done() {
			return len(p.text), err
		}
		if n = r.form.Cut(p.text); n > 0 {
			return n, nil
		}
		if len(p.text) > point.MaxLine {
			return 0, r.tooLong(line)
		}
	}
}

// fillTo fills text up to so many bytes, or if it has those, up to its capacity.
func (r *reader) fillTo(ctx context.Context, text []byte, size int, patience time.Duration) ([]byte, error) {
	if len(text) >= size {
		size = cap(text)
	}
	filled, err := r.src.fill(ctx, text[:len(text):min(size, cap(text))], patience)
	return text[:len(filled)], err
}

func (r *reader) tooLong(line int) error {
	cause := "a quote in it is never closed"
	if r.form.Format == point.JSON {
		cause = "a bracket in it is never closed; save a table as records, one object a point"
	}
	return inFile(r.src.name, &point.Error{Line: line, Limit: true,
		Message: fmt.Sprintf("the point is longer than %d MiB, or %s", point.MaxLine>>20, cause)})
}

func (r *reader) decode(p *part) {
	p.bad, p.skipped = p.bad[:0], 0
	var skip func(*point.Error)
	if r.o.SkipBad {
		skip = p.skip
	}
	if err := p.batch.DecodePart(r.form, p.text, p.line, skip); err != nil {
		p.err = err
	}
	p.decoded <- struct{}{}
}

func (p *part) skip(err *point.Error) {
	// Decoding and checking each bring their first few.
	if p.skipped++; len(p.bad) < maxReported || err.Line < p.bad[len(p.bad)-1].Line {
		at, _ := slices.BinarySearchFunc(p.bad, err.Line+1, func(e *point.Error, line int) int { return e.Line - line })
		p.bad = slices.Insert(p.bad, at, err)
		p.bad = p.bad[:min(len(p.bad), maxReported)]
	}
}

// eachPart gives use the source's parts in order, decoded ahead on other cores.
func (r *reader) eachPart(ctx context.Context, use func(*part) error) error {
	n := min(runtime.GOMAXPROCS(0)+2, maxParts)
	parts, free := make(chan *part, n), make(chan *part, n)
	for range n {
		free <- &part{decoded: make(chan struct{}, 1)}
	}
	inner, stop := context.WithCancel(ctx)
	go r.cut(inner, parts, free)
	// Decoders call the options' functions, so none may outlast this call.
	defer func() {
		stop()
		for p := range parts {
			<-p.decoded
		}
	}()
	for p := range parts {
		<-p.decoded
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := use(p); err != nil {
			return err
		}
		p.busy = r.busy
		free <- p
	}
	return ctx.Err()
}
