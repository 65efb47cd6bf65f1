package fit

import (
	"errors"

	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// noAnswer is served by a model that has seen no class. It names none, so it counts as wrong.
const noAnswer = " "

// A delay answers each point as it comes, and holds it back from learning until
// so many more have been answered.
type delay struct {
	points  int
	asker   model.Asker
	waiting []answered // oldest first
}

type answered struct {
	point  point.Batch // of one point
	served string
}

// pass answers the points of a batch, and gives learn each point whose label is then due.
func (d *delay) pass(m *model.Model, batch *point.Batch, learn func(*point.Batch, []string) error) error {
	var kept point.Batch // since the batch's own memory is used again
	if err := kept.Decode(batch.AppendFrame(nil), point.Options{Format: point.Binary, Stored: true}); err != nil {
		return err
	}
	for i := range kept.Points {
		a := answered{served: noAnswer}
		a.point.Points, a.point.Columns, a.point.LabelName, a.point.AfterLabel = kept.Points[i:i+1], kept.Columns, kept.LabelName, kept.AfterLabel
		err := d.asker.Each(m, &a.point, model.Question{}, func(_ int, answer *wire.Answer) error {
			a.served = answer.Label.String()
			return nil
		})
		if err != nil && !errors.Is(err, online.ErrNoClass) {
			return err
		}
		m.Notice(&a.point, 0)
		d.waiting = append(d.waiting, a)
		if err := d.release(d.points, learn); err != nil {
			return err
		}
	}
	return nil
}

// release gives learn the oldest points, until no more than keep are waiting.
func (d *delay) release(keep int, learn func(*point.Batch, []string) error) error {
	for ; len(d.waiting) > keep; d.waiting = d.waiting[1:] {
		if err := learn(&d.waiting[0].point, []string{d.waiting[0].served}); err != nil {
			return err
		}
	}
	return nil
}
