package client

import (
	"cmp"
	"context"
	"fmt"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
	"github.com/margin/margin/wire/plain"
)

// A Question says how to answer. The zero value asks the champion.
type Question struct {
	Learner plain.Learner
	// Explain adds every class's probability and the features that weighed most.
	Explain bool
}

// Classify returns the champion's answer for a point. It sees every learn that
// this client has had acknowledged.
func (c *Client) Classify(ctx context.Context, model string, p point.Point) (wire.Answer, error) {
	answers, err := c.ClassifyBatch(ctx, model, &point.Batch{Points: []point.Point{p}, Single: true}, Question{})
	if err != nil {
		return wire.Answer{}, err
	}
	return answers[0], nil
}

// A large batch is asked about in parts of partSize bytes, partsAtOnce at a time,
// so that the daemon answers some while the replies to others are read. Parts to
// be explained are smaller, since each of their answers lists every class.
const (
	partSize          = 64 << 10
	explainedPartSize = 32 << 10
	partsAtOnce       = 4
)

// ClassifyBatch returns an answer for each of any number of points.
func (c *Client) ClassifyBatch(ctx context.Context, model string, batch *point.Batch, q Question) ([]wire.Answer, error) {
	all := make([]wire.Answer, len(batch.Points))
	size := partSize
	if q.Explain {
		size = explainedPartSize
	}
	var running []chan error
	var failure error // the error of the earliest part that failed
	awaitOldest := func() { failure, running = cmp.Or(failure, <-running[0]), running[1:] }
	for first, room := 0, 0; first < len(all) && failure == nil; {
		frame, next := batch.AppendFrameUpTo(make([]byte, 0, room), first, min(size, c.messageLimit()))
		into := all[first:next]
		room = len(frame) + len(frame)/8 // the next frame is most likely as long
		if first = next; next == len(all) && len(running) == 0 {
			failure = c.classifyInto(ctx, model, frame, q, into)
			break
		}
		done := make(chan error, 1)
		go func() { done <- c.classifyInto(ctx, model, frame, q, into) }()
		if running = append(running, done); len(running) == partsAtOnce {
			awaitOldest()
		}
	}
	for len(running) > 0 {
		awaitOldest()
	}
	if failure != nil {
		return nil, failure
	}
	return all, nil
}

func (c *Client) classifyInto(ctx context.Context, model string, frame []byte, q Question, into []wire.Answer) error {
	answers, err := c.ClassifyMessage(ctx, model, Message{Data: frame, Format: point.Binary}, q)
	if err == nil && len(answers) != len(into) {
		return fmt.Errorf("the reply is not margin's: it has %d answers for %d points", len(answers), len(into))
	}
	copy(into, answers)
	return err
}

// ClassifyMessage returns an answer for each point that is written in m.
func (c *Client) ClassifyMessage(ctx context.Context, model string, m Message, q Question) ([]wire.Answer, error) {
	if err := wire.CheckName(model); err != nil {
		return nil, err
	}
	reply, err := c.read(ctx, c.o.Prefix.Classify(model), m.Data, resend,
		wire.HeaderContentType, m.contentType(), wire.HeaderLearner, string(q.Learner), wire.HeaderExplain, boolHeader(q.Explain))
	if err != nil {
		return nil, err
	}
	return wire.ParseAnswers(reply)
}
