package model

import (
	"math/bits"

	"github.com/margin/margin/internal/page"
)

// An idIndex finds a receipt by its id. It is a hash table with linear probing
// whose cells hold only a receipt's number, so it takes a fifth of what a map would.
// A cell is 0, or the lowest 31 bits of a number with the bit above them set.
type idIndex []uint32

type receipts = page.Queue[keptReceipt]

const cellInUse = 1 << 31

func receiptIn(q *receipts, cell uint32) *keptReceipt {
	return &q.Items()[(cell-uint32(q.First()))&(cellInUse-1)]
}

func (x idIndex) wrap(i uint32) uint32 { return i & uint32(len(x)-1) }

func (x idIndex) find(q *receipts, id idHash) *keptReceipt {
	for i := x.wrap(id[0]); len(x) > 0 && x[i] != 0; i = x.wrap(i + 1) {
		if kept := receiptIn(q, x[i]); kept.id == id {
			return kept
		}
	}
	return nil
}

// add enters receipt n, which is the latest.
func (x *idIndex) add(q *receipts, n int) {
	if len(q.Items()) > len(*x)/5*4 {
		x.rebuild(q)
	} else {
		x.place(q, n)
	}
}

func (x idIndex) place(q *receipts, n int) {
	i := x.wrap(q.At(n).id[0])
	for x[i] != 0 {
		i = x.wrap(i + 1)
	}
	x[i] = uint32(n) | cellInUse
}

func (x *idIndex) rebuild(q *receipts) {
	count := len(q.Items())
	*x = make(idIndex, 1<<bits.Len(uint(count+count/4+1)))
	for i := range count {
		x.place(q, q.First()+i)
	}
}

// removeOldest takes out the first receipt, which is still in the queue.
func (x idIndex) removeOldest(q *receipts) {
	hole := x.wrap(q.Items()[0].id[0])
	for x[hole] != uint32(q.First())|cellInUse {
		hole = x.wrap(hole + 1)
	}
	// Each later cell of the run moves back, unless that would put it before its home.
	for i := x.wrap(hole + 1); x[i] != 0; i = x.wrap(i + 1) {
		if home := receiptIn(q, x[i]).id[0]; x.wrap(i-home) >= x.wrap(i-hole) {
			x[hole], hole = x[i], i
		}
	}
	x[hole] = 0
}
