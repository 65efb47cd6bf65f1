package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// state is all that the page shows.
type state struct {
	Now    int64       `json:"now"`
	Status wire.Status `json:"status"`
	list
	Rejections []rejection `json:"rejections"`
	// Commands make a model, and are given while there is none.
	Commands []string `json:"commands,omitempty"`
	// One of these is open, unless the name that was asked for is of neither.
	Model *modelView  `json:"model,omitempty"`
	Fleet *wire.Fleet `json:"fleet,omitempty"`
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
	all, err := h.pacer.get(question{}, model.Edition{}, func(r *result) error {
		r.listing = newListing(h.source.Models())
		return nil
	})
	if err != nil {
		return nil, err
	}
	s := &state{list: all.listing.search(query.Get("search"))}
	width, _ := strconv.Atoi(query.Get("width")) // without one, the picture has a file's width
	q := question{model: query.Get("model"), learner: query.Get("learner"), exact: query.Get("exact"), width: width}
	if entries := all.listing.entries; len(entries) == 0 {
		s.Commands = h.commands()
	} else {
		q.model = cmp.Or(q.model, entries[0].Model)
		s.Fleet = all.listing.fleets[q.model]
		if s.Model, err = h.view(ctx, q); err != nil && !errors.Is(err, wire.ErrNotFound) {
			return nil, err
		}
	}
	s.Status, s.Now, s.Rejections = h.source.Status(), time.Now().UnixMilli(), h.monitor.latestRejections(q.model)
	return s, nil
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
		`printf 'x1,x2,label\n-3,3,1\n-5,2,1\n2,4,-1\n3,2,-1\n' | margin learn lab -` + server + prefix,
	}
}
