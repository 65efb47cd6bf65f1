package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
)

// A Checkpoint describes a copy of a data file, from which a replica can start.
// The file has a format version of its own.
type Checkpoint struct {
	Place       entry.Place
	Fingerprint string `json:"Dialect"`
	// Purged is the token of the last purge of a model that the checkpoint was made for.
	Purged string `json:",omitempty"`

	// Name sorts as the place does, and has no "_" or ".".
	Name  string    `json:"-"`
	Size  uint64    `json:"-"`
	Saved time.Time `json:"-"`

	object *jetstream.ObjectInfo
}

const (
	checkpointChunk = 256 << 10
	// jetStreamBlock is the size of the largest file in which JetStream keeps messages.
	jetStreamBlock = 8 << 20
)

func (e *Entries) chunkSize() int64 { return min(checkpointChunk, e.conn.MaxPayload()/2) }

// Filler yields bytes, a message's worth at a time, that come to more than one of
// JetStream's blocks. They are random, since a cluster's log compresses messages.
func (e *Entries) Filler() iter.Seq[[]byte] {
	filler := make([]byte, jetStreamBlock+checkpointChunk)
	_, _ = rand.Read(filler) // it never fails
	return slices.Chunk(filler, int(e.chunkSize()))
}

// PadCheckpoints sees to it that later checkpoints share no block with those that
// exist. [Entries.DeleteCheckpoints] removes what it adds.
func (e *Entries) PadCheckpoints(ctx context.Context) error {
	if _, err := e.objectStream(ctx); errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	for filler := range e.Filler() {
		if _, err := e.js.Publish(ctx, e.chunkSubject("filler"), filler); err != nil {
			return err
		}
	}
	return nil
}

func (e *Entries) bucket() string { return strings.TrimSuffix(e.name, "entries") + "checkpoints" }

// Checkpoints returns the checkpoints, the latest last.
func (e *Entries) Checkpoints(ctx context.Context) ([]Checkpoint, error) {
	objects, err := e.js.ObjectStore(ctx, e.bucket())
	var list []*jetstream.ObjectInfo
	if err == nil {
		list, err = objects.List(ctx)
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot list the checkpoints: %w", err)
	}
	var checkpoints []Checkpoint
	for _, object := range list {
		c := Checkpoint{Name: object.Name, Size: object.Size, Saved: object.ModTime, object: object}
		if json.Unmarshal([]byte(object.Description), &c) == nil {
			checkpoints = append(checkpoints, c)
		}
	}
	slices.SortFunc(checkpoints, func(a, b Checkpoint) int {
		return cmp.Or(cmp.Compare(a.Place.Token(), b.Place.Token()), cmp.Compare(a.Name, b.Name))
	})
	return checkpoints, nil
}

// SaveCheckpoint stores a data file, in as many copies as the stream has.
//
// The library's Put lists an object before its chunks are acknowledged, and
// retries a chunk from a buffer that it has used again. A change of leader would
// so leave a broken checkpoint, and the entries behind it would be purged.
func (e *Entries) SaveCheckpoint(ctx context.Context, stream jetstream.Stream, c Checkpoint, file io.Reader) error {
	objects, err := e.objectStream(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		config := jetstream.ObjectStoreConfig{Bucket: e.bucket(), Description: "What margin's replicas start from.", Replicas: stream.CachedInfo().Config.Replicas}
		err = createSized(ctx, e.js, config.Replicas, func(maxBytes int64) error {
			config.MaxBytes = maxBytes
			_, err := e.js.CreateObjectStore(ctx, config)
			return err
		})
		if err == nil {
			objects, err = e.objectStream(ctx)
		}
	}
	if err != nil {
		return err
	}
	description, _ := json.Marshal(c) // numbers and texts always encode
	info := jetstream.ObjectInfo{Bucket: e.bucket(), NUID: c.Name + "_" + rand.Text(), ObjectMeta: jetstream.ObjectMeta{Name: c.Name, Description: string(description)}}
	if err := e.putChunks(ctx, &info, file); err != nil {
		_ = objects.Purge(ctx, jetstream.WithPurgeSubject(e.chunkSubject(info.NUID))) // or else DeleteCheckpoints does it
		return fmt.Errorf("the object store %s took only %d bytes of the checkpoint: %w", e.bucket(), info.Size, err)
	}
	listing := &nats.Msg{Subject: e.listingSubject(c.Name), Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}}
	if listing.Data, err = json.Marshal(info); err == nil {
		_, err = e.js.PublishMsg(ctx, listing)
	}
	return err
}

