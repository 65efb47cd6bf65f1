package e2e

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

const twoPoints = `[{"total":20,"label":"ok"},{"total":900,"label":"fraud"}]`

// tryHTTP posts a body as curl -d does, or with none sends a GET. Headers are given as
// pairs. The reply comes as a NATS message, for the checks that both ways share.
func tryHTTP(url string, body io.Reader, headers ...string) (status int, reply *nats.Msg, err error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	r, err := http.NewRequest(method, url, body)
	if err != nil {
		return 0, nil, err
	}
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	got, err := (&http.Client{Timeout: testenv.Patience}).Do(r)
	if err != nil {
		return 0, nil, err
	}
	defer got.Body.Close()
	data, err := io.ReadAll(got.Body)
	return got.StatusCode, &nats.Msg{Data: data, Header: nats.Header(got.Header)}, err
}

// v1 calls a path under /v1/, and checks that the status is the reply's code.
func v1(t *testing.T, d *testenv.Daemon, path, body string, headers ...string) *nats.Msg {
	t.Helper()
	var reader io.Reader
	if body != "" {
		reader = strings.NewReader(body)
	}
	status, reply, err := tryHTTP(d.Page+"/v1/"+path, reader, headers...)
	testenv.Must(t, err)
	if status != http.StatusOK {
		refused(t, reply, status)
	}
	return reply
}

func TestHTTPAnswersAsNATSDoes(t *testing.T) {
	t.Parallel()
	byHTTP, conn := testenv.StartDaemon(t, "--http-learn"), testenv.StartDaemon(t).Conn()
	for _, c := range [][]string{
		{"classify/m", `{"total":1}`},
		{"learn/m", twoPoints, "Nats-Msg-Id", "a"},
		{"learn/m", twoPoints, "Nats-Msg-Id", "a"},
		{"learn/m", twoPoints, "Margin-Follows", "never sent"},
		{"learn/m", "total,label\n25,ok\n", "Content-Type", "text/csv", "Margin-Repeat", "true"},
		{"learn/m", `{"total":"ERR","label":"ok"}`},
		{"learn/m", twoPoints, "Content-Type", "image/png"},
		{"learn/m", twoPoints, "Nats-Msg-Id", strings.Repeat("a", wire.MaxHeader+1)},
		{"learn/a.b", twoPoints},
		{"learn/m", strings.Repeat(" ", wire.MaxMessage+1)},
		{"classify/m", `{"id":7,"total":35}`, "Margin-Explain", "true", "Margin-Learner", "perceptron"},
		{"classify/m", `{"total":35}`, "Margin-Explain", "maybe"},
		{"classify/m", strings.Repeat(`{"total":35}`+"\n", 5000)},
		{"classify/m", `{"total":`},
	} {
		want := request(t, conn, "margin."+strings.Replace(c[0], "/", ".", 1), c[1], c[2:]...)
		if got := v1(t, byHTTP, c[0], c[1], c[2:]...); string(got.Data) != string(want.Data) {
			t.Errorf("%.60q: got %.300s, and over NATS %.300s", c, got.Data, want.Data)
		}
	}
	own := byHTTP.Conn()
	for path, c := range map[string][2]string{"models": {"list"}, "models/m": {"info.m"}, "models/m?brief": {"info.m", `{"brief":true}`}, "models/none": {"info.none"}} {
		if got, want := v1(t, byHTTP, path, ""), request(t, own, "margin.model."+c[0], c[1]); string(got.Data) != string(want.Data) {
			t.Errorf("%s: got %s, and over NATS %s", path, got.Data, want.Data)
		}
	}
	says(t, string(v1(t, byHTTP, "learn/m", twoPoints, "Idempotency-Key", "a").Data), `"duplicate":true`)
	refused(t, v1(t, byHTTP, "learn/m", twoPoints, "Idempotency-Key", "b", "Nats-Msg-Id", "c"), 400, "differ")
	refused(t, v1(t, byHTTP, "classify/m", ""), 405, "POST")
	refused(t, v1(t, byHTTP, "delete/m", "{}"), 404, "/v1/classify/MODEL")
}

func TestHTTPChangesNothingUnlessAllowed(t *testing.T) {
	t.Parallel()
	for _, learns := range []bool{false, true} {
		d := testenv.StartDaemon(t, "--config", testenv.File(t, "margin.toml", fmt.Sprintf("http_learn = %t\n[models.m]\nremember = {}", learns)))
		conn := d.Conn()
		answer[wire.Learned](t, request(t, conn, "margin.learn.m", twoPoints))
		says(t, string(v1(t, d, "classify/m", `{"id":"o1","total":30}`).Data), `"label":"ok"`)
		answer[wire.Learned](t, request(t, conn, "margin.learn.m", twoPoints)) // behind whatever the classify queued
		says(t, string(request(t, conn, "margin.model.waiting.m", `{"ids":["o1"]}`).Data), fmt.Sprint(learns))
		if reply := v1(t, d, "learn/m", `{"id":"o1","label":"ok"}`); learns {
			says(t, string(reply.Data), `"seen":5`)
		} else {
			refused(t, reply, 403, "--http-learn")
		}
	}
}

