package client

import (
	"context"
	"time"

	"github.com/margin/margin/wire"
)

// compareWait is how long replicas have to take a comparison into their stream.
const compareWait = 2 * time.Second

// An Agreement is what replicas had learned at one position.
type Agreement struct {
	Position uint64 `json:"position"`
	Agree    bool   `json:"agree"`
	// Digests holds, by daemon, that of each replica which has passed the position.
	Digests map[string]string `json:"digests"`
}

// Compare asks replicas to compare their digests, and returns their statuses and
// the latest comparison that most of them have made, or nil if there is none.
// Where the stream takes no entry now, that is an earlier one.
func (c *Client) Compare(ctx context.Context) ([]wire.Status, *Agreement, error) {
	try, cancel := context.WithTimeout(ctx, compareWait)
	defer cancel()
	_, _ = c.request(try, newMsg(c.o.Prefix.Model(wire.Compare, ""), nil), keepWaiting) // the statuses say what is wrong
	daemons, err := c.Status(ctx)
	at := map[uint64]*Agreement{}
	var best *Agreement
	for _, daemon := range daemons {
		for _, d := range daemon.Digests {
			a := at[d.Position]
			if a == nil {
				a = &Agreement{Position: d.Position, Agree: true, Digests: map[string]string{}}
				at[d.Position] = a
			}
			for _, other := range a.Digests {
				a.Agree = a.Agree && other == d.Digest
			}
			a.Digests[daemon.ID] = d.Digest
			if best == nil || len(a.Digests) > len(best.Digests) || len(a.Digests) == len(best.Digests) && a.Position > best.Position {
				best = a
			}
		}
	}
	return daemons, best, err
}
