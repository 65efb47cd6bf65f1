package transport

import "github.com/margin/margin/internal/entry"

// grouper brings each model's learns together within a bundle, keeping their
// order. With many models in turn, a point otherwise finds its model out of the
// processor's cache, which triples what it costs.
type grouper struct {
	groups  map[string]int // by model
	groupOf []int          // each message's group
	next    []int          // where each group's next message goes
}

// worthGrouping is the least number of messages whose grouping repays its cost.
const worthGrouping = 256

// plan works out where each message would go, and reports whether grouping would help.
func (g *grouper) plan(messages []entry.Message) bool {
	if len(messages) < worthGrouping {
		return false
	}
	if g.groups == nil {
		g.groups = map[string]int{}
	}
	defer clear(g.groups)
	g.groupOf, g.next = g.groupOf[:0], g.next[:0]
	runs, group := 0, 0
	for i := range messages {
		m := &messages[i]
		if m.Verb != entry.Learn {
			return false
		}
		if i == 0 || m.Model != messages[i-1].Model {
			var known bool
			if group, known = g.groups[m.Model]; !known {
				group = len(g.next)
				g.groups[m.Model], g.next = group, append(g.next, 0)
			}
			runs++
		}
		g.groupOf = append(g.groupOf, group)
		g.next[group]++
	}
	start := 0
	for group, size := range g.next {
		g.next[group], start = start, start+size
	}
	return runs >= 2*len(g.next) && runs >= len(messages)/4
}

// arrange fills into with the messages of the last plan, grouped.
func (g *grouper) arrange(into, messages []entry.Message) {
	for i, group := range g.groupOf {
		into[g.next[group]] = messages[i]
		g.next[group]++
	}
}
