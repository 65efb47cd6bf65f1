package transport

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/testenv"
)

// tlsFiles returns the lines of a tls block that name a new certificate, which is its own authority.
func tlsFiles(t *testing.T) string {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)
	testenv.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	public, err := x509.CreateCertificate(cryptorand.Reader, template, template, &private.PublicKey, private)
	testenv.Must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	testenv.Must(t, err)
	file := func(kind string, der []byte) string {
		return testenv.File(t, "tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return fmt.Sprintf("cert_file: %q, key_file: %q, ca_file: %[1]q, timeout: 60", file("CERTIFICATE", public), file("PRIVATE KEY", secret))
}

// A listener is one of a server's ways in.
type listener struct {
	block string // in the config; empty for the clients'
	// protocols are those that it carries, and websocket says that it wraps them.
	protocols []string
	websocket bool
}

var listeners = []listener{
	{"", []string{"client"}, false},
	{"websocket", []string{"client", "leafnode", "mqtt"}, true},
	{"mqtt", []string{"mqtt"}, false},
	{"leafnodes", []string{"leafnode"}, false},
	{"cluster", []string{"route"}, false},
	{"gateway", []string{"gateway"}, false},
}

// randomConfig returns a config in which the listener's address is ADDRESS, and any other is on loopback.
func randomConfig(random *rand.Rand, l listener, files string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] + "\n" }
	login := func() string {
		return pick("", "", "authorization { token: s3cret }", "authorization { user: u, password: s3cret }", "authorization { password: s3cret }",
			"authorization { user: u }", `authorization { user: u, password: "" }`, "authorization { timeout: 60 }",
			"authorization { users: [{user: u, password: s3cret}] }", "authorization { users: [{user: v, password: s3cret}, {user: u}] }")
	}
	secure := func() string {
		return pick("", "", "tls { "+files+" }", "tls { "+files+", verify: true }", "tls { "+files+", verify: true }", "tls { "+files+", verify_and_map: true }")
	}
	config := "server_name: s\n" + login() + secure() + pick("", "allow_non_tls: true") + pick("", "", "", "", "no_auth_user: u") +
		pick("", "", "", "accounts { $SYS { users: [{user: sys, password: s3cret}] } }", "accounts { A { users: [{user: a, password: s3cret}] } }")
	inner := "listen: ADDRESS\n"
	switch l.block {
	case "":
		return config + inner
	case "websocket":
		inner += pick("", "no_tls: true", "no_tls: true") + pick("", "", "", "no_auth_user: u")
		config += pick("", withJetStream+`, mqtt { listen: "127.0.0.1:-1"`+"\n"+login()+"}") + pick("", `leafnodes { listen: "127.0.0.1:-1"`+"\n"+login()+"}")
	case "mqtt":
		inner += pick("", "", "", "no_auth_user: u")
		config += withJetStream + "\n"
	case "cluster", "gateway":
		inner += "name: here\n"
	}
	return config + l.block + " {\n" + inner + login() + secure() + "}"
}

// A visit is one try of a client that has no secret, though it may know a user's name.
type visit struct {
	protocol, user string
	websocket, tls bool
}

// getsIn reports whether the server takes the client. Any fault on the way is a refusal.
func (v visit) getsIn(t *testing.T, address string) bool {
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	testenv.Must(t, err)
	defer socket.Close()
	testenv.Must(t, socket.SetDeadline(time.Now().Add(testenv.Patience)))
	conn := socket
	if v.tls {
		if !v.websocket && v.protocol != "mqtt" && v.protocol != "route" && v.protocol != "gateway" { // there the server speaks first, in plain text
			_, _ = bufio.NewReader(socket).ReadString('\n')
		}
		conn = tls.Client(socket, &tls.Config{InsecureSkipVerify: true})
	}
	hello, welcome := v.greeting()
	replies := bufio.NewReader(conn)
	if v.websocket {
		fmt.Fprintf(conn, "GET /%s HTTP/1.1\r\nHost: margin\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
			"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: mqtt\r\n\r\n", v.protocol)
		if status, _ := replies.ReadString('\n'); !strings.Contains(status, " 101 ") {
			return false
		}
		hello = string([]byte{0x82, 0x80 | byte(len(hello)), 0, 0, 0, 0}) + hello // one binary frame, masked with zeros
	}
	_, _ = io.WriteString(conn, hello)
	for heard := ""; !strings.HasSuffix(heard, welcome); {
		b, err := replies.ReadByte()
		if err != nil {
			return false
		}
		heard += string([]byte{b})
	}
	return true
}

// greeting returns what the client says first, and what the server says only to one that it takes.
func (v visit) greeting() (hello, welcome string) {
	if v.protocol == "mqtt" {
		flags, payload := "\x02", "\x00\x01c"
		if v.user != "" {
			flags, payload = "\x82", payload+"\x00\x01"+v.user
		}
		body := "\x00\x04MQTT\x04" + flags + "\x00\x3c" + payload
		return string([]byte{0x10, byte(len(body))}) + body, "\x20\x02\x00\x00"
	}
	extra := map[string]string{"route": `,"cluster":"here"`, "gateway": `,"gateway":"there"`}[v.protocol]
	return fmt.Sprintf("CONNECT {\"verbose\":false,\"name\":\"n\",\"user\":%q%s}\r\nPING\r\n", v.user, extra), "PONG\r\n"
}

// strangerIn runs a config on loopback, unchecked, and returns a visit that gets in, if any does.
func strangerIn(t *testing.T, l listener, config string, login Login) (in visit, found bool) {
	address := testenv.FreeAddress(t)
	o := serverOptions(t, strings.Replace(config, "ADDRESS", address, 1))
	o.Login = login
	s, err := StartServer(o, zerolog.Nop())
	if err != nil {
		t.Fatalf("the check passed a config that does not start: %v\n%s", err, config)
	}
	defer s.Shutdown()
	for _, protocol := range l.protocols {
		for _, user := range []string{"", "u"} {
			for _, secure := range []bool{false, true} {
				if v := (visit{protocol, user, l.websocket, secure}); v.getsIn(t, address) {
					return v, true
				}
			}
		}
	}
	return in, false
}

// Off loopback a config is only checked. It is run on loopback.
func TestWhatPassesOffLoopbackRefusesAClientWithNoSecret(t *testing.T) {
	t.Parallel()
	files := tlsFiles(t)
	for i, l := range listeners {
		t.Run(l.protocols[0]+" "+l.block, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(15, uint64(i)))
			// Open configs are run until one shows that these visits can get in at all.
			for passed, open, tries := 0, false, 0; passed < 40 || !open; tries++ {
				if tries == 5000 {
					t.Fatalf("%d configs passed, and a visit got into another: %t", passed, open)
				}
				config, login := randomConfig(random, l, files), []Login{{}, {}, {}, {Token: "s3cret"}, {User: "u", Password: "s3cret"}}[random.IntN(5)]
				passes := func(address string) bool {
					o := serverOptions(t, strings.Replace(config, "ADDRESS", address, 1))
					o.Login = login
					return CheckServer(o) == nil
				}
				if passes("0.0.0.0:14222") {
					passed++
					if v, found := strangerIn(t, l, config, login); found {
						t.Fatalf("%+v gets in, given %+v and:\n%s", v, login, config)
					}
				} else if !open && passes("127.0.0.1:14222") {
					_, open = strangerIn(t, l, config, login)
				}
			}
		})
	}
}
