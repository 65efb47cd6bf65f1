package transport

import (
	"context"
	"time"

	"github.com/margin/margin/internal/entry"
)

// extentTimeout bounds the wait for a stream's state.
const extentTimeout = 10 * time.Second

// An Extent is what a stream holds.
type Extent struct {
	// First and Last are its ends. Where it is empty, First is just after Last.
	First, Last entry.Position
	// Holes says that messages between them were deleted.
	Holes bool
}

// Extent returns what a user's stream holds.
func (in *Intake) Extent(ctx context.Context, name string) (Extent, error) {
	ctx, cancel := context.WithTimeout(ctx, extentTimeout)
	defer cancel()
	js, err := openJetStream(ctx, in.o.Conn, in.o.Domain)
	if err != nil {
		return Extent{}, err
	}
	stream, err := js.Stream(ctx, name)
	if err != nil {
		return Extent{}, err
	}
	info := stream.CachedInfo()
	state := info.State
	if state.Msgs == 0 {
		now := time.Now().UnixNano()
		return Extent{First: entry.Position{Sequence: state.LastSeq + 1, Time: now}, Last: entry.Position{Sequence: state.LastSeq, Time: now}}, nil
	}
	return Extent{
		First: entry.Position{Sequence: state.FirstSeq, Time: state.FirstTime.UnixNano()},
		Last:  entry.Position{Sequence: state.LastSeq, Time: state.LastTime.UnixNano()},
		Holes: state.NumDeleted > 0 && info.Config.Mirror == nil, // a mirror leaves holes for the subjects that it does not take
	}, nil
}
