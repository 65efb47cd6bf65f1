package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

const onePoint = `{"a":1,"label":"x"}`

func TestCredentialsGuardAServerWhoseConfigAsksForNone(t *testing.T) {
	t.Parallel()
	logins := everyLogin(t)
	for _, name := range []string{"token", "password", "nkey"} {
		for _, conf := range []string{"", "server_name: s", "accounts { $SYS { users: [{user: s, password: p}] } }", "accounts { $SYS {} }"} {
			t.Run(name+" "+conf, func(t *testing.T) {
				t.Parallel()
				d := testenv.NewDaemon(t, logins[name].flags...)
				if conf != "" {
					d.Args = append(d.Args, "--nats-config", testenv.File(t, "nats.conf", conf))
				}
				d.Start()
				checkLogin(t, d, logins[name])
			})
		}
	}
}

func TestCredentialsThatWouldGuardNothingAreRefused(t *testing.T) {
	t.Parallel()
	logins := everyLogin(t)
	users := testenv.File(t, "nats.conf", "authorization { users: [{user: a, password: p}] }, no_auth_user: a")
	for phrase, args := range map[string][]string{
		"without password": {"--user", "u"},
		"only one":         {"--user", "u", "--password", "p", "--token", "t"},
		"operator":         logins["creds"].flags,
		"--creds":          {"--nats-config", testenv.File(t, "nats.conf", logins["creds"].conf)},
		"without TLS":      logins["TLS"].flags,
		`no user "u"`:      {"--nats-config", users, "--user", "u", "--password", "p"},
		"take no token":    {"--nats-config", users, "--token", "t"},
	} {
		got := testenv.Run(t, testenv.NewDaemon(t, append(args, "--check")...).Command())
		if got.Status != 2 || !strings.Contains(got.Stderr, phrase) {
			t.Errorf("%v: %+v", args, got)
		}
	}
}

func TestTheDaemonGoesOnThroughEveryChangeOfLogin(t *testing.T) {
	t.Parallel()
	type step struct {
		conf  string
		login []nats.Option
	}
	token := func(secret string) step {
		return step{"authorization { token: " + secret + " }", []nats.Option{nats.Token(secret)}}
	}
	user := func(form, secret string) step {
		return step{fmt.Sprintf(form, secret), []nats.Option{nats.UserInfo("u", secret)}}
	}
	const single, listed = "authorization { user: u, password: %s }", "authorization { users: [{user: u, password: %s}] }"
	open := step{conf: "debug: true, trace: true"}
	for name, c := range map[string]struct {
		args     []string
		steps    []step
		unbroken bool
	}{
		"guarded":         {nil, []step{token("one"), token("two"), user(single, "three"), user(listed, "four"), token("five")}, true},
		"given the token": {[]string{"--token", "one"}, []step{token("one"), token("two")}, true},
		"given the user":  {[]string{"--user", "u", "--password", "one"}, []step{user(listed, "one"), user(listed, "two")}, true},
		"open at first":   {nil, []step{{}, open, token("one"), token("two"), user(single, "three"), user(listed, "four"), open}, false},
		"open at last":    {nil, []step{token("one"), open, token("two")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := testenv.File(t, "nats.conf", c.steps[0].conf)
			d, reload := reloadable(t, "", append(c.args, "--nats-config", path)...)
			d.Start()
			for i, s := range c.steps {
				testenv.Must(t, os.WriteFile(path, []byte(s.conf), 0o600))
				says(t, reload(""), "reloaded the config")
				conn := d.Conn(s.login...)
				says(t, string(request(t, conn, "margin.learn.m", onePoint).Data), fmt.Sprintf(`"seen":%d`, i+1))
				if status := answer[wire.Status](t, request(t, conn, "margin.status", "")); status.Problem != "" || c.unbroken && status.Gaps > 0 {
					t.Errorf("after %q: %+v", s.conf, status)
				}
				conn.Close()
			}
			d.Stop()
			for line := range strings.Lines(d.Output()) {
				testenv.JSON[struct{ Level string }](t, line)
			}
		})
	}
}

