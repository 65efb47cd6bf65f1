package daemon

import (
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
)

func TestDefineWaitsForItsEntriesAndNotForARefusedModel(t *testing.T) {
	for name, settings := range map[string]config.Settings{
		"single":  {},
		"replica": {Replicated: new(true), NATSConfig: testenv.File(t, "nats.conf", "jetstream {}")},
	} {
		t.Run(name, func(t *testing.T) {
			settings.Data, settings.Listen, settings.HTTP = t.TempDir(), "127.0.0.1:0", config.Off
			c, err := config.Load(testenv.File(t, "margin.toml", "[models.m]"), settings)
			if err != nil {
				t.Fatal(err)
			}
			log := zerolog.New(zerolog.NewTestWriter(t)).Hook(zerolog.HookFunc(func(_ *zerolog.Event, _ zerolog.Level, message string) {
				if strings.Contains(message, "still queued") {
					t.Error("gave up waiting")
				}
			}))
			d, err := Start(t.Context(), Options{Config: c, Version: "0.0.0", Log: log})
			if err != nil {
				t.Fatal(err)
			}
			defer func() {
				if err := d.Stop(); err != nil {
					t.Error(err)
				}
			}()
			reload := func(name string, preset online.Preset) {
				model := c.Models["m"]
				model.Preset = preset
				c.Models = map[string]config.Model{name: model}
				if err := d.Reload(t.Context(), c); err != nil {
					t.Fatal(err)
				}
			}
			digest := func() string {
				model, err := d.engine().Model("m")
				if err != nil {
					t.Fatal(err)
				}
				return model.Info(false).Digest
			}
			for i := range 20 {
				before := digest()
				if reload("m", []online.Preset{online.Textbook, online.Nonlinear}[i%2]); digest() == before {
					t.Fatal("the reload ended before the model had its new spec")
				}
			}
			reload("refused", "no such preset")
			testenv.Eventually(t, "the refusal", func() bool { return d.Status().Rejected == 1 })
		})
	}
}
