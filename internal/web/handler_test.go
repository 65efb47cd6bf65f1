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

	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A fixedSource is a Source of real models with no daemon, for the states that a
// daemon is hard to hold in. The tests of package web_test use the built binary.
type fixedSource struct {
	models  map[string]*model.Model
	problem string
	fault   error
}

func newFixedSource() *fixedSource { return &fixedSource{models: map[string]*model.Model{}} }

func (s *fixedSource) learn(t *testing.T, name, label string, x ...float64) {
	t.Helper()
	if s.models[name] == nil {
		m, err := model.New(name, wire.Spec{})
		testenv.Must(t, err)
		s.models[name] = m
	}
	var batch point.Batch
	testenv.Must(t, batch.Decode(fmt.Appendf(nil, `{"x":%s,"label":%q}`, strings.ReplaceAll(fmt.Sprint(x), " ", ","), label), point.Options{}))
	testenv.Must(t, s.models[name].Learn(&batch, model.Lesson{}))
}

func (s *fixedSource) Status() wire.Status {
	return wire.Status{Models: len(s.models), Problem: s.problem}
}

func (s *fixedSource) Health() error { return s.fault }

func (s *fixedSource) Models() (list []wire.Summary) {
	for _, name := range slices.Sorted(maps.Keys(s.models)) {
		list = append(list, s.models[name].Summary())
	}
	return list
}

func (s *fixedSource) Model(name string) (*model.Model, error) {
	if s.models[name] == nil {
		return nil, wire.ErrNotFound
	}
	return s.models[name], nil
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
	want, got := int64(0), c.MergedRight
	for _, n := range slices.Concat(s.models["m"].Scores().Confusion...) {
		want += n
	}
	for _, n := range slices.Concat(c.Counts...) {
		got += n
	}
	if len(c.Counts) != maxConfused || c.Classes[0].Full != "29" || c.Merged != 31-11 || got != want {
		t.Errorf("got %+v, with %d of %d points", c, got, want)
	}
}

func TestSpots(t *testing.T) {
	s := newFixedSource()
	for range 50 {
		s.learn(t, "m", "9007199254740993", 1, 1)
		s.learn(t, "m", "0", -1, -1)
	}
	// A spot may outlive its model or its learner.
	for query, want := range map[string]string{"m&x=2&x=2": "9007199254740993", "m&x=-1&x=0": "0", "gone&x=1": "", "m&learner=kernel&x=1&x=1": ""} {
		if got := decoded[spot](t, get(t, s, "/api/spot?model="+query)); got.Label != want || (got.Answer != nil) != (want != "") {
			t.Errorf("%s: got %+v", query, got)
		}
	}
	for _, query := range []string{"x=NaN&x=0", "x=1e999&x=0", "x="} {
		if w := get(t, s, "/api/spot?model=m&"+query); w.Code != http.StatusBadRequest {
			t.Errorf("%s: got %d %s", query, w.Code, w.Body)
		}
	}
}

func TestARestSparesOnlyAModelThatMerelyLearned(t *testing.T) {
	s := newFixedSource()
	h, now := &handler{source: s, pacer: newPacer()}, time.Now()
	h.pacer.now = func() time.Time { // every read seems to take a second
		now = now.Add(time.Second)
		return now
	}
	expect := func(what string, seen, since int64) {
		t.Helper()
		if v, err := h.view(t.Context(), question{model: "m"}); err != nil || v.Seen != seen || v.Since != since {
			t.Fatalf("%s: got %+v, and %v", what, v, err)
		}
	}
	s.learn(t, "m", "a", 1)
	expect("at first", 1, 0)
	expect("again", 1, 0)
	s.learn(t, "m", "a", 2)
	expect("during the rest", 1, 1)
	s.learn(t, "m", "b", 3)
	expect("with other classes", 3, 0)
	expect("again", 3, 0)
	delete(s.models, "m")
	_, err := h.view(t.Context(), question{model: "m"})
	testenv.Is(t, err, wire.ErrNotFound)
	s.learn(t, "m", "a", 1)
	s.learn(t, "m", "b", 2)
	expect("as another model", 2, 0)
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
				_, _ = p.get(question{width: page}, model.Edition{}, func(*result) error {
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
	m := NewMonitor()
	for i := range 5 * maxRejecting {
		m.Event(wire.Event{Type: wire.Rejected, Model: fmt.Sprint("m", i), Error: wire.ErrBadInput})
		m.Event(wire.Event{Type: wire.Rejected, Model: "noisy", Error: wire.ErrBadInput.With("fault %d", i/2)})
	}
	noisy := m.rejections["noisy"]
	if last := noisy[len(noisy)-1]; len(m.rejections) > maxRejecting || len(noisy) != maxRejections ||
		last.Count != 2 || last.Description != fmt.Sprint("fault ", 5*maxRejecting/2-1) {
		t.Errorf("%d names, of which one has %+v", len(m.rejections), noisy)
	}
	open := fmt.Sprint("m", 5*maxRejecting-2*maxShown)
	if shown := m.latestRejections(open); len(shown) != maxRejections+maxShown || shown[len(shown)-1].Model != open {
		t.Errorf("the page gets %+v", shown)
	}
}
