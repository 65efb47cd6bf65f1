package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
	"golang.org/x/crypto/bcrypt"

	"github.com/margin/margin/internal/testenv"
)

// selfSigned returns the files of a certificate for 127.0.0.1 that is its own authority.
func selfSigned(t *testing.T) (cert, key string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testenv.Must(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	public, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	testenv.Must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	testenv.Must(t, err)
	file := func(kind string, der []byte) string {
		return testenv.File(t, "tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return file("CERTIFICATE", public), file("PRIVATE KEY", secret)
}

func newNKey(t *testing.T, kind nkeys.PrefixByte) (pair nkeys.KeyPair, public, seed string) {
	t.Helper()
	pair, err := nkeys.CreatePair(kind)
	testenv.Must(t, err)
	public, err = pair.PublicKey()
	testenv.Must(t, err)
	secret, err := pair.Seed()
	testenv.Must(t, err)
	return pair, public, string(secret)
}

// A login is a server's config, the flags that get into it, and the secret in them.
type login struct {
	conf   string
	flags  []string
	secret string
}

func operatorLogin(t *testing.T) login {
	t.Helper()
	operator, operatorKey, _ := newNKey(t, nkeys.PrefixByteOperator)
	account, accountKey, _ := newNKey(t, nkeys.PrefixByteAccount)
	_, userKey, seed := newNKey(t, nkeys.PrefixByteUser)
	operatorJWT, err1 := jwt.NewOperatorClaims(operatorKey).Encode(operator)
	accountJWT, err2 := jwt.NewAccountClaims(accountKey).Encode(operator)
	userJWT, err3 := jwt.NewUserClaims(userKey).Encode(account)
	creds, err4 := jwt.FormatUserConfig(userJWT, []byte(seed))
	testenv.Must(t, errors.Join(err1, err2, err3, err4))
	conf := fmt.Sprintf("operator: %q\nresolver: MEMORY\nresolver_preload: {%s: %q}", operatorJWT, accountKey, accountJWT)
	return login{conf, []string{"--creds", testenv.File(t, "user.creds", string(creds))}, seed}
}

func everyLogin(t *testing.T) map[string]login {
	t.Helper()
	const secret = "hunter2hunter2"
	_, public, seed := newNKey(t, nkeys.PrefixByteUser)
	cert, key := selfSigned(t)
	return map[string]login{
		"token":    {"authorization { token: " + secret + " }", []string{"--token", secret}, secret},
		"password": {"authorization { user: u, password: " + secret + " }", []string{"--user", "u", "--password", secret}, secret},
		"nkey":     {"authorization { users: [{nkey: " + public + "}] }", []string{"--nkey", testenv.File(t, "user.nk", seed+"\n")}, seed},
		"creds":    operatorLogin(t),
		"TLS": {
			fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 60 }", cert, key),
			[]string{"--tlsca", cert, "--tlscert", cert, "--tlskey", key}, "PRIVATE KEY",
		},
	}
}

// checkLogin checks that the flags get in, that nobody else does, and that the secret shows nowhere.
func checkLogin(t *testing.T, d *testenv.Daemon, l login) {
	t.Helper()
	says(t, d.Margin(append([]string{"learn", "m", example("blobs.csv")}, l.flags...)...), "has seen 50")
	if got := d.Try("model", "list"); got.Status != 1 {
		t.Errorf("a stranger: %+v", got)
	}
	refused(t, v1(t, d, "classify/m", "[1,2]"), 403, "http_password")
	shown := d.Margin(append([]string{"status", "--json"}, l.flags...)...)
	for _, path := range []string{"/", "/metrics", "/readyz"} {
		response, err := http.Get(d.Page + path)
		testenv.Must(t, err)
		body, err := io.ReadAll(response.Body)
		testenv.Must(t, errors.Join(err, response.Body.Close()))
		shown += string(body)
	}
	if d.Stop(); strings.Contains(shown+d.Output(), l.secret) {
		t.Errorf("the secret shows in:\n%s", d.Output())
	}
}

func TestEveryWayOfJoining(t *testing.T) {
	t.Parallel()
	for name, l := range everyLogin(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.StartNATS(t, "-c", testenv.File(t, "nats.conf", l.conf))
			if got := testenv.Run(t, testenv.NewDaemon(t, "--server", server.URL).Command()); got.Status != 1 {
				t.Errorf("without credentials: %+v", got)
			}
			checkLogin(t, testenv.StartDaemon(t, append([]string{"--server", server.URL, "--log-level", "debug"}, l.flags...)...), l)
		})
	}
}

