package client_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func connect(t *testing.T, url string, o client.Options) *client.Client {
	t.Helper()
	if o.Patience == 0 {
		o.Patience = testenv.Patience
	}
	c, err := client.Connect(url, o)
	testenv.Must(t, err)
	t.Cleanup(c.Close)
	return c
}

// nth returns point n of a stream that no line separates, so its order shows in a digest.
func nth(n int) point.Point {
	return point.Vector(float64(n%17), float64(n%29)).Labelled(fmt.Sprint(n%17+n%5 > 10))
}

func run(count int) (points []point.Point) {
	for n := range count {
		points = append(points, nth(n))
	}
	return points
}

func brief(t *testing.T, c *client.Client, model string) wire.Info {
	t.Helper()
	info, err := c.Brief(t.Context(), model)
	testenv.Must(t, err)
	return info
}

func TestRefusalsMatchTheirKind(t *testing.T) {
	t.Parallel()
	c, ctx := connect(t, testenv.StartDaemon(t).URL, client.Options{}), t.Context()
	_, err := c.Classify(ctx, "m", nth(0))
	testenv.Is(t, err, client.ErrNotFound)
	_, err = c.Define(ctx, "m", wire.Spec{})
	testenv.Must(t, err)
	_, err = c.Classify(ctx, "m", nth(0))
	testenv.Is(t, err, client.ErrWrongState)
	_, err = c.Learn(ctx, "m", point.Vector(1, 2))
	testenv.Is(t, err, client.ErrBadInput)
	_, err = c.Learn(ctx, "m", nth(0).Labelled(strings.Repeat("l", online.MaxLabel+1)))
	testenv.Is(t, err, client.ErrTooLarge)
	_, err = c.LearnMessage(ctx, "m", client.Message{Data: make([]byte, 3*wire.MaxMessage)})
	testenv.Is(t, err, client.ErrTooLarge)
	_, err = c.LearnMessage(ctx, "m", client.Message{Data: []byte("1,2,a"), ID: "a\r\nMargin-Repeat: true"})
	if testenv.Must(t, err); brief(t, c, "m").Seen != 1 {
		t.Error("an id became a header")
	}
}

func TestNoDaemonIsSaidAtOnce(t *testing.T) {
	t.Parallel()
	_, err := client.Connect("nats://"+testenv.FreeAddress(t), client.Options{})
	testenv.Is(t, err, client.ErrNoDaemon)
	c := connect(t, testenv.StartDaemon(t).URL, client.Options{Prefix: "other", Retrying: func(err error) {
		if errors.Is(err, client.ErrNoDaemon) {
			t.Error("it waited for a daemon that never answered")
		}
	}})
	_, err = c.Reset(t.Context(), "m")
	testenv.Is(t, err, client.ErrNoDaemon)
	_, err = c.Status(t.Context())
	testenv.Is(t, err, client.ErrNoDaemon)
}

// Once a learn has gone out, no error may say that nothing was changed.
func TestSilenceIsNeverReportedAsARefusal(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	c := connect(t, d.URL, client.Options{Prefix: "mute", Patience: 1500 * time.Millisecond})
	for _, learn := range []func() error{
		func() error { _, err := c.Learn(t.Context(), "m", nth(0)); return err },
		func() error {
			w, err := c.NewWriter(t.Context(), "m")
			testenv.Must(t, err)
			return errors.Join(w.Write(nth(0)), w.Close())
		},
	} {
		// A daemon that takes one message and dies.
		sub, err := conn.SubscribeSync("mute.learn.m")
		testenv.Must(t, errors.Join(err, sub.AutoUnsubscribe(1), conn.Flush()))
		if err := learn(); !errors.Is(err, client.ErrNoAnswer) || errors.Is(err, client.ErrNoDaemon) {
			t.Errorf("got %v", err)
		}
	}
}

func TestContextEndsAWait(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	ctx, cancel := context.WithCancel(t.Context())
	c := connect(t, d.URL, client.Options{Retrying: func(error) { cancel() }})
	_, err := c.Learn(t.Context(), "m", nth(0))
	testenv.Must(t, err)
	d.Kill()
	_, err = c.Learn(ctx, "m", nth(0))
	testenv.Is(t, err, context.Canceled)
	ctx, release := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer release()
	_, err = c.Learn(ctx, "m", nth(0))
	testenv.Is(t, err, context.DeadlineExceeded)
}

func TestForbiddenRequestSaysSo(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t, "--nats-config", testenv.File(t, "nats.conf", `authorization { users: [
		{user: asker, password: p, permissions: {publish: "margin.classify.>"}}
		{user: deaf, password: p, permissions: {subscribe: "news"}}]}`))
	as := func(user string) *client.Client {
		quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
		return connect(t, d.URL, client.Options{NATS: []nats.Option{nats.UserInfo(user, "p"), quiet}})
	}
	c, ctx := as("asker"), t.Context()
	for range 2 { // one refusal must not be taken for the next request's
		_, err := c.Classify(ctx, "m", nth(0))
		testenv.Is(t, err, client.ErrNotFound)
		_, err = c.Learn(ctx, "m", nth(0))
		testenv.Is(t, err, nats.ErrPermissionViolation)
		_, err = c.Delete(ctx, "m")
		testenv.Is(t, err, nats.ErrPermissionViolation)
	}
	w, err := c.NewWriter(ctx, "m")
	testenv.Must(t, err)
	testenv.Is(t, errors.Join(w.Write(nth(0)), w.Close()), nats.ErrPermissionViolation)
	_, err = as("deaf").List(ctx)
	testenv.Is(t, err, nats.ErrPermissionViolation)
}

func TestLargeThingsPassASmallServer(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t, "-c", testenv.File(t, "nats.conf", "max_payload: 64KB"))
	c, ctx := connect(t, testenv.StartDaemon(t, "--server", server.URL).URL, client.Options{}), t.Context()
	w, err := c.NewWriter(ctx, "m")
	testenv.Must(t, err)
	var batch point.Batch
	for n := range 5000 {
		batch.Points = append(batch.Points, point.SparseVector(map[int32]float64{int32(n): 1}).Labelled(fmt.Sprint(n%2)).WithID(fmt.Sprint(n)))
	}
	testenv.Must(t, errors.Join(w.Write(batch.Points...), w.Close()))

	answers, err := c.ClassifyBatch(ctx, "m", &batch, client.Question{Explain: true})
	testenv.Must(t, err)
	for i, p := range batch.Points {
		if string(answers[i].ID) != p.ID {
			t.Fatalf("answer %d has the id %s", i, answers[i].ID)
		}
	}
	export, err := c.Export(ctx, "m")
	testenv.Must(t, err)
	_, err = c.Import(ctx, "copy", export)
	if testenv.Must(t, err); len(export) < 200<<10 || brief(t, c, "copy").Digest != brief(t, c, "m").Digest {
		t.Errorf("an export of %d bytes did not come back", len(export))
	}
}
