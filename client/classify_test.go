package client_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func TestALargeBatchKeepsItsOrderAndNamesItsFirstFault(t *testing.T) {
	t.Parallel()
	c := connect(t, testenv.StartDaemon(t).URL, client.Options{})
	_, err := c.Learn(t.Context(), "m", run(100)...)
	testenv.Must(t, err)
	batch := &point.Batch{Points: run(30_000)}
	for i := range batch.Points {
		batch.Points[i].ID, batch.Points[i].Line = strconv.Itoa(i), i+1
	}
	answers, err := c.ClassifyBatch(t.Context(), "m", batch, client.Question{})
	testenv.Must(t, err)
	for i := range batch.Points {
		if string(answers[i].ID) != strconv.Itoa(i) {
			t.Fatalf("answer %d is for the point %s", i, answers[i].ID)
		}
	}

	for i := 12_345; i < len(batch.Points); i += 500 {
		batch.Points[i].Values = make([]float64, 9)
	}
	_, err = c.ClassifyBatch(t.Context(), "m", batch, client.Question{})
	if testenv.Is(t, err, client.ErrBadInput); !strings.HasPrefix(err.Error(), "line 12346:") {
		t.Error(err)
	}
}

func TestExplanationsAreAskedForInSmallerParts(t *testing.T) {
	t.Parallel()
	conn, err := nats.Connect(testenv.StartDaemon(t).URL)
	testenv.Must(t, err)
	defer conn.Close()
	c := client.New(conn, client.Options{})
	_, err = c.Learn(t.Context(), "m", run(100)...)
	testenv.Must(t, err)
	largestPart := func(q client.Question) (size int) {
		parts := make(chan *nats.Msg, 100)
		sub, err := conn.ChanSubscribe(wire.DefaultPrefix.Classify("m"), parts)
		testenv.Must(t, err)
		_, err = c.ClassifyBatch(t.Context(), "m", &point.Batch{Points: run(5000)}, q)
		testenv.Must(t, errors.Join(err, conn.Flush(), sub.Unsubscribe()))
		for len(parts) > 0 {
			size = max(size, len((<-parts).Data))
		}
		return size
	}
	if plain, explained := largestPart(client.Question{}), largestPart(client.Question{Explain: true}); explained == 0 || explained > plain*2/3 {
		t.Errorf("parts have %d bytes, and %d with explanations", plain, explained)
	}
}
