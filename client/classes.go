package client

import (
	"context"

	"github.com/margin/margin/wire"
	"github.com/margin/margin/wire/plain"
)

// Relabel renames a class of a model or, if the model has the class to, merges it into that. It takes a snapshot first.
func (c *Client) Relabel(ctx context.Context, model, from, to string) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Relabel, model, wire.RelabelRequest{From: plain.AsWritten.Parse(from), To: plain.AsWritten.Parse(to)})
}

// Retire removes a class from a model, after a snapshot. It is not answered until it is taught again.
func (c *Client) Retire(ctx context.Context, model, class string) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Retire, model, wire.RetireRequest{Class: plain.AsWritten.Parse(class)})
}
