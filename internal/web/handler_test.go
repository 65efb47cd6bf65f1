package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// A fixedSource is a Source of real models with no daemon, for the states that a
// daemon is hard to hold in. The tests of package web_test use the built binary.
type fixedSource struct {
	models  map[string]*online.Model
	samples map[string][]online.Sample
	problem string
	fault   error
}

func newFixedSource() *fixedSource {
	return &fixedSource{models: map[string]*online.Model{}, samples: map[string][]online.Sample{}}
}

func (s *fixedSource) learn(t *testing.T, name, label string, x ...float64) {
	t.Helper()
	var err error
	if s.models[name] == nil {
		s.models[name], err = online.New(online.Config{})
	}
	if err == nil {
		_, err = s.models[name].Learn(online.Point{Dense: x}, label)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.samples[name] = append(s.samples[name], online.Sample{Point: online.Point{Dense: x}, Label: online.ParseLabel(label)})
}

func (s *fixedSource) Status() wire.Status {
	return wire.Status{Models: len(s.models), Problem: s.problem}
}

func (s *fixedSource) Health() error { return s.fault }

func (s *fixedSource) Models() (list []wire.Summary) {
	for _, name := range slices.Sorted(maps.Keys(s.models)) {
		list = append(list, wire.Summary{Model: name, Seen: s.models[name].Seen()})
	}
	return list
}

func (s *fixedSource) Info(name string, _ int) (wire.Info, error) {
	if s.models[name] == nil {
		return wire.Info{}, wire.ErrNotFound
	}
	return wire.Info{Model: name, Info: s.models[name].Info(false)}, nil
}

func (s *fixedSource) Capture(name string, o plot.Options) (*plot.Captured, error) {
	return plot.Capture(plot.Subject{Model: s.models[name], Samples: s.samples[name], Options: o}), nil
}

func (s *fixedSource) Classify(name string, _ online.Learner, p online.Point) (online.Answer, error) {
	return s.models[name].Classify(p)
}

func serve(t *testing.T, s Source, o Options, r *http.Request) *httptest.ResponseRecorder {
	t.Helper()
	h, err := New(s, NewMonitor(), o)
	if err != nil {
		t.Fatal(err)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func get(t *testing.T, s Source, path string) *httptest.ResponseRecorder {
	t.Helper()
	return serve(t, s, Options{Loopback: true}, httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
}

func decoded[T any](t *testing.T, w *httptest.ResponseRecorder) (value T) {
	t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &value); err != nil || w.Code != http.StatusOK {
		t.Fatalf("%d %s: %v", w.Code, w.Body, err)
	}
	return value
}

func TestWhoIsAdmitted(t *testing.T) {
	local := Options{Loopback: true, Hosts: []string{"margin.example"}}
	open := Options{Password: "secret"}
	for _, c := range []struct {
		options               Options
		method, url, password string
		want                  int
	}{
		{local, "GET", "localhost:4280/", "", 200},
		{local, "GET", "LOCALHOST./api/state", "", 200},
		{local, "GET", "127.0.0.1/metrics", "", 200},
		{local, "HEAD", "[::1]:4280/app.js", "", 200},
		{local, "GET", "margin.example:443/", "", 200},
		{local, "GET", "other.example:4280/", "", 403},
		{local, "GET", "localhost.example/api/state", "", 403},
		{local, "GET", "127.0.0.1.example/metrics", "", 403},
		{local, "POST", "localhost/api/state", "", 405},
		{local, "DELETE", "localhost/", "", 405},
		{local, "GET", "localhost/nothing", "", 404},
		{open, "GET", "any.example/", "secret", 200},
		{open, "GET", "any.example/", "", 401},
		{open, "GET", "localhost/metrics", "secre", 401},
		{open, "GET", "any.example/healthz/../api/state", "", 401},
		{open, "GET", "any.example/healthz", "", 200},
		{open, "GET", "any.example/readyz", "", 200},
	} {
		r := httptest.NewRequest(c.method, "http://"+c.url, nil)
		if c.password != "" {
			r.SetBasicAuth("anyone", c.password)
		}
		if w := serve(t, newFixedSource(), c.options, r); w.Code != c.want || w.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
	if _, err := New(newFixedSource(), NewMonitor(), Options{}); err == nil {
		t.Error("it would serve other machines with no password")
	}
}

func TestHealthAndReadiness(t *testing.T) {
	for _, c := range []struct {
		fixedSource   fixedSource
		health, ready int
		reason        string
	}{
		{fixedSource{}, 200, 200, "ok"},
		{fixedSource{problem: "catching up"}, 200, 503, "catching up"},
		{fixedSource{fault: errors.New("disk failed")}, 503, 503, "disk failed"},
	} {
		health, ready := get(t, &c.fixedSource, "/healthz"), get(t, &c.fixedSource, "/readyz")
		if health.Code != c.health || ready.Code != c.ready || !strings.Contains(ready.Body.String(), c.reason) {
			t.Errorf("%+v: got %d, and %d %q", c, health.Code, ready.Code, ready.Body)
		}
	}
	w := serve(t, &fixedSource{problem: "a path"}, Options{Password: "secret"}, httptest.NewRequest(http.MethodGet, "/readyz", nil))
	if w.Code != 503 || strings.Contains(w.Body.String(), "a path") {
		t.Errorf("with no password: %d %q", w.Code, w.Body)
	}
}

func TestManyModelsGiveBoundedAnswers(t *testing.T) {
	s := newFixedSource()
	for i := range 10_000 {
		s.learn(t, fmt.Sprint("m", i), "a", 1)
	}
	s.learn(t, "m9999", "b", 2)
	if got := decoded[state](t, get(t, s, "/api/state")); len(got.Models) != maxListed || got.Matches != 10_000 {
		t.Errorf("listed %d of %d", len(got.Models), got.Matches)
	}
	if got := decoded[state](t, get(t, s, "/api/state?search=M999&model=absent")); got.Matches != 11 || got.Model != nil {
		t.Errorf("a search found %d, and the model %v", got.Matches, got.Model)
	}
	metrics := get(t, s, "/metrics").Body.String()
	if strings.Count(metrics, "margin_model_points_seen_total{") != maxMeasured ||
		!strings.Contains(metrics, `margin_model_points_seen_total{model="m9999"} 2`) || !strings.Contains(metrics, "margin_models_unmeasured 9500") {
		t.Errorf("the metrics are not those of the %d largest models", maxMeasured)
	}
}

func TestManyClassesShareARow(t *testing.T) {
	s := newFixedSource()
	for i := range 600 {
		s.learn(t, "m", fmt.Sprint(max(i%60, 29)), float64(i%60), 1, 2)
	}
	c := decoded[state](t, get(t, s, "/api/state")).Model.Confusion
	var want, got int64
	for _, n := range slices.Concat(s.models["m"].Info(false).Confusion...) {
		want += n
	}
	for _, n := range slices.Concat(c.Counts...) {
		got += n
	}
	if len(c.Counts) != maxConfused || c.Classes[0] != "29" || c.Merged != 31-11 || got != want {
		t.Errorf("got %+v, with %d of %d points", c, got, want)
	}
}

func TestSpots(t *testing.T) {
	s := newFixedSource()
	for range 50 {
		s.learn(t, "plane", "9007199254740993", 1, 1)
		s.learn(t, "plane", "0", -1, -1)
		s.learn(t, "wide", "yes", 1, 1, 1)
		s.learn(t, "wide", "no", -1, -1, -1)
	}
	for query, want := range map[string]string{"plane&x=2&y=2": "9007199254740993", "plane&x=-1&y=0": "0", "wide&x=0.5&y=0": "yes", "wide&x=-0.5&y=0": "no"} {
		if got := decoded[spot](t, get(t, s, "/api/spot?model="+query)); got.Label != want || (got.Score != nil) != strings.HasPrefix(query, "plane") {
			t.Errorf("%s: got %+v", query, got)
		}
	}
	for _, query := range []string{"plane&x=NaN&y=0", "plane&x=1e999&y=0", "plane&x=1", "&x=1&y=1"} {
		if w := get(t, s, "/api/spot?model="+query); w.Code != http.StatusBadRequest {
			t.Errorf("%s: got %d %s", query, w.Code, w.Body)
		}
	}
}

// A changing fixedSource draws a model, which has changed by the time that it is asked.
type changing struct {
	*fixedSource
	fault error
}

func (c changing) Classify(string, online.Learner, online.Point) (online.Answer, error) {
	return online.Answer{}, c.fault
}

func TestASpotMayOutliveItsModel(t *testing.T) {
	s := newFixedSource()
	if !decoded[spot](t, get(t, s, "/api/spot?model=m&x=1&y=1")).Gone {
		t.Error("an absent model has not gone")
	}
	s.learn(t, "m", "a", 1, 1)
	for _, fault := range []error{wire.ErrNotFound, online.ErrNoClass, online.ErrNoLearner, nil} {
		if got := decoded[spot](t, get(t, changing{s, fault}, "/api/spot?model=m&x=1&y=1")); got.Gone != (fault != nil) {
			t.Errorf("%v: got %+v", fault, got)
		}
	}
}

// However often pages ask, and however many there are, reads take their share of the time.
func TestPacerBoundsTheCostOfPages(t *testing.T) {
	const cost, run = 20 * time.Millisecond, 10 * time.Minute
	for _, pages := range []int{1, 5} {
		p, start, spent := newPacer(), time.Now(), make([]time.Duration, pages)
		now := start
		p.now = func() time.Time { return now }
		for ; now.Sub(start) < run; now = now.Add(50 * time.Millisecond) {
			for page := range pages {
				_, _ = p.get(question{width: page}, func(*result) error {
					now, spent[page] = now.Add(cost), spent[page]+cost
					return nil
				})
			}
		}
		if fair := run / restFactor / time.Duration(pages); slices.Max(spent) > fair*21/20 || slices.Min(spent) < fair*4/5 {
			t.Errorf("%d pages took %v, want %v each", pages, spent, fair)
		}
	}
}

func TestMonitorRemembersLittle(t *testing.T) {
	s, m := newFixedSource(), NewMonitor()
	s.learn(t, "m", "a", 1)
	s.learn(t, "m", "b", 2)
	for i := range 2 * maxTracks {
		m.Changed(fmt.Sprint("m", i), s.models["m"])
		m.Event(wire.Event{Type: wire.Drift, Model: "m0"})
		m.Event(wire.Event{Type: wire.Rejected, Model: "m0", Error: wire.ErrBadInput.With("fault %d", i/2)})
	}
	track := m.tracks["m0"]
	if last := m.rejections[len(m.rejections)-1]; len(m.tracks) != maxTracks || len(track.drifts) != maxDrifts ||
		len(track.rejections) != maxRejections || last.Count != 2 || last.Description != fmt.Sprint("fault ", maxTracks-1) {
		t.Errorf("%d tracks, of which one is %+v", len(m.tracks), track)
	}
	s.learn(t, "reset", "a", 1)
	if m.Changed("m0", s.models["reset"]); len(track.drifts) != 0 || len(track.readings) != 1 {
		t.Errorf("after a reset: %+v", track)
	}
	if m.Changed("m0", nil); m.tracks["m0"] != nil {
		t.Error("a deleted model kept its track")
	}
}
