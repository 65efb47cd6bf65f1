package model

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// recentIDs holds the verdicts of a model's latest messages with an id. It is
// committed with the model, so a message is learned once whatever is retried.
type recentIDs struct {
	page.Queue[receipt]
	numbers map[idHash]int
}

// An idHash stands for an id of any length. With 128 bits, two never meet.
type idHash [2]uint64

// A receipt is what a learn was answered.
type receipt struct {
	id      idHash
	learned int
	seen    int64
}

var idsLayout = page.Layout[receipt]{PerPage: 64, Code: func(c *page.Coder, r *receipt) {
	page.Int(c, &r.id[0])
	page.Int(c, &r.id[1])
	page.Int(c, &r.learned)
	page.Int(c, &r.seen)
}}

func newRecentIDs() *recentIDs { return &recentIDs{numbers: map[idHash]int{}} }

func hashID(id string) idHash {
	sum := sha256.Sum256([]byte(id))
	return idHash{binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])}
}

func (r *recentIDs) find(id string) (receipt, bool) {
	if id != "" {
		if n, ok := r.numbers[hashID(id)]; ok {
			return *r.At(n), true
		}
	}
	return receipt{}, false
}

func (r *recentIDs) add(id string, answered receipt) {
	answered.id = hashID(id)
	r.numbers[answered.id] = r.Push(answered)
	if len(r.Items()) > wire.RecentIDs {
		delete(r.numbers, r.Pop().id)
	}
}

// size counts each id's receipt and its place in the map.
func (r *recentIDs) size() int64 { return 64 * int64(len(r.Items())) }

func loadRecentIDs(pages page.Set) (*recentIDs, error) {
	r := newRecentIDs()
	err := r.Load("", idsLayout, pages)
	for i, answered := range r.Items() {
		r.numbers[answered.id] = r.First() + i
	}
	return r, err
}
