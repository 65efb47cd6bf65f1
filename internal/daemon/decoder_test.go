package daemon

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// someLearn returns a learn of any size, which now and then has a fault at its end.
func someLearn(random *rand.Rand) entry.Message {
	var data []byte
	for size := []int{1, worthAhead - 40, worthAhead, 3000, 3000, shareBytes / 4, shareBytes}[random.IntN(7)]; len(data) < size; {
		data = fmt.Appendf(data, `{"a":%d,"t":"w%d","kind":%d,"label":%d}`+"\n", random.IntN(100), random.IntN(100), random.IntN(2), random.IntN(3))
	}
	if fault := random.IntN(16); fault < 2 {
		data = append(data, []string{`{"a":`, `{"a":"word","kind":1,"label":1}`}[fault]...)
	}
	// Ids repeat, so that some messages are decoded ahead and then not wanted.
	return entry.Message{Verb: entry.Learn, Model: "m0", ID: fmt.Sprint(random.IntN(400)), Reply: "inbox", Data: data}
}

// apply gives a unit its turn in an entry, with a decoder or with none.
func apply(d *decoder, u *model.Unit, e *entry.Entry) model.Result {
	turn := model.Turn{Messages: e.Messages, Time: e.Time}
	if d != nil {
		d.begin(model.NewGroup(u), e.Messages)
		defer d.end()
	}
	u.Begin(&turn)
	for i := range e.Messages {
		var in model.Input
		if d != nil {
			in.Decoded = d.ahead(i)
		}
		u.Apply(i, in)
	}
	u.End()
	return turn.Result
}

func TestDecodingAheadChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var d decoder
	ahead, inTurn := model.NewUnit("m0"), model.NewUnit("m0")
	var taken, refused int
	for round, count := range []int{40, 0, 1, 2, 50, 7, 40} {
		e := entry.Entry{Time: int64(round + 1)}
		for i := range count {
			if i == 20 { // later messages may have been decoded already, with the other label
				spec := fmt.Appendf(nil, `{"label":%q}`, []string{"kind", "label"}[round/4%2])
				e.Messages = append(e.Messages,
					entry.Message{Verb: wire.Delete, Model: "m0", Reply: "inbox"},
					entry.Message{Verb: wire.Define, Model: "m0", Reply: "inbox", Data: spec})
			}
			e.Messages = append(e.Messages, someLearn(random))
		}
		got, want := apply(&d, ahead, &e), apply(nil, inTurn, &e)
		if !reflect.DeepEqual(got, want) || ahead.Digest() != inTurn.Digest() {
			t.Fatalf("entry %d has another result when it is decoded ahead", round)
		}
		for _, v := range want.Verdicts {
			switch {
			case v.Err == nil:
				taken++
			case v.Verb == entry.Learn:
				refused++
			default:
				t.Fatalf("%s: %v", v.Verb, v.Err)
			}
		}
	}
	if taken < 100 || refused < 5 {
		t.Errorf("only %d messages were taken and %d refused", taken, refused)
	}
}

func TestSpareSharesStaySmall(t *testing.T) {
	learn := func(size int) entry.Message {
		return entry.Message{Verb: entry.Learn, Model: "m", Data: append([]byte(`{"a":1,"label":1}`), bytes.Repeat([]byte(" "), size)...)}
	}
	var d decoder
	unit, small, large := model.NewUnit("m"), learn(worthAhead), learn(maxShareRoom/3)
	for before := range 20 { // the large message falls to another place each time
		e := entry.Entry{Time: int64(before + 1), Messages: []entry.Message{large}}
		for range before {
			e.Messages = append(e.Messages, small)
		}
		e.Messages = append(e.Messages, large)
		if learned := apply(&d, unit, &e).Learned; learned != len(e.Messages) {
			t.Fatalf("learned %d of %d points", learned, len(e.Messages))
		}
		if s, ok := d.spare.Get().(*share); ok {
			if s.room() > maxShareRoom {
				t.Fatalf("a spare share has room for %d bytes", s.room())
			}
			d.spare.Put(s)
		}
	}
}
