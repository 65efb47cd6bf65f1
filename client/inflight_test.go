package client

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/margin/margin/wire"
)

func TestOnlyAQuickDaemonGetsMoreInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f inFlight
		f.retry.cause = ErrBusy // so that nothing is published
		megabyte := Message{Data: make([]byte, 1<<20)}
		for _, round := range []struct {
			megabytes int
			answered  time.Duration
		}{{16, time.Second}, {32, 3 * time.Second}, {32, 5 * time.Second}, {16, 3 * time.Second}, {16, 0}} {
			for f.queue = []pending{{}}; !f.full(); { // behind an empty one, since the first starts a wait on the connection
				if err := f.add(t.Context(), megabyte); err != nil {
					t.Fatal(err)
				}
			}
			if f.bytes != round.megabytes<<20 {
				t.Fatalf("%d MiB are in flight, want %d", f.bytes>>20, round.megabytes)
			}
			time.Sleep(round.answered) // on the bubble's clock
			for i := range f.queue {
				f.queue[i].reply = &wire.Learned{}
			}
			f.dropAcknowledged()
		}
	})
}
