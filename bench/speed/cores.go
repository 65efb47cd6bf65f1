package main

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/margin/margin/wire"
)

const nonlinear = `{"preset":"nonlinear"}`

func coresTable() table {
	return table{name: "cores", title: "Models side by side", withoutPeers: true, rows: []row{
		{"beside a heavy message, single daemon", func(*scope) round { return besideHeavy(1) }},
		{"beside a heavy message, two replicas", func(*scope) round { return besideHeavy(2) }},
		{"beside a large model", func(*scope) round { return besideLarge }},
		{"beside snapshots of 30,000 models", func(*scope) round { return besideMany }},
		{"two busy `nonlinear` models", func(*scope) round { return twoBusy }},
	}}
}

func (d *daemon) change(verb wire.Verb, model, body string) []byte {
	return request(d.conn, wire.DefaultPrefix.Model(verb, model), []byte(body))
}

// bystand has a small model learn one point at a time while work runs. It returns
// the longest wait for a reply, and how long the work took.
func (d *daemon) bystand(s *scope, work func()) (longest, took figure) {
	conn, subject, data := connect(s, d.url), wire.DefaultPrefix.Learn("bystander"), narrow.test()
	text := data.text(asJSON)
	request(conn, subject, text.line(0))
	var done atomic.Bool
	var waits []time.Duration
	together(2, func(side int) {
		if side == 0 {
			defer done.Store(true)
			start := time.Now()
			work()
			took = duration(time.Since(start))
			return
		}
		for i := 1; i == 1 || !done.Load(); i++ {
			start := time.Now()
			request(conn, subject, text.line(i%data.points))
			waits = append(waits, time.Since(start))
			time.Sleep(5 * time.Millisecond)
		}
	})
	return duration(slices.Max(waits)), took
}

var underATenth = target{most: 0.1}

// heavyRows returns rows of 900 classes, over each of which a nonlinear model takes long.
func heavyRows(first, n int) (rows []byte) {
	for i := first; i < first+n; i++ {
		class := i * 7 % 900
		rows = fmt.Appendf(rows, "%d.%d,%d.%d,c%d\n", class%30, i%97, class/30, i%89, class)
	}
	return rows
}

// besideHeavy sends longer and longer messages, until one takes 5 s.
func besideHeavy(daemons int) round {
	return func(s *scope) []pair {
		var m *daemon
		if daemons == 1 {
			m = startDaemon(s)
		} else {
			url := startNATS(s, "-js", "-sd", s.folder())
			for range daemons {
				m = newDaemon(s, url, "--replicated").launch(s)
			}
		}
		m.change(wire.Define, "heavy", nonlinear)
		least := 5 * *scale
		for sent, n := 0, 5000; ; {
			rows := heavyRows(sent, n)
			longest, took := m.bystand(s, func() { request(m.conn, wire.DefaultPrefix.Learn("heavy"), rows) })
			if took.value >= least {
				return []pair{{detail: "longest acknowledged learn", ours: longest, target: underATenth}, {detail: "the message", ours: took}}
			}
			sent, n = sent+n, int(float64(n)*1.2*least/took.value)
		}
	}
}

// besideLarge reads, copies and rolls back a model of a million features and 16 classes.
func besideLarge(s *scope) (pairs []pair) {
	m, features := startDaemon(s), scaled(1_000_000)
	var rows []byte
	for i := range features {
		if i%100 == 0 {
			rows = fmt.Appendf(rows, "\n%d", i/100%16)
		}
		if rows = fmt.Appendf(rows, " %d:1", 10_000+i); i%100_000 == 99_999 || i == features-1 {
			request(m.conn, wire.DefaultPrefix.Learn("large"), rows)
			rows = rows[:0]
		}
	}
	for _, step := range []struct {
		name string
		work func()
	}{
		{"`info`", func() { m.change(wire.Describe, "large", `{"brief":true}`) }},
		{"`snapshot`", func() { m.change(wire.Snap, "large", "") }},
		{"`rollback`", func() { m.change(wire.Rollback, "large", "") }},
	} {
		longest, took := m.bystand(s, step.work)
		pairs = append(pairs, pair{"longest learn during its " + step.name, longest, "the verb", took, target{}})
	}
	history := parse[wire.History](m.change(wire.Snapshots, "large", ""))
	return append(pairs, pair{detail: "its size", ours: figure{value: float64(history.Snapshots[0].Bytes) / 1e6, unit: megabytes}})
}

func besideMany(s *scope) []pair {
	m, names := startDaemon(s), modelNames(scaled(30_000))
	toAll := func(subject func(string) string, body string) {
		replies := must(m.conn.SubscribeSync(m.conn.NewInbox()))
		for _, name := range names {
			check(m.conn.PublishRequest(subject(name), replies.Subject, []byte(body)))
		}
		for range names {
			expect("a refusal", must(replies.NextMsg(patience)).Header.Get("Nats-Service-Error"), "")
		}
	}
	toAll(wire.DefaultPrefix.Learn, "1,2,a\n3,4,b")
	longest, took := m.bystand(s, func() { toAll(func(name string) string { return wire.DefaultPrefix.Model(wire.Snap, name) }, "") })
	return []pair{{"longest acknowledged learn", longest, "the snapshots", took, target{}}}
}

// twoBusy gives each model the same points in binary batches.
func twoBusy(*scope) []pair {
	d := manyClasses.sized(100_000).train()
	points := d.inMemory()
	side := func(models int) (result figure) {
		within(func(s *scope) {
			m := startDaemon(s)
			names := modelNames(models)
			for _, name := range names {
				m.change(wire.Define, name, nonlinear)
			}
			result = m.learned(d, asCSV, models*d.points, timed(func() {
				together(models, func(i int) {
					writer := must(m.NewWriter(ctx, names[i]))
					check(writer.Write(points...))
					check(writer.Close())
				})
			}))
		})
		return result
	}
	return []pair{{"", side(2), "one", side(1), target{least: 1.6}}}
}
