package e2e

import (
	"testing"

	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/testenv"
)

// NATS micro refuses a version that is not SemVer, so a service that answers has one.
func TestVersionIsThatOfTheService(t *testing.T) {
	t.Parallel()
	ping := answer[micro.Ping](t, request(t, testenv.StartDaemon(t).Conn(), "$SRV.PING.margin", ""))
	if got, want := testenv.Margin(t, "--version"), "margin "+ping.Version+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
