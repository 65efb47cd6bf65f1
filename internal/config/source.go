package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

// A Source is where others already publish a model's points. It is in the file
// only: on the wire, it would let any client read subjects with the daemon's rights.
type Source struct {
	// Subject is read with a plain subscription, or narrows Stream.
	Subject string `toml:"subject"`
	Stream  string `toml:"stream"`
	// Answers is where the answer for each unlabelled event is published.
	Answers string `toml:"answers"`
	// Unsure also gets each unsure answer, with its event.
	Unsure string `toml:"unsure"`
	// Explain gives each answer its reasons.
	Explain bool `toml:"explain"`
	// Per makes the table a fleet, with a model for each key; see [transport.Source].
	Per string `toml:"per"`
	// Idle is how long such a model lasts without an event. Zero means for ever.
	Idle wire.Duration `toml:"idle"`
}

// Of returns the source as intake takes it, for the model of that name.
func (s Source) Of(model string) transport.Source {
	return transport.Source{Model: model, Filter: s.Subject, Answers: s.Answers, Unsure: s.Unsure, Explain: s.Explain, Per: s.Per}
}

func (c *Config) checkSource(name string) error {
	s, own := c.Models[name].Source, string(c.Prefix)+".>"
	switch {
	case s.Subject == "" && s.Stream == "" && s != Source{}:
		return errors.New("it needs a subject or a stream to read")
	case s.Subject != "" && !server.IsValidSubject(s.Subject):
		return fmt.Errorf("subject: %q is not a NATS subject", s.Subject)
	case s.Subject != "" && s.Stream == "" && server.SubjectsCollide(s.Subject, own):
		return fmt.Errorf("subject: %q takes in margin's own subjects, %s", s.Subject, own)
	case strings.ContainsAny(s.Stream, " \t\r\n.*>/\\"):
		return fmt.Errorf("stream: %q is not the name of a stream", s.Stream)
	}
	return cmp.Or(c.checkFleet(name), c.checkOutput("answers", s.Answers), c.checkOutput("unsure", s.Unsure))
}

// checkFleet checks the keys that make a table a fleet.
func (c *Config) checkFleet(name string) error {
	model := c.Models[name]
	s, reading := model.Source, model.Source.Of(name)
	switch token, wildcard := reading.KeyToken(); {
	case s.Per == "" && s.Idle != 0:
		return errors.New("idle: it deletes the models that per makes, so it needs per")
	case s.Per == "" && strings.Contains(s.Answers+" "+s.Unsure, wire.KeyMark):
		return fmt.Errorf("%s stands for the key that per gives, so it needs per", wire.KeyMark)
	case s.Per == "":
		return nil
	case wildcard && token < 0:
		return fmt.Errorf("per: the subject %q has no wildcard %s; they count from $1", s.Subject, s.Per)
	case strings.EqualFold(s.Per, cmp.Or(model.Label, "label")):
		return fmt.Errorf("per: the field %q holds the label", s.Per)
	case s.Idle < 0 || s.Idle > wire.MaxRememberFor:
		return fmt.Errorf("idle: %s is not between 0 and ten years", s.Idle)
	case len(name) > wire.MaxFleetName:
		return fmt.Errorf("per: a fleet's name has at most %d letters, to leave room for its keys", wire.MaxFleetName)
	}
	for i := range name {
		if other := name[:i]; name[i] == '-' && c.Models[other].Source.Per != "" {
			return fmt.Errorf("per: the fleet %s could give its models the same names; call this one %s_%s", other, other, name[i+1:])
		}
	}
	return nil
}

// checkOutput checks a subject that a source publishes on.
func (c *Config) checkOutput(key, subject string) error {
	read := append(c.Sources(), c.Prefix.Learn(">"), c.Prefix.Model(">", ""))
	switch {
	case subject == "":
	case !server.IsValidPublishSubject(subject):
		return fmt.Errorf("%s: %q is not a subject to publish on", key, subject)
	case read.Cover(wire.WithAnyKey(subject)):
		return fmt.Errorf("%s: margin reads %q itself, and would learn its own answers", key, subject)
	}
	return nil
}

// Subjects is a list of subjects, with wildcards.
type Subjects []string

// Sources returns the subjects that models' sources name.
func (c *Config) Sources() (subjects Subjects) {
	for _, model := range c.Models {
		if model.Source.Subject != "" {
			subjects = append(subjects, model.Source.Subject)
		}
	}
	return subjects
}

// Cover reports whether any of the subjects takes in the one given.
func (s Subjects) Cover(subject string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool { return server.SubjectsCollide(pattern, subject) })
}
