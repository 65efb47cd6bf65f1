package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/wire"
)

func loadTable() table {
	return table{name: "load", title: "Under load, with 2 features", rows: []row{
		{"classify p99 while learning JSON at half the top rate", func(*scope) round { return busyWithSingles }},
		{"classify p99 while learning batches at half the top rate", func(*scope) round { return busyWithBatches }},
		{"acknowledged learn, 64 requesters", func(*scope) round { return acknowledged }},
		{"peak memory", func(*scope) round { return memoryUnderLoad }},
		{"learning with the page open", func(*scope) round { return pageCost }},
	}}
}

// busyWithSingles also puts bare NATS under the same load, to show what the cores alone allow.
func busyWithSingles(s *scope) []pair {
	d, m := narrow.train(), startDaemon(s).withLinear(1)
	text, subject := d.text(asJSON), wire.DefaultPrefix.Learn(firstModel)
	sender := func(conn *nats.Conn) func(int) {
		return func(i int) { check(conn.Publish(subject, text.line(i%d.points))) }
	}
	conn := connect(s, m.url)
	pace := rate(d.points, publish(conn, d, d.points)).value / 2
	pairs := m.whileLearning(d, pace, sender(conn))

	url := startNATS(s)
	respond(connect(s, url), subject)
	respond(connect(s, url), "echo")
	conn = connect(s, url)
	echo, _, _ := whileSending(pace, sender(connect(s, url)), func() latency {
		result, _ := roundTrips(func(i int) []byte { return request(conn, "echo", text.line(i%d.points)) })
		return result
	})
	return append(pairs, pair{"", pairs[0].ours, "bare NATS echo at that rate", echo.p99, target{most: 1.25}})
}

func busyWithBatches(s *scope) []pair {
	d, m := narrow.train(), startDaemon(s).withLinear(1)
	points := d.inMemory()
	top := rate(d.points, m.writePoints(1, points, 1))
	writer := must(client.New(connect(s, m.url), client.Options{}).NewWriter(ctx, firstModel))
	defer writer.Close()
	return m.whileLearning(d, top.value/2, func(i int) { check(writer.Write(points[i%d.points])) })
}

// whileLearning classifies on an idle daemon, and again while send is called at a steady pace.
func (d *daemon) whileLearning(data *dataset, pace float64, send func(i int)) []pair {
	idle, before := d.classifyEach(data.test()), d.seen()
	busy, sent, took := whileSending(pace, send, func() latency { return d.classifyEach(data.test()) })
	eventually("every point to be learned", func() bool { return d.seen() == before+sent })
	return []pair{
		{"", busy.p99, "idle", idle.p99, target{}},
		{"rate sent", rate(sent, took), "half the top rate", figure{value: pace, unit: perSecond}, target{least: 0.95}},
	}
}

// whileSending calls send at a steady pace until ask returns.
func whileSending(pace float64, send func(i int), ask func() latency) (busy latency, sent int, took time.Duration) {
	var done atomic.Bool
	start := time.Now()
	together(2, func(side int) {
		if side == 0 {
			defer done.Store(true)
			busy = ask()
			return
		}
		for ; !done.Load(); time.Sleep(time.Millisecond) {
			for due := int(pace * time.Since(start).Seconds()); sent < due; sent++ {
				send(sent)
			}
		}
	})
	return busy, sent, time.Since(start)
}

func acknowledged(s *scope) []pair {
	const requesters = 64
	ours, d := startDaemon(s).withLinear(1).requestEach(requesters, scaled(500)), narrow.train()
	file, writes := must(os.Create(filepath.Join(s.folder(), "points"))), scaled(1000)
	defer file.Close()
	theirs := rate(writes, timed(func() {
		for i := range writes {
			must(file.Write(d.text(asJSON).line(i)))
			check(file.Sync())
		}
	}))
	url := startNATS(s)
	respond(connect(s, url), "echo")
	echo := requestTogether(connect(s, url), "echo", requesters, scaled(500))
	return []pair{
		{"", ours, "a write and an fsync a request", theirs, target{}},
		{"", ours, "bare NATS echo, with no disk", echo, target{least: 0.75}},
	}
}

