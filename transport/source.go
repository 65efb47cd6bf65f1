package transport

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
)

// A StreamSource feeds a model from a user's JetStream stream.
type StreamSource struct {
	Model, Stream string
	// Filter narrows the stream's subjects, and Answers is where answers go. Either may be empty.
	Filter, Answers string
	// From is the last message that the model has read.
	From entry.Position
	// Trouble is told why reading broke off, and with nil that it goes on.
	Trouble func(error)
	// Missed is told of messages that the stream dropped before they were read.
	Missed func(first, last uint64)
}

// Follow queues a stream's messages until ctx ends. The engine commits each
// position with what was learned there, so no message needs an acknowledgement.
func (in *Intake) Follow(ctx context.Context, s StreamSource) {
	at := s.From
	follower := Follower{
		Conn: in.o.Conn, Domain: in.o.Domain, Stream: s.Stream, Trouble: s.Trouble,
		Start: func(ctx context.Context, stream jetstream.Stream) (jetstream.ConsumerConfig, error) {
			return s.consumerConfig(ctx, stream, at)
		},
		Deliver: func(ctx context.Context, msg jetstream.Msg, position entry.Position) error {
			m := entry.Message{Verb: entry.Observe, Model: s.Model, Reply: s.Answers}
			m.Source = &entry.Source{Stream: s.Stream, Position: position}
			if err := in.readInto(&m, msg.Data(), msg.Headers()); err != nil {
				in.o.Refused(&m, err)
			} else if err := in.AddWhenFree(ctx, &m); err != nil {
				return err
			}
			at = position
			return nil
		},
	}
	follower.Run(ctx)
}

// consumerConfig says how to read the stream from just after a position, or why it must not be read.
func (s *StreamSource) consumerConfig(ctx context.Context, stream jetstream.Stream, at entry.Position) (jetstream.ConsumerConfig, error) {
	config, info := jetstream.ConsumerConfig{FilterSubject: s.Filter}, stream.CachedInfo()
	if info.Config.Retention != jetstream.LimitsPolicy {
		return config, fmt.Errorf("the stream has %s retention, and would not keep messages for margin; "+
			"have it republish them to a stream with limits retention, and read that one. Do not mirror it, which can empty it",
			strings.ToLower(info.Config.Retention.String()))
	}
	covers := func(pattern string) bool { return server.SubjectsCollide(pattern, s.Answers) }
	if s.Answers != "" && slices.ContainsFunc(info.Config.Subjects, covers) && (s.Filter == "" || covers(s.Filter)) {
		return config, fmt.Errorf("the stream captures %s, so the model would learn its own answers; give the source a subject that leaves it out", s.Answers)
	}
	if at.Sequence == 0 {
		return config, nil
	}
	held, err := Holds(ctx, stream, at)
	if err != nil {
		return config, err
	}
	if held {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, at.Sequence+1
		return config, nil
	}
	if first := info.State.FirstSeq; first > at.Sequence+1 {
		s.Missed(at.Sequence+1, first-1)
	}
	// Sequence numbers may have been reused, but time has gone on.
	after := time.Unix(0, at.Time+1)
	config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &after
	return config, nil
}
