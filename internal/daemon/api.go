package daemon

import (
	"context"
	"net/http"
	"time"

	"github.com/margin/margin/internal/web"
	"github.com/margin/margin/transport"
)

// httpGrace is the longest that a stop waits for HTTP callers to take their replies.
const httpGrace = time.Second

// api returns the handler of /v1.
func (d *Daemon) api() *web.API {
	joinsByLogin := d.config.JoinsByLogin()
	return &web.API{
		Handler:    &transport.API{Service: d.service, Intake: d.intake, Learns: *d.config.HTTPLearn},
		NeedsLogin: func() bool { return joinsByLogin || d.server != nil && d.server.NeedsLogin() },
	}
}

// stopHTTP lets the verdicts of the last commit reach their callers.
func stopHTTP(server *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), httpGrace)
	defer cancel()
	if server.Shutdown(ctx) == nil {
		return nil
	}
	return server.Close()
}
