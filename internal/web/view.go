package web

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
	"github.com/margin/margin/wire/plain"
)

// How much of a model the page shows.
const (
	picturePoints = 2000
	maxStrongest  = 10
	// exactUpTo is the most points for which the exact SVM is added unasked. With
	// more, its rings bury the points and solving it slows the picture.
	exactUpTo = 200
	// The widths of names, in letters.
	featureLetters, classLetters = 72, 24
)

// A modelView is what the page shows of one model. Labels are text throughout.
type modelView struct {
	Name string `json:"name"`
	wire.Membership
	Frozen     bool `json:"frozen"`
	Rebuilding bool `json:"rebuilding"`
	// Time is when the model was read, in Unix milliseconds, and Since counts the points seen since.
	Time      int64          `json:"time"`
	Since     int64          `json:"since"`
	Seen      int64          `json:"seen"`
	Features  int            `json:"features"`
	Classes   int            `json:"classes"`
	Champion  online.Learner `json:"champion"`
	Drifts    int64          `json:"drifts"`
	Majority  float64        `json:"majority"`
	Notes     []string       `json:"notes,omitempty"`
	LastLabel float64        `json:"last_label"`

	Learners  []learnerView    `json:"learners,omitempty"`
	Progress  []online.Reading `json:"progress,omitempty"`
	Confusion confusion        `json:"confusion"`
	Decision  *decision        `json:"decision,omitempty"`
	// Novel is nil unless the model tells novelty. It is never old, since a classify adds to it.
	Novel []novelPoint `json:"novel"`
	// Strongest and Picture are those of the Chosen learner.
	Chosen    online.Learner `json:"chosen"`
	Strongest []strength     `json:"strongest,omitempty"`
	Picture   picture        `json:"picture"`

	scene *plot.Scene
}

type learnerView struct {
	Name online.Learner `json:"name"`
	online.LearnerInfo
}

// A name is a user's text, whole and cut to fit.
type name struct {
	Full  string `json:"full"`
	Short string `json:"short"`
}

func abbreviate[T any](items []T, text func(T) string, letters float64) []name {
	full, names := make([]string, len(items)), make([]name, len(items))
	for i, item := range items {
		full[i] = text(item)
	}
	for i, short := range plot.Abbreviate(full, letters) {
		names[i] = name{full[i], short}
	}
	return names
}

// A decision is how the watched class is answered, and what the spec asks of that.
type decision struct {
	plain.Decision
	Class  name         `json:"class"`
	Target plain.Decide `json:"target"`
	// Accuracy is the recent one of the answers, which a threshold sets apart from the learners'.
	Accuracy float64 `json:"accuracy"`
}

func newDecision(info wire.Info) *decision {
	if info.Decision == nil {
		return nil
	}
	return &decision{*info.Decision, abbreviate([]online.Label{info.Decision.Class}, online.Label.String, classLetters)[0], info.Spec.Decide, info.RecentAccuracy}
}

type strength struct {
	Feature   name    `json:"feature"`
	Class     name    `json:"class"`
	Weight    float64 `json:"weight"`
	Influence float64 `json:"influence"`
}

type novelPoint struct {
	model.NovelPoint
	Unusual []name `json:"unusual"`
}

type picture struct {
	SVG   string    `json:"svg"`
	Notes []string  `json:"notes"`
	View  plot.View `json:"view"`
	X     plot.Axis `json:"x"`
	Y     plot.Axis `json:"y"`
	// Regions holds the class that is answered in each of the SVG's regions.
	Regions []string `json:"regions"`
	// CanSolve says that the exact SVM can be added, and Exact that it was asked for.
	CanSolve bool `json:"can_solve"`
	Exact    bool `json:"exact"`
}

// view returns the model that a question asks for.
func (h *handler) view(ctx context.Context, q question) (*modelView, error) {
	if !wire.ValidName(q.model) {
		return nil, wire.ErrNotFound
	}
	m, err := h.source.Model(q.model)
	if err != nil {
		return nil, err
	}
	edition, seen := m.Edition()
	r, err := h.pacer.get(q, edition, func(r *result) (err error) {
		options := plot.Options{NoExact: q.exact == "0" || q.exact == "" && seen > exactUpTo, Rough: true}
		if r.view != nil {
			options.Previous = r.view.scene
		}
		r.view, err = readModel(ctx, m, q, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	v := *r.view
	if v.Since = max(seen-v.Seen, 0); v.Novel != nil {
		v.Novel = newNovelPoints(m.Novel())
	}
	return &v, nil
}

func readModel(ctx context.Context, m *model.Model, q question, options plot.Options) (_ *modelView, err error) {
	var v *modelView
	var captured *plot.Captured
	m.Look(func(held model.View) {
		v = newModelView(held.Scores(), held.Learner.Learners())
		if len(v.Learners) == 0 {
			return
		}
		if slices.Contains(held.Learner.Learners(), online.Learner(q.learner)) {
			options.Learner = online.Learner(q.learner)
		}
		v.Chosen, v.Progress = cmp.Or(options.Learner, v.Champion), held.Learner.Progress()
		v.Strongest = newStrengths(held.Strongest(v.Chosen, maxStrongest))
		captured = plot.Capture(plot.Subject{Name: v.Name, Model: held.Learner, Samples: held.Window.Latest(picturePoints), FeatureName: held.Binder.Name, Options: options})
	})
	if captured == nil {
		return v, nil
	}
	if v.scene, err = captured.Compose(ctx); err != nil {
		return nil, err
	}
	v.Picture = newPicture(v.scene, q.width, !options.NoExact)
	return v, nil
}

func newModelView(info wire.Info, learners []online.Learner) *modelView {
	v := &modelView{
		Name: info.Model, Time: time.Now().UnixMilli(), Seen: info.Seen, Features: info.FeatureCount, Classes: len(info.Classes),
		Champion: info.Champion, Drifts: info.Drifts, Majority: info.Baselines.Majority, LastLabel: info.Baselines.LastLabel, Notes: info.Notes,
		Confusion: newConfusion(info.Info), Membership: info.Membership, Frozen: info.Spec.Frozen,
		Rebuilding: info.Rebuild != nil && info.Rebuild.Failed == "", Decision: newDecision(info),
	}
	if info.Spec.Resolved().Novelty {
		v.Novel = []novelPoint{}
	}
	for _, learner := range learners {
		v.Learners = append(v.Learners, learnerView{learner, info.Learners[learner]})
	}
	return v
}

func newStrengths(list []wire.Strength) (strengths []strength) {
	features := abbreviate(list, func(s wire.Strength) string { return s.Name }, featureLetters)
	classes := abbreviate(list, func(s wire.Strength) string { return s.Class.String() }, classLetters)
	for i, s := range list {
		strengths = append(strengths, strength{features[i], classes[i], s.Weight, s.Influence})
	}
	return strengths
}

func newNovelPoints(points []model.NovelPoint) []novelPoint {
	shown := make([]novelPoint, len(points))
	for i, p := range points {
		shown[i] = novelPoint{p, abbreviate(p.Unusual, func(feature string) string { return feature }, featureLetters)}
	}
	return shown
}

func newPicture(scene *plot.Scene, width int, exact bool) picture {
	p := picture{
		SVG: string(scene.SVG(plot.Page{Width: width, Bare: true})), Notes: scene.Notes, View: scene.View, X: scene.X, Y: scene.Y,
		Regions: []string{}, CanSolve: scene.SuitsExact(), Exact: exact,
	}
	for _, region := range scene.Regions {
		if region.Class != plot.Wrong {
			p.Regions = append(p.Regions, scene.Classes[region.Class])
		}
	}
	return p
}
