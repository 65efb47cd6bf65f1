package transport

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// ErrNoJetStream marks a server on which replicas cannot run.
var ErrNoJetStream = errors.New("--replicated needs JetStream, which is off on this NATS server or for this account")

// copies is how many servers of a cluster hold the stream and the checkpoints.
const copies = 3

// errNotClustered is JetStream's refusal of copies on a server that stands alone.
const errNotClustered jetstream.ErrorCode = 10074

// Entries is the stream that puts the replicas' entries in order, and the
// object store with their checkpoints.
type Entries struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	name    string
	subject string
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

// Create makes the stream unless it exists. It has no limit, because nothing
// but a purge behind a checkpoint may remove an entry.
func (e *Entries) Create(ctx context.Context) error {
	_, err := e.js.Stream(ctx, e.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		config := jetstream.StreamConfig{
			Name: e.name, Description: "The entries that margin's replicas apply. Do not purge it by hand.",
			Subjects: []string{e.subject}, Discard: jetstream.DiscardNew, Replicas: copies,
		}
		if _, err = e.js.CreateStream(ctx, config); errors.Is(err, &jetstream.APIError{ErrorCode: errNotClustered}) {
			config.Replicas = 1
			_, err = e.js.CreateStream(ctx, config)
		}
	}
	// The servers of a cluster that is still forming answer the same.
	off := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled)
	if off && e.conn.ConnectedClusterName() == "" || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return ErrNoJetStream
	}
	return err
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
func (e *Entries) Follower() *Follower { return &Follower{Conn: e.conn, Stream: e.name} }

// Purge removes the entries before a position. The one there stays, since it is
// how a reader knows that the stream is still the same.
func (e *Entries) Purge(ctx context.Context, stream jetstream.Stream, keep entry.Position) error {
	// A purge past the end would empty the stream with no error.
	if held, err := Holds(ctx, stream, keep); err != nil || !held {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(keep.Sequence))
}
