package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// A StreamSource feeds a model from a user's JetStream stream.
type StreamSource struct {
	Source
	Stream string
	// From is the last message that the model has read.
	From entry.Position
	// Due returns when the model's next waiting point expires, or 0.
	Due func() int64
	// Trouble is told why reading broke off, and with nil that it goes on.
	Trouble func(error)
	// Replayed, unless nil, makes the messages [entry.Replay]. It is told of each event
	// that is queued, and may hold the next one back.
	Replayed func(context.Context, *entry.Message)
}

const (
	// sourcePoll is how often a model hears of messages that were not for it, and of
	// the stream's time while a point is due.
	sourcePoll = 200 * time.Millisecond
	// storeDelay is how long after its timestamp a message may take to show in its stream.
	storeDelay = 200 * time.Millisecond
	// sourceSilence is how long a reader that is behind waits for a message before it starts again.
	sourceSilence = 2 * time.Second
)

var errSilent = errors.New("the stream's last messages do not come")

// A sourceReader reads every message of a stream, and filters them itself. Only the
// stream's sequence shows that messages were dropped, and under a filter in the
// server that would jump for other subjects too.
type sourceReader struct {
	StreamSource
	in       *Intake
	describe func(subject string) *entry.Event

	mu sync.Mutex
	// at is how far the stream is read, and queued how far the model has been told.
	at, queued entry.Position

	// These are of the current consumer.
	stream    jetstream.Stream
	info      jetstream.StreamInfo // from before it was made
	next      uint64               // the sequence number that must come next
	holesUpTo uint64               // absent messages up to here were never there to read
	pending   bool                 // its first message has yet to come
	moved     time.Time
}

// Follow queues a stream's messages until ctx ends. The engine commits each
// position with what was learned there, so no message needs an acknowledgement.
func (in *Intake) Follow(ctx context.Context, s StreamSource) {
	r := &sourceReader{StreamSource: s, in: in, describe: s.describer(), at: s.From, queued: s.From}
	// From here on the model goes by the stream's time, even if that cannot be read.
	_ = r.pass(entry.Link{}) // it fails only when the daemon stops
	follower := Follower{
		Conn: in.o.Conn, Domain: in.o.Domain, Stream: s.Stream, Trouble: s.Trouble,
		Start: r.start, Beside: r.beside, Deliver: r.deliver,
		Recover: func(_ context.Context, err error) error {
			if errors.Is(err, errSilent) {
				return nil
			}
			return err
		},
	}
	follower.Run(ctx)
	_ = r.flush() // as above
}

// start says how to read the stream from just after the position, or why it must not be read.
func (r *sourceReader) start(ctx context.Context, stream jetstream.Stream) (config jetstream.ConsumerConfig, err error) {
	r.stream, r.info, r.holesUpTo = stream, *stream.CachedInfo(), 0
	if retention := r.info.Config.Retention; retention != jetstream.LimitsPolicy {
		return config, fmt.Errorf("the stream has %s retention, and would not keep messages for margin; "+
			"have it republish them to a stream with limits retention, and read that one. Do not mirror it, which can empty it",
			strings.ToLower(retention.String()))
	}
	state := r.info.State
	if r.at == (entry.Position{}) {
		// What went before a model first looked is not missed. The time sets this apart from no position.
		r.at = entry.Position{Sequence: max(state.FirstSeq, 1) - 1, Time: 1}
		if state.NumDeleted > 0 {
			r.holesUpTo = state.LastSeq
		}
	}
	held := false
	if r.at.Sequence > 0 {
		if held, err = Holds(ctx, stream, r.at); err != nil {
			return config, err
		}
	}
	if r.next = r.at.Sequence + 1; held {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, r.next
		return config, nil
	}
	after := time.Unix(0, r.at.Time+1)
	if r.at.Sequence >= state.FirstSeq {
		r.next = min(r.at.Sequence, state.LastSeq) + 1
		if r.info.Created.After(after) && r.info.Config.Mirror == nil && (state.Msgs == 0 || state.FirstTime.After(after)) {
			r.next = 1 // the stream was made again
		}
	}
	// Sequence numbers may have been reused, but time has gone on.
	config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &after
	return config, nil
}

func (r *sourceReader) beside(consumer *jetstream.ConsumerInfo) func(context.Context) error {
	r.pending, r.moved = consumer.NumPending > 0, time.Now()
	err := r.flush()
	if err == nil && !r.pending {
		err = r.reach(r.info.State.LastSeq + 1)
	}
	return func(ctx context.Context) error {
		ticker := time.NewTicker(sourcePoll)
		defer ticker.Stop()
		for err == nil {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-ticker.C:
				err = r.poll(ctx)
			}
		}
		return err
	}
}

