package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

func (d *Daemon) classify(_ context.Context, r *transport.Request) error {
	start := time.Now()
	d.courtesy.asked.Store(start.UnixNano())
	model, err := d.engine().Model(r.Model)
	if err != nil {
		return err
	}
	asker := d.askers.Get().(*engine.Asker)
	defer d.askers.Put(asker)
	reply, err := asker.Classify(model, r.Data, r.ContentType, engine.Question{Learner: online.Learner(strings.ToLower(r.Learner)), Explain: r.Explain})
	if reply.Remember {
		// Queued before the reply, so that a label sent after it finds the point.
		if err := d.intake.Add(&entry.Message{Verb: entry.Remember, Model: r.Model, Data: r.Data, ContentType: r.ContentType, Served: reply.Served}); err != nil {
			return err
		}
	}
	if reply.Remember && d.replica != nil {
		// The label may go through another replica, so the point must be in the stream first.
		appended := d.replica.Appended()
		return r.RespondAfter(func(ctx context.Context) error { return cmp.Or(appended(ctx), err) }, reply.Body)
	}
	if err != nil {
		return err
	}
	err = r.Respond(reply.Body)
	d.monitor.Classified(time.Since(start))
	return err
}

// change hands a verb to the fold, which replies after its commit.
func (d *Daemon) change(_ context.Context, r *transport.Request) error {
	if err := wire.CheckName(r.Model); err != nil && r.Verb != wire.Compare {
		return err
	}
	return d.intake.Submit(&entry.Message{Verb: r.Verb, Model: r.Model, Data: r.Data, Reply: r.Reply, Part: r.Part})
}

// read answers the verbs that change nothing.
func (d *Daemon) read(ctx context.Context, r *transport.Request) error {
	switch r.Verb {
	case wire.List:
		return respond(r, wire.Models{Models: d.summaries()}, nil)
	case wire.Snapshots:
		history, err := d.engine().History(r.Model)
		return respond(r, history, err)
	case wire.Describe, wire.Expects, wire.Waits, wire.Support, wire.Plot, wire.Dump:
		model, err := d.engine().Model(r.Model)
		if err != nil {
			return err
		}
		return readModel(ctx, r, model)
	}
	return wire.ErrBadInput.With("%q is not a verb; use list, info, schema, waiting, define, reset, delete, support, plot, snapshot, snapshots, rollback, export or import", r.Verb)
}

func readModel(ctx context.Context, r *transport.Request, model *engine.Model) error {
	switch r.Verb {
	case wire.Describe:
		var request wire.InfoRequest
		if err := wire.ParseRequest(r.Data, &request); err != nil {
			return err
		}
		return respond(r, model.Info(request.Brief), nil)
	case wire.Support:
		var request wire.SupportRequest
		if err := wire.ParseRequest(r.Data, &request); err != nil {
			return err
		}
		solution, err := model.Support(ctx, request.C)
		return respond(r, solution, err)
	case wire.Waits:
		var request wire.WaitingRequest
		err := wire.ParseRequest(r.Data, &request)
		return respond(r, wire.Waiting{Waiting: model.Waiting(request.IDs)}, err)
	case wire.Plot:
		return draw(ctx, r, model)
	case wire.Dump:
		return respond(r, model.Export(), nil)
	}
	return respond(r, model.Expectation(), nil)
}

func draw(ctx context.Context, r *transport.Request, model *engine.Model) error {
	request := wire.PlotRequest{Format: plot.FormatSVG}
	if err := wire.ParseRequest(r.Data, &request); err != nil {
		return err
	}
	if request.Format != plot.FormatSVG && request.Format != plot.FormatPNG {
		return wire.ErrBadInput.With("the format %q is neither svg nor png", request.Format)
	}
	captured, err := capture(model, wire.MaxWindow, plot.Options{Learner: request.Learner})
	if err != nil {
		return err
	}
	scene, err := captured.Compose(ctx)
	if err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := scene.Write(&picture, request.Format); err != nil {
		return err
	}
	return r.Respond(picture.Bytes())
}

// capture reads what a picture of a model's latest points needs.
func capture(model *engine.Model, points int, o plot.Options) (captured *plot.Captured, err error) {
	model.Look(func(v engine.View) {
		if _, err = v.Learner.Classifier(o.Learner); !errors.Is(err, online.ErrNoLearner) {
			subject := plot.Subject{Name: model.Name(), Model: v.Learner, Samples: v.Window.Latest(points), FeatureName: v.Binder.Name, Options: o}
			captured, err = plot.Capture(subject), nil
		}
	})
	return captured, err
}

func (d *Daemon) summaries() []wire.Summary {
	models := d.engine().Models()
	list := make([]wire.Summary, len(models))
	for i, model := range models {
		list[i] = model.Summary()
	}
	return list
}

func (d *Daemon) backup(_ context.Context, r *transport.Request) error {
	if !r.Chunked {
		return wire.ErrBadInput.With("a backup is fetched in chunks; use margin backup FILE")
	}
	if d.replica != nil { // its file may trail what another replica has acknowledged
		if err := d.fold.between(func() error { return nil }); err != nil {
			return err
		}
	}
	file, err := d.store().Backup()
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	return r.Offer(file, info.Size())
}

func (d *Daemon) status(_ context.Context, r *transport.Request) error {
	return respond(r, d.Status(), nil)
}

// respond replies with a value as JSON, unless getting it failed.
func respond[T any](r *transport.Request, value T, err error) error {
	if err != nil {
		return err
	}
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return r.Respond(body)
}