func TestAReloadWhoseSourceFailsChangesNothing(t *testing.T) {
	t.Parallel()
	users := func(password string) string {
		return `authorization { users: [{user: margin, password: p, permissions: {subscribe: {deny: "closed"}}}, {user: ada, password: ` + password + "}] }"
	}
	for _, own := range []bool{true, false} {
		path := testenv.File(t, "nats.conf", users("old"))
		args := []string{"--nats-config", path}
		if !own {
			args = []string{"--server", testenv.StartNATS(t, "-c", path).URL}
		}
		d, reload := reloadable(t, "models.old.source.subject = 'first'", append(args, "--user", "margin", "--password", "p")...)
		d.Start()
		testenv.Must(t, os.WriteFile(path, []byte(strings.Replace(users("new"), `"closed"`, `["closed", "first"]`, 1)), 0o600))
		for range 2 {
			says(t, reload("models.old.window = 7\nmodels.new.source.subject = 'closed'"), "refused the new config", "Permissions Violation")
		}
		conn := d.Conn(nats.UserInfo("ada", "old"))
		refused(t, request(t, conn, "margin.model.info.new", ""), 404)
		testenv.Eventually(t, "the old source, under the old spec", func() bool {
			testenv.Must(t, conn.Publish("first", []byte(onePoint)))
			old := answer[wire.Info](t, request(t, conn, "margin.model.info.old", ""))
			return old.Seen > 0 && old.Spec.Window == nil
		})
		says(t, reload("models.new.source.subject = 'second'"), "reloaded the config")
	}
}

func TestAReloadSaysWhatItDidNotApply(t *testing.T) {
	t.Parallel()
	const others = "[models.blank]\nfeatures = ['%s']\n[models.kept]\nremember.for = '%s'\nclasses = [1, 'x']\nfields.a = 'number'\n"
	d, reload := reloadable(t, "[models.m]\nfeatures = ['a']\n"+fmt.Sprintf(others, "a", "1h"))
	d.Start()
	request(t, d.Conn(), "margin.learn.m", onePoint)
	request(t, d.Conn(), "margin.learn.kept", onePoint)
	logged := reload("[models.m]\nfeatures = ['a', 'b']\nwindow = 5\n" + fmt.Sprintf(others, "b", "2h"))
	says(t, logged, "only in part", "models.m: the change of features, window was not applied", "margin model define m")
	if strings.Contains(logged, "models.blank") || strings.Contains(logged, "models.kept") {
		t.Errorf("it names a model whose change was applied:\n%s", logged)
	}
	d.Margin("model", "define", "m", "--spec", testenv.File(t, "spec.toml", "features = ['a', 'b']\nwindow = 5"))
	says(t, reload("[models.m]\nfeatures = ['a', 'b']\nwindow = 5"), `"reloaded the config"`)
}

// The server's write deadline is longer than the test's patience, so a stop that waits for it fails.
func TestASubscriberThatStopsReadingDoesNotHoldUpTheStop(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{nil, {"--nats-config", testenv.File(t, "nats.conf", `write_deadline: "1h"`)}} {
		d := testenv.StartDaemon(t, args...)
		stalled, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(d.URL, "nats://"))
		testenv.Must(t, err)
		defer stalled.Close()
		_, err = io.WriteString(stalled, "CONNECT {\"verbose\":false}\r\nSUB margin.> 1\r\nPING\r\n")
		testenv.Must(t, err)
		for heard, buffer := "", make([]byte, 4096); !strings.Contains(heard, "PONG"); {
			n, err := stalled.Read(buffer)
			testenv.Must(t, err)
			heard += string(buffer[:n])
		}
		const points = 200
		conn := d.Conn()
		for range points { // far more than the sockets' buffers hold
			answer[struct{}](t, request(t, conn, "margin.learn.m", onePoint+strings.Repeat(" ", 128<<10)))
		}
		if status := d.Stop(); status != 0 {
			t.Errorf("exit status %d", status)
		}
		if d.Start(); info(t, d, "m").Seen != points {
			t.Errorf("it has seen %d of %d", info(t, d, "m").Seen, points)
		}
	}
}

