package transport

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// createEntries returns the replicas' stream on a new server.
func createEntries(t *testing.T, config string) (*Entries, jetstream.Stream) {
	t.Helper()
	e, err := NewEntries(startServer(t, config).daemonConn(t), prefix)
	testenv.Must(t, err)
	testenv.Must(t, e.Create(patient(t)))
	stream, err := e.Stream(patient(t))
	testenv.Must(t, err)
	return e, stream
}

func TestEntriesKeepTheirOrderAndOutliveASecondCreate(t *testing.T) {
	t.Parallel()
	e, _ := createEntries(t, withJetStream)
	for i, body := range []string{"a", "b", "c"} {
		sequence, err := e.Append(patient(t), []byte(body))
		testenv.Must(t, err)
		equal(t, "the sequence number", sequence, uint64(i+1))
		testenv.Must(t, e.Create(patient(t)))
	}
	handlers, delivered, _ := newFollower(nil, func(string) error { return nil })
	f := e.Follower()
	f.Start, f.Deliver, f.Trouble = handlers.Start, handlers.Deliver, handlers.Trouble
	background(t, f.Run)
	expect(t, delivered, "1:a 2:b 3:c")

	testenv.Must(t, e.js.DeleteStream(patient(t), e.Name()))
	_, err := e.Append(patient(t), nil)
	testenv.Is(t, err, jetstream.ErrNoStreamResponse)
	_, err = e.Stream(patient(t))
	testenv.Is(t, err, jetstream.ErrStreamNotFound)
}

func TestNoTwoPrefixesShareAStream(t *testing.T) {
	t.Parallel()
	conn, random := startServer(t, "").daemonConn(t), rand.New(rand.NewPCG(1, 1))
	owners := map[string]wire.Prefix{}
	for range 5000 {
		var p wire.Prefix
		for range 1 + random.IntN(5) {
			p += []wire.Prefix{"a", ".", "_", "-"}[random.IntN(4)]
		}
		if p.Validate() != nil {
			continue
		}
		e, err := NewEntries(conn, p)
		testenv.Must(t, err)
		for _, name := range []string{e.Name(), e.bucket()} {
			if owner, taken := owners[name]; taken && owner != p || strings.Contains(name, ".") {
				t.Fatalf("%q gets the name %q, whose owner is %q", p, name, owner)
			}
			owners[name] = p
		}
	}
}

func TestCreateSaysWhenJetStreamIsOff(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"", withJetStream + "\naccounts { A { users: [{user: u, password: p}] } }"} {
		e, err := NewEntries(startServer(t, config).daemonConn(t), prefix)
		testenv.Must(t, err)
		testenv.Is(t, e.Create(patient(t)), ErrNoJetStream)
	}
}

func TestAStreamThatWouldDropEntriesIsRefused(t *testing.T) {
	t.Parallel()
	e, stream := createEntries(t, withJetStream)
	for name, c := range map[string]struct {
		edit  func(*jetstream.StreamConfig)
		drops bool
	}{
		"an age":                       {func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour }, true},
		"a count for each subject":     {func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 9 }, true},
		"a count that drops the old":   {func(c *jetstream.StreamConfig) { c.MaxMsgs, c.Discard = 9, jetstream.DiscardOld }, true},
		"a size that drops the old":    {func(c *jetstream.StreamConfig) { c.MaxBytes, c.Discard = 1<<20, jetstream.DiscardOld }, true},
		"a size that refuses new ones": {func(c *jetstream.StreamConfig) { c.MaxBytes = 1 << 20 }, false},
	} {
		config := stream.CachedInfo().Config
		c.edit(&config)
		_, err := e.js.UpdateStream(patient(t), config)
		testenv.Must(t, err)
		if _, err = e.Stream(patient(t)); c.drops != (err != nil && strings.Contains(err.Error(), "would drop")) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestPurgeStopsAtAnEntryThatTheStreamHolds(t *testing.T) {
	t.Parallel()
	e, stream := createEntries(t, withJetStream)
	for range 5 {
		_, err := e.Append(patient(t), nil)
		testenv.Must(t, err)
	}
	third := positionOf(t, stream, 3)
	for _, c := range []struct {
		keep  entry.Position
		first uint64
	}{{entry.Position{Sequence: 9}, 1}, {entry.Position{Sequence: 3, Time: third.Time - 1}, 1}, {third, 3}} {
		testenv.Must(t, e.Purge(patient(t), stream, c.keep))
		info, err := stream.Info(patient(t))
		testenv.Must(t, err)
		equal(t, "the first entry", info.State.FirstSeq, c.first)
	}
}
