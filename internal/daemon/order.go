package daemon

import (
	"context"
	"encoding/json"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// promotePatience is how long a promote waits for the model that it copies to work off its queue.
const promotePatience = 30 * time.Second

// order returns what the config says of a model, for a promote or a rebuild.
func (d *Daemon) order(name string) model.Order {
	table := d.table(d.tableOf(name))
	if table.Source.Per != "" { // the stream is the fleet's, and no one model's
		return model.Order{Table: table.Spec}
	}
	return model.Order{Table: table.Spec, Stream: table.Source.Stream, Filter: table.Source.Subject}
}

// submitOrder queues a message with the order as its body.
func (d *Daemon) submitOrder(m *entry.Message, order model.Order) (err error) {
	if m.Data, err = json.Marshal(order); err != nil {
		return err
	}
	return d.intake.Submit(m)
}

// submitLater returns at once, and queues the message when its order is ready.
func (d *Daemon) submitLater(m *entry.Message, prepare func() (model.Order, error)) {
	go func() {
		order, err := prepare()
		if err == nil {
			err = d.submitOrder(m, order)
		}
		if err != nil {
			d.reports.turnedAway(m, err)
		}
	}()
}

func (d *Daemon) promote(m *entry.Message) error {
	order := d.order(m.Model)
	if err := wire.ParseRequest(m.Data, &order.PromoteRequest); err != nil {
		return err
	}
	if order.From == "" || order.From == m.Model {
		return wire.ErrBadInput.With(`name another model for %q to take its learning from, as in {"from":"trial"}`, m.Model)
	}
	if err := wire.CheckName(order.From); err != nil {
		return err
	}
	// From its promote on, a model waits for all that the other has queued, and so do its callers.
	near := func() bool { return d.engine().Queued(order.From) <= d.engine().Queued(m.Model)+replayStep }
	if d.scheduler.holds(near) {
		return d.submitOrder(m, order)
	}
	d.submitLater(m, func() (model.Order, error) {
		ctx, cancel := context.WithTimeout(context.Background(), promotePatience)
		defer cancel()
		_ = d.scheduler.await(ctx, near) // if it never is, the model must wait after all
		return order, nil
	})
	return nil
}

// rebuild returns at once, and queues the message when it has looked at the stream.
func (d *Daemon) rebuild(m *entry.Message) error {
	order := d.order(m.Model)
	if err := wire.ParseRequest(m.Data, &order.RebuildRequest); err != nil {
		return err
	}
	if order.Stream == "" {
		if _, err := d.engine().Model(m.Model); err != nil {
			return err
		}
		return wire.ErrWrongState.With("the config gives model %q no source stream of its own, so there is nothing to learn again", m.Model)
	}
	d.submitLater(m, func() (model.Order, error) {
		span, err := d.intake.Extent(context.Background(), order.Stream)
		if err != nil {
			return order, wire.ErrWrongState.With("cannot read the stream %s: %s", order.Stream, err)
		}
		order.First, order.Last, order.Holes = span.First, span.Last, span.Holes
		return order, nil
	})
	return nil
}
