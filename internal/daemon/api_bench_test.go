package daemon

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/testenv"
)

func BenchmarkClassifyOverHTTP(b *testing.B) {
	c, err := config.Load("", config.Settings{Data: b.TempDir(), Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", HTTPLearn: new(true)})
	testenv.Must(b, err)
	d, err := Start(b.Context(), Options{Config: c, Version: "0.0.0", Log: zerolog.Nop()})
	testenv.Must(b, err)
	b.Cleanup(func() { testenv.Must(b, d.Stop()) })
	post := func(path string, body []byte) {
		reply, err := http.Post(d.PageURL()+path, "application/json", bytes.NewReader(body))
		if err != nil {
			b.Fatal(err)
		}
		defer reply.Body.Close()
		if _, err := io.Copy(io.Discard, reply.Body); err != nil || reply.StatusCode != http.StatusOK {
			b.Fatal(reply.Status, err)
		}
	}
	list := points()
	post("/v1/learn/m", bytes.Join(list[:], []byte("\n")))
	for b.Loop() {
		post("/v1/classify/m", list[0])
	}
}
