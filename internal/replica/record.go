package replica

import (
	"errors"
	"fmt"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
)

// recordFormat is the first byte of every record. What follows it may change
// only with a new value, beside which the old ones stay readable.
const recordFormat = 2

var errNewerRecord = errors.New("the stream was written by a newer margin; upgrade this daemon")

// A record is one message of the stream: an entry, and what its origin tells
// the other replicas.
type record struct {
	fingerprint string
	entry.Entry
	// announced is the sequence number up to which the origin has published the
	// events and answers of its own entries.
	announced uint64
	votes     []vote
}

// codeFormat1 writes or reads all but the usage, which format 2 added.
func (r *record) codeFormat1(c *page.Coder) {
	c.Text(&r.fingerprint)
	r.Code(c)
	page.Int(c, &r.announced)
	page.List(c, &r.votes, func(c *page.Coder, v *vote) {
		page.Int(c, &v.sequence)
		c.Text(&v.digest)
		page.Int(c, &v.started)
	})
}

func (r *record) code(c *page.Coder) {
	r.codeFormat1(c)
	known := r.Usage != nil
	if c.Bool(&known); known {
		if c.Reading() {
			r.Usage = new(entry.Usage)
		}
		r.Usage.Code(c)
	}
}

func (r *record) appendTo(dst []byte) []byte { return page.Append(append(dst, recordFormat), r.code) }

// parseRecord returns a record that points into data.
func parseRecord(data []byte) (*record, error) {
	switch {
	case len(data) > 0 && data[0] > recordFormat && data[0] < ' ': // text is no later format
		return nil, errNewerRecord
	case len(data) == 0 || data[0] == 0 || data[0] > recordFormat:
		return nil, fmt.Errorf("%w: it is not an entry", page.ErrDamaged)
	}
	r := new(record)
	if data[0] == 1 {
		return r, page.Decode(data[1:], r.codeFormat1)
	}
	return r, page.Decode(data[1:], r.code)
}
