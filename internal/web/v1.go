package web

import (
	"fmt"
	"net/http"

	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

// An API answers under /v1/, to those whom the page would admit.
type API struct {
	http.Handler
	// NeedsLogin reports whether the same requests need a login over NATS.
	NeedsLogin func() bool
}

var sameOrigin http.CrossOriginProtection

// serveV1 leaves out the page's headers, which would take longer to send than a classify takes.
func (h *handler) serveV1(w http.ResponseWriter, r *http.Request) {
	refuse := func(code int, reason string) {
		transport.RefuseHTTP(w, r, &wire.Error{Code: code, Description: reason})
	}
	api, unsafe := h.options.API, r
	if r.Method != http.MethodPost {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		unsafe = &http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header} // the check lets any GET pass
	}
	switch {
	case !h.knowsHost(r.Host):
		refuse(http.StatusForbidden, fmt.Sprintf("margin does not answer to the name %q; call it as localhost or 127.0.0.1", r.Host))
	case sameOrigin.Check(unsafe) != nil:
		refuse(http.StatusForbidden, "margin takes no request that a browser sends from another site")
	case h.options.Password == "" && api.NeedsLogin():
		refuse(http.StatusForbidden, "this daemon's NATS needs a login, so /v1 needs one too; give the daemon an http_password")
	case h.options.Password != "" && !h.admits(r):
		w.Header().Set("WWW-Authenticate", `Basic realm="margin", charset="UTF-8"`)
		refuse(http.StatusUnauthorized, "give the daemon's HTTP password, with any user name")
	default:
		api.ServeHTTP(w, r)
	}
}
