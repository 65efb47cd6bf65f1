package page

import (
	"fmt"
	"slices"
	"strconv"
)

// A Queue is a first-in, first-out list whose items keep their numbers, so that
// a push or a pop changes one page. Its zero value is empty.
type Queue[T any] struct {
	first int // the number of items[0]
	items []T
	room  []T // the array that items lies at the end of
	// The store holds the items from savedFirst up to savedEnd, and changed has the
	// number of one in each stretch of queueGrain that was set since.
	savedFirst, savedEnd int
	changed              map[int]bool
}

// A Layout says how a [Queue] is stored.
type Layout[T any] struct {
	// PerPage is how many items share a page: a multiple of 16.
	PerPage int
	Code    func(*Coder, *T)
}

const (
	queueGrain = 16
	queueHead  = "head"
)

// Items returns the items, oldest first, for reading.
func (q *Queue[T]) Items() []T { return q.items }

// First returns the number of the oldest item.
func (q *Queue[T]) First() int { return q.first }

func (q *Queue[T]) end() int { return q.first + len(q.items) }

// At returns item n, for reading.
func (q *Queue[T]) At(n int) *T { return &q.items[n-q.first] }

// Set replaces item n.
func (q *Queue[T]) Set(n int, item T) {
	if *q.At(n) = item; n >= q.savedEnd {
		return
	}
	if q.changed == nil {
		q.changed = map[int]bool{}
	}
	q.changed[n-n%queueGrain] = true
}

// Push adds an item, and returns its number.
func (q *Queue[T]) Push(item T) int {
	if n := len(q.items); n == cap(q.items) {
		// The room of popped items is used again, unless it is too little to be worth the move, or too much to keep.
		if popped := len(q.room) - n; popped > n/8 && popped <= n+queueGrain {
			copy(q.room, q.items)
			clear(q.room[n:])
		} else {
			q.room = slices.Grow([]T(nil), n+n/2+1)
			q.room = q.room[:cap(q.room)]
			copy(q.room, q.items)
		}
		q.items = q.room[:n]
	}
	q.items = append(q.items, item)
	return q.end() - 1
}

// Pop removes the oldest item.
func (q *Queue[T]) Pop() T {
	var none T
	item := q.items[0]
	q.items[0] = none
	q.first, q.items = q.first+1, q.items[1:]
	return item
}

// Compact frees the memory of the items that were popped.
func (q *Queue[T]) Compact() { q.items, q.room = append([]T(nil), q.items...), nil }

// span returns the items of page n.
func (q *Queue[T]) span(n, perPage int) []T {
	from, to := max(q.first, n*perPage), min(q.end(), (n+1)*perPage)
	if from >= to {
		return nil
	}
	return q.items[from-q.first : to-q.first]
}

// Save passes pages to put, under a prefix: all of them, or those that changed
// since the last such call. A queue that never held anything has none.
func (q *Queue[T]) Save(prefix string, l Layout[T], put Put, all bool) {
	var numbers []int
	if all {
		for n := q.first / l.PerPage; len(q.span(n, l.PerPage)) > 0; n++ {
			numbers = append(numbers, n)
		}
	} else {
		numbers = q.changedPages(l.PerPage)
	}
	if len(numbers) > 0 || all && q.first > 0 || !all && q.first != q.savedFirst {
		put(prefix+queueHead, Encode(func(c *Coder) { Int(c, &q.first) }))
	}
	for _, n := range numbers {
		var data []byte
		if items := q.span(n, l.PerPage); len(items) > 0 {
			data = Encode(func(c *Coder) { List(c, &items, l.Code) })
		}
		put(prefix+strconv.Itoa(n), data)
	}
	if !all {
		q.markSaved()
	}
}

func (q *Queue[T]) markSaved() { q.savedFirst, q.savedEnd, q.changed = q.first, q.end(), nil }

// changedPages returns, in order, the pages that differ from the stored ones.
func (q *Queue[T]) changedPages(perPage int) (numbers []int) {
	popped, pushed := [2]int{q.savedFirst, min(q.first, q.savedEnd)}, [2]int{max(q.first, q.savedEnd), q.end()}
	for _, items := range [][2]int{popped, pushed} {
		for n := items[0] / perPage; items[0] < items[1] && n*perPage < items[1]; n++ {
			numbers = append(numbers, n)
		}
	}
	for item := range q.changed {
		numbers = append(numbers, item/perPage)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Load fills an empty queue with what Save wrote.
func (q *Queue[T]) Load(prefix string, l Layout[T], pages Set) error {
	if pages[prefix+queueHead] == nil {
		return nil
	}
	err := pages.Decode(prefix+queueHead, func(c *Coder) {
		Int(c, &q.first)
		c.Check(q.first >= 0 && q.first+len(pages)*l.PerPage > 0, "a bad start")
	})
	for n := q.first / l.PerPage; err == nil && pages[prefix+strconv.Itoa(n)] != nil; n++ {
		err = pages.Decode(prefix+strconv.Itoa(n), func(c *Coder) {
			var items []T
			List(c, &items, l.Code)
			c.Check(q.end() >= n*l.PerPage && q.end()+len(items) <= (n+1)*l.PerPage, "the wrong number of items")
			q.items = append(q.items, items...)
		})
	}
	if err != nil {
		return fmt.Errorf("a queue: %w", err)
	}
	q.markSaved()
	return nil
}
