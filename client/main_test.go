package client_test

import (
	"context"
	"errors"
	"log"
	"os"
	"testing"

	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/daemon"
)

// TestMain gives the examples a daemon, at NATS_URL.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "margin-examples-")
	if err != nil {
		log.Fatal(err)
	}
	settings, err := config.Load("", config.Settings{Data: dir, Listen: "127.0.0.1:0", HTTP: config.Off})
	if err != nil {
		log.Fatal(err)
	}
	d, err := daemon.Start(context.Background(), daemon.Options{Config: settings, Version: "0.0.0", Log: zerolog.Nop()})
	if err != nil {
		log.Fatal(err)
	}
	os.Setenv("NATS_URL", d.URL())
	m.Run()
	if err := errors.Join(d.Stop(), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}
