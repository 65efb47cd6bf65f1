package daemon

import (
	"context"
	"errors"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

// natsEndpoints passes the requests of a [transport.Service], by NATS or by HTTP, to the daemon's handlers.
type natsEndpoints struct{ d *Daemon }

func fromNATS(r *transport.Request) request {
	return request{verb: r.Verb, model: r.Model, data: r.Data, contentType: r.ContentType, learner: r.Learner, explain: r.Explain, readOnly: r.ReadOnly}
}

func (n natsEndpoints) classify(_ context.Context, r *transport.Request) error {
	return n.d.classify(fromNATS(r), r)
}

func (n natsEndpoints) change(_ context.Context, r *transport.Request) error {
	return n.d.change(&entry.Message{Verb: r.Verb, Model: r.Model, Data: r.Data, Reply: r.Reply, Part: r.Part})
}

func (n natsEndpoints) read(ctx context.Context, r *transport.Request) error {
	body, err := n.d.read(ctx, fromNATS(r))
	if err != nil {
		return err
	}
	return r.Respond(body)
}

func (n natsEndpoints) status(_ context.Context, r *transport.Request) error {
	body, err := asJSON(n.d.Status(), nil)
	if err != nil {
		return err
	}
	return r.Respond(body)
}

func (n natsEndpoints) backup(ctx context.Context, r *transport.Request) error {
	if !r.Chunked {
		return wire.ErrBadInput.With("a backup is fetched in chunks; use margin backup FILE")
	}
	file, err := n.d.backup(ctx)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	return r.Offer(file, info.Size())
}
