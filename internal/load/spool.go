package load

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/margin/margin/point"
)

// A spool keeps points as binary frames: in memory up to a limit, and past it in
// a temporary file that has no name, so that nothing is left after a crash.
type spool struct {
	limit  int    // of buf
	buf    []byte // the blocks that are not in the file
	file   *os.File
	size   int64 // of the file
	points int64
	weight int64 // about how much memory the points take once decoded

	// The open block:
	layout int
	keys   []uint64
	frame  point.FrameWriter
}

// A block is a stretch of a spool. Its frame has no names, which could outweigh
// its points; it gives the number of its layout in their place.
type block struct {
	layout int
	keys   []uint64 // one for each point while they are being shuffled
	batch  point.Batch
	data   []byte
}

const (
	blockHeader = 12       // the layout, the number of keys and the frame's length
	blockSize   = 32 << 10 // a block takes points until it has this many bytes
	blockWeight = 1024     // of a block without points
)

func weightOf(p *point.Point) int64 {
	weight := 192 + 20*len(p.Values) + len(p.Label) + len(p.ID)
	for i := range p.Fields {
		weight += 80 + len(p.Fields[i].Name) + len(p.Fields[i].Text)
	}
	return int64(weight)
}

// add appends points, and their keys if they have any.
func (s *spool) add(layout int, keys []uint64, points []point.Point) error {
	if layout != s.layout {
		if err := s.seal(); err != nil {
			return err
		}
	}
	if s.frame.Points() == 0 {
		s.frame.Start(s.frame.Bytes()[:0], &point.Batch{})
	}
	s.frame.Add(points, math.MaxInt)
	s.layout, s.keys, s.points = layout, append(s.keys, keys...), s.points+int64(len(points))
	for i := range points {
		s.weight += weightOf(&points[i])
	}
	if len(s.frame.Bytes()) >= blockSize {
		return s.seal()
	}
	return nil
}

// seal ends the open block.
func (s *spool) seal() error {
	frame := s.frame.Bytes()
	if s.frame.Points() == 0 {
		return nil
	}
	for _, n := range [...]int{s.layout, len(s.keys), len(frame)} {
		s.buf = binary.LittleEndian.AppendUint32(s.buf, uint32(n))
	}
	for _, key := range s.keys {
		s.buf = binary.LittleEndian.AppendUint64(s.buf, key)
	}
	s.buf = append(s.buf, frame...)
	if cap(frame) > 8*max(s.limit, blockSize) {
		frame = nil
	}
	s.frame.Start(frame[:0], &point.Batch{})
	s.keys, s.weight = s.keys[:0], s.weight+blockWeight
	if len(s.buf) > s.limit {
		return s.flush()
	}
	return nil
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "margin-points-"); err != nil {
			return spoolError(err)
		}
		_ = os.Remove(s.file.Name()) // where an open file cannot be removed, close does it
	}
	if _, err = s.file.Write(s.buf); err != nil {
		return spoolError(err)
	}
	s.size += int64(len(s.buf))
	if s.buf, s.limit = s.buf[:0], min(s.limit, partSize); cap(s.buf) > 8*max(s.limit, blockSize) {
		s.buf = nil
	}
	return nil
}

// freeBuffers gives up the buffers of a spool that is complete but has to wait.
func (s *spool) freeBuffers() error {
	err := s.seal()
	s.buf, s.keys, s.frame = slices.Clone(s.buf), nil, point.FrameWriter{}
	return err
}

func spoolError(err error) error {
	return fmt.Errorf("keeping the points in a temporary file: %w; set TMPDIR to a folder with room", err)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // its contents are no longer wanted
		_ = os.Remove(s.file.Name())
	}
	*s = spool{}
}

// each decodes the blocks in order. Each is valid only during the call, unless
// kept is given: the nth block is then decoded into its nth place, which is made if need be.
func (s *spool) each(ctx context.Context, kept *[]*block, use func(*block) error) error {
	if err := s.seal(); err != nil {
		return err
	}
	var r io.Reader = bytes.NewReader(s.buf)
	if s.file != nil {
		r = io.MultiReader(bufio.NewReaderSize(io.NewSectionReader(s.file, 0, s.size), 32<<10), r)
	}
	b := new(block)
	for n, left := 0, s.points; left > 0; n++ {
		if kept != nil {
			if n == len(*kept) {
				*kept = append(*kept, new(block))
			}
			b = (*kept)[n]
		}
		if err := b.read(r); err != nil {
			return spoolError(err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		left -= int64(len(b.batch.Points))
		if err := use(b); err != nil {
			return err
		}
	}
	return nil
}

func (b *block) read(r io.Reader) error {
	var header [blockHeader]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	b.layout = int(binary.LittleEndian.Uint32(header[:]))
	keys, frame := int(binary.LittleEndian.Uint32(header[4:])), int(binary.LittleEndian.Uint32(header[8:]))
	b.data = slices.Grow(b.data[:0], 8*keys+frame)[:8*keys+frame]
	if _, err := io.ReadFull(r, b.data); err != nil {
		return err
	}
	b.keys = slices.Grow(b.keys[:0], keys)
	for i := range keys {
		b.keys = append(b.keys, binary.LittleEndian.Uint64(b.data[8*i:]))
	}
	return b.batch.Decode(b.data[8*keys:], point.Options{Format: point.Binary, Unlabelled: true, Stored: true})
}
