package client

import (
	"context"

	"github.com/margin/margin/wire"
)

// Set changes some keys of a model's spec, and keeps the rest and all that the model
// has learned. A key may be dotted, as "decide.rate" is, and a nil value unsets it.
func (c *Client) Set(ctx context.Context, model string, keys map[string]any) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Set, model, keys)
}