// requestEach has requesters teach one point at a time, each waiting for its reply.
func (d *daemon) requestEach(requesters, times int) figure {
	before := d.seen()
	result := requestTogether(d.conn, wire.DefaultPrefix.Learn(firstModel), requesters, times)
	expect("points seen", d.seen()-before, requesters*times)
	return result
}

func requestTogether(conn *nats.Conn, subject string, requesters, times int) figure {
	data := narrow.train()
	text := data.text(asJSON)
	return rate(requesters*times, timed(func() {
		together(requesters, func(r int) {
			for i := range times {
				request(conn, subject, text.line((r*times+i)%data.points))
			}
		})
	}))
}

func memoryUnderLoad(*scope) []pair {
	const publishers, times = 4, 5
	d := narrow.train()
	d.text(asJSON) // before the publishers share it
	peak := func(detail string, points int, load func(*scope, *daemon)) (p pair) {
		within(func(s *scope) {
			m := startDaemon(s)
			load(s, m)
			expect("points seen", m.seen(), points)
			p = pair{detail: detail, ours: figure{value: peakMemory(m.cmd), unit: megabytes}, target: target{most: 150}}
		})
		return p
	}
	return []pair{
		peak("4 JSON publishers", publishers*(d.points/2), func(s *scope, m *daemon) {
			conns := each(make([]int, publishers), func(int) *nats.Conn { return connect(s, m.url) })
			together(publishers, func(i int) { publish(conns[i], d, d.points/2) })
		}),
		peak("binary batches", times*d.points, func(_ *scope, m *daemon) { m.writePoints(1, d.inMemory(), times) }),
	}
}

// pageCost asks for what an open page asks for, at the page's quickest pace.
func pageCost(s *scope) []pair {
	d, m := narrow.train(), startDaemon(s)
	publish(m.conn, d, d.points/10)
	closed := rate(d.points, publish(m.conn, d, d.points))
	var open figure
	done := make(chan struct{})
	together(2, func(side int) {
		if side == 0 {
			defer close(done)
			open = rate(d.points, publish(m.conn, d, d.points))
			return
		}
		for {
			select {
			case <-done:
				return
			case <-time.After(300 * time.Millisecond):
				m.readPage()
			}
		}
	})
	expect("points seen", m.seen(), d.points/10+2*d.points)
	return []pair{{"", open, "with it closed", closed, target{least: 0.95}}}
}

func (d *daemon) readPage() {
	response, err := http.Get(d.page + "/api/state?width=640&model=" + firstModel)
	check(err)
	defer response.Body.Close()
	state := parse[struct{ Model struct{ Name string } }](must(io.ReadAll(response.Body)))
	expect("the page's model", state.Model.Name, firstModel)
}

func replicaTable() table {
	var rows []row
	for _, points := range []int{narrow.points / 10, narrow.points} {
		rows = append(rows, row{count(points) + " points in binary batches", func(*scope) round {
			d := narrow.sized(points).train()
			return replicaRound(func(m *daemon) figure { return m.learned(d, asCSV, d.points, m.writePoints(1, d.inMemory(), 1)) })
		}}, row{count(points/5) + " JSON publishes", func(*scope) round {
			d := narrow.sized(points / 5).train()
			return replicaRound(func(m *daemon) figure { return m.learned(d, asJSON, d.points, publish(m.conn, d, d.points)) })
		}})
	}
	return table{name: "replicated", title: "Replicated learning, with one server and one daemon", rows: append(rows, row{"64 requesters", func(*scope) round {
		return replicaRound(func(m *daemon) figure { return m.requestEach(64, scaled(200)) })
	}})}
}

func replicaRound(learn func(*daemon) figure) round {
	return func(s *scope) []pair {
		url := startJetStream(s)
		side := func(args ...string) (result figure) {
			within(func(s *scope) {
				m := newDaemon(s, url, args...).launch(s)
				result = learn(m)
				m.stop(syscall.SIGTERM)
			})
			return result
		}
		single := side()
		return []pair{{"", side("--replicated"), "a single daemon on that server", single, target{}}}
	}
}
