package config

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/logging"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

// The values of log_level and of log_format.
var (
	LogLevels  = []string{"debug", "info", "warn", "error"}
	LogFormats = []string{logging.Auto, logging.Text, logging.JSON}
)

func (c *Config) check() error {
	if c.Data == "" {
		return errors.New("data: there is no home folder to keep it in; give --data")
	}
	if err := c.Prefix.Validate(); err != nil {
		return fmt.Errorf("prefix: %w", err)
	}
	if !slices.Contains(LogLevels, c.LogLevel) {
		return fmt.Errorf("log_level: %q is not debug, info, warn or error", c.LogLevel)
	}
	if !slices.Contains(LogFormats, c.LogFormat) {
		return fmt.Errorf("log_format: %q is not auto, text or json", c.LogFormat)
	}
	if strings.ContainsAny(c.JSDomain, " \t\r\n.*>") {
		return fmt.Errorf("js_domain: %q is not the name of a domain", c.JSDomain)
	}
	if info, err := os.Stat(c.Data); err == nil && !info.IsDir() {
		return fmt.Errorf("data: %s is a file; name the folder that holds the data file", c.Data)
	}
	return errors.Join(c.Credentials.check(), c.checkNATS(), c.checkHTTP(), c.checkModels())
}

// ServerOptions describes the daemon's own NATS server.
func (c *Config) ServerOptions() transport.ServerOptions {
	return transport.ServerOptions{Listen: c.Listen, ConfigFile: c.NATSConfig, StoreDir: c.Data, Login: c.login(), NeedsJetStream: *c.Replicated}
}

func (c *Config) checkNATS() error {
	if c.Server == "" {
		if _, ok := hostOf(c.Listen); !ok {
			return fmt.Errorf("listen: %q is not HOST:PORT, like %s", c.Listen, DefaultListen)
		}
		return transport.CheckServer(c.ServerOptions())
	}
	if _, err := PublicURL(c.Server); err != nil {
		return fmt.Errorf("server: %w", err)
	}
	return nil
}

// PublicURL checks a list of server URLs, and returns it without any secret in it.
func PublicURL(servers string) (string, error) {
	var public []string
	for address := range strings.SplitSeq(servers, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		u, err := url.Parse(address)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return "", errors.New("that is not a URL like nats://host:4222")
		}
		public = append(public, u.Scheme+"://"+u.Host)
	}
	return strings.Join(public, ","), nil
}

// hostOf returns the host of an address, if that is HOST:PORT with a port that exists.
func hostOf(address string) (host string, ok bool) {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return host, err == nil
}

func (c *Config) checkHTTP() error {
	if c.HTTP == Off {
		return nil
	}
	host, ok := hostOf(c.HTTP)
	if !ok {
		return fmt.Errorf("http: %q is neither HOST:PORT nor off", c.HTTP)
	}
	if !transport.Loopback(host) && c.HTTPPassword == "" {
		return fmt.Errorf("the page on %s %w; use 127.0.0.1, or set http_password", c.HTTP, transport.ErrUnsafe)
	}
	return nil
}

func (c *Config) checkModels() error {
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		if err := wire.CheckName(name); err != nil {
			return fmt.Errorf("models: %w", err)
		}
		if err := c.Models[name].Validate(); err != nil {
			return fmt.Errorf("models.%s: %w", name, err)
		}
		if err := c.checkSource(name); err != nil {
			return fmt.Errorf("models.%s.source: %w", name, err)
		}
	}
	return nil
}
