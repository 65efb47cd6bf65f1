package engine

import (
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
)

// maxOrigins bounds the runs of replicas whose last entry is remembered. A run
// repeats an entry only while it lives, so the idlest can be forgotten.
const maxOrigins = 256

// order is how far a run of entries has come.
type order struct {
	place   entry.Place
	origins []origin // the most recent last
}

type origin struct {
	name string
	last uint64
}

// admit moves past an entry, and reports whether it is new.
func (o *order) admit(en *entry.Entry) bool {
	if en.Origin == "" {
		o.place = entry.Place{Position: entry.Position{Sequence: o.place.Sequence + 1}}
		return true
	}
	o.place.Position = en.Position
	i := slices.IndexFunc(o.origins, func(known origin) bool { return known.name == en.Origin })
	switch {
	case i >= 0 && en.Number <= o.origins[i].last:
		return false
	case i >= 0:
		o.origins = slices.Delete(o.origins, i, i+1)
	case len(o.origins) == maxOrigins:
		o.origins = slices.Delete(o.origins, 0, 1)
	}
	o.origins = append(o.origins, origin{en.Origin, en.Number})
	if en.Seed || o.place.Began == 0 {
		o.place.Began, o.place.Seeded = en.Position.Time, en.Seed
	}
	return true
}

func (o *order) code(c *page.Coder) {
	o.place.Code(c)
	page.List(c, &o.origins, func(c *page.Coder, known *origin) {
		c.Text(&known.name)
		page.Int(c, &known.last)
	})
	c.Check(len(o.origins) <= maxOrigins, "too many origins")
}
