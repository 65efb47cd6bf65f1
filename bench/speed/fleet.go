package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/wire"
)

func fleetTable() table {
	return table{name: "fleet", title: "A model for each device", withoutPeers: true, rows: []row{
		fleetRow("`window = 0`", "window = 0", 100), fleetRow("`linear`", "preset = 'linear'", 50),
		fleetRow("`default`", "", 20), fleetRow("`default`", "", 50),
	}}
}

func fleetRow(name, spec string, pointsEach int) row {
	devices := scaled(10_000)
	of := shape{kind: dense, width: 4, features: 4, classes: 2, models: devices}
	return row{fmt.Sprintf("10,000 devices, %s, %d points each", name, pointsEach), func(s *scope) round {
		return fleetBesideNames(s, of.generate("train", devices*pointsEach), spec)
	}}
}

// fleetBesideNames has a fleet read a stream that holds all the points, and a daemon
// with no source get the same ones by name. Both join one server, and start empty.
func fleetBesideNames(s *scope, d *dataset, spec string) round {
	url := startJetStream(s)
	js := must(jetstream.New(connect(s, url)))
	stream := must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "points", Subjects: []string{"points.*"}}))
	for i := range d.points {
		must(js.PublishAsync(fmt.Sprint("points.", i%d.models), d.text(asJSON).line(i), jetstream.WithStallWait(patience)))
	}
	<-js.PublishAsyncComplete()
	expect("messages stored", int(must(stream.Info(ctx)).State.Msgs), d.points)
	file := writeFile(s, "margin.toml", "[models.m]\nsource = {stream = 'points', subject = 'points.*', per = '$1'}\n"+spec)
	parsed := must(config.ReadSpec(writeFile(s, "spec.toml", spec)))

	return func(*scope) []pair {
		var ours, byName figure
		var digest string
		within(func(s *scope) {
			m := newDaemon(s, url, "--config", file)
			ours = rate(d.points, timed(func() {
				for m.launch(s); m.pointsLearned() < d.points; {
					time.Sleep(10 * time.Millisecond)
				}
				m.change(wire.Snap, "m", "") // whose reply waits for the fleet's commit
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
			if spec != "" {
				together(d.models, func(i int) { must(m.Define(ctx, modelName(i), parsed)) })
			}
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
