package client_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
)

func TestALargeBatchKeepsItsOrderAndNamesItsFirstFault(t *testing.T) {
	t.Parallel()
	c := connect(t, testenv.StartDaemon(t).URL, client.Options{})
	_, err := c.Learn(t.Context(), "m", run(100)...)
	must(t, err)
	batch := &point.Batch{Points: run(30_000)}
	for i := range batch.Points {
		batch.Points[i].ID, batch.Points[i].Line = strconv.Itoa(i), i+1
	}
	answers, err := c.ClassifyBatch(t.Context(), "m", batch, client.Question{})
	must(t, err)
	for i := range batch.Points {
		if string(answers[i].ID) != strconv.Itoa(i) {
			t.Fatalf("answer %d is for the point %s", i, answers[i].ID)
		}
	}

	for i := 12_345; i < len(batch.Points); i += 500 {
		batch.Points[i].Values = make([]float64, 9)
	}
	_, err = c.ClassifyBatch(t.Context(), "m", batch, client.Question{})
	if is(t, err, client.ErrBadInput); !strings.HasPrefix(err.Error(), "line 12346:") {
		t.Error(err)
	}
}
