package e2e

import (
	"fmt"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func TestLearnsBesideAHeavyMessageSurviveAKill(t *testing.T) {
	t.Parallel()
	const rows, learns = 400_000, 20 // the rows would take minutes
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	seen := func(model string) int64 {
		for _, m := range answer[wire.Models](t, request(t, conn, "margin.model.list", "")).Models {
			if m.Model == model {
				return m.Seen
			}
		}
		return 0
	}
	request(t, conn, "margin.model.define.heavy", `{"preset":"nonlinear"}`)
	var heavy []byte
	for i := range rows {
		heavy = fmt.Appendf(heavy, "%d,%d,c%d\n", i%97, i%89, i%900)
	}
	testenv.Must(t, conn.Publish("margin.learn.heavy", heavy))
	testenv.Eventually(t, "the heavy message to begin", func() bool { return seen("heavy") > 0 })
	for range learns {
		answer[wire.Learned](t, request(t, conn, "margin.learn.light", "1,2,a"))
	}
	if seen("heavy") == rows {
		t.Fatal("the learns were acknowledged only after the heavy message")
	}
	d.Kill()
	d.Start()
	if light, heavy := info(t, d, "light").Seen, info(t, d, "heavy").Seen; light != learns || heavy != 0 {
		t.Errorf("seen %d and %d, want %d and 0", light, heavy, learns)
	}
}