// putChunks keeps one chunk in flight, which also leaves room for the entries.
func (e *Entries) putChunks(ctx context.Context, info *jetstream.ObjectInfo, file io.Reader) error {
	digest, chunk := sha256.New(), new(bytes.Buffer)
	for {
		chunk.Reset()
		n, err := chunk.ReadFrom(io.LimitReader(io.TeeReader(file, digest), e.chunkSize()))
		if err != nil || n == 0 {
			info.Digest = jetstream.GetObjectDigestValue(digest)
			return err
		}
		if _, err := e.js.Publish(ctx, e.chunkSubject(info.NUID), chunk.Bytes()); err != nil {
			return err
		}
		info.Size, info.Chunks = info.Size+uint64(n), info.Chunks+1
	}
}

// FetchCheckpoint writes a checkpoint's data file to w. The library's Get cannot
// be cancelled, and would wait for the chunks of one that is deleted meanwhile.
func (e *Entries) FetchCheckpoint(ctx context.Context, c Checkpoint, w io.Writer) error {
	objects, err := e.objectStream(ctx)
	if err != nil {
		return err
	}
	digest, next := sha256.New(), uint64(1)
	for range c.object.Chunks {
		chunk, err := objects.GetMsg(ctx, next, jetstream.WithGetMsgSubject(e.chunkSubject(c.object.NUID)))
		if err != nil {
			return err
		}
		if _, err := io.MultiWriter(w, digest).Write(chunk.Data); err != nil {
			return err
		}
		next = chunk.Sequence + 1
	}
	if jetstream.GetObjectDigestValue(digest) != c.object.Digest {
		return jetstream.ErrDigestMismatch
	}
	return nil
}

// DeleteCheckpoints removes old checkpoints, and the chunks of any save before keep
// that was cut short. The library's own delete would leave a marker for each, for ever.
func (e *Entries) DeleteCheckpoints(ctx context.Context, old []Checkpoint, keep Checkpoint) error {
	objects, err := e.objectStream(ctx)
	if err != nil {
		return err
	}
	for _, c := range old {
		for _, subject := range []string{e.listingSubject(c.Name), e.chunkSubject(c.object.NUID)} {
			if err := objects.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
				return err
			}
		}
	}
	info, err := objects.Info(ctx, jetstream.WithSubjectFilter(e.chunkSubject(">")))
	if err != nil {
		return err
	}
	delete(info.State.Subjects, e.chunkSubject(keep.object.NUID))
	for subject := range info.State.Subjects {
		// Only the chunks of a later checkpoint, which may be on its way, can be of use.
		if name, _, named := strings.Cut(strings.TrimPrefix(subject, e.chunkSubject("")), "_"); named && name > keep.Name {
			continue
		}
		if err := objects.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
			return err
		}
	}
	return nil
}

// objectStream returns the stream behind the object store.
func (e *Entries) objectStream(ctx context.Context) (jetstream.Stream, error) {
	return e.js.Stream(ctx, "OBJ_"+e.bucket())
}

func (e *Entries) chunkSubject(id string) string { return "$O." + e.bucket() + ".C." + id }

func (e *Entries) listingSubject(name string) string {
	return "$O." + e.bucket() + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
}
