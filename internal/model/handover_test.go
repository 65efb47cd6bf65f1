package model

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// tell tells a model that has read all of the stream that it is now that many seconds later.
func (r *streamRig) tell(name string, seconds int) {
	at := r.unit(name).SourcePosition("S")
	r.apply(entry.Message{Verb: entry.Observe, Model: name, Source: &entry.Source{
		Stream: "S", Position: at, Link: entry.Link{After: at, Passed: true, Until: at.Time + int64(seconds)*1e9},
	}})
}

func (r *streamRig) promote(table string) {
	r.verdicts = r.apply(r.order(wire.Promote, table, Order{PromoteRequest: wire.PromoteRequest{From: "trial"}}))
}

func TestAPromoteTeachesEachExpiredPointOnce(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 7))
		r := newStreamRig(t, random, 60)
		r.stream[58] = `{"id":"last","a":1,"b":1}`
		for _, name := range []string{"m", "trial", "fresh"} {
			r.do(entry.Ensure, name, wideSpec)
			if random.IntN(2) == 0 && name != "fresh" {
				r.readTo(name, 30+random.IntN(30))
				continue
			}
			r.readTo(name, 60)
			r.tell(name, random.IntN(12))
		}
		r.restart()
		r.promote(wideSpec)
		r.race(random)
		r.tell("m", 60)
		r.tell("fresh", 60)
		if got, want := r.info("m"), r.info("fresh"); got.Digest != want.Digest {
			t.Fatalf("seed %d: it has seen %d, and a model that was left alone %d", seed, got.Seen, want.Seen)
		}
	}
}

func TestALateLabelThatComesBeforeASuccessorTakesOverIsKept(t *testing.T) {
	const table = `{"features":["a","b"],"remember":{}}`
	begin := map[string]func(*streamRig){
		"rebuild":           func(r *streamRig) { r.do(wire.Rebuild, "m", string(r.order(wire.Rebuild, table, Order{}).Data)) },
		"a copy behind":     func(r *streamRig) { r.do(entry.Ensure, "trial", table); r.readTo("trial", 1); r.promote(table) },
		"a copy ahead":      func(r *streamRig) { r.do(entry.Ensure, "trial", table); r.readTo("trial", 4); r.promote(table) },
		"a copy that keeps": func(r *streamRig) { r.do(entry.Ensure, "trial", `{}`); r.readTo("trial", 1); r.promote(table) },
	}
	for name, begin := range begin {
		r := newStreamRig(t, nil, 0)
		r.stream = []string{`{"a":1,"b":1,"label":"x"}`, `{"id":"streamed","a":2,"b":1}`, `{"a":3,"b":1,"label":"y"}`, `{"a":4,"b":1,"label":"y"}`}
		r.do(entry.Ensure, "m", table)
		r.readTo("m", 3)
		r.ask("m", `{"id":"before","a":1,"b":2}`)
		r.ask("m", `{"id":"waits","a":1,"b":2}`)
		begin(r)
		r.ask("m", `{"id":"during","a":1,"b":2}`)
		r.learn("m", `{"id":"before","label":"x"} {"id":"during","label":"x"} {"id":"streamed","label":"x"}`)
		r.restart()
		r.race(rand.New(rand.NewPCG(1, 8)))
		got := r.info("m")
		equal(t, name+": seen, waiting and rejections", fmt.Sprint(got.Seen, got.Waiting, r.count(wire.Rejected)), "6 1 0")
	}
}

func TestOnlyAClassifiedPointThatIsLearnedIsFromElsewhere(t *testing.T) {
	for label, lost := range map[string]bool{`{"id":"asked","a":1,"b":2,"label":"x"}`: false, `{"id":"asked","label":"x"}`: true} {
		r := newStreamRig(t, nil, 0)
		r.stream = []string{`{"a":1,"b":1,"label":"x"}`, `{"id":1,"a":2,"b":1}`, `{"id":1,"label":"y"}`, label}
		r.do(entry.Ensure, "m", wideSpec)
		r.readTo("m", 1)
		r.ask("m", `{"id":"asked","a":1,"b":2}`)
		r.restart()
		r.readTo("m", 4)
		refusal := r.send(r.order(wire.Rebuild, wideSpec, Order{})).Err
		equal(t, "refused after "+label, refusal != nil && strings.Contains(refusal.Description, "elsewhere"), lost)
	}
}

func TestARebuildLetsPointsExpireBeforeAnEditThatCameAfterThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 11))
	r := newStreamRig(t, random, 40)
	r.stream[10], r.stream[19] = `{"a":1,"b":1,"label":"z"}`, `{"id":"last","a":1,"b":1}`
	for i := 20; i < len(r.stream); i++ {
		if !strings.Contains(r.stream[i], `"a"`) {
			r.stream[i] = "" // no label comes for a point that has expired
		}
	}
	r.do(entry.Ensure, "m", wideSpec)
	r.readTo("m", 20)
	r.tell("m", 10)
	r.do(wire.Relabel, "m", `{"from":"z","to":"x"}`)
	r.readTo("m", 40)
	want := r.digest()
	r.rebuild(Order{})
	r.race(random)
	equal(t, "digest", r.digest(), want)
}

func TestWhateverComesMeanwhileASuccessorEndsAsItsTwin(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 12))
		r := newStreamRig(t, random, 60)
		for _, name := range []string{"m", "twin", "trial"} {
			r.do(entry.Ensure, name, wideSpec)
		}
		r.readTo("m", 30)
		if r.readTo("trial", 10+random.IntN(10)); seed%2 == 0 {
			r.rebuild(Order{})
		} else {
			r.promote(wideSpec)
		}
		for i := 0; r.unit("m").successor != nil; i++ {
			at := r.unit("m").SourcePosition("S")
			r.readTo("twin", int(at.Sequence))
			both := func(do func(name string)) {
				for _, name := range []string{"m", "twin"} {
					r.now = time.Unix(0, at.Time)
					do(name)
				}
			}
			switch random.IntN(16) {
			case 0:
				both(func(name string) { r.ask(name, fmt.Sprintf(`{"id":"q%d","a":%d}`, i%3, i)) })
			case 1:
				both(func(name string) { r.send(message(entry.Learn, name, fmt.Sprintf(`{"id":"q%d","label":"x"}`, i%3))) })
			case 2:
				both(func(name string) { r.learn(name, `{"a":1,"label":"z"}`) })
			case 3:
				both(func(name string) { r.send(message(wire.Relabel, name, `{"from":"z","to":"x"}`)) })
			case 4:
				both(func(name string) { r.tell(name, 1) })
			case 5:
				r.restart()
			case 6, 7:
				r.step(entry.Observe, "m")
			default:
				r.step(entry.Replay, "m")
			}
		}
		for _, name := range []string{"m", "twin"} {
			r.readTo(name, 60)
			r.tell(name, 60)
		}
		if got, want := r.info("m"), r.info("twin"); got.Digest != want.Digest {
			t.Errorf("seed %d: it has seen %d, and its twin %d", seed, got.Seen, want.Seen)
		}
	}
}
