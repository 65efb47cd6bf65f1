package daemon

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
)

// enlistments returns the messages that bring the fleets in line with a config.
func (d *Daemon) enlistments(c config.Config) (messages []entry.Message) {
	for _, name := range d.engine().Fleets() {
		if c.Models[name].Source.Per == "" {
			messages = append(messages, model.Discharge(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		if table := c.Models[name]; table.Source.Per != "" {
			messages = append(messages, model.Enlistment(name, table.Spec, time.Duration(table.Source.Idle)))
		}
	}
	return messages
}

// unappliedToFleets says, for each fleet, how many of its models have refused its table.
func (d *Daemon) unappliedToFleets(c config.Config) (notes []string) {
	refused := map[string][]string{}
	for _, m := range d.engine().Models() {
		if fleet := m.Membership().Fleet; c.Models[fleet].Source.Per != "" && len(m.Unapplied(c.Models[fleet].Spec)) > 0 {
			refused[fleet] = append(refused[fleet], m.Name())
		}
	}
	for _, fleet := range slices.Sorted(maps.Keys(refused)) {
		notes = append(notes, fmt.Sprintf("models.%s: %d of the fleet's models, such as %s, keep their spec, since they would lose what they have learned; "+
			"one that is deleted starts afresh", fleet, len(refused[fleet]), refused[fleet][0]))
	}
	return notes
}

// tableOf names the config's table that a model would take its spec from: its fleet's, or else its own.
func (d *Daemon) tableOf(name string) string {
	if m, err := d.engine().Model(name); err == nil {
		return cmp.Or(m.Membership().Fleet, name)
	}
	return name
}
