package web

import (
	"slices"
	"strings"

	"github.com/margin/margin/wire"
)

const (
	// maxListed is the most entries in the page's list. A search finds the others.
	maxListed = 100
	// fleetMark follows a fleet's name on the page, where no model's name can have it.
	fleetMark = "-*"
)

// A listing is every model, and each fleet summed up.
type listing struct {
	// entries holds the fleets and the other models, and then from members on the fleets' models.
	entries []listed
	members int
	fleets  map[string]*wire.Fleet // by the names of their entries
}

// listed is a model or, if it counts Members, a fleet.
type listed struct {
	wire.Summary
	Members int `json:"members,omitempty"`
	// Scored says that it has an accuracy.
	Scored bool `json:"scored"`
}

func newListing(all []wire.Summary) *listing {
	others, fleets := wire.SumFleets(all)
	l := &listing{entries: make([]listed, 0, len(fleets)+len(all)), members: len(fleets) + len(others), fleets: map[string]*wire.Fleet{}}
	for _, f := range fleets {
		l.fleets[f.Name+fleetMark] = &f
		l.entries = append(l.entries, listed{wire.Summary{Model: f.Name + fleetMark, Seen: f.Seen, RecentAccuracy: f.RecentAccuracy}, f.Models, len(f.Worst) > 0})
	}
	for _, members := range []bool{false, true} {
		for _, m := range all {
			if members == (m.Fleet != "") {
				l.entries = append(l.entries, listed{Summary: m, Scored: m.Classes > 0})
			}
		}
	}
	return l
}

// A list holds the first Models of the Matches that a search found.
type list struct {
	Models  []listed `json:"models"`
	Matches int      `json:"matches"`
}

// search lists the model of that name, then those that start with the text, and then those
// that hold it in their names or keys. With no text, it leaves out the fleets' models.
func (l *listing) search(text string) (result list) {
	entries := l.entries
	if text = strings.TrimSpace(text); text == "" {
		entries = entries[:l.members]
	}
	var exact, starting, holding []listed
	lower := strings.ToLower(text)
	for _, m := range entries {
		at, found := strings.Index(strings.ToLower(m.Model), lower), &holding
		switch {
		case m.Model == text, m.Fleet != "" && m.Key == text:
			found = &exact
		case at == 0:
			found = &starting
		case at < 0 && !strings.Contains(strings.ToLower(m.Key), lower):
			continue
		}
		if result.Matches++; len(*found) < maxListed {
			*found = append(*found, m)
		}
	}
	result.Models = append([]listed{}, slices.Concat(exact, starting, holding)[:min(result.Matches, maxListed)]...)
	return result
}
