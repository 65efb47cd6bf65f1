package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

var specs = []string{
	"", `{"preset":"textbook"}`, `{"preset":"nonlinear"}`, `{"window":3}`, `{"remember":{"count":70,"for":"2h","otherwise":"c0"}}`,
	`{"novelty":true,"decide":{"class":"c1","rate":0.2},"remember":{}}`, `{"champion":"perceptron","decide":{"class":"c2","precision":0.5}}`,
}

func record(random *rand.Rand) string {
	text := fmt.Sprintf(`{"id":%d,"label":"c%d"`, random.IntN(100), random.IntN(3))
	for _, field := range []string{
		fmt.Sprintf(`"a":%g`, random.NormFloat64()), fmt.Sprintf(`"f%d":1`, random.IntN(90)), `"b":null`,
		fmt.Sprintf(`"t":"w%d w%d"`, random.IntN(20), random.IntN(2000)), fmt.Sprintf(`"importance":%d`, random.IntN(3)),
	} {
		if random.IntN(4) > 0 {
			text += "," + field
		}
	}
	return text + `,"z":2}` + "\n"
}

func anyMessage(random *rand.Rand) entry.Message {
	model := fmt.Sprint("m", random.IntN(2))
	var m entry.Message
	switch n := random.IntN(40); {
	case n < 3:
		m = message(wire.Define, model, specs[random.IntN(len(specs))])
	case n < 7:
		m = message([]wire.Verb{wire.Reset, wire.Delete, wire.Snap, wire.Rollback}[n-3], model, "")
	case n < 10:
		m = message(entry.Learn, model, fmt.Sprintf(`{"id":%d,"label":"c1"}`, random.IntN(100)))
	default:
		m = message(entry.Learn, model, "")
		if n < 20 {
			m.Verb = entry.Remember
		}
		for range 1 + random.IntN(30) {
			m.Data = append(m.Data, record(random)...)
		}
		m.ID = fmt.Sprint(random.IntN(200))
	}
	m.Reply = "inbox"
	return m
}

// Models that are committed and loaded at random must stay the twins of those that never are.
func TestRestartsChangeNothing(t *testing.T) {
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		steady, shaken := on(t, memory{}), on(t, memory{})
		for step := range 120 {
			m, wait := anyMessage(random), time.Duration(random.IntN(20))*time.Minute
			steady.now, shaken.now = steady.now.Add(wait), shaken.now.Add(wait)
			if want, got := steady.apply(m), shaken.apply(m); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, step %d: got %+v, want %+v", seed, step, got, want)
			}
			switch random.IntN(4) {
			case 0:
				shaken.restart()
			case 1:
				shaken.commit()
			}
			equal(t, fmt.Sprintf("seed %d, step %d: size", seed, step), shaken.usage(), steady.usage())
		}
		shaken.restart()
		equal(t, "digest", shaken.digest(), steady.digest())
		if !reflect.DeepEqual(shaken.events, steady.events) {
			t.Fatalf("seed %d: the events differ", seed)
		}
	}
}

func TestSplittingIntoMessagesChangesNothing(t *testing.T) {
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 1))
		whole, split := on(t, memory{}), on(t, memory{})
		whole.do(wire.Define, "m", specs[seed%3])
		split.do(wire.Define, "other", specs[seed%3])
		var all strings.Builder
		for range 40 {
			var part strings.Builder
			for range 1 + random.IntN(20) {
				part.WriteString(record(random))
			}
			split.learn("other", part.String())
			_, _ = split.classify("other", `{"a":1e300,"never":"seen"}`)
			all.WriteString(part.String())
		}
		whole.learn("m", all.String())
		equal(t, "digest", split.info("other").Digest, whole.info("m").Digest)
	}
}

func TestEveryFormGivesTheSameModelAndAnswers(t *testing.T) {
	forms := []struct{ contentType, header, row string }{
		{"", "", `{"x":[%g,%g],"label":%d}`},
		{"", "", `{"x":[%g,%g],"y":%d}`},
		{"", "", `{"X2":%[2]g,"x1":%[1]g,"label":"%[3]d"}`},
		{"", "", `{"x":{"x1":%g,"x2":%g},"label":%d}`},
		{"", "", "%g,%g,%d"},
		{"text/csv", "Label;x1;x2\r\n", "%[3]d;%[1]g;%[2]g\r"},
		{"text/tab-separated-values", "", "%g\t%g\t%d"},
		{"text/x-libsvm", "", "%[3]d 2:%[2]g 1:%[1]g"},
	}
	for seed := range uint64(10) {
		h := on(t, memory{})
		for i, form := range forms {
			random := rand.New(rand.NewPCG(seed, 2))
			m := message(entry.Learn, fmt.Sprint("m", i), form.header)
			for range 60 {
				m.Data = fmt.Appendf(m.Data, form.row+"\n", random.NormFloat64(), float64(random.IntN(5)), random.IntN(2+int(seed%2)))
			}
			m.ContentType = form.contentType
			if v := h.send(m); v.Err != nil {
				t.Fatalf("%s: %v", form.row, v.Err)
			}
			equal(t, "the digest of "+form.row, h.info(m.Model).Digest, h.info("m0").Digest)
			equal(t, "the score", h.ask(m.Model, `{"x1":0.5,"x2":3}`).Score, h.ask("m0", "[0.5,3]").Score)
		}
	}
}

