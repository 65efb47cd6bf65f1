package web_test

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/testenv"
)

var binary string

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", binary, filepath.Join(testenv.Root(), "cmd", "margin")).CombinedOutput()
})

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "margin-web")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "margin")
	m.Run()
}

// A daemon is the built binary, serving on ports that it keeps over a restart.
type daemon struct {
	t                  *testing.T
	data, listen, http string
	page               string
	nats               *nats.Conn
	stop               func()
}

func startDaemon(t *testing.T) *daemon {
	t.Helper()
	if out, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	d := &daemon{t: t, data: t.TempDir(), listen: freeAddress(t), http: freeAddress(t)}
	d.page = "http://" + d.http
	d.start()
	return d
}

func freeAddress(t *testing.T) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

func (d *daemon) start() {
	d.t.Helper()
	var log bytes.Buffer
	cmd := exec.Command(binary, "serve", "--data", d.data, "--listen", d.listen, "--http", d.http)
	cmd.Stderr = &log
	err := cmd.Start()
	if err != nil {
		d.t.Fatal(err)
	}
	d.stop = sync.OnceFunc(func() {
		d.nats.Close()
		_ = cmd.Process.Signal(os.Interrupt) // if it has gone, Wait says why
		if err := cmd.Wait(); err != nil {
			d.t.Errorf("the daemon: %v\n%s", err, &log)
		}
	})
	d.t.Cleanup(d.stop)
	for deadline := time.Now().Add(time.Minute); !d.ready(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatal("the daemon did not become ready")
		}
	}
	if d.nats, err = nats.Connect(d.listen); err != nil {
		d.t.Fatal(err)
	}
}

func (d *daemon) ready() bool {
	response, err := http.Get(d.page + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func (d *daemon) publish(subject, body string) {
	d.t.Helper()
	if err := d.nats.Publish(subject, []byte(body)); err != nil {
		d.t.Fatal(err)
	}
}

func (d *daemon) request(subject, body string) {
	d.t.Helper()
	reply, err := d.nats.Request(subject, []byte(body), time.Minute)
	if err != nil {
		d.t.Fatal(err)
	} else if reply.Header.Get(micro.ErrorHeader) != "" {
		d.t.Fatalf("%s: %s", subject, reply.Data)
	}
}
