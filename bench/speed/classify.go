package main

import (
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

// trained returns a daemon and VW's, which have learned the same points.
func trained(s *scope, url string, d *dataset, f format) (*daemon, *vwDaemon) {
	d = d.generate("train", min(d.points, max(20_000, 100*d.models)))
	m, v := newDaemon(s, url).launch(s).withLinear(d.models), startVW(s, d.shape)
	m.writeMessages(d.models, d.batches(f, d.points/d.models))
	v.pipeline(d, asVW, d.points)
	return m, v
}

func latencyTable() table {
	rows := perShape(allShapes, func(s *scope, d *dataset) round { return latencyRound(s, d, false) })
	joined := row{"2 features, on the echo's server", func(s *scope) round { return latencyRound(s, narrow.train(), true) }}
	return table{name: "latency", title: "Classify, one request at a time", rows: append(rows, joined)}
}

func latencyRound(s *scope, d *dataset, join bool) round {
	bare, url, test := startNATS(s), "", d.test()
	if join {
		url = bare
	}
	m, v := trained(s, url, d, asJSON)
	respond(connect(s, bare), "echo")
	conn, questions, vwQuestions := connect(s, bare), test.text(asJSON), test.text(asVWQuestion)
	return func(*scope) []pair {
		ours := m.classifyEach(test)
		echo, _ := roundTrips(func(i int) []byte { return request(conn, "echo", questions.line(i%test.points)) })
		vw, answers := roundTrips(func(i int) []byte { return v.request(vwQuestions.line(i % test.points)) })
		test.score("VW's daemon", each(answers, func(a []byte) string { return strings.TrimSpace(string(a)) }))
		return []pair{
			{"p50", ours.p50, "bare NATS echo", echo.p50, target{most: 1.15}},
			{"p99", ours.p99, "bare NATS echo", echo.p99, target{most: 1.25}},
			{"p50", ours.p50, "VW daemon", vw.p50, target{most: 1}},
		}
	}
}

type latency struct{ p50, p99 figure }

// roundTrips times requests one after another, but for a first tenth that warms up.
func roundTrips(send func(i int) []byte) (latency, [][]byte) {
	n := max(scaled(2500), 200)
	times, replies := make([]float64, n), make([][]byte, n)
	timed(func() {
		for i := range n {
			start := time.Now()
			replies[i] = send(i)
			times[i] = time.Since(start).Seconds()
		}
	})
	at := func(q float64) figure { return figure{value: quantile(times[n/10:], q), unit: seconds} }
	return latency{at(0.5), at(0.99)}, replies
}

func request(conn *nats.Conn, subject string, data []byte) []byte {
	reply := must(conn.Request(subject, data, patience))
	if reply.Header.Get("Nats-Service-Error") != "" {
		panic(string(reply.Data))
	}
	return reply.Data
}

// classifyEach asks the models in turn about one point at a time.
func (d *daemon) classifyEach(test *dataset) latency {
	questions, subjects := test.text(asJSON), each(modelNames(test.models), wire.DefaultPrefix.Classify)
	result, replies := roundTrips(func(i int) []byte {
		return request(d.conn, subjects[i%len(subjects)], questions.line(i%test.points))
	})
	test.score("margin", labelsIn(replies))
	return result
}

func labelsIn(replies [][]byte) (labels []string) {
	for _, reply := range replies {
		labels = append(labels, each(must(wire.ParseAnswers(reply)), labelOf)...)
	}
	return labels
}

// batchTable parses neither side's answers until the clock has stopped.
func batchTable() table {
	const inFlight = 8
	return table{name: "batches", title: "Classify, batches", rows: perShape(allShapes, func(s *scope, d *dataset) round {
		m, v := trained(s, "", d, d.bulk())
		messages, subjects := d.batches(d.bulk(), 1000), each(modelNames(d.models), wire.DefaultPrefix.Classify)
		return func(*scope) []pair {
			replies := make([][]byte, len(messages))
			ours := rate(d.points, timed(func() {
				together(inFlight, func(first int) {
					for i := first; i < len(messages); i += inFlight {
						replies[i] = request(m.conn, subjects[i%len(subjects)], messages[i].Data)
					}
				})
			}))
			labels := labelsIn(replies)
			expect("answers", len(labels), d.points)
			d.score("margin", labels)
			labels, took := v.pipeline(d, asVWQuestion, vwPoints(d))
			d.score("VW's daemon", labels)
			return []pair{{"", ours, vwPipelined, rate(len(labels), took), target{least: 5}}}
		}
	})}
}
