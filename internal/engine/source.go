package engine

import (
	"errors"
	"fmt"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// SourcePosition returns how far a model has read a user's stream. It is safe
// beside the fold. The position outlives the model, so that a reset or a delete
// does not replay the stream.
func (e *Engine) SourcePosition(model, stream string) entry.Position {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.sources[sourceKey(model, stream)]
}

func sourceKey(model, stream string) string { return model + "/" + stream }

// observe applies a message from a model's source.
func (e *Engine) observe(m *entry.Message) error {
	name := fmt.Sprintf("%d-a%d", e.entry.Time, len(e.result.Answers))
	if m.Source != nil {
		key, position := sourceKey(m.Model, m.Source.Stream), m.Source.Position
		if e.sources[key].Covers(position) {
			return nil
		}
		// A message that is refused has been read too.
		e.mu.Lock()
		e.sources[key] = position
		e.mu.Unlock()
		e.changes.put(sourcePrefix+key, page.Encode(position.Code))
		name = fmt.Sprintf("%s-%d-%d", m.Model, position.Time, position.Sequence)
	}
	model, err := e.find(m.Model)
	if err != nil {
		return wire.ErrNotFound.With("the model %q was deleted, so its source is not read until it is defined again", m.Model)
	}
	if _, repeated := model.ids.find(m.ID); repeated {
		return nil
	}
	options := model.asking()
	options.Foreign = true
	if err := decode(&e.batch, m.Data, m.ContentType, options); err != nil {
		return err
	}
	labelled, unlabelled := split(&e.batch)
	served, body, err := e.answer(model, unlabelled, m.Reply != "")
	if err != nil {
		return err
	}
	if len(labelled.Points) > 0 {
		if err := e.teachLabelled(model, labelled, false); err != nil {
			return err
		}
		if m.ID != "" {
			model.ids.add(m.ID, receipt{learned: len(labelled.Points), seen: model.learner.Seen()})
		}
		e.touch(model)
	}
	e.keep(model, unlabelled, served)
	if body != nil {
		e.result.Answers = append(e.result.Answers, Answer{name, m.Reply, body})
	}
	return nil
}

// answer classifies a source's unlabelled points, if the answers have a use.
// A model that has seen no class yet has none to give, which is no fault.
func (e *Engine) answer(model *Model, batch *point.Batch, publish bool) (served []string, body []byte, err error) {
	if len(batch.Points) == 0 || !publish && model.spec.Remember == nil {
		return nil, nil, nil
	}
	reply, err := new(Asker).reply(model, batch, Question{})
	if errors.Is(err, online.ErrNoClass) {
		return nil, nil, nil
	}
	if !publish {
		reply.Body = nil
	}
	return reply.Served, reply.Body, err
}
