// Package config is the daemon's settings: defaults, then the file, then the
// environment and flags, and then one check that names the field at fault.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/margin/margin/internal/logging"
	"github.com/margin/margin/wire"
)

// The defaults that are not empty.
const (
	DefaultListen = "127.0.0.1:4222"
	DefaultHTTP   = "127.0.0.1:4280"
	// Off, as the HTTP address, serves no page and no metrics.
	Off = "off"
)

// Settings can each be given in the file, in the environment or as a flag.
// An empty one is not given.
type Settings struct {
	Data         string      `toml:"data" env:"DATA" placeholder:"DIR" help:"Folder of the data file (default ~/.local/state/margin)."`
	Listen       string      `toml:"listen" env:"LISTEN" placeholder:"HOST:PORT" help:"Address of the daemon's own NATS server (default 127.0.0.1:4222)."`
	NATSConfig   string      `toml:"nats_config" env:"NATS_CONFIG" name:"nats-config" placeholder:"FILE" help:"A nats-server config file for that server: users, TLS, clustering."`
	Server       string      `toml:"server" env:"SERVER" placeholder:"URL" help:"Join this NATS server, and run none."`
	Prefix       wire.Prefix `toml:"prefix" env:"PREFIX" placeholder:"NAME" help:"Start of every subject (default margin)."`
	Replicated   *bool       `toml:"replicated" env:"REPLICATED" help:"Be one of several replicas that share a JetStream stream."`
	JSDomain     string      `toml:"js_domain" env:"JS_DOMAIN" name:"js-domain" placeholder:"NAME" help:"JetStream domain of the streams (default: the server's own, else the only one in reach)."`
	HTTP         string      `toml:"http" env:"HTTP" name:"http" placeholder:"HOST:PORT|off" help:"Address of the page, the metrics and /v1 (default 127.0.0.1:4280)."`
	HTTPPassword string      `toml:"http_password" env:"HTTP_PASSWORD" name:"http-password" placeholder:"SECRET" help:"Password of the page, the metrics and /v1; needed on any address but loopback."`
	HTTPLearn    *bool       `toml:"http_learn" env:"HTTP_LEARN" name:"http-learn" help:"Let HTTP callers teach models, at /v1/learn/MODEL."`
	LogLevel     string      `toml:"log_level" env:"LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error (default info)."`
	LogFormat    string      `toml:"log_format" env:"LOG_FORMAT" placeholder:"FORMAT" help:"auto, text or json (default auto: text on a terminal)."`
	Credentials  `embed:"" group:"NATS credentials"`
}

// Config is all that a daemon is told.
type Config struct {
	Settings
	Models map[string]Model `toml:"models"`
	// HTTPGiven is false where HTTP is merely the default.
	HTTPGiven bool `toml:"-"`
}

// A Model is a spec, and where the model's points come from besides its learn subject.
type Model struct {
	wire.Spec
	Source Source `toml:"source"`

	switches switches
}

// ErrInvalid marks a fault in the settings, which trying again cannot mend.
var ErrInvalid = errors.New("bad settings")

// Load returns the checked config: given, over the file at path if there is one,
// over systemd's credentials, over the defaults.
func Load(path string, given Settings) (Config, error) {
	c, err := load(path, given)
	if err != nil {
		return c, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return c, nil
}

func load(path string, given Settings) (c Config, err error) {
	if path != "" {
		if err := readTOML(path, &c); err != nil {
			return c, err
		}
		c.anchor(filepath.Dir(path))
	}
	// Choosing one way to reach NATS sets the file's other way aside.
	if given.Server != "" {
		c.Listen, c.NATSConfig = "", ""
	} else if given.Listen+given.NATSConfig != "" {
		c.Server = ""
	}
	given.fill(c.Settings)
	c.Settings = given
	secrets, err := systemdCredentials(os.Getenv("CREDENTIALS_DIRECTORY"))
	if err != nil {
		return c, err
	}
	c.fill(secrets)
	if c.Server != "" && c.NATSConfig != "" {
		return c, errors.New("server joins another NATS server, and nats_config sets up the daemon's own; give only one")
	}
	c.HTTPGiven = c.HTTP != ""
	c.fill(Settings{
		Data: defaultData(), Listen: DefaultListen, Prefix: wire.DefaultPrefix, Replicated: new(false),
		HTTP: DefaultHTTP, HTTPLearn: new(false), LogLevel: "info", LogFormat: logging.Auto,
	})
	for _, word := range []*string{&c.LogLevel, &c.LogFormat, &c.HTTP} {
		*word = strings.ToLower(*word)
	}
	return c, c.check()
}

// defaultData returns the data folder of a daemon that is given none. It does
// not depend on the working directory, so that a start from elsewhere finds the
// same models.
func defaultData() string {
	if dir := os.Getenv("STATE_DIRECTORY"); dir != "" {
		return dir
	}
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "margin")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "state", "margin")
	}
	return ""
}

// texts lists every setting that is text.
func (s *Settings) texts() []*string {
	return append(s.paths(), &s.Listen, &s.Server, &s.JSDomain, (*string)(&s.Prefix), &s.HTTP, &s.HTTPPassword, &s.LogLevel, &s.LogFormat, &s.Token, &s.User, &s.Password)
}

func (s *Settings) paths() []*string {
	return []*string{&s.Data, &s.NATSConfig, &s.NKey, &s.Creds, &s.TLSCert, &s.TLSKey, &s.TLSCA}
}

// fill takes from other each setting that s lacks.
func (s *Settings) fill(other Settings) {
	theirs := other.texts()
	for i, mine := range s.texts() {
		*mine = cmp.Or(*mine, *theirs[i])
	}
	s.Replicated = cmp.Or(s.Replicated, other.Replicated)
	s.HTTPLearn = cmp.Or(s.HTTPLearn, other.HTTPLearn)
	s.TLSFirst = s.TLSFirst || other.TLSFirst
}

// anchor makes a file's paths relative to its own folder.
func (s *Settings) anchor(dir string) {
	for _, path := range s.paths() {
		if rest, ok := strings.CutPrefix(*path, "~/"); ok {
			*path = filepath.Join(os.Getenv("HOME"), rest)
		} else if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
}

// NeedsRestart reports whether next differs in a setting that a reload cannot change.
func (c Config) NeedsRestart(next Config) bool {
	if *c.Replicated != *next.Replicated || *c.HTTPLearn != *next.HTTPLearn {
		return true
	}
	next.Replicated, next.HTTPLearn, next.LogLevel = c.Replicated, c.HTTPLearn, c.LogLevel
	return c.Settings != next.Settings
}
