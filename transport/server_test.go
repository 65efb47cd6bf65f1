package transport

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// meet checks that what a user publishes reaches the daemon.
func meet(t *testing.T, daemon, user *nats.Conn) {
	t.Helper()
	subject := nats.NewInbox()
	heard := subscribe(t, daemon, subject)
	testenv.Must(t, user.Publish(subject, []byte("hello")))
	equal(t, "the message", string(next(t, heard).Data), "hello")
}

func confirmed() error { return nil }

// tryLogin returns the server's answer to a user.
func tryLogin(s *testServer, options ...nats.Option) error {
	conn, err := nats.Connect(s.URL(), append(options, nats.Timeout(testenv.Patience))...)
	if err == nil {
		conn.Close()
	}
	return err
}

func TestOnlyAServerWithoutAConfigFileIsLossless(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]bool{"": true, "server_name: a": false} {
		s := startServer(t, config)
		s.Admit(new(testGate))
		equal(t, "lossless", s.Lossless(), want)
		user := s.userConn(t)
		meet(t, s.daemonConn(t), user)
		if user.MaxPayload() <= wire.MaxMessage {
			t.Errorf("the server would hang up on a message of %d bytes before margin could refuse it", wire.MaxMessage+1)
		}
		testenv.Must(t, s.Reload(confirmed))
		s.Quiesce()
	}
}

func TestAConfigFilesAddressWinsAndJetStreamGetsAFolder(t *testing.T) {
	t.Parallel()
	address := testenv.FreeAddress(t)
	o := serverOptions(t, withJetStream+"\nlisten: "+address)
	equal(t, "the URL", startWith(t, o).URL(), "nats://"+address)
	_, err := os.Stat(filepath.Join(o.StoreDir, "jetstream"))
	testenv.Must(t, err)
}

func TestAPortInUseIsNamedWithTheWayOut(t *testing.T) {
	t.Parallel()
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", anyPort)
	testenv.Must(t, err)
	defer taken.Close()
	for _, config := range []string{"", "server_name: a"} {
		o := serverOptions(t, config)
		o.Listen = taken.Addr().String()
		_, err := StartServer(o, zerolog.Nop())
		says(t, err, "--server nats://"+o.Listen)
	}
	_, err = StartServer(serverOptions(t, "http: "+taken.Addr().String()), zerolog.Nop())
	says(t, err, "monitor")
}

func TestBadOptionsAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	const twoAccounts = "accounts { A { users: [{user: a, password: p}] }, B { users: [{user: b, password: p}] } }"
	const hashedToken = `authorization { token: "$2a$11$hash" }, websocket { listen: "127.0.0.1:-1", no_tls: true, authorization { token: t } }`
	for _, c := range []struct{ listen, config, phrase string }{
		{"127.0.0.1", "", "missing port"},
		{"127.0.0.1:nats", "", `"nats" is not a port`},
		{anyPort, "no_such_option: 1", "no_such_option"},
		{anyPort, hashedToken, "--token"},
		{anyPort, twoAccounts, "--user"},
		{anyPort, "max_pending: 1MB, max_payload: 2MB", "max_pending"},
		{anyPort, "no_auth_user: nobody", "no_auth_user"},
		{anyPort, "max_connections: 2", "max_connections"},
		{anyPort, "no_header_support: true", "headers"},
	} {
		o := serverOptions(t, c.config)
		o.Listen = c.listen
		says(t, CheckServer(o), c.phrase)
		_, err := StartServer(o, zerolog.Nop())
		says(t, err, c.phrase)
		if login, mends := map[string]Login{"--token": {Token: "t"}, "--user": {User: "b"}}[c.phrase]; mends {
			o.Login = login
			testenv.Is(t, CheckServer(o), nil)
		}
	}
}

func TestTheDaemonGetsIntoTheAccountOfItsUsersAndStrangersDoNot(t *testing.T) {
	t.Parallel()
	login := nats.UserInfo("u", "p")
	for config, option := range map[string]nats.Option{
		"authorization { token: t }":                         nats.Token("t"),
		"authorization { user: u, password: p }":             login,
		"authorization { users: [{user: u, password: p}] }":  login,
		"accounts { A { users: [{user: u, password: p}] } }": login,
		"accounts { A { users: [{user: u, password: p}] }, S { users: [{user: s, password: p}] } }\nsystem_account: S": login,
	} {
		s := startServer(t, config)
		meet(t, s.daemonConn(t), s.userConn(t, option))
		testenv.Is(t, tryLogin(s), nats.ErrAuthorization)
		testenv.Is(t, tryLogin(s, nats.UserInfo(ownUser, "")), nats.ErrAuthorization)
	}
}

func TestReloadChangesUsersAndKeepsTheOldOnesAfterAnError(t *testing.T) {
	t.Parallel()
	users := func(name string) string { return "authorization { users: [{user: " + name + ", password: p}] }\n" }
	o := serverOptions(t, users("old"))
	s := startWith(t, o)
	daemon := s.daemonConn(t)
	reload := func(config string) error {
		testenv.Must(t, os.WriteFile(o.ConfigFile, []byte(config), 0o600))
		return s.Reload(confirmed)
	}
	says(t, reload(users("new")+"no_such_option: 1"), "no_such_option")
	testenv.Must(t, tryLogin(s, nats.UserInfo("old", "p")))
	testenv.Must(t, reload(users("new")))
	testenv.Is(t, tryLogin(s, nats.UserInfo("old", "p")), nats.ErrAuthorization)
	meet(t, daemon, s.userConn(t, nats.UserInfo("new", "p")))
	equal(t, "the daemon's reconnects", daemon.Stats().Reconnects, 0)
}
