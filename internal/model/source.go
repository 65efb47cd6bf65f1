package model

import (
	"errors"
	"fmt"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// SourcePosition returns how far the model has read a user's stream. It is safe
// beside the writer. The position outlives the model, so that a reset or a delete
// does not replay the stream.
func (u *Unit) SourcePosition(stream string) entry.Position {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.sources[stream]
}

func (u *Unit) setSourcePosition(stream string, position entry.Position) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.sources == nil {
		u.sources = map[string]entry.Position{}
	}
	u.sources[stream] = position
}

// observe applies a message from the model's source.
func (u *Unit) observe(m *entry.Message) error {
	if source := m.Source; source != nil {
		if u.sources[source.Stream].Covers(source.Position) {
			return nil
		}
		// A message that is refused has been read too.
		u.setSourcePosition(source.Stream, source.Position)
		u.unsaved.put(folder(sourcePrefix, u.name)+source.Stream, page.Encode(source.Code))
	}
	model := u.model
	if model == nil {
		return wire.ErrNotFound.With("the model %q was deleted, so its source is not read until it is defined again", m.Model)
	}
	if _, repeated := model.ids.find(m.ID); repeated {
		return nil
	}
	options := model.asking()
	options.Foreign = true
	if err := decode(&u.turn.batch, m.Data, m.ContentType, options); err != nil {
		return err
	}
	labelled, unlabelled := split(&u.turn.batch)
	served, body, err := answerSource(model, unlabelled, m.Reply != "")
	if err != nil {
		return err
	}
	if len(labelled.Points) > 0 {
		if _, err := u.teachMessage(model, labelled, m); err != nil {
			return err
		}
	}
	u.keep(unlabelled, served)
	if body != nil {
		u.turn.Result.Answers = append(u.turn.Result.Answers, Answer{u.answerID(m), m.Reply, body})
	}
	return nil
}

// answerID names the answer to a source's message, by its place in its stream if it has one.
func (u *Unit) answerID(m *entry.Message) string {
	if m.Source != nil {
		return fmt.Sprintf("%s-%d-%d", u.name, m.Source.Time, m.Source.Sequence)
	}
	return fmt.Sprintf("%d-%s-a%d", u.turn.Time, u.name, len(u.turn.Result.Answers))
}

// answerSource classifies a source's unlabelled points, if the answers have a use.
// A model that has seen no class yet has none to give, which is no fault.
func answerSource(model *Model, batch *point.Batch, publish bool) (served []string, body []byte, err error) {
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
