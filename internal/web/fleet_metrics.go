package web

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/margin/margin/wire"
)

var (
	fleetModels = gauge("fleet_models", "Models that a fleet has made and still has.", "fleet")
	fleetSeen   = gauge("fleet_points_seen", "Points that those models have seen.", "fleet")
	fleetRecent = gauge("fleet_recent_accuracy_ratio", "Mean recent test-then-train accuracy of a fleet's models.", "fleet")
	fleetWorst  = gauge("fleet_worst_recent_accuracy_ratio", "Recent test-then-train accuracy of a fleet's few worst models.", "fleet", "model")
)

// collectFleets sums up each fleet, and returns the models that are in none.
func collectFleets(out chan<- prometheus.Metric, list []wire.Summary) []wire.Summary {
	others, fleets := wire.SumFleets(list)
	for _, f := range fleets {
		out <- fleetModels.of(float64(f.Models), f.Name)
		out <- fleetSeen.of(float64(f.Seen), f.Name)
		if len(f.Worst) > 0 { // else it has no accuracy, and 0 would look like a fault
			out <- fleetRecent.of(f.RecentAccuracy, f.Name)
		}
		for _, m := range f.Worst {
			out <- fleetWorst.of(m.RecentAccuracy, f.Name, m.Model)
		}
	}
	return others
}
