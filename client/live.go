package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/margin/margin/wire"
)

// Set changes some keys of a model's spec, and keeps the rest and all that the model
// has learned. A key may be dotted, as "decide.rate" is, and a nil value unsets it.
func (c *Client) Set(ctx context.Context, model string, keys map[string]any) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Set, model, keys)
}

// Promote gives the model to what the model from has learned, in one step and after
// a snapshot. If they read one stream, it returns once both have stood at one position.
// If that takes longer than the client's patience, the promote goes on after [ErrNoAnswer].
func (c *Client) Promote(ctx context.Context, from, to string) (wire.Changed, error) {
	changed, err := changeVerb(ctx, c, wire.Promote, to, wire.PromoteRequest{From: from})
	if errors.Is(err, ErrNoAnswer) {
		err = fmt.Errorf("%w; if %s is still catching up the promote goes on, and `margin model info %s` shows how far it is", err, from, to)
	}
	return changed, err
}

// Rebuild has a model learn its source stream again, after a snapshot. It returns
// once that has begun; [Client.AwaitRebuild] waits for the end.
func (c *Client) Rebuild(ctx context.Context, model string, request wire.RebuildRequest) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Rebuild, model, request)
}

// AwaitRebuild returns a model's [Client.Brief] once no rebuild of it is under way, or
// [ErrWrongState] if the last was given up. Meanwhile it calls progress, unless that is nil.
func (c *Client) AwaitRebuild(ctx context.Context, model string, progress func(wire.Progress)) (wire.Info, error) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		info, err := c.Brief(ctx, model)
		switch {
		case err != nil || info.Rebuild == nil:
			return info, err
		case info.Rebuild.Failed != "":
			return info, wire.ErrWrongState.With("%s", info.Rebuild.Failed)
		case progress != nil:
			progress(*info.Rebuild)
		}
		select {
		case <-ctx.Done():
			return info, ctx.Err()
		case <-time.After(pause):
		}
	}
}
