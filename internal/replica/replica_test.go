package replica

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

func sample() *record {
	return &record{fingerprint: "d", announced: 3, votes: []vote{{2, "digest", 9}}, Entry: entry.Entry{Origin: "a", Number: 4, Time: 5, Seed: true, Messages: []entry.Message{
		{Verb: entry.Learn, Model: "m", Data: []byte("1,a")},
		{Verb: entry.Learn, Model: "m", Data: []byte("2,b"), Reply: "r", ContentType: "c", ID: "i", Follows: "f", Part: "p", Repeat: true, Served: []string{"s"}},
		{Verb: entry.Observe, Model: "n", Data: []byte("3"), Source: &entry.Source{Stream: "S", Position: entry.Position{Sequence: 6, Time: 7}}},
	}}}
}

// Records are stored data: these bytes must stay readable.
const formatOne = "\x01\x02d\x02a\b\n\x02\x06\x02\x061,a\nlearn\x02m\f\x062,b\x02r\x02c\x02i\x02f\x02p\x02\x02\x02s\x12\x023\x0eobserve\x02n\x02S\f\x0e\x06\x02\x04\fdigest\x12"

func TestFormatOneIsRead(t *testing.T) {
	if got, err := parseRecord([]byte(formatOne)); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %+v, %v; today's form is %q", got, err, sample().appendTo(nil))
	}
	if _, err := parseRecord([]byte{recordFormat + 1}); !errors.Is(err, errNewerRecord) {
		t.Errorf("a later format: %v", err)
	}
}

func TestARecordCarriesTheUsage(t *testing.T) {
	want := sample()
	want.Usage = &entry.Usage{Models: 1, Bytes: 2, Uploads: 3}
	if got, err := parseRecord(want.appendTo(nil)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(sample().appendTo(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		rec, err := parseRecord(data)
		if err != nil {
			return
		}
		written := rec.appendTo(nil)
		if again, err := parseRecord(written); err != nil || !bytes.Equal(again.appendTo(nil), written) {
			t.Errorf("%q does not come back: %v", written, err)
		}
		e := engine.New()
		e.Route(&rec.Entry, true)
		for task := new(engine.Task); e.Next(task); e.Done(task, engine.Held{}) {
			for i := range task.Steps {
				task.Unit.Apply(i, model.Input{})
			}
		}
	})
}

func TestWhoHasDiverged(t *testing.T) {
	for name, c := range map[string]struct {
		others   []vote
		diverged bool
	}{
		"all agree":               {[]vote{{1, "mine", 1}}, false},
		"outvoted":                {[]vote{{1, "theirs", 8}, {1, "theirs", 9}}, true},
		"a tie with an elder":     {[]vote{{1, "theirs", 1}}, true},
		"a tie with a newcomer":   {[]vote{{1, "theirs", 9}}, false},
		"the elder is outvoted":   {[]vote{{1, "theirs", 1}, {1, "mine", 9}}, false},
		"a comparison it was not": {[]vote{{2, "theirs", 1}}, false},
	} {
		var b digestVotes
		b.open(vote{1, "mine", 5})
		if b.count(c.others); (b.diverged != nil) != c.diverged {
			t.Errorf("%s: %v", name, b.diverged)
		}
	}
}

func TestOnlyUnconfirmedNoticesAreOrphaned(t *testing.T) {
	var o outbox
	add := func(origin string, sequence, announced uint64, events int) {
		if announced > 0 {
			o.confirm(origin, announced, sequence-1)
		}
		o.add(origin, sequence, false, model.Result{Events: make([]wire.Event, events)})
	}
	add("a", 1, 0, 1)
	add("b", 2, 0, 1)
	add("a", 3, 0, 1)
	add("a", 4, 2, 0)
	if early := o.orphans(time.Now().Add(-time.Hour)); len(early) > 0 {
		t.Errorf("orphans, though the stream has not been read to its end since: %+v", early)
	}
	if got := o.orphans(time.Now().Add(time.Hour)); len(got) != 2 || got[0].sequence != 2 || got[1].sequence != 3 || len(o.held) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestNoticesConfirmedBeforeTheyAreMadeAreNotHeld(t *testing.T) {
	var o outbox
	o.confirm("a", 5, 2)
	for sequence := range uint64(4) {
		o.add("a", 3+sequence, false, model.Result{Events: make([]wire.Event, 1)})
	}
	if len(o.held) != 1 || o.held[0].sequence != 6 {
		t.Errorf("holds %+v", o.held)
	}
}

func TestSkippedNoticesAreNotConfirmed(t *testing.T) {
	for ago, want := range map[time.Duration]uint64{orphanAfter: 0, time.Hour: 7} {
		if o := (outbox{unconfirmed: 7, skipped: time.Now().Add(-ago)}); o.toConfirm() != want {
			t.Errorf("%s after skipping, it confirms up to %d", ago, o.toConfirm())
		}
	}
}

// purgedStream was purged after its state was cached.
type purgedStream struct{ jetstream.Stream }

func (purgedStream) GetMsg(context.Context, uint64, ...jetstream.GetMsgOpt) (*jetstream.RawStreamMsg, error) {
	return nil, jetstream.ErrMsgNotFound
}

func (purgedStream) Info(context.Context, ...jetstream.StreamInfoOpt) (*jetstream.StreamInfo, error) {
	return &jetstream.StreamInfo{State: jetstream.StreamState{FirstSeq: 10}}, nil
}

func TestAPurgeIsNoLostTail(t *testing.T) {
	for sequence, want := range map[uint64]bool{9: true, 10: false} {
		if held, purged, err := find(t.Context(), purgedStream{}, entry.Position{Sequence: sequence}); held || purged != want || err != nil {
			t.Errorf("entry %d: held %t, purged %t, %v", sequence, held, purged, err)
		}
	}
}