func TestASmallMaxPendingLowersTheLargestMessage(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t, "--nats-config", testenv.File(t, "nats.conf", "max_pending: 8MB"))
	says(t, string(request(t, d.Conn(), "margin.learn.m", onePoint+strings.Repeat(" ", 3<<20)).Data), `"seen":1`)
}

func TestTheDaemonNeedsNoCertificateWhereClientsAreMapped(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	conf := fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify_and_map: true }, authorization { users: [{user: ada}] }", cert, key)
	d := testenv.StartDaemon(t, "--nats-config", testenv.File(t, "nats.conf", conf))
	if got := d.Try("status", "--tlsca", cert, "--user", "ada"); got.Status != 1 {
		t.Errorf("a client with no certificate: %+v", got)
	}
}

func TestTheDaemonServesTheClientsOfAnAuthCallout(t *testing.T) {
	t.Parallel()
	issuer, public, _ := newNKey(t, nkeys.PrefixByteAccount)
	const service = "users: [{user: auth, password: p}]"
	for account, form := range map[string]string{
		"$G":  "authorization { timeout: 60, " + service + ", auth_callout { issuer: %s, auth_users: [auth] } }",
		"APP": "accounts { AUTH { " + service + " }, APP {}, SYS {} }, system_account: SYS, authorization { timeout: 60, auth_callout { issuer: %s, auth_users: [auth], account: AUTH } }",
	} {
		d := testenv.StartDaemon(t, "--nats-config", testenv.File(t, "nats.conf", fmt.Sprintf(form, public)))
		conn := d.Conn(nats.UserInfo("auth", "p"))
		_, err := conn.Subscribe("$SYS.REQ.USER.AUTH", func(msg *nats.Msg) {
			asked, err := jwt.DecodeAuthorizationRequestClaims(string(msg.Data))
			if err != nil {
				t.Error(err)
				return
			}
			user, verdict := jwt.NewUserClaims(asked.UserNkey), jwt.NewAuthorizationResponseClaims(asked.UserNkey)
			if user.Audience, verdict.Audience = account, asked.Server.ID; asked.ConnectOptions.Token == "hunter2" {
				verdict.Jwt, _ = user.Encode(issuer)
			} else {
				verdict.Error = "who?"
			}
			reply, _ := verdict.Encode(issuer)
			_ = msg.Respond([]byte(reply)) // or else the login below fails
		})
		testenv.Must(t, errors.Join(err, conn.Flush()))
		checkLogin(t, d, login{flags: []string{"--token", "hunter2"}, secret: "hunter2"})
	}
}

func TestADaemonThatIsLockedOutFailsItsHealthCheckUntilItIsLetIn(t *testing.T) {
	t.Parallel()
	path := testenv.File(t, "nats.conf", "authorization { users: [{user: u, password: old}] }")
	server := testenv.StartNATS(t, "-c", path)
	d := testenv.StartDaemon(t, "--server", server.URL, "--user", "u", "--password", "old")
	for _, c := range []struct{ user, health string }{
		{`password: old, permissions: {subscribe: {deny: "margin.learn.>"}}`, "Permissions Violation"},
		{"password: new", "refuses to take the daemon back"},
		{"password: old", "ok"},
	} {
		testenv.Must(t, os.WriteFile(path, []byte("authorization { users: [{user: u, "+c.user+"}] }"), 0o600))
		server.Signal(syscall.SIGHUP)
		testenv.Eventually(t, c.health, func() bool {
			response, err := http.Get(d.Page + "/healthz")
			testenv.Must(t, err)
			body, err := io.ReadAll(response.Body)
			testenv.Must(t, errors.Join(err, response.Body.Close()))
			return strings.Contains(string(body), c.health) && (response.StatusCode == http.StatusOK) == (c.health == "ok")
		})
	}
	says(t, d.Margin("learn", "m", example("blobs.csv"), "--user", "u", "--password", "old"), "has seen 50")
}
