package transport

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
)

// A Checkpoint describes a copy of a data file, from which a replica can start.
// The file has a format version of its own.
type Checkpoint struct {
	Place   entry.Place
	Dialect string

	Name  string    `json:"-"`
	Size  uint64    `json:"-"`
	Saved time.Time `json:"-"`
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
		c := Checkpoint{Name: object.Name, Size: object.Size, Saved: object.ModTime}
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
func (e *Entries) SaveCheckpoint(ctx context.Context, stream jetstream.Stream, c Checkpoint, file io.Reader) error {
	objects, err := e.js.ObjectStore(ctx, e.bucket())
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		objects, err = e.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
			Bucket: e.bucket(), Description: "What margin's replicas start from.", Replicas: stream.CachedInfo().Config.Replicas,
		})
	}
	if err != nil {
		return err
	}
	description, err := json.Marshal(c)
	if err == nil {
		_, err = objects.Put(ctx, jetstream.ObjectMeta{Name: c.Name, Description: string(description)}, file)
	}
	return err
}

// FetchCheckpoint writes a checkpoint's data file to w.
func (e *Entries) FetchCheckpoint(ctx context.Context, c Checkpoint, w io.Writer) error {
	objects, err := e.js.ObjectStore(ctx, e.bucket())
	if err != nil {
		return err
	}
	object, err := objects.Get(ctx, c.Name)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, object)
	return errors.Join(err, object.Close())
}

// DeleteCheckpoint removes a checkpoint without a trace. The library's own
// delete would leave a marker for each, for ever.
func (e *Entries) DeleteCheckpoint(ctx context.Context, c Checkpoint) error {
	objects, err := e.js.ObjectStore(ctx, e.bucket())
	if err != nil {
		return err
	}
	if err := objects.Delete(ctx, c.Name); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	stream, err := e.js.Stream(ctx, "OBJ_"+e.bucket())
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(fmt.Sprintf("$O.%s.M.%s", e.bucket(), base64.URLEncoding.EncodeToString([]byte(c.Name)))))
}
