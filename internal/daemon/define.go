package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/entry"
)

// defineTimeout keeps a stream or a disk that is stuck from holding up a start or a reload.
const defineTimeout = 5 * time.Second

// define creates the config's models, through entries like any other define,
// and returns once they are applied. Any that is refused is reported as an event.
func (d *Daemon) define(ctx context.Context, c config.Config) error {
	if len(c.Models) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		spec, err := json.Marshal(c.Models[name].Spec)
		if err == nil {
			err = d.intake.AddWhenFree(ctx, &entry.Message{Verb: entry.Ensure, Model: name, Data: spec})
		}
		if err != nil {
			return fmt.Errorf("model %q: %w", name, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, defineTimeout)
	defer cancel()
	if errors.Is(d.awaitApplied(ctx), context.DeadlineExceeded) {
		d.log.Warn().Msg("the config's models are still queued, and will be defined in their turn")
	}
	return nil
}
