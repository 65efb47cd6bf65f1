package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// lateLabels checks that the rows of a file which are only an id and a label
// name points that wait, so that an id that has expired is a bad row like any other.
type lateLabels struct {
	ask    func(ids []string) ([]bool, error)
	once   bool // the file is sent once
	others func(*point.Batch, int) error

	waits map[string]bool // of the ids asked about last
	used  map[string]bool
}

func (l *lateLabels) check(batch *point.Batch, i int) error {
	p := &batch.Points[i]
	if err := l.others(batch, i); err != nil || !model.IsLateLabel(p) {
		return err
	}
	if !l.once {
		return usage("a point is forgotten once it has its label, so a file of ids and labels takes no --epochs")
	}
	id := p.IDText()
	if _, known := l.waits[id]; !known {
		if err := l.lookUp(batch.Points[i:]); err != nil {
			return err
		}
	}
	if !l.waits[id] || l.used[id] {
		return &point.Error{Line: p.Line, Message: fmt.Sprintf("no point with the id %q waits for a label: it was never classified, or has had its label, or its time ran out; remove the row", id)}
	}
	if l.used == nil {
		l.used = map[string]bool{}
	}
	l.used[strings.Clone(id)] = true
	return nil
}

func (l *lateLabels) lookUp(points []point.Point) error {
	ids := make([]string, len(points))
	for i := range points {
		ids[i] = strings.Clone(points[i].IDText())
	}
	waits, err := l.ask(ids)
	l.waits = make(map[string]bool, len(waits))
	for i, waiting := range waits {
		l.waits[ids[i]] = waiting
	}
	return err
}

// waiting asks which ids wait for a label.
func (c *learnCmd) waiting(ctx context.Context, conn *client.Client, ids []string) ([]bool, error) {
	waits, err := conn.Waiting(ctx, c.name(), ids)
	if errors.Is(err, client.ErrNoDaemon) {
		// One has just answered, and to an account that does not import a subject NATS says the same.
		err = fmt.Errorf("nothing answers on %s; either this user may not publish there, or the daemon has stopped", c.Prefix.Model(wire.Waits, c.name()))
	}
	if err != nil {
		return nil, fmt.Errorf("sent no point, since it is not known which ids wait for a label: %w", err)
	}
	return waits, nil
}
