package transport

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// ErrNoJetStream marks a server on which replicas cannot run.
var ErrNoJetStream = errors.New("--replicated needs JetStream, which is off on this NATS server or for this account")

// copies is how many servers of a cluster hold the stream and the checkpoints.
const copies = 3

// formingWait is how long a cluster has to find a server for each copy, before it counts as one of two.
const formingWait = 3 * time.Second

// Entries is the stream that puts the replicas' entries in order, and the
// object store with their checkpoints.
type Entries struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	name    string
	subject string
	// Domain is that of the JetStream, if the user names one. It counts from [Entries.Create] on.
	Domain string

	shortSince time.Time // when the cluster first had too few servers
}

// NewEntries returns the entries of the replicas under a prefix.
func NewEntries(conn *nats.Conn, prefix wire.Prefix) (*Entries, error) {
	js, err := jetstream.New(conn)
	// A name may hold no dot, and two prefixes must not share one.
	name := strings.NewReplacer("_", "__", ".", "_-").Replace(string(prefix)) + "-entries"
	return &Entries{conn: conn, js: js, name: name, subject: string(prefix) + ".entries"}, err
}

// Name returns the stream's name.
func (e *Entries) Name() string { return e.name }

// Create finds JetStream, and makes the stream unless it exists. It drops nothing,
// because only a purge behind a checkpoint may remove an entry. Create must
// not run beside another method.
func (e *Entries) Create(ctx context.Context) error {
	js, err := openJetStream(ctx, e.conn, e.Domain)
	if err != nil {
		return err
	}
	e.js = js
	if _, err = js.Stream(ctx, e.name); errors.Is(err, jetstream.ErrStreamNotFound) {
		err = e.createStream(ctx)
	}
	// The servers of a cluster that is still forming answer the same.
	off := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled)
	if off && e.Domain != "" {
		return fmt.Errorf("no JetStream answers in the domain %q: %w", e.Domain, err)
	}
	if off && e.conn.ConnectedClusterName() == "" || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return ErrNoJetStream
	}
	return err
}

func (e *Entries) createStream(ctx context.Context) error {
	create := func(copies int) error {
		return createSized(ctx, e.js, copies, func(maxBytes int64) error {
			_, err := e.js.CreateStream(ctx, jetstream.StreamConfig{
				Name: e.name, Description: "The entries that margin's replicas apply. Do not purge it by hand.",
				Subjects: []string{e.subject}, Discard: jetstream.DiscardNew, Replicas: copies, MaxBytes: maxBytes,
			})
			return err
		})
	}
	switch err := create(copies); {
	case refusedAs(err, errNotClustered):
		return create(1)
	case !refusedAs(err, errNoPeers, errNoResources):
		return err
	default:
		if e.shortSince.IsZero() {
			e.shortSince = time.Now()
		}
		if time.Since(e.shortSince) < formingWait {
			return err
		}
		return create(copies - 1)
	}
}

// AddThirdCopy gives a stream that was made on two servers, and its checkpoints,
// a copy on a third. While there is none the servers refuse, and nothing changes.
func (e *Entries) AddThirdCopy(ctx context.Context, stream jetstream.Stream) {
	if stream.CachedInfo().Config.Replicas != copies-1 {
		return
	}
	streams := []jetstream.Stream{stream}
	if objects, err := e.objectStream(ctx); err == nil { // first, so that a failure is tried again
		streams = []jetstream.Stream{objects, stream}
	}
	for _, s := range streams {
		config := s.CachedInfo().Config
		config.Replicas = copies
		if _, err := e.js.UpdateStream(ctx, config); err != nil {
			return
		}
	}
}

// Stream returns the stream, with its state as of now.
func (e *Entries) Stream(ctx context.Context) (jetstream.Stream, error) {
	stream, err := e.js.Stream(ctx, e.name)
	if err != nil {
		return nil, err
	}
	info := stream.CachedInfo()
	if info.Cluster != nil && info.Cluster.Leader == "" {
		return nil, fmt.Errorf("the stream %s has no leader", e.name)
	}
	c := info.Config
	if c.Retention != jetstream.LimitsPolicy || c.MaxAge > 0 || c.MaxMsgsPerSubject > 0 || c.Discard == jetstream.DiscardOld && (c.MaxMsgs > 0 || c.MaxBytes > 0) {
		return nil, fmt.Errorf("the stream %s has a limit that would drop entries which are still needed; remove it", e.name)
	}
	return stream, nil
}

// Append stores an entry, and returns its sequence number. After an error it
// may be there all the same.
func (e *Entries) Append(ctx context.Context, data []byte) (uint64, error) {
	ack, err := e.js.Publish(ctx, e.subject, data, jetstream.WithRetryAttempts(0))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Follower returns a follower of the stream, whose functions the caller sets.
func (e *Entries) Follower() *Follower {
	return &Follower{Conn: e.conn, Domain: e.js.Options().Domain, Stream: e.name}
}

// Purge removes the entries before a position. The one there stays, since it is
// how a reader knows that the stream is still the same.
func (e *Entries) Purge(ctx context.Context, stream jetstream.Stream, keep entry.Position) error {
	// A purge past the end would empty the stream with no error.
	if held, err := Holds(ctx, stream, keep); err != nil || !held {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(keep.Sequence))
}
