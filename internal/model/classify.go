package model

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/online"
	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

const (
	// reasons is how many features an explanation lists.
	reasons = 10
	// answersPerStep is how many points are answered before learning may go on.
	answersPerStep = 128
	// maxReply bounds the reply to one classify, which an explanation of each of
	// a million points over a thousand classes would pass.
	maxReply = 256 << 20
)

// A Question says how to answer.
type Question struct {
	// Learner is the one to ask. Empty means the champion.
	Learner online.Learner
	Explain bool

	toLearn bool // the points are learned next
}

// A Reply is the answer to a classify.
type Reply struct {
	// Body is valid until its Asker is used again.
	Body []byte
	// Remember says that the points are to be kept until their labels come, even
	// if there is an error for want of a class. Served holds the labels answered.
	Remember bool
	Served   []string
	// Unsure says that some answer is.
	Unsure bool
}

// An Asker is the working memory of classifying. Its zero value is ready, and
// it serves any model, one call at a time. Its methods are safe beside the writer.
type Asker struct {
	batch      point.Batch
	reader     features.Reader
	classifier online.Classifier
	scratch    novelty.Scratch
	answer     wire.Answer
	body       []byte
}

// Classify answers a message.
func (a *Asker) Classify(m *Model, data []byte, contentType string, q Question) (Reply, error) {
	if cap(a.batch.Points) > keptPoints {
		*a = Asker{}
	}
	if err := decode(&a.batch, data, contentType, m.asking()); err != nil {
		return Reply{}, err
	}
	return a.reply(m, &a.batch, q)
}

func (a *Asker) reply(m *Model, batch *point.Batch, q Question) (Reply, error) {
	m.step.RLock()
	remembers := m.spec.Remember != nil
	m.step.RUnlock()
	r := Reply{Body: a.body[:0]}
	r.Remember = remembers && slices.ContainsFunc(batch.Points, func(p point.Point) bool { return p.ID != "" })
	if !batch.Single {
		r.Body = append(r.Body, `{"results":[`...)
	}
	learner, seen, err := a.each(m, batch, q, func(i int, answer *wire.Answer) error {
		if r.Unsure = r.Unsure || answer.Unsure; r.Remember {
			r.Served = append(r.Served, answer.Label.String())
		}
		if !batch.Single {
			answer.Learner, answer.Seen = "", 0
		}
		if i > 0 {
			r.Body = append(r.Body, ',')
		}
		if r.Body = answer.AppendJSON(r.Body); len(r.Body) > maxReply {
			return wire.ErrTooLarge.With("the answers would take more than %d MiB; send fewer points at once", maxReply>>20)
		}
		return nil
	})
	if err != nil {
		return Reply{Remember: r.Remember && Refusal(err).Is(wire.ErrWrongState)}, err
	}
	if !batch.Single {
		r.Body = wire.AppendAnswerer(append(r.Body, ']'), learner, seen)
	} else if learner == "" && seen == 0 { // which an answer alone leaves out
		r.Body = wire.AppendAnswerer(r.Body[:len(r.Body)-1], learner, seen)
	}
	if cap(r.Body) <= wire.MaxMessage {
		a.body = r.Body
	}
	return r, nil
}

// Each passes the answer for each point to yield, which must be quick and must
// not keep it.
func (a *Asker) Each(m *Model, batch *point.Batch, q Question, yield func(i int, answer *wire.Answer) error) error {
	_, _, err := a.each(m, batch, q, yield)
	return err
}

func (a *Asker) each(m *Model, batch *point.Batch, q Question, yield func(int, *wire.Answer) error) (learner online.Learner, seen int64, err error) {
	m.step.RLock()
	defer m.step.RUnlock()
	s := m.state
	classifies := s.spec.Preset != online.Novelty || q.Learner != ""
	if seen = s.learner.Seen(); classifies {
		if err := a.classifier.Reset(s.learner, q.Learner); err != nil {
			return "", 0, fmt.Errorf("model %q: %w", m.name, err)
		}
		learner = a.classifier.Learner()
	}
	for i := range batch.Points {
		if i%answersPerStep == answersPerStep-1 {
			m.step.RUnlock()
			m.step.RLock()
			if err := a.classifier.Reset(s.learner, learner); err != nil && classifies {
				return "", 0, err
			}
		}
		p, err := s.binder.Read(&a.reader, batch, i)
		if err != nil {
			return "", 0, err
		}
		var got online.Answer
		if classifies {
			got = a.classifier.Classify(p)
		}
		a.answer = wire.Answer{Label: got.Label, Score: got.Score, Probability: got.Probability, OneClass: got.OneClass, Unsure: got.Unsure, Learner: learner, Seen: seen}
		if s.spec.Decide.Class != nil {
			a.answer.Risk = new(got.Risk)
		}
		if id := batch.Points[i].ID; id != "" {
			a.answer.ID = json.RawMessage(id)
		}
		if q.Explain && classifies {
			a.explain(s.binder, p)
		}
		a.addNovelty(m, s, p.Dense, q)
		if err := yield(i, &a.answer); err != nil {
			return "", 0, err
		}
	}
	return learner, seen, nil
}

func (a *Asker) explain(binder *features.Binder, p online.Point) {
	why := a.classifier.Explain(p, reasons)
	a.answer.Probabilities = make(map[string]float64, len(why.Probabilities))
	for _, class := range why.Probabilities {
		a.answer.Probabilities[class.Class.String()] = class.Probability
	}
	for _, f := range why.Features {
		a.answer.Features = append(a.answer.Features, wire.Reason{Name: binder.Name(f.Feature), Value: f.Value, Weight: f.Weight, Effect: f.Effect})
	}
}
