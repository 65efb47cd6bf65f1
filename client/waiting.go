package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/margin/margin/wire"
)

// idsAtOnce is how many of the longest ids fit in a message of 1 MiB, even if escaped.
const idsAtOnce = 500

// Waiting reports, for each id, whether its classified point waits for a label.
func (c *Client) Waiting(ctx context.Context, model string, ids []string) (waits []bool, err error) {
	for some := range slices.Chunk(ids, idsAtOnce) {
		reply, err := parse[wire.Waiting](readVerb(ctx, c, wire.Waits, model, wire.WaitingRequest{IDs: some}, resend))
		if err != nil {
			return nil, err
		}
		if len(reply.Waiting) != len(some) {
			return nil, fmt.Errorf("the reply is not margin's: it speaks of %d of %d ids", len(reply.Waiting), len(some))
		}
		waits = append(waits, reply.Waiting...)
	}
	return waits, nil
}
