package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

// againstTable times margin's side of the other tables' rows beside another build of margin.
func againstTable() table {
	var rows []row
	add := func(name string, setUp func() func(*scope) (figure, *daemon)) {
		rows = append(rows, row{name, func(*scope) round { return bothBuilds(setUp()) }})
	}
	learn := func(name string, of shape, replicated bool, prepare func(*dataset) (format, func(*daemon) time.Duration)) {
		add(name+", "+of.name, func() func(*scope) (figure, *daemon) {
			d := of.train()
			f, send := prepare(d)
			return func(s *scope) (figure, *daemon) {
				m := startEither(s, replicated).withLinear(d.models)
				return m.learned(d, f, d.points, send(m)), m
			}
		})
	}
	singles := func(d *dataset) (format, func(*daemon) time.Duration) {
		return asJSON, func(m *daemon) time.Duration { return publish(m.conn, d, d.points) }
	}
	binary := func(d *dataset) (format, func(*daemon) time.Duration) {
		points := d.inMemory()
		return d.bulk(), func(m *daemon) time.Duration { return m.writePoints(d.models, points, 1) }
	}
	for _, of := range allShapes {
		learn("singles", of, false, singles)
		learn("text", of, false, func(d *dataset) (format, func(*daemon) time.Duration) {
			messages := d.batches(d.bulk(), d.points/d.models)
			return d.bulk(), func(m *daemon) time.Duration { return m.writeMessages(d.models, messages) }
		})
		if of.kind != words {
			learn("binary", of, false, binary)
		}
	}
	add("4 publishers", func() func(*scope) (figure, *daemon) {
		d := narrow.train()
		d.text(asJSON) // before the publishers share it
		return func(s *scope) (figure, *daemon) {
			m := startDaemon(s).withLinear(1)
			conns := each(make([]int, 4), func(int) *nats.Conn { return connect(s, m.url) })
			return m.learned(d, asJSON, 4*(d.points/2), timed(func() { together(4, func(i int) { publish(conns[i], d, d.points/2) }) })), m
		}
	})
	add("5 passes in binary batches", func() func(*scope) (figure, *daemon) {
		d := narrow.train()
		points := d.inMemory()
		return func(s *scope) (figure, *daemon) {
			m := startDaemon(s).withLinear(1)
			return m.learned(d, asCSV, 5*d.points, m.writePoints(1, points, 5)), m
		}
	})
	add("classify p99 while learning", func() func(*scope) (figure, *daemon) {
		d := narrow.train()
		text := d.text(asJSON)
		return func(s *scope) (figure, *daemon) {
			m := startDaemon(s).withLinear(1)
			conn := connect(s, m.url)
			publish(conn, d, d.points/10)
			send := func(i int) { check(conn.Publish(wire.DefaultPrefix.Learn(firstModel), text.line(i%d.points))) }
			return m.whileLearning(d, 500_000, send)[0].ours, m
		}
	})
	learn("replicated singles", narrow.sized(narrow.points/5), true, singles)
	learn("replicated binary", narrow, true, binary)
	for _, c := range []struct {
		name              string
		replicated        bool
		requesters, times int
	}{{"acknowledged, 1 requester", false, 1, 1000}, {"acknowledged, 64 requesters", false, 64, 500}, {"replicated, 64 requesters", true, 64, 200}} {
		add(c.name, func() func(*scope) (figure, *daemon) {
			return func(s *scope) (figure, *daemon) {
				m := startEither(s, c.replicated).withLinear(1)
				return m.requestEach(c.requesters, scaled(c.times)), m
			}
		})
	}
	fit := func(name string, of shape, args func() []string) {
		add(name+", "+of.name, func() func(*scope) (figure, *daemon) {
			d := of.train()
			return func(*scope) (figure, *daemon) { return d.rateOf(fitChecked(d, d.bulk(), args()...)()), nil }
		})
	}
	for _, of := range oneModelShapes {
		fit("fit", of, func() []string { return []string{"--preset", linearPreset()} })
	}
	for _, of := range []shape{curved, text} {
		fit("default fit", of, func() []string { return nil })
	}
	return table{name: "against", title: "Beside another build", withoutPeers: true, rows: rows}
}

func startEither(s *scope, replicated bool) *daemon {
	if replicated {
		return newDaemon(s, startJetStream(s), "--replicated").launch(s)
	}
	return startDaemon(s)
}

// bothBuilds runs work with each build. A daemon's processor time is given too,
// since a busy machine disturbs it less.
func bothBuilds(work func(*scope) (figure, *daemon)) round {
	return func(*scope) []pair {
		var rates, times [2]figure
		for i, program := range []string{*against, built("margin")} {
			within(func(s *scope) {
				marginProgram = program
				var m *daemon
				if rates[i], m = work(s); m != nil {
					rates[i].memory, times[i] = peakMemory(m.cmd), m.processorTime()
				}
			})
		}
		goal := target{least: 0.9}
		if rates[1].unit == seconds {
			goal = target{most: 1.1}
		}
		pairs := []pair{{"", rates[1], "the other", rates[0], goal}, {"processor time", times[1], "the other", times[0], target{}}}
		return slices.DeleteFunc(pairs, func(p pair) bool { return p.ours.unit == 0 })
	}
}

// processorTime returns what a running process has used, in user and kernel mode.
func (p *process) processorTime() figure {
	const ticksPerSecond = 100
	_, stat, _ := bytes.Cut(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))), []byte(") "))
	fields := strings.Fields(string(stat))
	return figure{value: float64(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) / ticksPerSecond, unit: seconds}
}
