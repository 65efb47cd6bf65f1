package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/web"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

func (d *Daemon) serveHTTP(context.Context) error {
	c := d.config
	if c.HTTP == config.Off {
		return nil
	}
	host, _, _ := net.SplitHostPort(c.HTTP) // the config was checked
	handler, err := web.New(pageSource{d}, d.monitor, web.Options{
		Loopback: transport.Loopback(host), Hosts: []string{host}, Password: c.HTTPPassword, Prefix: c.Prefix, ServerURL: d.url, API: d.api(),
	})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.HTTP)
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("%s is in use; choose another address for the page with --http, or --http off", c.HTTP)
		if !c.HTTPGiven { // a page that nobody asked for is no reason not to learn
			d.log.Warn().Err(err).Msg("serving no page and no metrics")
			return nil
		}
	}
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: handler, ReadTimeout: transport.HTTPPatience, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: log.New(d.log, "", 0),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.fail(fmt.Errorf("the page: %w", err))
		}
	}()
	d.onStop(func() error { return stopHTTP(server) })
	d.pageURL = "http://" + listener.Addr().String()
	return nil
}

// pageSource is the daemon as the page sees it.
type pageSource struct{ *Daemon }

func (s pageSource) Models() []wire.Summary { return s.summaries() }

func (s pageSource) Model(name string) (*model.Model, error) { return s.engine().Model(name) }
