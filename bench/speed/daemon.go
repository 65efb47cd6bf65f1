package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

var ctx = context.Background()

// A daemon is a margin serve with its default settings, and a client of it.
type daemon struct {
	*process
	*client.Client
	conn      *nats.Conn
	url, page string
	args      []string
}

// newDaemon returns a daemon with an empty folder, not yet launched. It joins
// the server at url, or runs its own if url is empty.
func newDaemon(s *scope, url string, args ...string) *daemon {
	page, _ := newAddress()
	d := &daemon{url: url, page: "http://" + page}
	d.args = append([]string{marginProgram, "serve", "--data", s.folder(), "--http", page}, args...)
	if url == "" {
		address, _ := newAddress()
		d.url, d.args = "nats://"+address, append(d.args, "--listen", address)
	} else {
		d.args = append(d.args, "--server", url)
	}
	return d
}

func (d *daemon) launch(s *scope) *daemon {
	d.process = start(s, d.args...)
	d.awaitLog(testenv.Ready)
	d.conn = connect(s, d.url)
	d.Client = client.New(d.conn, client.Options{})
	return d
}

func startDaemon(s *scope) *daemon { return newDaemon(s, "").launch(s) }

func connect(s *scope, url string) *nats.Conn {
	conn := must(nats.Connect(url, nats.NoReconnect()))
	s.atEnd(conn.Close)
	return conn
}

// startNATS starts a nats-server of the version that margin embeds, and returns
// its URL. It has room for a whole run, so it need not drop a slow subscriber.
func startNATS(s *scope, args ...string) string {
	address, _ := newAddress()
	config := writeFile(s, "nats.conf", "listen: "+address+"\nmax_pending: 1GB\n")
	start(s, append([]string{built("nats-server"), "-c", config}, args...)...).awaitLog("Server is ready")
	return "nats://" + address
}

func startJetStream(s *scope) string { return startNATS(s, "-js", "-sd", s.folder()) }

func writeFile(s *scope, name, text string) string {
	path := filepath.Join(s.folder(), name)
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// firstModel is the one that is asked, where there are many.
const firstModel = "m0"

func modelName(i int) string { return "m" + strconv.Itoa(i) }

func modelNames(n int) (names []string) {
	for i := range n {
		names = append(names, modelName(i))
	}
	return names
}

// margin runs a command against the daemon.
func (d *daemon) margin(args ...string) outcome {
	return command(slices.Concat([]string{marginProgram}, args, []string{"--server", d.url})...)
}

func (d *daemon) seen() (points int) {
	for _, model := range must(d.List(ctx)) {
		points += int(model.Seen)
	}
	return points
}

// learned checks that the daemon has learned the points, and returns how quickly and how well.
func (d *daemon) learned(data *dataset, f format, points int, took time.Duration) figure {
	expect("points seen", d.seen(), points)
	var labels []string
	for _, m := range data.test().batches(f, 1000) {
		labels = append(labels, each(must(d.ClassifyMessage(ctx, firstModel, m, client.Question{})), labelOf)...)
	}
	result := rate(points, took)
	result.accuracy = data.test().score("margin", labels)
	return result
}

func labelOf(a wire.Answer) string { return a.Label.String() }

func parse[T any](data []byte) (value T) {
	check(json.Unmarshal(data, &value))
	return value
}
