package main

import (
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

const vwPipelined = "VW daemon, pipelined"

func singlesTable() table {
	return table{name: "singles", title: "Learn, one JSON point a message", rows: perShape(allShapes, func(_ *scope, d *dataset) round {
		return func(*scope) []pair {
			ours := fresh(d, asJSON, func(m *daemon) time.Duration { return publish(m.conn, d, d.points) })
			overVW, ofNATS := target{least: 2}, target{}
			if d.name == narrow.name || d.name == middling.name {
				overVW.least = 5
			}
			if d.name == narrow.name {
				ofNATS.least = 0.85
			}
			return []pair{
				{"", ours, vwPipelined, vwLearn(d), overVW},
				{"", ours, "bare NATS", bareNATS(d), ofNATS},
			}
		}
	})}
}

func textTable() table {
	return table{name: "text", title: "Learn, text batches", rows: perShape(allShapes, func(_ *scope, d *dataset) round {
		messages, fit := d.batches(d.bulk(), d.points/d.models), fitChecked(d, d.bulk(), "--preset", linearPreset())
		var ofVW, ofFit target
		if d.kind != dense || d.classes > 2 {
			ofVW.least, ofFit.least = 1, 0.7
		}
		return func(*scope) []pair {
			ours := fresh(d, d.bulk(), func(m *daemon) time.Duration { return m.writeMessages(d.models, messages) })
			return []pair{
				{"", ours, "VW from a file", vwFile(d), ofVW},
				{"", ours, "`margin fit`", d.rateOf(fit()), ofFit},
			}
		}
	})}
}

func binaryTable() table {
	shapes := slices.DeleteFunc(slices.Clone(allShapes), func(s shape) bool { return s.kind == words })
	return table{name: "binary", title: "Learn, binary batches", rows: perShape(shapes, func(_ *scope, d *dataset) round {
		points, fit := d.inMemory(), fitChecked(d, d.bulk(), "--preset", linearPreset())
		return func(*scope) []pair {
			ours := fresh(d, d.bulk(), func(m *daemon) time.Duration { return m.writePoints(d.models, points, 1) })
			bare, fitted := bareFrames(points, d.points/d.models), d.rateOf(fit())
			lower := figure{value: min(bare.value, fitted.value), unit: perSecond}
			return []pair{
				{"", ours, "the lower of bare NATS and `margin fit`", lower, target{least: 0.8}},
				{"", ours, "bare NATS", bare, target{}},
				{"", ours, "scikit-learn `partial_fit`", sklearn("sklearn_batches", d, d.bulk()), target{}},
			}
		}
	})}
}

// fresh has a new daemon learn all the points, and then asks it in the format f.
func fresh(d *dataset, f format, send func(*daemon) time.Duration) (result figure) {
	within(func(s *scope) {
		m := startDaemon(s).withLinear(d.models)
		result = m.learned(d, f, d.points, send(m))
	})
	return result
}

// publish sends each point in a message of its own, to the models in turn,
// starting again when the points run out. Only each model's last asks for a reply.
func publish(conn *nats.Conn, d *dataset, points int) time.Duration {
	text, subjects := d.text(asJSON), each(modelNames(d.models), wire.DefaultPrefix.Learn)
	replies := must(conn.SubscribeSync(conn.NewInbox()))
	return timed(func() {
		for i := range points {
			if subject, data := subjects[i%d.models], text.line(i%d.points); i < points-d.models {
				check(conn.Publish(subject, data))
			} else {
				check(conn.PublishRequest(subject, replies.Subject, data))
			}
		}
		for range d.models {
			must(replies.NextMsg(patience))
		}
	})
}

// bareNATS publishes the same messages through a server to a subscriber that only counts them.
func bareNATS(d *dataset) (result figure) {
	within(func(s *scope) {
		url := startNATS(s)
		sub := respond(connect(s, url), wire.DefaultPrefix.Learn(">"))
		result = rate(d.points, publish(connect(s, url), d, d.points))
		expect("messages carried", int(must(sub.Delivered())), d.points)
	})
	return result
}

// bareFrames sends frames of at most so many points through a server to a subscriber that only counts them.
func bareFrames(points []point.Point, most int) (result figure) {
	within(func(s *scope) {
		url, subject := startNATS(s), wire.DefaultPrefix.Learn(firstModel)
		sub, conn, frames := respond(connect(s, url), subject), connect(s, url), 0
		var w point.FrameWriter
		result = rate(len(points), timed(func() {
			for rest := points; len(rest) > 0; frames++ {
				w.Start(w.Bytes()[:0], &point.Batch{})
				rest = rest[w.Add(rest[:min(most, len(rest))], batchBytes):]
				check(conn.Publish(subject, w.Bytes()))
			}
			request(conn, subject, nil)
		}))
		expect("messages carried", int(must(sub.Delivered())), frames+1)
	})
	return result
}

// respond echoes each request on the subject.
func respond(conn *nats.Conn, subject string) *nats.Subscription {
	sub := must(conn.Subscribe(subject, func(m *nats.Msg) {
		if m.Reply != "" {
			_ = m.Respond(m.Data) // the requester then runs out of patience
		}
	}))
	check(sub.SetPendingLimits(-1, -1))
	check(conn.Flush())
	return sub
}

// write gives body a writer for each model, and times it until all is on disk.
func (d *daemon) write(models int, body func([]*client.Writer)) time.Duration {
	writers := each(modelNames(models), func(name string) *client.Writer { return must(d.NewWriter(ctx, name)) })
	return timed(func() {
		body(writers)
		together(models, func(i int) { check(writers[i].Close()) })
	})
}

func (d *daemon) writeMessages(models int, messages []client.Message) time.Duration {
	return d.write(models, func(writers []*client.Writer) {
		for i, m := range messages {
			check(writers[i%models].WriteMessage(m))
		}
	})
}

// writePoints gives each model an equal share of the points, so many times over.
func (d *daemon) writePoints(models int, points []point.Point, times int) time.Duration {
	return d.write(models, func(writers []*client.Writer) {
		for i := range models * times {
			model := i % models
			check(writers[model].Write(points[model*len(points)/models : (model+1)*len(points)/models]...))
		}
	})
}

// together runs body n times at once. If any fails, so does the row.
func together(n int, body func(i int)) {
	causes := make(chan any, n)
	for i := range n {
		go func() {
			defer func() { causes <- recover() }()
			body(i)
		}()
	}
	for range n {
		if cause := <-causes; cause != nil {
			panic(cause)
		}
	}
}
