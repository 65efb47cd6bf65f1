package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/margin/margin/online"
)

// What ten times the size may cost, with room for noise.
var (
	linear = target{most: 12}
	flat   = target{most: 1.5}
)

// A feature sets up work of some size, and returns what times it.
type feature func(s *scope, size int) func() figure

func growthTable() table {
	return table{name: "growth", title: "Other features, at two sizes", rows: []row{
		grow("`learn FILE`", 200_000, "points of 32 features", linear, learnFile),
		grow("`eval`", 200_000, "points of 32 features", linear, evalFile),
		grow("`classify FILE`", 200_000, "points of 32 features", linear, classifyFile),
		grow("`fit`", 200_000, "points of 32 features", linear, fitWith(middling)),
		grow("`fit` with the kernel learner", 100_000, "points of 2 features", linear, fitWith(narrow, "--preset", "nonlinear")),
		grow("`fit` with the forest", 200_000, "curved points", linear, fitWith(curved)),
		grow("`fit` on text", 200_000, "texts", linear, fitWith(text)),
		grow("`fit` with novelty", 200_000, "points of 32 features", linear, fitWithNovelty),
		grow("`plot` as SVG", 2000, "points", linear, plotAs("svg")),
		grow("`plot` as PNG", 2000, "points", linear, plotAs("png")),
		grow("`model support`", 2000, "points", linear, support),
		grow("`model export`", 20_000, "sparse points", linear, export),
		grow("`model import`", 20_000, "sparse points", linear, importModel),
		grow("a commit in a large model", 20_000, "sparse points", flat, commitInLarge),
		grow("a commit among many", 10_000, "models", flat, commitAmongMany),
		grow("the page's first answer", 10_000, "models", linear, firstPage),
		grow("`backup`", 10_000, "models", linear, backup),
		grow("start-up", 10_000, "models", linear, startUp),
		grow("catch-up from a stream", 100_000, "messages", linear, catchUp),
	}}
}

func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func grow(name string, size int, of string, t target, f feature) row {
	return row{name, func(s *scope) round {
		small, large := f(s, size/10), f(s, size)
		return func(*scope) []pair {
			return []pair{{count(size) + " " + of, large(), "a tenth of them", small(), t}}
		}
	}}
}

// taught returns a daemon that has learned the points.
func taught(s *scope, d *dataset) *daemon {
	m := startDaemon(s)
	m.writeMessages(1, d.batches(d.bulk(), d.points))
	return m
}

func learnFile(s *scope, points int) func() figure {
	d, m := middling.sized(points).train(), startDaemon(s)
	return func() figure {
		before := m.seen()
		got := m.margin("learn", firstModel, d.file(asCSV))
		expect("points seen", m.seen()-before, d.points)
		return got.figure
	}
}

func evalFile(s *scope, points int) func() figure {
	d, m := middling.sized(points).train(), taught(s, middling.test())
	return func() figure {
		got := m.margin("eval", firstModel, d.file(asCSV), "--json")
		report := parse[online.Report](got.output)
		expect("points scored", int(report.Points), d.points)
		d.learnedSomething("margin", report.Accuracy)
		return got.figure
	}
}

func classifyFile(s *scope, points int) func() figure {
	d, m := middling.sized(points).train(), taught(s, middling.test())
	return func() figure {
		got := m.margin("classify", firstModel, d.file(asCSV))
		expect("lines printed", bytes.Count(got.output, []byte("\n")), 1+d.points)
		return got.figure
	}
}

func fitWith(of shape, args ...string) feature {
	return func(_ *scope, points int) func() figure { return fitChecked(of.sized(points).train(), asCSV, args...) }
}

func fitWithNovelty(s *scope, points int) func() figure {
	return fitWith(middling, "--spec", writeFile(s, "spec.json", `{"novelty":true}`))(s, points)
}

func plotAs(extension string) feature {
	return func(s *scope, points int) func() figure {
		m, path := taught(s, narrow.generate("train", points)), filepath.Join(s.folder(), "plot."+extension)
		return func() figure { return wrote(path, m.margin("plot", firstModel, "-o", path)) }
	}
}

func wrote(path string, got outcome) figure {
	expect(filepath.Base(path)+" is over 1 kB", must(os.Stat(path)).Size() > 1000, true)
	return got.figure
}

