package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

//go:embed static
var static embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

type handler struct {
	source  Source
	monitor *Monitor
	options Options
	routes  *http.ServeMux
	pacer   *pacer
}

// New returns the handler of the page, the metrics and the health checks.
func New(source Source, monitor *Monitor, o Options) (http.Handler, error) {
	if !o.Loopback && o.Password == "" {
		return nil, errors.New("the page shows learned points, so it needs a password on an address that other machines can reach")
	}
	files, err := fs.Sub(static, "static")
	if err != nil {
		return nil, err
	}
	h := &handler{source: source, monitor: monitor, options: o, routes: http.NewServeMux(), pacer: newPacer()}
	h.routes.Handle("GET /", http.FileServerFS(files))
	h.routes.Handle("GET /api/state", serveJSON(h.state))
	h.routes.Handle("GET /api/spot", serveJSON(h.spot))
	h.routes.Handle("GET /metrics", metricsHandler(source, monitor))
	h.routes.Handle("GET /healthz", h.check(source.Health))
	h.routes.Handle("GET /readyz", h.check(h.ready))
	return h, nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.options.API != nil && strings.HasPrefix(r.URL.Path, "/v1/") {
		h.serveV1(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	switch {
	case !h.knowsHost(r.Host):
		http.Error(w, fmt.Sprintf("margin does not answer to the name %q; open it as localhost or 127.0.0.1", r.Host), http.StatusForbidden)
	case r.URL.Path != "/healthz" && r.URL.Path != "/readyz" && !h.admits(r):
		header.Set("WWW-Authenticate", `Basic realm="margin", charset="UTF-8"`)
		http.Error(w, "give the daemon's HTTP password, with any user name", http.StatusUnauthorized)
	default:
		h.routes.ServeHTTP(w, r)
	}
}

func (h *handler) knowsHost(hostPort string) bool {
	// Elsewhere the password guards the page: a browser keeps it for one name only.
	if !h.options.Loopback {
		return true
	}
	host := strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), ".")
	is := func(name string) bool { return strings.EqualFold(name, host) }
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || is("localhost") || slices.ContainsFunc(h.options.Hosts, is)
}

func (h *handler) admits(r *http.Request) bool {
	_, password, _ := r.BasicAuth()
	got, want := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(h.options.Password))
	return h.options.Password == "" || subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (h *handler) ready() error {
	if problem := h.source.Status().Problem; problem != "" {
		return errors.New(problem)
	}
	return h.source.Health()
}

// check answers a probe. A reason may name files and servers, so it is only for those admitted.
func (h *handler) check(fault func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch err := fault(); {
		case err == nil:
			fmt.Fprintln(w, "ok")
		case h.admits(r):
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		default:
			http.Error(w, "unavailable", http.StatusServiceUnavailable)
		}
	}
}
