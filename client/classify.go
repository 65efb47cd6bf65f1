package client

import (
	"context"
	"fmt"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A Question says how to answer. The zero value asks the champion.
type Question struct {
	Learner online.Learner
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

// ClassifyBatch returns an answer for each of any number of points.
func (c *Client) ClassifyBatch(ctx context.Context, model string, batch *point.Batch, q Question) ([]wire.Answer, error) {
	var all []wire.Answer
	for first := 0; first < len(batch.Points); {
		// An answer is several times the size of a narrow point.
		frame, next := batch.AppendFrameUpTo(nil, first, c.FrameSize()/2)
		answers, err := c.ClassifyMessage(ctx, model, Message{Data: frame, Format: point.Binary}, q)
		if err != nil {
			return nil, err
		}
		if len(answers) != next-first {
			return nil, fmt.Errorf("the reply is not margin's: it has %d answers for %d points", len(answers), next-first)
		}
		if first == 0 {
			all = answers
		} else {
			all = append(all, answers...)
		}
		first = next
	}
	return all, nil
}

// ClassifyMessage returns an answer for each point that is written in m.
func (c *Client) ClassifyMessage(ctx context.Context, model string, m Message, q Question) ([]wire.Answer, error) {
	if err := wire.CheckName(model); err != nil {
		return nil, err
	}
	reply, err := c.read(ctx, c.o.Prefix.Classify(model), m.Data, quick,
		wire.HeaderContentType, m.contentType(), wire.HeaderLearner, string(q.Learner), wire.HeaderExplain, flag(q.Explain))
	if err != nil {
		return nil, err
	}
	return wire.ParseAnswers(reply)
}
