package daemon

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

// reports tells the world what happened: by replies, events and the log.
type reports struct {
	d *Daemon
	// Each kind of line has its own rate limit, so that a flood of one hides no other.
	rejections, losses, drops, misses, news zerolog.Logger
	rejected, local                         atomic.Uint64
	dropped, missed                         atomic.Uint64
	unflushed                               atomic.Bool // something was announced ahead of its commit
}

func (r *reports) init(d *Daemon) {
	limited := func(burst uint32) zerolog.Logger {
		return d.log.Sample(&zerolog.BurstSampler{Burst: burst, Period: 10 * time.Second})
	}
	r.d, r.rejections, r.losses, r.news = d, limited(10), limited(1), limited(20)
	r.drops, r.misses = limited(3), limited(10)
}

// release sends what waited for a commit.
func (r *reports) release(h engine.Held) {
	for _, event := range h.Events {
		r.event(event)
	}
	for _, v := range h.Verdicts {
		switch {
		case v.Verb == entry.Remember:
			r.d.kept.committed(v.Reply)
		case v.Err != nil:
			r.d.service.Refuse(v.Reply, v.Err)
		case v.Verb == entry.Purge:
			r.d.finishPurge(v, r.reply)
		default:
			r.reply(v)
		}
	}
}

func (r *reports) reply(v model.Verdict) {
	r.d.service.Reply(v.Reply, v.Body)
	if v.Verb != entry.Learn && v.Verb != wire.Compare {
		r.news.Info().Str("verb", string(v.Verb)).RawJSON("verdict", v.Body).Msg("changed a model")
	}
}

func (r *reports) answers(answers []model.Answer) {
	for _, a := range answers {
		r.unflushed.Store(true)
		if err := r.d.service.Announce(a.Subject, a.ID, a.Body); err != nil {
			r.losses.Error().Err(err).Str("subject", a.Subject).Msg("cannot publish an answer")
		}
	}
}

// event publishes an event, and logs it.
func (r *reports) event(e wire.Event) {
	subject := e.Model
	if !wire.ValidName(subject) {
		subject, e.Model = wire.NoModel, strings.ToValidUTF8(e.Model[:min(len(e.Model), 2*wire.MaxName)], "")
	}
	switch e.Type {
	case wire.Rejected:
		r.rejections.Warn().Str("model", e.Model).Int("code", e.Error.Code).Str("reason", e.Error.Description).
			Uint64("rejected", r.rejected.Add(1)).Msg("rejected a message")
	case wire.Dropped:
		r.drops.Error().Str("model", e.Model).Uint64("dropped", r.dropped.Add(e.Count)).
			Msg("dropped waiting points before their time, for want of room; raise remember.count, or shorten remember.for")
	case wire.Idle:
		r.news.Info().Str("model", e.Model).Int64("seen", e.Seen).Msg("deleted an idle model of a fleet")
	case wire.Missed:
		if e.Error != nil {
			r.misses.Error().Str("model", e.Model).Str("reason", e.Error.Description).Uint64("missed", r.missed.Add(e.Count)).Msg("a fleet has no model for some events")
			break
		}
		r.d.gaps.Add(1)
		counted := "at_most"
		if !e.AtMost {
			counted = "missed"
			r.missed.Add(e.Count)
		}
		r.misses.Error().Str("model", e.Model).Str("stream", e.Stream).Uint64(counted, e.Count).Msg("a source stream dropped messages before margin could read them")
	case wire.WasRebuilt:
		r.news.Info().Str("model", e.Model).Int64("seen", e.Seen).Msg("a rebuilt model has taken the old one's place")
	case wire.Drift:
		r.news.Info().Str("model", e.Model).Int64("seen", e.Seen).Msg("the stream has drifted")
	case wire.NewChampion:
		r.news.Info().Str("model", e.Model).Str("champion", string(e.Champion)).Msg("a new champion")
	case wire.NewClass:
		r.news.Debug().Str("model", e.Model).Stringer("class", e.Class).Msg("a new class")
	}
	r.d.monitor.Event(e)
	body, err := json.Marshal(e)
	if err == nil {
		err = r.d.service.Announce(r.d.config.Prefix.Events(subject), e.ID, body)
	}
	if err != nil {
		r.losses.Error().Err(err).Msg("cannot publish an event")
	}
}

// reject reports a bad message that never reached the engine.
func (r *reports) reject(name, messageID string, refusal *wire.Error) {
	r.event(wire.Event{
		ID: fmt.Sprintf("%s-%d", r.d.id, r.local.Add(1)), Type: wire.Rejected, Model: name, Time: time.Now().UTC(),
		Error: refusal, MessageID: messageID,
	})
}

// turnedAway answers a message that intake did not take.
func (r *reports) turnedAway(m *entry.Message, err error) {
	refusal := model.Refusal(err)
	if m.Awaited() {
		r.d.service.Refuse(m.Reply, refusal)
	}
	if !refusal.Is(wire.ErrBusy) {
		r.reject(m.Model, m.ID, refusal)
	} else if !m.Awaited() {
		r.losses.Error().Uint64("lost", r.d.intake.Lost()).Msg("losing plain publishes, which come faster than they can be learned; send requests, and retry")
	}
}

// refused gives the refusal of a request its code.
func (r *reports) refused(request *transport.Request, err error) *wire.Error {
	refusal := model.Refusal(err)
	switch {
	case refusal.Is(wire.ErrInternal):
		r.rejections.Error().Err(err).Str("verb", string(request.Verb)).Str("model", request.Model).Msg("a request failed")
	case refusal.Is(wire.ErrBadInput), refusal.Is(wire.ErrTooLarge):
		r.reject(request.Model, request.ID, refusal)
	}
	return refusal
}
