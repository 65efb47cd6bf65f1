package online

import "github.com/margin/margin/online/vec"

// caveat says why the model's accuracy may be far from what it scores on points
// that it has not learned, or returns "".
func (m *Model) caveat(info *Info) string {
	const (
		enough = 50
		// runShare is how far the same label must follow itself, from chance toward always.
		runShare = 0.25
	)
	var chance float64
	for _, class := range info.PerClass {
		share := vec.Ratio(class.Count, m.scored.hits)
		chance += share * share
	}
	switch {
	case m.scored.hits < enough || len(info.Classes) < 2:
		return ""
	case m.watch.all.alarm != 0:
		return "the latest points are missed far more often than usual; if they are corrections or have wrong labels, accuracy understates how well the model answers"
	case info.Baselines.LastLabel-chance > runShare*(1-chance) || m.mix.inRuns():
		return "labels come in runs, so accuracy shows how well the next point is answered, and may differ on others; test with margin eval"
	case m.steady && m.watch.selected():
		return "the latest points lie unusually near the boundary; if only doubtful or wrong answers get labels, accuracy understates how well the model answers"
	}
	return ""
}
