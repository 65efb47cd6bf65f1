package transport

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/margin/margin/internal/testenv"
)

// These options are only checked: nothing listens.
func TestEveryListenerOffLoopbackNeedsALogin(t *testing.T) {
	t.Parallel()
	const (
		everywhere = "host: 0.0.0.0\n"
		users      = "authorization { users: [{user: u, password: p}] }\n"
		login      = "authorization { user: u, password: p }"
	)
	for config, open := range map[string]string{
		"port: 14222":      "",
		everywhere:         "NATS on 0.0.0.0",
		everywhere + users: "",
		everywhere + login: "",
		everywhere + "authorization { token: t }":                            "",
		everywhere + users + "no_auth_user: u":                               "NATS on",
		everywhere + "authorization { users: [{user: u}] }":                  "NATS on",
		everywhere + "accounts { $SYS { users: [{user: u, password: p}] } }": "NATS on",

		"websocket { port: 14223, no_tls: true }":                              "NATS websockets",
		"websocket { listen: 127.0.0.1:14223, no_tls: true }":                  "",
		users + "websocket { port: 14223, no_tls: true }":                      "",
		users + "websocket { port: 14223, no_tls: true, no_auth_user: u }":     "NATS websockets",
		"jetstream {}, websocket { port: 14223, no_tls: true, " + login + " }": "",
		"leafnodes { port: 14223, authorization { users: [{user: u}] } }":      "NATS leaf nodes",
		"cluster { name: c, port: 14223, authorization { password: p } }":      "NATS routes",
		"gateway { name: g, port: 14223, authorization { password: p } }":      "NATS gateways",
		"mqtt { port: 14223 }":                              "MQTT",
		"jetstream {}, mqtt { port: 14223, " + login + " }": "",
		"leafnodes { port: 14223 }":                         "NATS leaf nodes",
		"leafnodes { port: 14223, " + login + " }":          "",
		users + "cluster { name: c, port: 14223 }":          "NATS routes",
		"cluster { name: c, port: 14223, " + login + " }":   "",
		users + "gateway { name: g, port: 14223 }":          "NATS gateways",
		"gateway { name: g, port: 14223, " + login + " }":   "",

		everywhere + users + "http_port: 14223":      "the NATS monitor",
		everywhere + users + "http: 127.0.0.1:14223": "",
		everywhere + users + "prof_port: 14223":      "the NATS profiler",
	} {
		t.Run(config, func(t *testing.T) {
			if err := CheckServer(serverOptions(t, config)); open == "" {
				testenv.Is(t, err, nil)
			} else {
				testenv.Is(t, err, ErrUnsafe)
				says(t, err, open)
			}
		})
	}
}

func TestTLSIsALoginOnlyIfItVerifiesClients(t *testing.T) {
	for auth, want := range map[tls.ClientAuthType]error{
		tls.NoClientCert: ErrUnsafe, tls.RequireAnyClientCert: ErrUnsafe, tls.VerifyClientCertIfGiven: ErrUnsafe, tls.RequireAndVerifyClientCert: nil,
	} {
		testenv.Is(t, checkExposure(&server.Options{Host: "0.0.0.0", Port: 14222, TLSConfig: &tls.Config{ClientAuth: auth, ClientCAs: x509.NewCertPool()}}), want)
	}
	anyAuthority := &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert}
	testenv.Is(t, checkExposure(&server.Options{Host: "0.0.0.0", Port: 14222, TLSConfig: anyAuthority}), ErrUnsafe)
}

func TestVerifyIsNoLoginBesideNoTLS(t *testing.T) {
	config := "websocket { port: 14223, tls { " + tlsFiles(t) + ", verify: true }, no_tls: "
	testenv.Is(t, CheckServer(serverOptions(t, config+"false }")), nil)
	testenv.Is(t, CheckServer(serverOptions(t, config+"true }")), ErrUnsafe)
}

func TestLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1": true, "127.9.9.9": true, "::1": true, "LocalHost": true,
		"": false, "0.0.0.0": false, "::": false, "192.0.2.1": false, "localhost.example": false, "127.0.0.1.example": false,
	} {
		equal(t, host, Loopback(host), want)
	}
}