func support(s *scope, points int) func() figure {
	m := taught(s, narrow.generate("train", points))
	return func() figure {
		got := m.margin("model", "support", firstModel, "--json")
		expect("points solved over", parse[struct{ Points int }](got.output).Points, points)
		return got.figure
	}
}

func export(s *scope, points int) func() figure {
	m, path := taught(s, million.sized(points).train()), filepath.Join(s.folder(), "export.json")
	return func() figure { return wrote(path, m.margin("model", "export", firstModel, path)) }
}

func importModel(s *scope, points int) func() figure {
	m, path := taught(s, million.sized(points).train()), filepath.Join(s.folder(), "export.json")
	m.margin("model", "export", firstModel, path)
	return func() figure {
		got := m.margin("model", "import", "copy", path)
		expect("the copy's digest", must(m.Brief(ctx, "copy")).Digest, must(m.Brief(ctx, firstModel)).Digest)
		must(m.Delete(ctx, "copy"))
		return got.figure
	}
}

// commits returns the median time of a learn that is acknowledged alone.
func (d *daemon) commits(of shape) figure {
	var times []float64
	for _, m := range of.generate("test", 100).batches(of.bulk(), 1) {
		start := time.Now()
		expect("points learned", must(d.LearnMessage(ctx, firstModel, m)).Learned, 1)
		times = append(times, time.Since(start).Seconds())
	}
	return figure{value: quantile(times, 0.5), unit: seconds}
}

func commitInLarge(s *scope, points int) func() figure {
	m := taught(s, million.sized(points).train())
	return func() figure { return m.commits(million) }
}

// crowded returns a daemon with many models of 20 points each.
func crowded(s *scope, models int) *daemon {
	of := narrow.sized(0)
	of.models = scaled(models)
	m, d := startDaemon(s), of.train()
	m.writeMessages(d.models, d.batches(asJSON, d.points/d.models))
	expect("models", len(must(m.List(ctx))), d.models)
	return m
}

func commitAmongMany(s *scope, models int) func() figure {
	m := crowded(s, models)
	return func() figure { return m.commits(narrow) }
}

// firstPage restarts the daemon each time, as it keeps the page's answers for a while.
func firstPage(s *scope, models int) func() figure {
	m := crowded(s, models)
	return func() figure {
		m.stop(syscall.SIGTERM)
		return duration(timed(m.launch(s).readPage))
	}
}

func backup(s *scope, models int) func() figure {
	m, path := crowded(s, models), filepath.Join(s.folder(), "backup")
	return func() figure { return wrote(path, m.margin("backup", path)) }
}

func startUp(s *scope, models int) func() figure {
	m := crowded(s, models)
	seen := m.seen()
	return func() figure {
		m.stop(syscall.SIGTERM)
		result := duration(timed(func() { m.launch(s) }))
		result.memory = peakMemory(m.cmd)
		expect("points seen", m.seen(), seen)
		return result
	}
}

// catchUp times a new daemon from its start until it has learned all that a JetStream stream holds.
func catchUp(s *scope, messages int) func() figure {
	d, url := narrow.sized(messages).train(), startJetStream(s)
	conn := connect(s, url)
	js := must(jetstream.New(conn))
	stream := must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "points", Subjects: []string{"points"}}))
	for i := range d.points {
		must(js.PublishAsync("points", d.text(asJSON).line(i), jetstream.WithStallWait(patience)))
	}
	<-js.PublishAsyncComplete()
	expect("messages stored", int(must(stream.Info(ctx)).State.Msgs), d.points)
	config := writeFile(s, "margin.toml", fmt.Sprintf("[models.%s.source]\nstream = %q\n", firstModel, "points"))
	return func() (result figure) {
		within(func(s *scope) {
			m := newDaemon(s, url, "--config", config)
			result = duration(timed(func() { m.launch(s).await(func() bool { return m.seen() == d.points }) }))
			result.memory = peakMemory(m.cmd)
			m.stop(syscall.SIGTERM)
		})
		for name := range stream.ConsumerNames(ctx).Name() {
			check(stream.DeleteConsumer(ctx, name))
		}
		return result
	}
}
