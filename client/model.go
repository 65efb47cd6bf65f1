package client

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/margin/margin/wire"
)

// List returns every model in brief, by name.
func (c *Client) List(ctx context.Context) ([]wire.Summary, error) {
	list, err := parse[wire.Models](c.read(ctx, c.o.Prefix.Model(wire.List, ""), nil, resend))
	return list.Models, err
}

// Info describes a model, with all its features and weights.
func (c *Client) Info(ctx context.Context, model string) (wire.Info, error) {
	return parse[wire.Info](readVerb(ctx, c, wire.Describe, model, wire.InfoRequest{}, keepWaiting))
}

// Brief is [Client.Info] without the features and weights, of which there may be millions.
func (c *Client) Brief(ctx context.Context, model string) (wire.Info, error) {
	return parse[wire.Info](readVerb(ctx, c, wire.Describe, model, wire.InfoRequest{Brief: true}, resend))
}

// Expectation returns all that decides whether a model takes a point.
func (c *Client) Expectation(ctx context.Context, model string) (wire.Expectation, error) {
	return parse[wire.Expectation](readVerb(ctx, c, wire.Expects, model, struct{}{}, resend))
}

// Support solves the SVM exactly over a model's recent points. A cost of zero
// asks for a hard margin where there is one.
func (c *Client) Support(ctx context.Context, model string, cost float64) (wire.Solution, error) {
	return parse[wire.Solution](readVerb(ctx, c, wire.Support, model, wire.SupportRequest{C: cost}, keepWaiting))
}

// Plot returns a picture of a model, as an SVG or PNG file.
func (c *Client) Plot(ctx context.Context, model string, request wire.PlotRequest) ([]byte, error) {
	return readVerb(ctx, c, wire.Plot, model, request, keepWaiting)
}

// Snapshots lists a model's snapshots, oldest first. A deleted model still has them.
func (c *Client) Snapshots(ctx context.Context, model string) (wire.History, error) {
	return parse[wire.History](readVerb(ctx, c, wire.Snapshots, model, struct{}{}, resend))
}

// Export returns a model as the JSON of a [wire.Export].
func (c *Client) Export(ctx context.Context, model string) ([]byte, error) {
	return readVerb(ctx, c, wire.Dump, model, struct{}{}, keepWaiting)
}

// Define creates a model or gives it a new spec. A spec that learns differently
// starts the model afresh, after a snapshot.
func (c *Client) Define(ctx context.Context, model string, spec wire.Spec) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Define, model, spec)
}

// Reset makes a model forget what it has learned, after a snapshot.
func (c *Client) Reset(ctx context.Context, model string) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Reset, model, struct{}{})
}

// Delete removes a model, after a snapshot.
func (c *Client) Delete(ctx context.Context, model string) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Delete, model, struct{}{})
}

// Purge removes a model, even one that is already deleted, with its snapshots and
// every trace of it. It cannot be undone. The reply names what it has left.
func (c *Client) Purge(ctx context.Context, model string) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Delete, model, wire.DeleteRequest{Purge: true})
}

// Snapshot keeps a model's present state. The name may be empty.
func (c *Client) Snapshot(ctx context.Context, model, name string) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Snap, model, wire.SnapshotRequest{Snapshot: name})
}

// Rollback returns a model to the snapshot with that id or name, or else to its latest.
func (c *Client) Rollback(ctx context.Context, model, snapshot string) (wire.Changed, error) {
	return changeVerb(ctx, c, wire.Rollback, model, wire.SnapshotRequest{Snapshot: snapshot})
}

// Import makes an export, of any size, the state of a model, new or old.
func (c *Client) Import(ctx context.Context, model string, export []byte) (changed wire.Changed, err error) {
	portable, err := wire.ParsePortable(export)
	if err != nil {
		return changed, err
	}
	data, err := json.Marshal(portable)
	if err != nil {
		return changed, err
	}
	parts := slices.Collect(slices.Chunk(data, c.messageLimit()))
	for i := 0; i < len(parts) && err == nil; i++ {
		changed, err = c.sendChange(ctx, wire.Import, model, parts[i], wire.HeaderPart, fmt.Sprintf("%d/%d", i+1, len(parts)))
	}
	return changed, err
}

// readVerb makes the request of a verb that changes nothing.
func readVerb[T any](ctx context.Context, c *Client, verb wire.Verb, model string, request T, silence onSilence) ([]byte, error) {
	if err := wire.CheckName(model); err != nil {
		return nil, err
	}
	data, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return c.read(ctx, c.o.Prefix.Model(verb, model), data, silence)
}

// changeVerb makes the request of a verb that changes a model.
func changeVerb[T any](ctx context.Context, c *Client, verb wire.Verb, model string, request T) (wire.Changed, error) {
	data, err := json.Marshal(request)
	if err != nil {
		return wire.Changed{}, err
	}
	return c.sendChange(ctx, verb, model, data)
}

// sendChange sends the encoded request of a verb that changes a model.
func (c *Client) sendChange(ctx context.Context, verb wire.Verb, model string, data []byte, headers ...string) (wire.Changed, error) {
	if err := wire.CheckName(model); err != nil {
		return wire.Changed{}, err
	}
	reply, err := c.request(ctx, newMsg(c.o.Prefix.Model(verb, model), data, headers...), keepWaiting)
	if err != nil {
		return wire.Changed{}, err
	}
	changed, err := parse[wire.Changed](reply.Data, nil)
	c.notePosition(changed.Position)
	return changed, err
}
