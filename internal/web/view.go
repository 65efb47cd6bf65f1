package web

import (
	"cmp"
	"context"
	"slices"

	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// How much of a model the page shows.
const (
	maxStrongest = 10
	maxConfused  = 12 // classes; the rest share a row and a column
)

// A modelView is what the page shows of one model. Labels are text throughout.
type modelView struct {
	Name      string         `json:"name"`
	Seen      int64          `json:"seen"`
	Features  int            `json:"features"`
	Classes   int            `json:"classes"`
	Champion  online.Learner `json:"champion"`
	Drifts    int64          `json:"drifts"`
	Majority  float64        `json:"majority"`
	Notes     []string       `json:"notes,omitempty"`
	LastLabel float64        `json:"last_label"`

	Learners  map[online.Learner]online.LearnerInfo `json:"learners"`
	Past      past                                  `json:"past"`
	Confusion confusion                             `json:"confusion"`
	Strongest []strength                            `json:"strongest"`
	Picture   picture                               `json:"picture"`

	scene *plot.Scene
}

type confusion struct {
	Classes []string  `json:"classes"`
	Counts  [][]int64 `json:"counts"` // true × answered
	// Merged counts the classes that share the last row and column.
	Merged int `json:"merged"`
}

type strength struct {
	wire.Strength
	Class string `json:"class"`
}

type picture struct {
	SVG   string    `json:"svg"`
	Notes []string  `json:"notes"`
	View  plot.View `json:"view"`
	X     plot.Axis `json:"x"`
	Y     plot.Axis `json:"y"`
	// CanSolve says that the exact SVM can be added.
	CanSolve bool `json:"can_solve"`
}

func (h *handler) view(ctx context.Context, q question) (*modelView, error) {
	r, err := h.pacer.get(q, func(r *result) error {
		options := plot.Options{NoExact: !q.exact, Rough: true}
		if r.view != nil {
			options.Previous = r.view.scene
		}
		info, err := h.source.Info(q.model, maxStrongest)
		if err != nil {
			return err
		}
		if _, ok := info.Learners[online.Learner(q.learner)]; ok {
			options.Learner = online.Learner(q.learner)
		}
		captured, err := h.source.Capture(q.model, options)
		if err != nil {
			return err
		}
		scene, err := captured.Compose(ctx)
		if err == nil {
			r.view = newModelView(info, h.monitor.past(info), scene, q.width)
		}
		return err
	})
	return r.view, err
}

func newModelView(info wire.Info, p past, scene *plot.Scene, width int) *modelView {
	v := &modelView{
		Name: info.Model, Seen: info.Seen, Features: info.FeatureCount, Classes: len(info.Classes),
		Champion: info.Champion, Drifts: info.Drifts, Majority: info.Baselines.Majority, LastLabel: info.Baselines.LastLabel, Notes: info.Notes,
		Learners: info.Learners, Past: p, Confusion: newConfusion(info.Info), scene: scene,
		Picture: picture{string(scene.SVG(plot.Page{Width: width, Bare: true})), scene.Notes, scene.View, scene.X, scene.Y, scene.SuitsExact()},
	}
	for _, s := range info.Strongest {
		v.Strongest = append(v.Strongest, strength{s, s.Class.String()})
	}
	return v
}

func newConfusion(info online.Info) (c confusion) {
	byCount := make([]int, len(info.PerClass))
	for i := range byCount {
		byCount[i] = i
	}
	slices.SortStableFunc(byCount, func(a, b int) int { return cmp.Compare(info.PerClass[b].Count, info.PerClass[a].Count) })
	kept := byCount
	if len(kept) > maxConfused {
		kept, c.Merged = kept[:maxConfused-1], len(kept)-(maxConfused-1)
	}
	slices.Sort(kept)
	place := slices.Repeat([]int{len(kept)}, len(byCount))
	for i, class := range kept {
		place[class], c.Classes = i, append(c.Classes, info.Classes[class].String())
	}
	size := min(len(byCount), maxConfused)
	for range size {
		c.Counts = append(c.Counts, make([]int64, size))
	}
	for truth, row := range info.Confusion {
		for answered, n := range row {
			c.Counts[place[truth]][place[answered]] += n
		}
	}
	return c
}
