package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/margin/margin/client"
	"github.com/margin/margin/wire"
)

type setCmd struct {
	modelArg
	Keys []string `arg:"" name:"key=value" sep:"none" help:"A key of the spec, with a dot if it is in a table, and its value. null unsets it."`
}

func (*setCmd) Help() string {
	return `The other keys stay, and so does all that the model has learned. A reload or a restart does not undo it.

Examples:

	margin model set fraud decide.class=fraud decide.rate=0.01
	margin model set fraud classes=ok,fraud remember.for=72h
	margin model set fraud frozen=true decide=null`
}

func (c *setCmd) Run(ctx context.Context, r *remote) error {
	keys := map[string]any{}
	for _, pair := range c.Keys {
		key, text, _ := strings.Cut(pair, "=")
		if key == "" || text == "" {
			return usage("%q is not KEY=VALUE; to unset a key, write KEY=null", pair)
		}
		if keys[key] != nil {
			return usage("%s is given twice", key)
		}
		value, err := keyValue(key, text)
		if err != nil {
			return usage("%s", err)
		}
		keys[key] = value
	}
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) { return conn.Set(ctx, c.name(), keys) })
}

// keyValue reads text as the first of these that the key takes: JSON, a string, or a list with commas between.
func keyValue(key, text string) (value any, first error) {
	for _, value := range []any{json.RawMessage(text), text, strings.Split(strings.Trim(text, "[]"), ",")} {
		body, err := json.Marshal(map[string]any{key: value})
		if err != nil { // the text is not JSON
			continue
		}
		if _, err = wire.ParseKeys(body); err == nil {
			return value, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

type promoteCmd struct {
	From modelName `arg:"" help:"The model that was tried. It stays as it is."`
	To   modelName `arg:"" help:"The model that is to answer as it does."`
}

func (*promoteCmd) Help() string {
	return `The second model keeps its message ids, waiting points and source, and no request to it fails.

Examples:

	margin model promote fraud-trial fraud`
}

func (c *promoteCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) {
		return conn.Promote(ctx, string(c.From), string(c.To))
	})
}

type rebuildCmd struct {
	modelArg
	Skip   []string `placeholder:"FIRST-LAST" help:"Sequence numbers of the stream to leave out, now and in later rebuilds."`
	Force  bool     `help:"Rebuild even if some of what the model has learned is not in the stream."`
	NoWait bool     `help:"Return once it has begun. Model info shows the progress."`
}

func (*rebuildCmd) Help() string {
	return `The new model has the config's spec, and the old one answers until the new one has caught up. The daemon goes on if this command is interrupted.

Examples:

	margin model rebuild fraud
	margin model rebuild fraud --skip 1200-1350`
}

func (c *rebuildCmd) Run(ctx context.Context, r *remote) error {
	request := wire.RebuildRequest{Force: c.Force}
	for _, text := range c.Skip {
		span, err := wire.ParseSpan(text)
		if err != nil {
			return usage("--skip: %s", err)
		}
		request.Skip = append(request.Skip, span)
	}
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) {
		changed, err := conn.Rebuild(ctx, c.name(), request)
		if err != nil || c.NoWait {
			return changed, err
		}
		bar, told := newProgress("rebuilding", false), time.Now()
		defer bar.end()
		info, err := conn.AwaitRebuild(ctx, c.name(), func(p wire.Progress) {
			if bar.set(int64(p.At-p.From), int64(max(p.At, p.Until)-p.From)); !bar.enabled && time.Since(told) > progressLineEvery {
				told = time.Now()
				note(fmt.Sprintf("rebuilding: at message %d of %d", p.At, p.Until))
			}
		})
		if err != nil && !errors.Is(err, client.ErrWrongState) && !errors.Is(err, client.ErrNotFound) {
			err = fmt.Errorf("%w; the rebuild goes on, and `margin model info %s` shows how far it is", err, c.name())
		}
		changed.Result, changed.Seen = wire.Rebuilt, info.Seen
		return changed, err
	})
}

// progressLineEvery is how often a rebuild says how far it is, where no bar can be drawn.
const progressLineEvery = 2 * time.Second
