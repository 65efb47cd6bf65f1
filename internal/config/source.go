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
}

// Of returns the source as intake takes it, for the model of that name.
func (s Source) Of(model string) transport.Source {
	return transport.Source{Model: model, Filter: s.Subject, Answers: s.Answers, Unsure: s.Unsure, Explain: s.Explain}
}

func (c *Config) checkSource(s Source) error {
	own := string(c.Prefix) + ".>"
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
	return cmp.Or(c.checkOutput("answers", s.Answers), c.checkOutput("unsure", s.Unsure))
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
