// Package web serves a daemon's read-only page, /metrics, /healthz and /readyz.
//
// The daemon supplies a [Source] to read from, tells a [Monitor] what happens,
// and serves the handler that [New] returns. Nothing here runs between requests.
package web

import (
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// A Source reads a running daemon, and changes nothing. Its methods may be
// called at any time and beside each other. An error for a model that does not
// exist must match [wire.ErrNotFound].
type Source interface {
	// Status must not wait for learning. Its Problem, if any, fails /readyz.
	Status() wire.Status
	// Health returns an error only if a restart is called for. It fails /healthz.
	Health() error
	// Models lists the models by name.
	Models() []wire.Summary
	// Model returns a model, to be read.
	Model(name string) (*model.Model, error)
}

// Options are the handler's settings.
type Options struct {
	// Loopback says that the listener takes only local connections. The Host
	// header must then be a loopback name or one of Hosts, so that another site
	// cannot read the page by pointing its own name at this machine.
	Loopback bool
	Hosts    []string
	// Password, if set, is asked for by HTTP basic authentication under any user
	// name, on all but /healthz and /readyz. It is required unless Loopback.
	Password string
	// Prefix and ServerURL, which must hold no credentials, go into the commands
	// that the page suggests.
	Prefix    wire.Prefix
	ServerURL string
	// API, unless nil, is served under /v1/.
	API *API
}
