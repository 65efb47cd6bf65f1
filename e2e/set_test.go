package e2e

import (
	"testing"
)

func TestSetOutlastsAReloadAndARestart(t *testing.T) {
	t.Parallel()
	const config = "[models.lab]\ndecide = {class = 1, above = 0.5}\n"
	d, reload := reloadable(t, config)
	d.Start()
	d.Margin("learn", "lab", example("lab.csv"))
	says(t, d.Margin("model", "set", "lab", "frozen=true", "decide.unsure=0.7", "remember.for=72h", "id=7"), "lab: updated")
	for pair, cause := range map[string]string{
		"decide.class=2": "the config file sets decide.class", "decide.rate=0.1": "the config file sets decide.above", "decide=null": "the config file sets",
		"features=x1,x2": "would discard", "windw=3": "windw", "window=many": "window", "window": "KEY=VALUE",
	} {
		says(t, d.Try("model", "set", "lab", pair).Stderr, cause)
	}
	reload(config + "window = 9")
	d.Stop()
	d.Start()
	if s := info(t, d, "lab").Spec; !s.Frozen || s.Decide.Unsure != 0.7 || s.Remember.For.String() != "72h" || s.ID != "7" || s.WindowPoints() != 9 {
		t.Errorf("the spec is %+v", s)
	}
	refused(t, request(t, d.Conn(), "margin.learn.lab", "1,2,1"), 409, "frozen")

	reload(config + "frozen = false")
	says(t, string(request(t, d.Conn(), "margin.learn.lab", "1,2,1").Data), `"learned":1`)
	says(t, d.Try("model", "set", "lab", "frozen=true").Stderr, "the config file sets frozen")
}
