package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
)

// queuePage is how many items share a page.
const queuePage = 64

// A queue is a first-in, first-out list whose items keep their numbers, so that
// a push or a pop changes one page.
type queue[T any] struct {
	first int // the number of items[0]
	items []T
	dirty map[int]bool
	code  func(*page.Coder, *T)
}

func (q *queue[T]) end() int { return q.first + len(q.items) }

// at returns item n, for reading.
func (q *queue[T]) at(n int) *T { return &q.items[n-q.first] }

func (q *queue[T]) set(n int, item T) {
	*q.at(n) = item
	if q.dirty == nil {
		q.dirty = map[int]bool{}
	}
	q.dirty[n/queuePage] = true
}

// push adds an item, and returns its number.
func (q *queue[T]) push(item T) int {
	q.items = append(q.items, item)
	q.set(q.end()-1, item)
	return q.end() - 1
}

func (q *queue[T]) pop() T {
	var none T
	item := q.items[0]
	q.set(q.first, none)
	q.first, q.items = q.first+1, q.items[1:]
	return item
}

// span returns the items of page n.
func (q *queue[T]) span(n int) []T {
	from, to := max(q.first, n*queuePage), min(q.end(), (n+1)*queuePage)
	if from >= to {
		return nil
	}
	return q.items[from-q.first : to-q.first]
}

func (q *queue[T]) pages() (numbers []int) {
	for n := q.first / queuePage; len(q.span(n)) > 0; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

const queueHead = "head"

func (q *queue[T]) save(put page.Put, all bool) {
	var numbers []int
	if all {
		numbers = q.pages()
	} else {
		numbers, q.dirty = slices.Sorted(maps.Keys(q.dirty)), nil
	}
	if len(numbers) > 0 {
		put(queueHead, page.Encode(func(c *page.Coder) { page.Int(c, &q.first) }))
	}
	for _, n := range numbers {
		var data []byte
		if items := q.span(n); len(items) > 0 {
			data = page.Encode(func(c *page.Coder) { page.List(c, &items, q.code) })
		}
		put(strconv.Itoa(n), data)
	}
}

// load reads what save wrote. No pages at all are an empty queue.
func (q *queue[T]) load(pages page.Set) error {
	if len(pages) == 0 {
		return nil
	}
	err := pages.Decode(queueHead, func(c *page.Coder) {
		page.Int(c, &q.first)
		c.Check(q.first >= 0 && q.first+len(pages)*queuePage > 0, "a bad start")
	})
	for i := 0; err == nil && i < len(pages)-1; i++ {
		n := q.first/queuePage + i
		err = pages.Decode(strconv.Itoa(n), func(c *page.Coder) {
			var items []T
			page.List(c, &items, q.code)
			q.items = append(q.items, items...)
			full := q.end() == (n+1)*queuePage
			c.Check(full || i == len(pages)-2 && q.end() < (n+1)*queuePage, "the wrong number of items")
		})
	}
	if err != nil {
		return fmt.Errorf("a queue: %w", err)
	}
	return nil
}
