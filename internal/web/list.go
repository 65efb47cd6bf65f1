package web

import (
	"slices"
	"strings"

	"github.com/margin/margin/wire"
)

// maxListed is the most models that the page lists. A search finds the others.
const maxListed = 100

// A list holds the first Models of the Matches that a search found.
type list struct {
	Models  []wire.Summary `json:"models"`
	Matches int            `json:"matches"`
}

// search lists the model of that name, then those that start with the text, and then those that hold it.
func search(all []wire.Summary, text string) (l list) {
	text = strings.TrimSpace(text)
	var exact, starting, holding []wire.Summary
	for _, m := range all {
		at, found := strings.Index(strings.ToLower(m.Model), strings.ToLower(text)), &holding
		switch {
		case at < 0:
			continue
		case m.Model == text:
			found = &exact
		case at == 0:
			found = &starting
		}
		if l.Matches++; len(*found) < maxListed {
			*found = append(*found, m)
		}
	}
	l.Models = append([]wire.Summary{}, slices.Concat(exact, starting, holding)[:min(l.Matches, maxListed)]...)
	return l
}
