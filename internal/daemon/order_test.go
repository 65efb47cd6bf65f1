package daemon

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/testenv"
)

func TestAModelLearnsOnWhileTheOneToPromoteIsFarBehind(t *testing.T) {
	t.Parallel()
	d := running(t, config.Settings{})
	conn := testenv.Connect(t, d.url)
	teach(t, conn, "margin.learn.trial")
	release := hold(t, d, "trial")
	testenv.Must(t, conn.Publish("margin.learn.trial", []byte("1,2,a"+strings.Repeat("\n", 2*replayStep))))
	testenv.Eventually(t, "a long queue", func() bool {
		return d.scheduler.holds(func() bool { return d.engine().Queued("trial") > replayStep })
	})
	replies, err := conn.SubscribeSync(nats.NewInbox())
	testenv.Must(t, err)
	testenv.Must(t, conn.PublishRequest("margin.model.promote.live", replies.Subject, []byte(`{"from":"trial"}`)))
	for range 20 {
		teach(t, conn, "margin.learn.live")
	}
	release()
	verdict, err := replies.NextMsg(testenv.Patience)
	if testenv.Must(t, err); !strings.Contains(string(verdict.Data), `"result":"promoted","seen":2`) {
		t.Errorf("the promote was answered with %s", verdict.Data)
	}
}
