package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/transport"
)

// Credentials are the way into a NATS server, for the daemon and for commands.
type Credentials struct {
	Token    string `toml:"token" env:"TOKEN" placeholder:"SECRET" help:"Token."`
	User     string `toml:"user" env:"USER" placeholder:"NAME" help:"User name."`
	Password string `toml:"password" env:"PASSWORD" placeholder:"SECRET" help:"Password of the user."`
	NKey     string `toml:"nkey" env:"NKEY" name:"nkey" placeholder:"FILE" help:"File with an nkey seed."`
	Creds    string `toml:"creds" env:"CREDS" placeholder:"FILE" help:"Credentials file: a JWT and its seed."`
	TLSCert  string `toml:"tlscert" env:"TLSCERT,CERT" name:"tlscert" placeholder:"FILE" help:"Client certificate."`
	TLSKey   string `toml:"tlskey" env:"TLSKEY,KEY" name:"tlskey" placeholder:"FILE" help:"Key of the client certificate."`
	TLSCA    string `toml:"tlsca" env:"TLSCA,CA" name:"tlsca" placeholder:"FILE" help:"Certificates to trust."`
	TLSFirst bool   `toml:"tlsfirst" env:"TLSFIRST" name:"tlsfirst" help:"Start TLS before the server speaks."`
}

// login returns the credentials as the daemon's own server takes them.
func (c Credentials) login() transport.Login {
	login := transport.Login{
		Token: c.Token, User: c.User, Password: c.Password, Creds: c.Creds,
		TLS: c.TLSCert+c.TLSCA != "" || c.TLSFirst,
	}
	if c.NKey != "" {
		var trial nats.Options
		if option, err := nats.NkeyOptionFromSeed(c.NKey); err == nil && option(&trial) == nil { // or else check says why
			login.NKey = trial.Nkey
		}
	}
	return login
}

// JoinsByLogin reports whether the daemon joins a server, and tells it who it is.
// A server that takes it with no login takes anyone.
func (s *Settings) JoinsByLogin() bool {
	return s.Server != "" && (s.Token+s.User+s.NKey+s.Creds+s.TLSCert != "" || strings.Contains(s.Server, "@"))
}

// Options returns the credentials as options of a connection.
func (c Credentials) Options() ([]nats.Option, error) {
	var options []nats.Option
	add := func(given bool, option nats.Option) {
		if given {
			options = append(options, option)
		}
	}
	switch {
	case c.Password != "" && c.User == "":
		return nil, errors.New("password is given without user")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return nil, errors.New("tlscert and tlskey go together")
	case c.NKey != "":
		option, err := nats.NkeyOptionFromSeed(c.NKey)
		if err != nil {
			return nil, fmt.Errorf("nkey: %w", err)
		}
		options = append(options, option)
	}
	add(c.Token != "", nats.Token(c.Token))
	add(c.User != "", nats.UserInfo(c.User, c.Password))
	add(c.Creds != "", nats.UserCredentials(c.Creds))
	add(c.TLSCert != "", nats.ClientCert(c.TLSCert, c.TLSKey))
	add(c.TLSCA != "", nats.RootCAs(c.TLSCA))
	add(c.TLSFirst, nats.TLSHandshakeFirst())
	return options, nil
}

// check reads the files now, as a connection would later, so that a wrong path
// is a fault of the settings and not a reason to try again.
func (c Credentials) check() error {
	options, err := c.Options()
	if err != nil {
		return err
	}
	var trial nats.Options
	for _, option := range options {
		if err := option(&trial); err != nil {
			return fmt.Errorf("credentials: %s", strings.TrimPrefix(err.Error(), "nats: "))
		}
	}
	return nil
}

// systemdCredentials returns the settings that LoadCredential= put in dir, each
// under its setting's name. The unit stands a lone line break in for a missing one.
func systemdCredentials(dir string) (s Settings, err error) {
	if dir == "" {
		return s, nil
	}
	for name, path := range map[string]*string{"nkey": &s.NKey, "creds": &s.Creds, "tlscert": &s.TLSCert, "tlskey": &s.TLSKey, "tlsca": &s.TLSCA} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Size() > 1 {
			*path = filepath.Join(dir, name)
		}
	}
	for name, secret := range map[string]*string{"token": &s.Token, "password": &s.Password, "http_password": &s.HTTPPassword} {
		data, err := readText(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return s, err
		}
		*secret = strings.TrimRight(string(data), "\r\n")
	}
	return s, nil
}
