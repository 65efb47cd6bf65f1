package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/wire"
)

// devices is a fleet's points. Each model gets every 10,000th.
var devices = shape{name: "10,000 devices", kind: dense, width: 4, features: 4, classes: 2, models: 10_000, points: 1_000_000}

func fleetTable() table {
	return table{name: "fleet", title: "A model for each device", withoutPeers: true, rows: []row{
		{"10,000 devices, 100 points each", fleetBesideNames},
	}}
}

// fleetBesideNames has a fleet read a stream that holds all the points, and a daemon
// with no source get the same ones by name. Both join one server, and start empty.
func fleetBesideNames(s *scope) round {
	of := devices
	of.models = scaled(of.models)
	d, url := of.train(), startJetStream(s)
	js := must(jetstream.New(connect(s, url)))
	stream := must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "points", Subjects: []string{"points.*"}}))
	for i := range d.points {
		must(js.PublishAsync(fmt.Sprint("points.", i%d.models), d.text(asJSON).line(i), jetstream.WithStallWait(patience)))
	}
	<-js.PublishAsyncComplete()
	expect("messages stored", int(must(stream.Info(ctx)).State.Msgs), d.points)
	config := writeFile(s, "margin.toml", "[models.m]\nsource = {stream = 'points', subject = 'points.*', per = '$1'}")

	return func(*scope) []pair {
		var ours, byName figure
		var digest string
		within(func(s *scope) {
			m := newDaemon(s, url, "--config", config)
			ours = rate(d.points, timed(func() {
				for m.launch(s); m.pointsLearned() < d.points; {
					time.Sleep(10 * time.Millisecond)
				}
				request(m.conn, "margin.model.snapshot.m", nil) // whose reply waits for the fleet's commit
			}))
			ours.memory, digest = peakMemory(m.cmd), must(m.Brief(ctx, "m-0")).Digest
			for _, model := range must(m.List(ctx)) {
				if strings.HasPrefix(model.Model, "m-") {
					expect("points of "+model.Model, int(model.Seen), d.points/d.models)
				}
			}
		})
		within(func(s *scope) {
			m := newDaemon(s, url).launch(s)
			byName = rate(d.points, publish(m.conn, d, d.points))
			byName.memory = peakMemory(m.cmd)
			expect("points seen", m.seen(), d.points)
			expect("the first device's digest", digest, must(m.Brief(ctx, firstModel)).Digest)
		})
		return []pair{
			{"", ours, "sent by name", byName, target{least: 0.5}},
			{detail: "peak memory", ours: figure{value: ours.memory, unit: megabytes}, target: target{most: (1 << 30) / 1e6}},
		}
	}
}

func (d *daemon) pointsLearned() int {
	return int(parse[wire.Status](request(d.conn, wire.DefaultPrefix.Status(), nil)).Learned)
}