// This test relies on the race detector as well as on the digest.
func TestReadsBesideTheWriterChangeNothing(t *testing.T) {
	read, alone := on(t, memory{}), on(t, memory{})
	units := []*Unit{read.unit("m0"), read.unit("m1")}
	done := make(chan struct{})
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			var asker Asker
			for {
				select {
				case <-done:
					return
				default:
				}
				for _, u := range units {
					m := u.Model()
					if m == nil {
						continue
					}
					_, _ = asker.Classify(m, []byte(strings.Repeat(`{"a":1,"t":"w1"}`+"\n", 300)), "", Question{Explain: true})
					m.Summary()
					m.Scores()
					m.Export()
					u.Snapshots()
				}
			}
		})
	}
	random := rand.New(rand.NewPCG(3, 3))
	for range 200 {
		m := anyMessage(random)
		read.apply(m)
		read.commit()
		alone.apply(m)
	}
	close(done)
	readers.Wait()
	equal(t, "digest", read.digest(), alone.digest())
}

// exercise uses every model in every way, and fails on a fault of the model's own.
func (h *harness) exercise() {
	for _, m := range h.models() {
		if _, err := json.Marshal(m.Export()); err != nil {
			h.t.Fatalf("a weight is not finite: %v", err)
		}
		_, _ = h.classify(m.Name(), `{"a":1e308,"t":"w1"}`)
		_, _ = h.classify(m.Name(), `[1,-1e308]`)
		h.send(message(entry.Learn, m.Name(), `{"a":1,"t":"w2 new","label":"c0"}`))
		h.send(message(wire.Rollback, m.Name(), ""))
	}
	h.now = h.now.Add(3 * time.Hour)
	h.tick()
}

func FuzzMessages(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 5 {
		f.Add(uint8(i), specs[i], record(random), "1e308,-1e308,c0\n5e-324,0,c1\n")
		f.Add(uint8(i), specs[i], "1 1:3 900:1\n", `{"x":[1,"a"],"label":2,"importance":1e300}`)
	}
	f.Fuzz(func(t *testing.T, verb uint8, spec, first, second string) {
		h := on(t, memory{})
		verbs := []wire.Verb{entry.Learn, entry.Observe, entry.Remember, wire.Import, wire.Define}
		for _, m := range []entry.Message{
			message(wire.Define, "m", spec), message(entry.Learn, "m", first), message(verbs[int(verb)%len(verbs)], "m", second), message(entry.Learn, "m", second),
		} {
			m.Reply = "inbox"
			h.apply(m)
		}
		for _, e := range h.events {
			if e.Error != nil && e.Error.Code == wire.ErrInternal.Code {
				t.Fatal(e.Error)
			}
		}
		want := h.digest()
		h.restart()
		equal(t, "digest", h.digest(), want)
		h.exercise()
	})
}

func FuzzLoad(f *testing.F) {
	stored := memory{}
	h, random := on(f, stored), rand.New(rand.NewPCG(2, 2))
	h.do(wire.Define, "m", `{"preset":"nonlinear","remember":{"for":"1h","otherwise":"c0"}}`)
	for i := range 8 {
		m := message(entry.Learn, "m", record(random))
		m.ID = fmt.Sprint(i)
		h.send(m)
		h.ask("m", record(random))
	}
	h.do(wire.Snap, "m", "")
	h.commit()
	keys := slices.Sorted(maps.Keys(stored))
	for i, key := range keys {
		f.Add(i, stored[key])
		f.Add(i, stored[key][:len(stored[key])/2])
	}
	f.Fuzz(func(t *testing.T, which int, data []byte) {
		damaged := maps.Clone(stored)
		damaged[keys[uint(which)%uint(len(keys))]] = data
		h := on(t, damaged)
		var err error
		if h.units, err = Load(damaged.Each); err == nil {
			h.exercise()
		}
	})
}
