package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// purgePatience is how long the reply to a purge waits for the replicas' stream to
// be cleared. It is well within a client's patience.
const purgePatience = 30 * time.Second

// finishPurge takes the verdict of a purge that the data file is clear of, and
// passes it to send with what is left of the model.
func (d *Daemon) finishPurge(v model.Verdict, send func(model.Verdict)) {
	finish := func(left ...string) {
		var changed wire.Changed
		_ = json.Unmarshal(v.Body, &changed) // the model encoded it
		changed.Left = slices.Concat(left, d.leftOf(v.Model))
		v.Body, _ = json.Marshal(changed)
		send(v)
	}
	if d.replica == nil {
		finish()
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), purgePatience)
		defer cancel()
		left := []string{"the data folders of replicas that are down, until they start, and the .old files of the other replicas, which their logs name"}
		if !d.replica.AwaitErased(ctx) {
			left = append(left, "the replicas' stream and checkpoints, which are still being cleared; purge again to wait for that")
		}
		finish(left...)
	}()
}

// leftOf names what may still hold something of a model that was purged.
func (d *Daemon) leftOf(name string) []string {
	left, members := d.keptFiles(), 0
	for _, other := range d.engine().Copies(name) {
		if d.tableOf(other) == name {
			members++
		} else {
			left = append(left, fmt.Sprintf("the model %s, which was copied from it", other))
		}
	}
	if members > 0 {
		left = append(left, fmt.Sprintf("%d models of its fleet, which were copied from it", members))
	}
	for _, stream := range d.engine().Streams(name) {
		left = append(left, fmt.Sprintf("the source stream %s, and how far it was read", stream))
	}
	if err := d.store().Unshrunk(); err != nil {
		left = append(left, fmt.Sprintf("empty room in the data file, which could not be made smaller (%s)", err))
	}
	return append(left, "backups and exports made before now, and any other copies under other names")
}

// keptFiles names the earlier data files, which a purge does not touch.
func (d *Daemon) keptFiles() []string {
	paths, err := d.store().Kept()
	if err != nil {
		paths = append(paths, fmt.Sprintf("any .old files (%s)", err))
	}
	return paths
}

// purged is told on every replica of a model whose purge is about to be committed.
func (d *Daemon) purged(name string) {
	d.monitor.Forget(name)
	if kept := d.keptFiles(); len(kept) > 0 {
		d.reports.news.Warn().Strs("files", kept).Msg("a purge leaves the earlier data files as they are")
	}
}
