package daemon

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/testenv"
)

// These benchmarks run the daemon in the test's process, for the sake of
// -cpuprofile. The figures in the manual come from bench/speed.

func start(b *testing.B) *nats.Conn {
	b.Helper()
	c, err := config.Load("", config.Settings{Data: b.TempDir(), Listen: "127.0.0.1:0", HTTP: config.Off})
	if err != nil {
		b.Fatal(err)
	}
	d, err := Start(b.Context(), Options{Config: c, Version: "0.0.0", Log: zerolog.Nop()})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		if err := d.Stop(); err != nil {
			b.Error(err)
		}
	})
	return testenv.Connect(b, d.URL())
}

func points() (list [1024][]byte) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range list {
		list[i] = fmt.Appendf(nil, `{"x":[%.4f,%.4f],"label":%d}`, random.NormFloat64()+float64(i%2), random.NormFloat64(), i%2)
	}
	return list
}

func ask(b *testing.B, conn *nats.Conn, subject string, data []byte) {
	if reply, err := conn.Request(subject, data, time.Minute); err != nil || len(reply.Header) > 0 {
		b.Errorf("%v %v", reply, err)
	}
}

func BenchmarkPublish(b *testing.B) {
	for _, models := range []int{1, 1000} {
		b.Run(fmt.Sprint(models, " models"), func(b *testing.B) {
			conn, list, subjects := start(b), points(), make([]string, models)
			for i := range subjects {
				subjects[i] = fmt.Sprint("margin.learn.m", i)
			}
			b.ResetTimer()
			for i := range b.N {
				if err := conn.Publish(subjects[i%models], list[i/models%len(list)]); err != nil {
					b.Fatal(err)
				}
			}
			ask(b, conn, subjects[0], list[0])
		})
	}
}

func BenchmarkAcknowledged(b *testing.B) {
	const requesters = 64
	conn, list := start(b), points()
	b.ResetTimer()
	var running sync.WaitGroup
	for range requesters {
		running.Go(func() {
			for i := range b.N/requesters + 1 {
				ask(b, conn, "margin.learn.m", list[i%len(list)])
			}
		})
	}
	running.Wait()
}

func BenchmarkClassify(b *testing.B) {
	conn, list := start(b), points()
	for _, p := range list[:100] {
		ask(b, conn, "margin.learn.m", p)
	}
	for b.Loop() {
		ask(b, conn, "margin.classify.m", list[0])
	}
}
