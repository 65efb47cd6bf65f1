package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// This file answers the events of a source.

// answerSource classifies an event's unlabelled points, if the answers have a use.
// A model that has seen no class yet has none to give, which is no fault.
func answerSource(model *Model, batch *point.Batch, m *entry.Message) (Reply, error) {
	event := m.Described()
	if len(batch.Points) == 0 || m.Reply == "" && event.Unsure == "" && model.spec.Remember == nil {
		return Reply{}, nil
	}
	reply, err := new(Asker).reply(model, batch, Question{Explain: event.Explain, toLearn: model.spec.Preset == online.Novelty && !model.spec.Frozen})
	if errors.Is(err, online.ErrNoClass) {
		return Reply{}, nil
	}
	return reply, err
}

// publish sends the reply to an event wherever its source asks for it.
func (u *Unit) publish(m *entry.Message, reply Reply) {
	if reply.Body == nil {
		return
	}
	event, result := m.Described(), &u.turn.Result
	id, answers, unsure := u.answerID(m), m.Reply, event.Unsure
	about := wire.Answer{Subject: validText(event.Subject)}
	if m := u.member; m != nil {
		about.Key, about.Model = validText(m.Key), u.name
		answers, unsure = wire.WithKey(answers, m.Fleet, m.Key), wire.WithKey(unsure, m.Fleet, m.Key)
	}
	body := joinObjects(reply.Body, about.AppendJSON(nil))
	if answers != "" {
		result.Answers = append(result.Answers, Answer{id, answers, body})
	}
	if unsure != "" && reply.Unsure {
		// One stream may take both subjects, and would drop a second message with the same id.
		result.Answers = append(result.Answers, Answer{id + "-unsure", unsure, joinObjects(body, slices.Concat([]byte(`{"event":`), asJSON(m.Data), []byte("}")))})
	}
}

func validText(text string) string { return string([]rune(text)) }

// joinObjects returns a JSON object with the fields of a, which has some, and then those of b.
func joinObjects(a, b []byte) []byte {
	if len(b) == len("{}") {
		return a
	}
	return slices.Concat(a[:len(a)-1], []byte(","), b[1:])
}

// asJSON returns an event that is one JSON value as it is, and any other as a string.
func asJSON(data []byte) []byte {
	if json.Valid(data) && utf8.Valid(data) {
		return bytes.TrimSpace(data)
	}
	text, _ := json.Marshal(string(data)) // a string always marshals
	return text
}

// answerID names the answer to a source's message, by its place in its stream if it has one.
func (u *Unit) answerID(m *entry.Message) string {
	if m.Source != nil {
		return fmt.Sprintf("%s-%d-%d", u.name, m.Source.Time, m.Source.Sequence)
	}
	return fmt.Sprintf("%d-%s-a%d", u.turn.Time, u.name, len(u.turn.Result.Answers))
}
