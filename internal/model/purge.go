package model

import (
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// Deletion returns the verb that the body of a [wire.Delete] asks for: itself, or [entry.Purge].
func Deletion(body []byte) wire.Verb {
	var request wire.DeleteRequest
	if wire.ParseRequest(body, &request) == nil && request.Purge {
		return entry.Purge
	}
	return wire.Delete
}

// purge forgets all but how far the unit has read its sources. It never fails for
// want of a model, since one that was deleted long ago has still left bytes behind.
func (u *Unit) purge() wire.Changed {
	changed := wire.Changed{Result: wire.Purged, Unknown: u.model == nil && len(u.history.snapshots) == 0 && u.upload == nil}
	u.dropModel()
	u.abandonUpload()
	// The folder may also hold pages of a snapshot that a crash kept off the list.
	u.unsaved.drop(folder(snapshotPrefix, u.name), u.history.bytes)
	u.unsaved.Snapshots, u.unsaved.Erase = nil, true
	u.changeHistory(func(h *history) { h.snapshots = nil })
	return changed
}

// Streams returns the source streams that the unit has read. It is safe beside the writer.
func (u *Unit) Streams() (streams []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for stream := range u.sources {
		streams = append(streams, stream)
	}
	slices.Sort(streams)
	return streams
}

// Originals returns the other models whose state was copied to this one, or to a
// snapshot that it may still have. It is safe beside the writer.
func (u *Unit) Originals() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.originals // which is replaced, and never changed
}

// noteCopy records that the unit holds what another model had learned, for a purge of that one to say.
func (u *Unit) noteCopy(original string) {
	if wire.ValidName(original) && original != u.name && !slices.Contains(u.originals, original) {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.originals = append(slices.Clip(u.originals), original)
		u.unsaved.put(originalsPrefix+u.name, page.Encode(u.codeOriginals))
	}
}

// forgetCopies is for a unit with neither model nor snapshot. The caller holds the lock.
func (u *Unit) forgetCopies() {
	if u.originals != nil {
		u.originals = nil
		u.unsaved.put(originalsPrefix+u.name, nil)
	}
}

func (u *Unit) codeOriginals(c *page.Coder) { page.List(c, &u.originals, (*page.Coder).Text) }

func (u *Unit) loadOriginals(pages page.Set) error { return pages.Decode("", u.codeOriginals) }