func TestEveryWayOfGuardingTheOwnServer(t *testing.T) {
	t.Parallel()
	for name, l := range everyLogin(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testenv.NewDaemon(t, "--nats-config", testenv.File(t, "nats.conf", l.conf+"\ntrace: true"), "--log-level", "debug")
			if name == "creds" { // only an operator can make a user
				d.Args = append(d.Args, l.flags...)
			}
			d.Start()
			checkLogin(t, d, l)
		})
	}
}

func TestShippedTLSConfig(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	d := testenv.NewDaemon(t, "--nats-config", shippedNATSConfig("nats-tls.conf"))
	d.Env = []string{"TLS_CERT=" + cert, "TLS_KEY=" + key, "NATS_TOKEN=hunter2hunter2"}
	d.Start()
	for _, flags := range [][]string{{"--tlsca", cert}, {"--token", "hunter2hunter2"}} {
		if got := d.Try(append([]string{"status"}, flags...)...); got.Status != 1 {
			t.Errorf("with only %s: %+v", flags[0], got)
		}
	}
	checkLogin(t, d, login{flags: []string{"--tlsca", cert, "--token", "hunter2hunter2"}, secret: "hunter2hunter2"})
}

// refusedOrReachable accepts a daemon that asks for --user, and checks any other.
func refusedOrReachable(t *testing.T, conf string) {
	t.Helper()
	d := testenv.NewDaemon(t, "--nats-config", testenv.File(t, "nats.conf", conf))
	d.Launch()
	testenv.Eventually(t, "a verdict", func() bool { return d.Exited() || strings.Contains(d.Output(), testenv.Ready) })
	if d.Exited() {
		says(t, d.Output(), "--user")
		return
	}
	checkLogin(t, d, login{flags: []string{"--user", "u", "--password", "hunter2"}, secret: "hunter2"})
}

func TestDaemonWithoutUserAmongAccountsIsRefusedOrReachable(t *testing.T) {
	t.Parallel()
	refusedOrReachable(t, "accounts { A { users: [{user: u, password: hunter2}] } }")
	refusedOrReachable(t, "accounts { A { users: [{user: v, password: x}] }, B { users: [{user: u, password: hunter2}] } }")
}

func TestHashedPasswordInOwnServer(t *testing.T) {
	t.Parallel()
	hash, err := bcrypt.GenerateFromPassword([]byte("hunter2"), bcrypt.MinCost)
	testenv.Must(t, err)
	refusedOrReachable(t, fmt.Sprintf("authorization { user: u, password: %q }", hash))
}

func TestMistakesShowNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "hunter2hunter2"
	server := testenv.StartNATS(t, "--user", "u", "--pass", "right")
	address, nobody := strings.TrimPrefix(server.URL, "nats://"), testenv.FreeAddress(t)
	for _, args := range [][]string{
		{"--server", "nats://u:" + secret + "@" + address},
		{"--server", secret + "@" + address},
		{"--server", "nats://u:" + secret + "%zz@" + address},
		{"--server", server.URL, "--token", secret},
		{"--server", server.URL, "--nkey", testenv.File(t, "bad.nk", secret)},
		{"--server", server.URL, "--creds", testenv.File(t, "bad.creds", secret)},
		{"--server", server.URL, "--config", testenv.File(t, "bad.toml", "token = "+secret)},
		{"--nats-config", testenv.File(t, "bad.conf", "authorization { token: \""+secret+" }")},
	} {
		if got := testenv.Run(t, testenv.NewDaemon(t, args...).Command()); got.Status == 0 || strings.Contains(got.Stderr, secret) {
			t.Errorf("serve %v: %+v", args, got)
		}
	}
	for _, at := range []string{address, nobody} {
		if got := testenv.Run(t, testenv.Command(t, "status", "--server", "nats://u:"+secret+"@"+at)); got.Status != 1 || strings.Contains(got.Stderr, secret) {
			t.Errorf("status: %+v", got)
		}
	}
	d := testenv.NewDaemon(t, "--server", "nats://u:"+secret+"@"+nobody)
	d.Launch()
	if d.Await("waiting for the NATS server"); strings.Contains(d.Output(), secret) {
		t.Error("the secret is in the log")
	}
}
