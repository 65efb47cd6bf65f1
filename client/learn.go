package client

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A Message is points that are already written in one of margin's forms.
type Message struct {
	Data []byte
	// Format names the form. Empty means JSON or CSV, by the first byte.
	Format point.Format
	// ID makes a learn harmless to send again. Empty means a new one.
	ID string
	// Repeat marks points of a later pass, which train but are not scored.
	Repeat bool
}

func (m *Message) contentType() string {
	if m.Format == "" {
		return ""
	}
	return m.Format.ContentType()
}

func (c *Client) learnMsg(model string, m *Message, follows string) *nats.Msg {
	return newMsg(c.o.Prefix.Learn(model), m.Data,
		wire.HeaderContentType, m.contentType(), wire.HeaderID, m.ID, wire.HeaderFollows, follows, wire.HeaderRepeat, boolHeader(m.Repeat))
}

// Learn teaches labelled points, all or none, and returns once they are on
// disk. They must fit in one message; a [Writer] takes any number.
func (c *Client) Learn(ctx context.Context, model string, points ...point.Point) (wire.Learned, error) {
	return c.LearnMessage(ctx, model, Message{Data: (&point.Batch{Points: points}).AppendFrame(nil), Format: point.Binary})
}

// LearnMessage is [Client.Learn] for points that are already written.
func (c *Client) LearnMessage(ctx context.Context, model string, m Message) (wire.Learned, error) {
	if err := wire.CheckName(model); err != nil {
		return wire.Learned{}, err
	}
	given := m.ID != ""
	m.ID = cmp.Or(m.ID, rand.Text())
	reply, err := c.request(ctx, c.learnMsg(model, &m, ""), resend)
	if err != nil {
		return wire.Learned{}, err
	}
	learned, err := parse[wire.Learned](reply.Data, nil)
	c.notePosition(learned.Position)
	learned.Duplicate = learned.Duplicate && given // this client's own retries are no news
	return learned, err
}
