package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// A recordStream writes the features of a class's point.
type recordStream func(random *rand.Rand, class int) string

var recordStreams = map[string]recordStream{
	"vectors": func(random *rand.Rand, class int) string {
		return fmt.Sprintf(`"x":[%.3f,%.3f]`, random.NormFloat64()+float64(3*class), random.NormFloat64())
	},
	"texts": func(random *rand.Rand, class int) string {
		return fmt.Sprintf(`"size":%d,"t":"class%d w%d and some word%d of text number%d"`, random.IntN(9), class, random.IntN(40), random.IntN(400), random.IntN(4000))
	},
	"bags": func(random *rand.Rand, class int) string {
		fields := []string{fmt.Sprintf(`"class%d":1`, class)}
		for _, n := range random.Perm(60)[:12] {
			fields = append(fields, fmt.Sprintf(`"f%d":%d`, n, 1+random.IntN(2)))
		}
		return strings.Join(fields, ",")
	},
}

// someRecord is mostly routine, and otherwise anything that ends a run.
func someRecord(random *rand.Rand, features recordStream, class, label int) entry.Message {
	m, body := message(entry.Learn, "m", ""), features(random, class)
	data := fmt.Sprintf(`{%s,"label":%d}`, body, label)
	switch random.IntN(4000) {
	case 0:
		data = data[:len(data)-1]
	case 1:
		data += data
	case 2:
		data = fmt.Sprintf(`{%s,"class":%d}`, body, label)
	case 3:
		data = fmt.Sprintf(`{%s,"new%d":2.5,"label":%d}`, body, random.IntN(99), label)
	case 4:
		data = fmt.Sprintf(`{%s,"label":%d}`, body, 2+random.IntN(3))
	case 5:
		data = fmt.Sprintf(`{%s,"importance":0,"label":%d}`, body, label)
	case 6:
		data = fmt.Sprintf(`{"id":"%d","label":%d}`, random.IntN(3), label)
	case 7:
		m, data = message(entry.Remember, "m", ""), fmt.Sprintf(`{"id":"%d",%s}`, random.IntN(3), body)
	case 8:
		m.ID = fmt.Sprint(random.IntN(2))
	case 9:
		data = `{"size":"large","f1":"x","x":[1],"label":1}`
	case 10:
		data = "{" + body + "}"
	}
	if m.Data = []byte(data); random.IntN(8) == 0 && m.Verb == entry.Learn {
		m.Reply = "inbox"
	}
	return m
}

// The classes change places half way, so a snapshot is taken in the middle of a run.
func TestARunOnTwoCoresEndsAsItsMessagesWouldOneByOne(t *testing.T) {
	for name, features := range recordStreams {
		t.Run(name, func(t *testing.T) {
			random, together, alone := rand.New(rand.NewPCG(1, uint64(len(name)))), on(t, memory{}), on(t, memory{})
			overlaps := 0
			together.overlap = func() bool { overlaps++; return random.IntN(50) > 0 }
			for _, h := range []*harness{together, alone} {
				h.do(wire.Define, "m", `{"preset":"linear","remember":{"for":"1h"}}`)
			}
			for round := range 8 {
				var messages, spaced []entry.Message
				for range 1500 {
					class := random.IntN(2)
					m := someRecord(random, features, class, class^round/4)
					messages = append(messages, m)
					m.Data = append([]byte(" "), m.Data...) // which is in no run
					spaced = append(spaced, m)
				}
				together.turn(together.unit("m"), messages, nil)
				alone.turn(alone.unit("m"), spaced, nil)
				if !reflect.DeepEqual(together.result, alone.result) {
					t.Fatalf("round %d gives %+.200v, want %+.200v", round, together.result, alone.result)
				}
				if !maps.EqualFunc(together.commit().Pages, alone.commit().Pages, slices.Equal) {
					t.Fatalf("round %d stores other pages", round)
				}
			}
			if together.count(wire.Drift) == 0 || together.count(wire.Rejected) == 0 || overlaps == 0 && name != "vectors" {
				t.Errorf("%d drifts, %d refusals and %d chances of two cores", together.count(wire.Drift), together.count(wire.Rejected), overlaps)
			}
		})
	}
}

func TestOnlyPlainRecordsOfOneModelGoTogether(t *testing.T) {
	record := message(entry.Learn, "m", `{"a":1,"label":1}`)
	for _, change := range []func(*entry.Message){
		func(m *entry.Message) { m.Model = "other" },
		func(m *entry.Message) { m.Verb = entry.Observe },
		func(m *entry.Message) { m.ID = "1" },
		func(m *entry.Message) { m.Follows = "1" },
		func(m *entry.Message) { m.Repeat = true },
		func(m *entry.Message) { m.ContentType = "text/csv" },
		func(m *entry.Message) { m.Data = nil },
	} {
		other := record
		change(&other)
		n, bytes := Together([]entry.Message{record, record, record, other, record})
		equal(t, fmt.Sprintf("messages and bytes before %+v", other), [2]int{n, bytes}, [2]int{3, 3 * len(record.Data)})
	}
}
