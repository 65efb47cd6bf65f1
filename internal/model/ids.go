package model

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// recentIDs holds the verdicts of a model's latest messages with an id. It is
// committed with the model, so a message is learned once whatever is retried.
// An id that is not yet old is never forgotten.
type recentIDs struct {
	receipts page.Queue[keptReceipt]
	// periods date the receipts. Those from before the first period are old.
	periods page.Queue[period]
	index   idIndex
}

// A receipt is what a learn was answered.
type receipt struct {
	learned int
	seen    int64
}

// An idHash stands for an id of any length. With 96 bits, two never meet.
type idHash [3]uint32

// A keptReceipt is a receipt and its id, in 20 bytes.
type keptReceipt struct {
	id idHash
	// counts holds learned in its lowest learnedBits, and seen above them.
	counts [2]uint32
}

// learnedBits has room for the most points in a message.
const learnedBits = 21

func keepReceipt(id idHash, r receipt) keptReceipt {
	counts := uint64(r.seen)<<learnedBits | uint64(r.learned)
	return keptReceipt{id, [2]uint32{uint32(counts), uint32(counts >> 32)}}
}

func (k *keptReceipt) receipt() receipt {
	counts := uint64(k.counts[1])<<32 | uint64(k.counts[0])
	return receipt{int(counts & (1<<learnedBits - 1)), int64(counts >> learnedBits)}
}

// A period is the receipts from number first on, all added within periodLength of start.
type period struct {
	first int
	start int64
}

const (
	periodLength  = time.Minute
	periodsPrefix = "t/"
)

// old returns the time from which the period's ids are old.
func (p *period) old() int64 { return p.start + int64(periodLength+wire.IDLife) }

// Format 1 stored 128 bits of a hash, of which the first 96 are read.
var receiptsLayout = page.Layout[keptReceipt]{PerPage: 64, Code: func(c *page.Coder, k *keptReceipt) {
	low, high, r := uint64(k.id[1])<<32|uint64(k.id[0]), uint64(k.id[2]), k.receipt()
	page.Int(c, &low)
	page.Int(c, &high)
	c.Count(&r.learned, 1<<learnedBits-1)
	page.Int(c, &r.seen)
	if c.Reading() {
		*k = keepReceipt(idHash{uint32(low), uint32(low >> 32), uint32(high)}, r)
	}
}}

var periodsLayout = page.Layout[period]{PerPage: 64, Code: func(c *page.Coder, p *period) {
	page.Int(c, &p.first)
	page.Int(c, &p.start)
}}

func newRecentIDs() *recentIDs { return new(recentIDs) }

func hashID(id string) idHash {
	sum := sha256.Sum256([]byte(id))
	return idHash{binary.LittleEndian.Uint32(sum[:]), binary.LittleEndian.Uint32(sum[4:]), binary.LittleEndian.Uint32(sum[8:])}
}

func (r *recentIDs) count() int { return len(r.receipts.Items()) }

func (r *recentIDs) find(id string) (receipt, bool) {
	if id != "" {
		if kept := r.index.find(&r.receipts, hashID(id)); kept != nil {
			return kept.receipt(), true
		}
	}
	return receipt{}, false
}

// add keeps the receipt of an id that has none.
func (r *recentIDs) add(id string, answered receipt, now int64) {
	r.dateUndated(now)
	n := r.receipts.Push(keepReceipt(hashID(id), answered))
	r.index.add(&r.receipts, n)
	if periods := r.periods.Items(); len(periods) == 0 || now >= periods[len(periods)-1].start+int64(periodLength) {
		r.periods.Push(period{n, now})
	}
	r.forgetOld(now, wire.RecentIDs)
}

// undated reports whether the ids are of format 1, which stored no times.
func (r *recentIDs) undated() bool {
	return r.count() > 0 && r.periods.First() == 0 && len(r.periods.Items()) == 0
}

func (r *recentIDs) dateUndated(now int64) {
	if r.undated() {
		r.periods.Push(period{r.receipts.First(), now})
	}
}

// forgetOld forgets old ids, but for those among the latest keep of all.
func (r *recentIDs) forgetOld(now int64, keep int) {
	r.dateUndated(now)
	for len(r.periods.Items()) > 0 && r.periods.Items()[0].old() <= now {
		r.periods.Pop()
	}
	n := r.count() - keep
	if periods := r.periods.Items(); len(periods) > 0 {
		n = min(n, periods[0].first-r.receipts.First())
	}
	for range n {
		r.index.removeOldest(&r.receipts)
		r.receipts.Pop()
	}
	if n > r.count()/4 {
		r.receipts.Compact()
		r.index.rebuild(&r.receipts)
	}
}

// firstOld returns a time from which [recentIDs.forgetOld] has work to do, or 0.
func (r *recentIDs) firstOld() int64 {
	switch periods := r.periods.Items(); {
	case r.count() == 0:
		return 0
	case len(periods) == 0 || periods[0].first > r.receipts.First():
		return 1
	default:
		return periods[0].old()
	}
}

// size counts each id's receipt and its place in the index.
func (r *recentIDs) size() int64 { return 28 * int64(r.count()) }

func (r *recentIDs) save(put page.Put, all bool) {
	r.receipts.Save("", receiptsLayout, put, all)
	r.periods.Save(periodsPrefix, periodsLayout, put, all)
}

func loadRecentIDs(pages page.Set) (*recentIDs, error) {
	r := newRecentIDs()
	if err := r.receipts.Load("", receiptsLayout, pages); err != nil {
		return nil, err
	}
	r.index.rebuild(&r.receipts)
	return r, r.periods.Load(periodsPrefix, periodsLayout, pages)
}
