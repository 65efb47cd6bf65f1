package transport

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
)

// A Follower reads a stream in order. The library's ordered consumer resumes by
// sequence number alone, and so skips messages in silence after a stream loses
// its tail or is made again. A Follower asks Start anew after every break.
type Follower struct {
	Conn *nats.Conn
	// Domain is that of the JetStream, or empty for the nearest.
	Domain string
	Stream string
	// Start looks at the stream, and says from where to read and which subjects.
	Start func(context.Context, jetstream.Stream) (jetstream.ConsumerConfig, error)
	// Beside, unless nil, is told of a new consumer before its first delivery. What it
	// returns runs for as long as that consumer is read, and an error from it breaks reading off.
	Beside func(*jetstream.ConsumerInfo) func(context.Context) error
	// Deliver takes a message.
	Deliver func(ctx context.Context, msg jetstream.Msg, at entry.Position) error
	// Recover, unless nil, is given the error that broke reading off. It returns
	// nil if it has mended the cause, and else the error to report.
	Recover func(context.Context, error) error
	// Trouble is told why reading broke off, and with nil that it goes on.
	Trouble func(error)
}

const (
	// followHeartbeat is the silence after which a consumer counts as gone.
	followHeartbeat = time.Second
	// followRetry is the wait before reading again after a break.
	followRetry = 250 * time.Millisecond
	// followBuffer is how many bytes are asked for ahead of their delivery.
	followBuffer = 16 << 20
	// followIdle is how long the server keeps a consumer that nobody reads.
	followIdle = 30 * time.Second
	// followTimeout bounds setting a consumer up, since a request to a leader
	// that has just died is never answered.
	followTimeout = 2 * time.Second
)

// Run follows the stream until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	for {
		err := f.read(ctx)
		if f.Recover != nil {
			err = f.Recover(ctx, err)
		}
		if ctx.Err() != nil {
			return
		} else if err == nil {
			continue
		}
		f.Trouble(err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(followRetry):
		}
	}
}

// read delivers from one consumer, for as long as nothing can have been missed.
func (f *Follower) read(ctx context.Context) (err error) {
	reconnects := f.Conn.Stats().Reconnects
	setup, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	js, err := openJetStream(setup, f.Conn, f.Domain)
	if err != nil {
		return err
	}
	stream, err := js.Stream(setup, f.Stream)
	if err != nil {
		return err
	}
	config, err := f.Start(setup, stream)
	if err != nil {
		return err
	}
	config.AckPolicy, config.MemoryStorage, config.Replicas, config.InactiveThreshold = jetstream.AckNonePolicy, true, 1, followIdle
	if limit := stream.CachedInfo().Config.ConsumerLimits.InactiveThreshold; limit > 0 {
		config.InactiveThreshold = min(followIdle, limit)
	}
	consumer, err := stream.CreateConsumer(setup, config)
	if err != nil {
		return err
	}
	defer f.Conn.PublishRequest(apiSubject(js, "CONSUMER.DELETE."+f.Stream+"."+consumer.CachedInfo().Name), nats.NewInbox(), nil) //nolint:errcheck // an idle consumer also goes by itself

	// A pull must have room for the largest message.
	room := max(followBuffer, 2*int(f.Conn.MaxPayload()))
	var pull jetstream.PullMessagesOpt = jetstream.PullMaxBytes(room)
	if limit := consumer.CachedInfo().Config.MaxRequestBatch; limit > 0 { // the server's, past which it refuses a pull
		pull = jetstream.PullMaxMessagesWithBytesLimit(limit, room)
	}
	messages, err := consumer.Messages(pull, jetstream.PullHeartbeat(followHeartbeat/2), jetstream.PullExpiry(5*followHeartbeat))
	if err != nil {
		return err
	}
	defer messages.Stop()
	if f.Beside != nil {
		var breakOff context.CancelCauseFunc
		ctx, breakOff = context.WithCancelCause(ctx)
		var running sync.WaitGroup
		run := f.Beside(consumer.CachedInfo())
		running.Go(func() { breakOff(run(ctx)) })
		defer func() {
			breakOff(err)
			running.Wait()
			err = context.Cause(ctx)
		}()
	}
	defer context.AfterFunc(ctx, messages.Stop)()
	f.Trouble(nil)
	for delivered := uint64(1); ; delivered++ {
		msg, err := messages.Next()
		if err != nil {
			return err
		}
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		if meta.Sequence.Consumer != delivered || f.Conn.Stats().Reconnects != reconnects {
			return errors.New("the connection was interrupted")
		}
		at := entry.Position{Sequence: meta.Sequence.Stream, Time: meta.Timestamp.UnixNano()}
		if err := f.Deliver(ctx, msg, at); err != nil {
			return err
		}
	}
}

// Holds reports whether the stream has the very message that was at a position.
func Holds(ctx context.Context, stream jetstream.Stream, at entry.Position) (bool, error) {
	msg, err := stream.GetMsg(ctx, at.Sequence)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot read message %d: %w", at.Sequence, err)
	}
	return msg.Time.UnixNano() == at.Time, nil
}
