package engine

import (
	"github.com/margin/margin/internal/model"
)

// A loan is where two lanes meet: one model's turn in an entry needs a copy of another.
//
//  1. The lender makes the copy just before its own turn in that entry. So the copy
//     is the same on every replica, and waits only for earlier entries.
//  2. The borrower has its turn once the copy is made.
//  3. The lender goes on once that turn is on disk. So after a crash, a borrower that
//     has the turn again finds the lender no further than it was.
type loan struct {
	lender, borrower *lane
	from             string      // the model, of the lender's group
	copy             *model.Copy // nil until it is made, and once it is used
}

// arrangeLoans makes the loans of an entry, before any of its other jobs. A lane is
// party to one at most, so no two can wait for each other. A message that gets none is refused.
func (e *Engine) arrangeLoans(f *flight) {
	var parties map[string]bool
	for i := range f.entry.Messages {
		m := &f.entry.Messages[i]
		from := model.Lender(m)
		if from == "" || from == m.Model {
			continue
		}
		if parties == nil {
			parties = map[string]bool{}
		}
		// Even a message that gets none counts, so that a fleet founded later changes nothing for other lanes.
		lender, borrower := e.laneName(from), e.laneName(m.Model)
		taken := parties[lender] || parties[borrower]
		if parties[lender], parties[borrower] = true, true; taken || e.passed(lender, f) || e.passed(borrower, f) {
			continue
		}
		l := &loan{lender: e.lane(lender), borrower: e.lane(borrower), from: from}
		e.job(l.borrower, f).borrows = l
		e.job(l.lender, f).lends = l
		e.enqueue(l.lender)
	}
}

// ready reports whether the lane has a task that waits for no other lane.
func (l *lane) ready() bool {
	if l.asked || l.jobs.len() == 0 || l.lending {
		return l.asked
	}
	j := l.jobs.at(0)
	return j.lends != nil || j.borrows == nil || j.borrows.copy != nil
}

// lent takes the copy that a lane has made.
func (e *Engine) lent(l *lane, t *Task) {
	made := t.lends
	// A lane that borrows from itself is saved as one.
	made.copy, l.jobs.at(0).lends, l.lending = t.Copy, nil, made.borrower != l
	e.enqueue(made.borrower)
}

// used is for a loan whose borrower has had its turn.
func (e *Engine) used(done *loan) {
	done.copy = nil
	if l := done.borrower; l != done.lender {
		l.loans = append(l.loans, done)
	}
}

// repay lets lenders go on.
func (e *Engine) repay(loans ...*loan) {
	for _, done := range loans {
		done.lender.lending = false
		e.rest(done.lender)
	}
}