func (r *sourceReader) deliver(ctx context.Context, msg jetstream.Msg, at entry.Position) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.reach(at.Sequence); err != nil {
		return err
	}
	if (r.Filter == "" || server.SubjectMatchesFilter(msg.Subject(), r.Filter)) && !isOutput(msg.Headers()) {
		m := r.message(at, entry.Link{})
		m.Event = r.describe(msg.Subject())
		err := r.in.readInto(m, msg.Data(), msg.Headers())
		if err == nil {
			err = r.in.AddWhenFree(ctx, m)
		}
		switch {
		case err == nil:
			if r.queued = at; r.Replayed != nil {
				r.Replayed(ctx, m)
			}
		case ctx.Err() != nil || errors.Is(err, errStopping):
			return err
		default:
			r.in.o.Refused(m, err)
		}
	}
	r.at, r.next, r.pending, r.moved = at, at.Sequence+1, false, time.Now()
	return nil
}

// reach tells the model of the messages that are absent before a sequence number.
func (r *sourceReader) reach(sequence uint64) error {
	if sequence <= r.next {
		return nil
	}
	if err := r.flush(); err != nil {
		return err
	}
	from, to := max(r.next, r.holesUpTo+1), sequence
	gap := entry.Link{AtMost: !r.takesAll()}
	// A mirror of some subjects leaves holes for the others, so only its start can tell.
	if m := r.info.Config.Mirror; m != nil && (m.FilterSubject != "" || len(m.SubjectTransforms) > 0) {
		to, gap.AtMost = min(to, r.info.State.FirstSeq), true
	}
	r.next = sequence
	if to <= from {
		return nil
	}
	gap.Missed, r.at = to-from, entry.Position{Sequence: sequence - 1, Time: r.at.Time + 1}
	return r.pass(gap)
}

// takesAll reports whether every message of the stream is known to be for the model.
func (r *sourceReader) takesAll() bool {
	c := &r.info.Config
	for _, output := range []string{r.Answers, r.Unsure} {
		if output != "" && slices.ContainsFunc(c.Subjects, func(s string) bool { return server.SubjectsCollide(s, wire.WithAnyKey(output)) }) {
			return false
		}
	}
	return r.Filter == "" || c.Mirror == nil && len(c.Sources) == 0 && c.SubjectTransform == nil &&
		!slices.ContainsFunc(c.Subjects, func(s string) bool { return !server.SubjectMatchesFilter(s, r.Filter) })
}

// poll tells the model how far the stream is read and, if a point is due and
// nothing is unread, what time the stream has.
func (r *sourceReader) poll(ctx context.Context) error {
	now, due := time.Now(), r.Due()
	var info *jetstream.StreamInfo
	if due != 0 && due <= now.Add(-storeDelay).UnixNano() {
		ask, cancel := context.WithTimeout(ctx, followTimeout)
		defer cancel()
		var err error
		if info, err = r.stream.Info(ask); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if info == nil || copyLags(info) {
		return r.flush()
	}
	if r.pending || r.next <= info.State.LastSeq || !info.Created.Equal(r.info.Created) {
		if time.Since(r.moved) > sourceSilence { // what is absent may have been deleted
			return errSilent
		}
		return r.flush()
	}
	if !info.TimeStamp.IsZero() { // a server before 2.10 does not say
		now = info.TimeStamp
	}
	r.moved = time.Now()
	return r.pass(entry.Link{Until: now.Add(-storeDelay).UnixNano()})
}

// copyLags reports whether a stream that copies others may lack some of their messages.
func copyLags(info *jetstream.StreamInfo) bool {
	const heartbeats = 3 * time.Second // the server's come each second
	lags := func(s *jetstream.StreamSourceInfo) bool {
		return s != nil && (s.Lag > 0 || s.Active < 0 || s.Active > heartbeats)
	}
	return lags(info.Mirror) || slices.ContainsFunc(info.Sources, lags)
}

func (r *sourceReader) message(at entry.Position, link entry.Link) *entry.Message {
	link.After = r.queued
	verb := entry.Observe
	if r.Replayed != nil {
		verb = entry.Replay
	}
	return &entry.Message{Verb: verb, Model: r.Model, Reply: r.Answers, Source: &entry.Source{Stream: r.Stream, Position: at, Link: link}}
}

// flush tells the model how far the stream is read, if that is news.
func (r *sourceReader) flush() error {
	if r.at == r.queued {
		return nil
	}
	return r.pass(entry.Link{})
}

// pass tells the model that there is no event for it up to where the stream is read.
func (r *sourceReader) pass(link entry.Link) error {
	link.Passed = true
	err := r.in.add(r.message(r.at, link))
	if err == nil {
		r.queued = r.at
	}
	return err
}
