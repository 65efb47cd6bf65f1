package client

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

// passing reports whether a failure is worth waiting out. Only
// the first try of the first message can show that there never was a daemon.
func (p *pipeline) passing(err error) bool {
	return p.c.passing(err) || errors.Is(err, ErrNoAnswer) || errors.Is(err, ErrNoDaemon) && p.unsure
}

// setBack arranges to send everything again soon, if err is one that may pass.
func (p *pipeline) setBack(err error) error {
	if !p.passing(err) {
		return err
	}
	if p.trouble == nil {
		p.trouble = err
		p.timer.Reset(2 * pause)
	}
	return nil
}

func (p *pipeline) receive(ctx context.Context, reply *nats.Msg) error {
	number, _ := strconv.Atoi(strings.TrimPrefix(reply.Subject, p.inbox))
	i := number - p.first
	if i < 0 || i >= len(p.flights) {
		return nil // a second answer to a message that was sent twice
	}
	if err := p.c.judge(reply, nil); err != nil {
		if i > 0 && !p.passing(err) {
			p.flights[i].refusal = err // it waits for its turn, so that the count is exact
			return nil
		}
		return p.setBack(err)
	}
	learned, err := parse[wire.Learned](reply.Data, nil)
	if err != nil {
		return err
	}
	p.c.reach(learned.Position)
	p.flights[i].reply = &learned
	if i > 0 {
		return nil
	}
	if p.route == "" {
		if p.route = p.subject(); learned.Replica != "" && !p.unrouted {
			p.route = p.c.o.Prefix.LearnVia(learned.Replica, p.model)
		}
	}
	p.mu.Lock()
	for len(p.flights) > 0 && p.flights[0].reply != nil {
		oldest := p.flights[0]
		p.learned.Learned += oldest.reply.Learned
		p.learned.Seen, p.learned.Position = oldest.reply.Seen, oldest.reply.Position
		p.flights[0] = flight{}
		p.flights, p.first, p.bytes, p.sent = p.flights[1:], p.first+1, p.bytes-len(oldest.Data), max(0, p.sent-1)
	}
	p.mu.Unlock()
	p.advanced(ctx)
	if len(p.flights) > 0 && p.flights[0].refusal != nil {
		return p.flights[0].refusal
	}
	return p.pump()
}

func (p *pipeline) resend(ctx context.Context) error {
	cause := p.trouble
	if cause == nil {
		if denial := p.c.forbidden(p.subject(), p.before); denial != nil {
			if p.subject() == p.c.o.Prefix.Learn(p.model) {
				return denial
			}
			p.unrouted = true
		}
		cause, p.wait = ErrNoAnswer, min(2*p.wait, longestWait)
	}
	if !time.Now().Before(p.end) {
		return giveUp(ctx, cause, true)
	}
	p.c.o.Retrying(cause)
	p.trouble, p.sent, p.route, p.unsure = nil, 0, "", true
	p.timer.Reset(min(p.wait, time.Until(p.end)))
	return p.pump()
}
