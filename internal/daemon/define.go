package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// defineTimeout keeps a stream or a disk that is stuck from holding up a start or a reload.
const defineTimeout = 5 * time.Second

// define creates the config's models, through entries like any other define,
// and returns once they are applied. Any that is refused is reported as an event.
func (d *Daemon) define(ctx context.Context, c config.Config) error {
	d.tables.Store(&c.Models)
	fleets := d.enlistments(c)
	if d.unapplied = nil; len(c.Models)+len(fleets) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		spec, err := json.Marshal(c.Models[name].Spec)
		if err == nil {
			err = d.intake.AddWhenFree(ctx, &entry.Message{Verb: entry.Ensure, Model: name, Data: spec})
		}
		if err == nil && c.Models[name].Keys()["frozen"] == "false" { // which the spec does not say
			err = d.intake.AddWhenFree(ctx, &entry.Message{Verb: wire.Set, Model: name, Data: []byte(`{"frozen":null}`)})
		}
		if err != nil {
			return fmt.Errorf("model %q: %w", name, err)
		}
	}
	for i := range fleets {
		if err := d.intake.AddWhenFree(ctx, &fleets[i]); err != nil {
			return fmt.Errorf("fleet %q: %w", fleets[i].Model, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, defineTimeout)
	defer cancel()
	if errors.Is(d.awaitApplied(ctx), context.DeadlineExceeded) {
		d.log.Warn().Msg("the config's models are still queued, and will be defined in their turn")
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		if model, err := d.engine().Model(name); err != nil {
			d.unapplied = append(d.unapplied, fmt.Sprintf("models.%s was not created, for the reason logged before", name))
		} else if keys := model.Unapplied(c.Models[name].Spec); len(keys) > 0 {
			d.unapplied = append(d.unapplied, fmt.Sprintf("models.%[1]s: the change of %[2]s was not applied, since the model would lose what it has learned; "+
				"%[3]s", name, strings.Join(keys, ", "), wayOut(name, c.Models[name])))
		}
	}
	d.unapplied = append(d.unapplied, d.unappliedToFleets(c)...)
	return nil
}

// wayOut says how a model can get the spec that it has refused.
func wayOut(name string, table config.Model) string {
	if table.Source.Stream != "" && table.Source.Per == "" {
		return "to learn its stream again under the new spec, run: margin model rebuild " + name
	}
	return fmt.Sprintf("to start it afresh, put the table's keys in a file and run: margin model define %s --spec FILE", name)
}
