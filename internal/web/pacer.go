package web

import (
	"maps"
	"sync"
	"time"

	"github.com/margin/margin/internal/model"
)

const (
	// restFactor keeps all open pages together to a fiftieth of one core.
	restFactor = 50
	// A page that has not asked for so long is taken to be closed.
	closedAfter = 5 * time.Second
)

// A pacer makes the page's costly reads one at a time, and answers with the
// last result until a rest in proportion to its cost is over. A busy daemon
// makes each read slower, and so is read less often.
type pacer struct {
	mu      sync.Mutex
	now     func() time.Time
	results map[question]*result
}

// A question is what a page asks. The zero question asks for the list of models.
type question struct {
	model, learner string
	// exact is "1" or "0" if the reader has said whether to add the exact SVM.
	exact string
	width int
}

type result struct {
	edition      model.Edition
	listing      *listing
	view         *modelView
	cost         time.Duration // of the last read
	fresh, asked time.Time     // until when it is served, and when it last was
}

func newPacer() *pacer { return &pacer{now: time.Now, results: map[question]*result{}} }

// get returns the result for a question, having read update it if it is stale or of another edition.
func (p *pacer) get(q question, edition model.Edition, read func(*result) error) (result, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	start := p.now()
	maps.DeleteFunc(p.results, func(_ question, r *result) bool { return start.Sub(r.asked) > closedAfter })
	r := p.results[q]
	if r == nil || r.edition != edition {
		r = &result{edition: edition}
	}
	if !start.Before(r.fresh) {
		if err := read(r); err != nil {
			return result{}, err
		}
		p.results[q] = r
		// The lesser of two costs, or one stall would freeze the picture for long.
		end := p.now()
		r.fresh = end.Add(min(r.cost, end.Sub(start)) * restFactor * time.Duration(len(p.results)))
		r.cost = end.Sub(start)
	}
	r.asked = p.now()
	return *r, nil
}
