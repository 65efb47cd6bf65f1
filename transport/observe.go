package transport

import (
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/entry"
)

// A Source feeds a model with events that others publish.
type Source struct {
	Model string
	// Filter is the events' subject, with any wildcards. A stream's source may have none.
	Filter string
	// Answers and Unsure, unless empty, are where answers go, and the unsure ones with their events.
	Answers, Unsure string
	Explain         bool
	// Per, unless empty, gives each event a key: "$1" is what Filter's first wildcard
	// stands for, and anything but such a number names a field.
	Per string
}

// KeyToken returns which of the filter's tokens Per names, from 0, or -1 if there is
// no such wildcard. If Per names none, wildcard is false.
func (s *Source) KeyToken() (token int, wildcard bool) {
	digits, marked := strings.CutPrefix(s.Per, "$")
	n, err := strconv.Atoi(digits)
	if !marked || err != nil {
		return -1, false
	}
	for i, text := range strings.Split(s.Filter, ".") {
		if text == "*" || text == ">" {
			if n--; n == 0 {
				return i, true
			}
		}
	}
	return -1, true
}

// describer returns the function that describes an event on a subject.
func (s *Source) describer() func(subject string) *entry.Event {
	all := entry.Event{Unsure: s.Unsure, Explain: s.Explain}
	token, wildcard := s.KeyToken()
	if !wildcard {
		all.KeyField = s.Per
	}
	rest := token == strings.Count(s.Filter, ".") // the last token, which as > may stand for many
	return func(subject string) *entry.Event {
		event := all
		if event.Subject = subject; !wildcard {
			return &event
		}
		for range token {
			_, subject, _ = strings.Cut(subject, ".")
		}
		if event.Key = subject; !rest {
			event.Key, _, _ = strings.Cut(subject, ".")
		}
		return &event
	}
}

// Observe feeds a model from a subject that others publish on, until stop is
// called. Their requests are not margin's to answer, so answers go elsewhere.
func (in *Intake) Observe(s Source) (stop func(), err error) {
	queue := in.o.Queue
	if queue != "" {
		queue += "-" + s.Model
	}
	describe := s.describer()
	sub, err := in.subscribe(s.Filter, queue, func(msg *nats.Msg) {
		in.receive(msg, entry.Message{Verb: entry.Observe, Model: s.Model, Reply: s.Answers, Event: describe(msg.Subject)})
	})
	if err != nil {
		return nil, err
	}
	return func() { in.drain(sub) }, nil
}
