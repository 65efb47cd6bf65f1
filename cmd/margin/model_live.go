package main

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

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
