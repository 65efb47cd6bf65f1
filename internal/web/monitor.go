package web

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
	"github.com/margin/margin/wire/plain"
)

// The bounds on what a Monitor remembers.
const (
	maxTracks     = 1000 // models with a history, besides those opened on the page
	maxReadings   = 300
	maxDrifts     = 100
	maxRejections = 10
)

// A Monitor remembers what a daemon's state does not: how accuracy has moved,
// the latest rejections, and how long things took. It lasts as long as the
// process. Its methods are safe beside each other.
type Monitor struct {
	commit, classify prometheus.Histogram

	mu         sync.Mutex
	tracks     map[string]*track
	rejections []rejection
}

// A track is one model's recent past, oldest first.
type track struct {
	learners   []online.Learner
	seen       int64
	classes    int
	readings   []reading
	drifts     []int64
	rejections []rejection
}

// A reading is each learner's recent accuracy at a time, in Unix milliseconds.
type reading struct {
	Time     int64     `json:"time"`
	Accuracy []float32 `json:"accuracy"`
}

type rejection struct {
	Time  time.Time `json:"time"`
	Model string    `json:"model"`
	wire.Error
	// Count is how many came in a row with this reason. Time is the last one's.
	Count int `json:"count"`
}

// NewMonitor returns a Monitor that has seen nothing.
func NewMonitor() *Monitor {
	return &Monitor{
		commit:   latency("margin_commit_duration_seconds", "Time to write one commit to disk.", 100e-6),
		classify: latency("margin_classify_duration_seconds", "Time to answer one classify request, without the network.", 2e-6),
		tracks:   map[string]*track{},
	}
}

// Committed records how long a commit took.
func (m *Monitor) Committed(took time.Duration) { m.commit.Observe(took.Seconds()) }

// Classified records how long a classify request took.
func (m *Monitor) Classified(took time.Duration) { m.classify.Observe(took.Seconds()) }

// Changed is for each model that a commit changed, while nothing writes to it.
// It reads the model's accuracy only when a reading is due. A nil model was deleted.
func (m *Monitor) Changed(name string, model *online.Model) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if model == nil {
		delete(m.tracks, name)
	} else if t, now := m.track(name, false), time.Now(); t != nil && (t.due(now) || model.Seen() < t.seen) {
		t.read(now, model.Info(false))
	}
}

// Forget drops all that is remembered of a model.
func (m *Monitor) Forget(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tracks, name)
	m.rejections = slices.DeleteFunc(m.rejections, func(r rejection) bool { return r.Model == name })
}

// Event is for each event that the daemon publishes.
func (m *Monitor) Event(e wire.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.tracks[e.Model] // a rejected message may name no model, and must not use up a track
	switch {
	case e.Type == wire.Rejected && e.Error != nil:
		m.rejections = reject(m.rejections, e)
		if t != nil {
			t.rejections = reject(t.rejections, e)
		}
	case e.Type == wire.Drift:
		if t = m.track(e.Model, false); t != nil {
			t.drifts = push(t.drifts, e.Time.UnixMilli(), maxDrifts)
		}
	}
}

func reject(list []rejection, e wire.Event) []rejection {
	if n := len(list) - 1; n >= 0 && list[n].Model == e.Model && list[n].Error == *e.Error {
		list[n].Time = e.Time
		list[n].Count++
		return list
	}
	return push(list, rejection{e.Time, strings.Clone(e.Model), *e.Error, 1}, maxRejections)
}

// push appends to a list, dropping its oldest item if it is full.
func push[T any](list []T, item T, limit int) []T {
	if len(list) >= limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// track returns a model's track, or nil if there is no room and it is not opened.
func (m *Monitor) track(name string, opened bool) *track {
	t := m.tracks[name]
	if t == nil && (opened || len(m.tracks) < maxTracks) {
		t = new(track)
		m.tracks[strings.Clone(name)] = t
	}
	return t
}

// due spaces readings a second apart, and closer at first, so that a file
// learned in a moment still leaves a curve. A reading costs the square of the
// count of classes, so with hundreds they are further apart.
func (t *track) due(now time.Time) bool {
	n := len(t.readings)
	return n == 0 || now.UnixMilli()-t.readings[n-1].Time >= int64(min(n*n/4, 1000)+t.classes*t.classes/100)
}

func (t *track) read(now time.Time, info online.Info) {
	learners := learnersIn(info)
	if info.Seen < t.seen || t.learners != nil && !slices.Equal(learners, t.learners) {
		*t = track{rejections: t.rejections} // it was reset or replaced
	}
	if info.Seen == t.seen {
		return
	}
	r := reading{Time: now.UnixMilli(), Accuracy: make([]float32, len(learners))}
	for i, learner := range learners {
		r.Accuracy[i] = float32(info.Learners[learner].RecentAccuracy)
	}
	t.learners, t.seen, t.classes = learners, info.Seen, len(info.Classes)
	t.readings = push(t.readings, r, maxReadings)
}

func learnersIn(info online.Info) (learners []online.Learner) {
	for _, learner := range plain.AllLearners() {
		if _, ok := info.Learners[learner]; ok {
			learners = append(learners, learner)
		}
	}
	return learners
}

// past is a copy of a track, for the page.
type past struct {
	Learners   []online.Learner `json:"learners"`
	Readings   []reading        `json:"readings"`
	Drifts     []int64          `json:"drifts"`
	Rejections []rejection      `json:"rejections"`
}

// past returns a model's recent past, which ends with the state given.
func (m *Monitor) past(info wire.Info) past {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, now := m.track(info.Model, true), time.Now()
	if t.due(now) && info.Seen > t.seen { // a commit since info was read may be ahead of it
		t.read(now, info.Info)
	}
	return past{learnersIn(info.Info), slices.Clone(t.readings), slices.Clone(t.drifts), slices.Clone(t.rejections)}
}

func (m *Monitor) latestRejections() []rejection {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.rejections)
}
