package web

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/margin/margin/wire"
)

// The bounds on the rejections that a Monitor remembers, and that the page shows.
const (
	maxRejections = 10  // for each name, so that a noisy model pushes out only its own
	maxRejecting  = 200 // names
	maxShown      = 20  // names, besides that of the open model
)

// A Monitor remembers what a daemon's state does not: the latest rejections, and how
// long things took. It lasts as long as the process. Its methods are safe beside each other.
type Monitor struct {
	commit, classify prometheus.Histogram

	mu         sync.Mutex
	rejected   int64
	rejections map[string][]rejection // by model, oldest first
}

// A rejection stands for a model's messages that were rejected in a row for one reason.
type rejection struct {
	// ID and last number the first and the last of them, and Time is the last one's.
	ID    int64 `json:"id"`
	last  int64
	Time  time.Time `json:"time"`
	Count int       `json:"count"`
	Model string    `json:"model"`
	wire.Error
}

// NewMonitor returns a Monitor that has seen nothing.
func NewMonitor() *Monitor {
	return &Monitor{
		commit:     latency("margin_commit_duration_seconds", "Time to write one commit to disk.", 100e-6),
		classify:   latency("margin_classify_duration_seconds", "Time to answer one classify request, without the network.", 2e-6),
		rejections: map[string][]rejection{},
	}
}

// Committed records how long a commit took.
func (m *Monitor) Committed(took time.Duration) { m.commit.Observe(took.Seconds()) }

// Classified records how long a classify request took.
func (m *Monitor) Classified(took time.Duration) { m.classify.Observe(took.Seconds()) }

// Forget drops all that is remembered of a model.
func (m *Monitor) Forget(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.rejections, name)
}

// Event is for each event that the daemon publishes.
func (m *Monitor) Event(e wire.Event) {
	if e.Type != wire.Rejected || e.Error == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	list := m.rejections[e.Model]
	if list == nil && len(m.rejections) == maxRejecting {
		for _, quiet := range m.latestFirst()[maxRejecting*9/10:] { // several at once, to sort less often
			delete(m.rejections, quiet[0].Model)
		}
	}
	m.rejected++
	if len(list) == 0 || list[len(list)-1].Error != *e.Error {
		if len(list) == maxRejections {
			list = slices.Delete(list, 0, 1)
		}
		name := strings.Clone(e.Model)
		list = append(list, rejection{ID: m.rejected, Model: name, Error: *e.Error})
		m.rejections[name] = list
	}
	r := &list[len(list)-1]
	r.last, r.Time, r.Count = m.rejected, e.Time, r.Count+1
}

// latestFirst returns each model's rejections.
func (m *Monitor) latestFirst() [][]rejection {
	return slices.SortedFunc(maps.Values(m.rejections), func(a, b []rejection) int { return cmp.Compare(b[len(b)-1].last, a[len(a)-1].last) })
}

// latestRejections returns those of the open model and of the latest others to have any.
// They are ordered by when they began, so that one that repeats keeps its place.
func (m *Monitor) latestRejections(open string) []rejection {
	m.mu.Lock()
	defer m.mu.Unlock()
	shown := []rejection{}
	for i, list := range m.latestFirst() {
		if i < maxShown || list[0].Model == open {
			shown = append(shown, list...)
		}
	}
	slices.SortFunc(shown, func(a, b rejection) int { return cmp.Compare(b.ID, a.ID) })
	return shown
}
