package online

import (
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// pageRows is how many rows of a confusion matrix share a page.
const pageRows = 32

// confusion counts answers. Row k is for the points of class k: first those
// that had no answer, then those answered with each class. It ends at its last
// count, so a new class changes no other row.
type confusion struct {
	rows  [][]int64
	dirty [(MaxClasses + pageRows) / pageRows]bool
}

func (c *confusion) addClass() {
	c.dirty[len(c.rows)/pageRows] = true
	c.rows = append(c.rows, nil)
}

func (c *confusion) add(class, answer int) {
	if answer+1 >= len(c.rows[class]) {
		c.rows[class] = vec.Extend(c.rows[class], answer+2, 0)
	}
	c.rows[class][answer+1]++
	c.dirty[uint(class)/pageRows] = true
}

// removeClass follows a removal, and returns how many points are left, and how many of those were
// answered rightly. An answer with a class that is retired counts as none.
func (c *confusion) removeClass(r learner.Removal) (points, hits int64) {
	old := c.rows
	c.rows = make([][]int64, len(old)-1)
	for class, row := range old {
		for i, n := range row {
			if class, answer := r.Renumber(class), r.Renumber(i-1); class != learner.NoClass && n > 0 {
				c.rows[class] = vec.Extend(c.rows[class], answer+2, 0)
				c.rows[class][answer+1] += n
				points, hits = points+n, hits+n*int64(vec.Count(class == answer))
			}
		}
	}
	return points, hits
}

// report returns the scores and the matrix, in the order of the labels.
func (c *confusion) report(cs *classes) ([]ClassScore, [][]int64) {
	n := len(cs.labels)
	scores, matrix, answered := make([]ClassScore, n), make([][]int64, n), make([]int64, n)
	for class, row := range c.rows {
		place := cs.rank[class]
		matrix[place] = make([]int64, n)
		scores[place].Class = cs.labels[class]
		for i, points := range row {
			scores[place].Count += points
			if i > 0 {
				matrix[place][cs.rank[i-1]] = points
				answered[cs.rank[i-1]] += points
			}
		}
	}
	for place := range scores {
		s, hits := &scores[place], matrix[place][place]
		s.Precision, s.Recall = vec.Ratio(hits, answered[place]), vec.Ratio(hits, s.Count)
	}
	return scores, matrix
}

func (c *confusion) walk(w *learner.Walker, classes int) {
	if w.Loading() {
		c.rows = make([][]int64, classes)
	}
	for n := 0; n*pageRows < classes; n++ {
		w.VisitIf(&c.dirty[n], "confusion/"+strconv.Itoa(n), func(p *page.Coder) {
			for class := n * pageRows; class < min((n+1)*pageRows, classes); class++ {
				page.List(p, &c.rows[class], func(p *page.Coder, points *int64) { learner.CodeCounts(p, points) })
				p.Check(len(c.rows[class]) <= classes+1, "an answer that is no class")
			}
		})
	}
}
