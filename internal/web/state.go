package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// maxListed is the most models that the page lists. A search finds the others.
const maxListed = 100

// state is all that the page shows.
type state struct {
	Now    int64       `json:"now"`
	Status wire.Status `json:"status"`
	// Models are the first of the Matches that the search found.
	Models     []wire.Summary `json:"models"`
	Matches    int            `json:"matches"`
	Rejections []rejection    `json:"rejections"`
	// Commands make a model, and are given while there is none.
	Commands []string   `json:"commands,omitempty"`
	Model    *modelView `json:"model,omitempty"`
}

func serveJSON[T any](answer func(context.Context, url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		value, err := answer(r.Context(), r.URL.Query())
		if err == nil {
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false) // it is never read as HTML, and the picture would double in size
			err = encoder.Encode(value)
		}
		if err != nil {
			refusal := wire.AsError(err)
			w.WriteHeader(refusal.Code)
			_, _ = w.Write(refusal.Body()) // a page that has gone needs no answer
		}
	}
}

func (h *handler) state(ctx context.Context, query url.Values) (*state, error) {
	all, err := h.pacer.get(question{}, func(r *result) error {
		r.listing = h.source.Models()
		return nil
	})
	if err != nil {
		return nil, err
	}
	s := &state{Status: h.source.Status(), Now: time.Now().UnixMilli(), Models: []wire.Summary{}, Rejections: h.monitor.latestRejections()}
	search := strings.ToLower(strings.TrimSpace(query.Get("search")))
	for _, model := range all.listing {
		if search == "" || strings.Contains(strings.ToLower(model.Model), search) {
			if s.Matches++; s.Matches <= maxListed {
				s.Models = append(s.Models, model)
			}
		}
	}
	if len(all.listing) == 0 {
		s.Commands = h.commands()
		return s, nil
	}
	q := questionIn(query)
	q.model = cmp.Or(q.model, all.listing[0].Model)
	if s.Model, err = h.view(ctx, q); errors.Is(err, wire.ErrNotFound) {
		return s, nil
	}
	return s, err
}

func questionIn(query url.Values) question {
	width, _ := strconv.Atoi(query.Get("width")) // without one, the picture has a file's width
	return question{model: query.Get("model"), learner: query.Get("learner"), exact: query.Has("exact"), width: width}
}

func (h *handler) commands() []string {
	server, prefix := "", ""
	if url := h.options.ServerURL; url != "" && url != "nats://127.0.0.1:4222" {
		server = " --server " + url
	}
	subjects := cmp.Or(h.options.Prefix, wire.DefaultPrefix)
	if subjects != wire.DefaultPrefix {
		prefix = " --prefix " + string(subjects)
	}
	return []string{
		fmt.Sprintf(`nats%s pub %s '{"x":[-3,3],"label":1}'`, server, subjects.Learn("demo")),
		"margin learn demo points.csv" + server + prefix,
	}
}

// spot is the answer for a place in a picture.
type spot struct {
	// Label is the class answered, as text, since JavaScript would round a long number.
	Label   string         `json:"label,omitempty"`
	Learner online.Learner `json:"learner"`
	// Score and Probability are given where the place stands for one point.
	Score       *float64 `json:"score,omitempty"`
	Probability *float64 `json:"probability,omitempty"`
	// Wrong marks the side of a lead view on which answers are wrong.
	Wrong bool `json:"wrong,omitempty"`
	// Gone says that what the picture showed has since been deleted, reset or
	// replaced. The page cannot help asking then, so it is no error.
	Gone bool `json:"gone,omitempty"`
}

func (h *handler) spot(ctx context.Context, query url.Values) (*spot, error) {
	var at [2]float64
	for i, name := range []string{"x", "y"} {
		value, err := strconv.ParseFloat(query.Get(name), 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, wire.ErrBadInput.With("%s must be a finite number, not %q", name, query.Get(name))
		}
		at[i] = value
	}
	q := questionIn(query)
	if q.model == "" {
		return nil, wire.ErrBadInput.With("name a model")
	}
	s, err := h.classify(ctx, q, at[0], at[1])
	if errors.Is(err, wire.ErrNotFound) || errors.Is(err, online.ErrNoClass) || errors.Is(err, online.ErrNoLearner) {
		return &spot{Gone: true}, nil
	}
	return s, err
}

// classify answers for the axes' values in the picture that a question gets.
func (h *handler) classify(ctx context.Context, q question, x, y float64) (*spot, error) {
	view, err := h.view(ctx, q)
	if err != nil {
		return nil, err
	}
	scene := view.scene
	s := &spot{Learner: scene.Learner}
	if p, ok := scene.Point(x, y); ok {
		answer, err := h.source.Classify(q.model, scene.Learner, p)
		s.Label, s.Score, s.Probability = answer.Label.String(), &answer.Score, &answer.Probability
		return s, err
	}
	class, ok := scene.RegionAt(x, y)
	if s.Wrong = scene.View == plot.Leads && x < 0; ok && class != plot.Wrong {
		s.Label = scene.Classes[class]
	}
	return s, nil
}