func TestHTTPKeepsThePagesRules(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t, "--http-learn", "--token", "nats-secret", "--http-password", "secret")
	login := []string{"Authorization", "Basic YW55OnNlY3JldA=="} // any:secret
	for path, body := range map[string]string{"learn/m": twoPoints, "classify/m": `{"total":1}`, "models": ""} {
		refused(t, v1(t, d, path, body), 401)
		refused(t, v1(t, d, path, body, "Authorization", "Basic YW55Ondyb25n"), 401)
		for _, foreign := range [][]string{{"Host", "other.example"}, {"Origin", "https://other.example"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}} {
			refused(t, v1(t, d, path, body, append(foreign, login...)...), 403)
		}
	}
	says(t, string(v1(t, d, "learn/m", twoPoints, append(login, "Origin", d.Page)...).Data), `"seen":2`)
}

func TestHTTPClosesWhenAReloadGivesNATSALogin(t *testing.T) {
	t.Parallel()
	path := testenv.File(t, "nats.conf", "")
	d, reload := reloadable(t, "", "--nats-config", path)
	d.Start()
	answer[wire.Models](t, v1(t, d, "models", ""))
	testenv.Must(t, os.WriteFile(path, []byte("authorization { token: secret }"), 0o600))
	says(t, reload(""), "reloaded the config")
	refused(t, v1(t, d, "models", ""), 403, "http_password")
}

func TestHTTPCutsOffEndlessAndSlowBodies(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t, "--http-learn")
	send := func(header string, body func(io.Writer)) int {
		conn, err := net.Dial("tcp", strings.TrimPrefix(d.Page, "http://"))
		testenv.Must(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST /v1/learn/m HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n", header)
		go body(conn)
		reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
		testenv.Must(t, err)
		defer reply.Body.Close()
		return reply.StatusCode
	}
	endless := func(w io.Writer) {
		for err := error(nil); err == nil; {
			_, err = fmt.Fprintf(w, "10000\r\n%65536s\r\n", "")
		}
	}
	if endless, huge := send("Transfer-Encoding: chunked", endless), send("Content-Length: 1000000000000", func(io.Writer) {}); endless != 413 || huge != 413 {
		t.Errorf("an endless body got a %d, and a huge one a %d", endless, huge)
	}
	// Some clients read nothing until all is sent.
	conn, err := net.Dial("tcp", strings.TrimPrefix(d.Page, "http://"))
	testenv.Must(t, err)
	defer conn.Close()
	const size = wire.MaxMessage * 3 / 2
	_, err = fmt.Fprintf(conn, "POST /v1/learn/m HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", size, make([]byte, size))
	testenv.Must(t, err)
	reply, err := io.ReadAll(conn)
	testenv.Must(t, err)
	says(t, string(reply), `"code":413`)
	if *longRun { // it takes all of the daemon's patience
		if got := send("Content-Length: 1000", func(w io.Writer) { fmt.Fprint(w, twoPoints) }); got != 408 {
			t.Errorf("a stalled body got a %d", got)
		}
	}
	refused(t, v1(t, d, "models/m", ""), 404)
}

// learnByHTTP has several callers send keyed learns to the daemons in turn, each until
// it is acknowledged, while disturb runs. It returns how many points they sent.
func learnByHTTP(t *testing.T, daemons []*testenv.Daemon, disturb func(progress func())) int64 {
	var learned atomic.Int64
	var stop atomic.Bool
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for try := 0; !stop.Load(); learned.Add(2) {
				key := rand.Text()
				testenv.Eventually(t, "an acknowledgement", func() bool {
					try++
					status, reply, err := tryHTTP(daemons[try%len(daemons)].Page+"/v1/learn/m", strings.NewReader(twoPoints), "Idempotency-Key", key)
					if err == nil && status != http.StatusOK && status != http.StatusServiceUnavailable {
						t.Errorf("got %s", reply.Data)
					}
					return status == http.StatusOK && err == nil
				})
			}
		})
	}
	finish := func() { stop.Store(true); callers.Wait() }
	defer finish()
	disturb(func() {
		before := learned.Load()
		testenv.Eventually(t, "more learns", func() bool { return learned.Load() > before+20 })
	})
	finish()
	return learned.Load()
}

func TestHTTPLearnsExactlyOnceThroughKillsAndStops(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t, "--http-learn")
	sent := learnByHTTP(t, []*testenv.Daemon{d}, func(progress func()) {
		for _, end := range []func(){func() { d.Kill() }, func() { d.Stop() }, func() { d.Kill() }} {
			progress()
			end()
			d.Start()
		}
		progress()
	})
	if seen := info(t, d, "m").Seen; seen != sent {
		t.Errorf("sent %d points, and the model has seen %d", sent, seen)
	}
}

func TestHTTPOnReplicas(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 0)
	for range 2 {
		d := g.add()
		d.Args = append(d.Args, "--http-learn")
		d.Start()
	}
	a, b := g.replicas[0], g.replicas[1]
	sent := learnByHTTP(t, g.replicas, func(progress func()) {
		progress()
		a.Kill()
		progress()
		a.Start()
		progress()
	})
	agree(t, g.client, 2, sent)
	first := answer[wire.Learned](t, v1(t, a, "learn/m", twoPoints, "Idempotency-Key", "last"))
	says(t, string(v1(t, b, "classify/m", `{"total":1}`, "Margin-After", first.Position).Data), fmt.Sprintf(`"seen":%d`, sent+2))
	says(t, string(v1(t, b, "learn/m", twoPoints, "Idempotency-Key", "last").Data), `"duplicate":true`)
}
