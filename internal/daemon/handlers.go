package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// The handlers in this file do not know which transport called them.

// A request asks about a model and changes nothing.
type request struct {
	verb                 wire.Verb
	model                string
	data                 []byte
	contentType, learner string
	explain              bool
	readOnly             bool // no point is remembered
}

// A responder sends the answer to one classify. It does not keep the body.
type responder interface {
	Respond(body []byte) error
	// RespondAfter returns at once, and responds when wait has returned nil.
	RespondAfter(wait func(context.Context) error, body []byte) error
}

func (d *Daemon) classify(r request, to responder) error {
	start := time.Now()
	d.lastClassify.Store(start.UnixNano())
	m, err := d.engine().Model(r.model)
	if err != nil {
		return err
	}
	asker := d.askers.Get().(*model.Asker)
	defer d.askers.Put(asker)
	reply, err := asker.Classify(m, r.data, r.contentType, model.Question{Learner: online.Learner(strings.ToLower(r.learner)), Explain: r.explain})
	stale := d.replica != nil && d.replica.Stale()
	if stale && err == nil {
		reply.Body = wire.MarkStale(reply.Body)
	}
	if reply.Remember && !r.readOnly {
		// Queued before the reply, so that a label sent after it finds the point.
		safe, refusal := d.remember(&entry.Message{Verb: entry.Remember, Model: r.model, Data: r.data, ContentType: r.contentType, Served: reply.Served})
		if refusal != nil {
			return refusal
		}
		// With no stream to wait for, the point stays queued until there is one.
		if !stale {
			d.monitor.Classified(time.Since(start))
			return to.RespondAfter(func(ctx context.Context) error { return cmp.Or(safe(ctx), err) }, reply.Body)
		}
	}
	if err != nil {
		return err
	}
	err = to.Respond(reply.Body)
	d.monitor.Classified(time.Since(start))
	return err
}

// change queues a verb that changes a model. Its verdict goes to its Reply after the commit.
func (d *Daemon) change(m *entry.Message) error {
	if err := wire.CheckName(m.Model); err != nil && m.Verb != wire.Compare {
		return err
	}
	switch m.Verb {
	case wire.Delete:
		m.Verb = model.Deletion(m.Data)
	case wire.Promote:
		return d.promote(m)
	case wire.Rebuild:
		return d.rebuild(m)
	case wire.Set:
		if err := d.checkSet(m); err != nil {
			return err
		}
	}
	return d.intake.Submit(m)
}

// read answers the verbs that change nothing.
func (d *Daemon) read(ctx context.Context, r request) ([]byte, error) {
	switch r.verb {
	case wire.List:
		return asJSON(wire.Models{Models: d.summaries()}, nil)
	case wire.Snapshots:
		return asJSON(d.engine().History(r.model))
	case wire.Describe, wire.Expects, wire.Waits, wire.Support, wire.Plot, wire.Dump:
		m, err := d.engine().Model(r.model)
		if err != nil {
			return nil, err
		}
		return readModel(ctx, r, m)
	}
	return nil, wire.ErrBadInput.With("%q is not a verb; use list, info, schema, waiting, define, set, relabel, retire, reset, delete, support, plot, snapshot, snapshots, rollback, promote, rebuild, export or import", r.verb)
}

func readModel(ctx context.Context, r request, m *model.Model) ([]byte, error) {
	switch r.verb {
	case wire.Describe:
		var asked wire.InfoRequest
		if err := wire.ParseRequest(r.data, &asked); err != nil {
			return nil, err
		}
		return asJSON(m.Info(asked.Brief), nil)
	case wire.Support:
		var asked wire.SupportRequest
		if err := wire.ParseRequest(r.data, &asked); err != nil {
			return nil, err
		}
		return asJSON(m.Support(ctx, asked.C))
	case wire.Waits:
		var asked wire.WaitingRequest
		err := wire.ParseRequest(r.data, &asked)
		return asJSON(wire.Waiting{Waiting: m.Waiting(asked.IDs)}, err)
	case wire.Plot:
		return draw(ctx, r.data, m)
	case wire.Dump:
		return asJSON(m.Export(), nil)
	}
	return asJSON(m.Expectation(), nil)
}

func draw(ctx context.Context, data []byte, m *model.Model) ([]byte, error) {
	asked := wire.PlotRequest{Format: plot.FormatSVG}
	if err := wire.ParseRequest(data, &asked); err != nil {
		return nil, err
	}
	if asked.Format != plot.FormatSVG && asked.Format != plot.FormatPNG {
		return nil, wire.ErrBadInput.With("the format %q is neither svg nor png", asked.Format)
	}
	captured, err := capture(m, wire.MaxWindow, plot.Options{Learner: asked.Learner})
	if err != nil {
		return nil, err
	}
	scene, err := captured.Compose(ctx)
	if err != nil {
		return nil, err
	}
	var picture bytes.Buffer
	err = scene.Write(&picture, asked.Format)
	return picture.Bytes(), err
}

// capture reads what a picture of a model's latest points needs.
func capture(m *model.Model, points int, o plot.Options) (captured *plot.Captured, err error) {
	m.Look(func(v model.View) {
		if _, err = v.Learner.Classifier(o.Learner); !errors.Is(err, online.ErrNoLearner) {
			subject := plot.Subject{Name: m.Name(), Model: v.Learner, Samples: v.Window.Latest(points), FeatureName: v.Binder.Name, Options: o}
			captured, err = plot.Capture(subject), nil
		}
	})
	return captured, err
}

func (d *Daemon) summaries() []wire.Summary {
	models := d.engine().Models()
	list := make([]wire.Summary, len(models))
	for i, m := range models {
		list[i] = m.Summary()
	}
	return list
}

// backup returns a copy of the data file.
func (d *Daemon) backup(ctx context.Context) (*os.File, error) {
	if d.replica != nil { // its file may trail what another replica has acknowledged
		if _, err := d.scheduler.flush(ctx); err != nil {
			return nil, err
		}
	}
	return d.store().Backup()
}

// asJSON returns a value as JSON, unless getting it failed.
func asJSON[T any](value T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
