package features

import (
	"slices"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A header is the column names of a batch, matched to a shape. It serves row
// after row while neither changes.
type header struct {
	batch   *point.Batch
	rows    int
	next    int
	shape   *shape
	version int

	sites  []site
	keys   []byte
	asIs   bool // the columns are the model's own, in its order
	adopts bool // the names are to be given to positions that have none
	fault  *point.Error
}

func (h *header) forget() {
	clear(h.sites)
	h.sites, h.batch, h.shape = h.sites[:0], nil, nil
}

// serves reports whether h can be used for row i. Batches are decoded into the
// same memory again and again, so only the next row is known to share a header.
func (h *header) serves(s *shape, batch *point.Batch, i int) bool {
	return h.next == i && h.batch == batch && h.rows == len(batch.Points) && h.shape == s && h.version == s.version
}

// isDirect reports whether point i is, as it stands, the model's dense columns.
func (s *shape) isDirect(h *header, batch *point.Batch, i int) bool {
	p := &batch.Points[i]
	if p.Sparse || len(p.Fields) > 0 || !s.takesAsIs(len(p.Values)) {
		return false
	}
	if len(batch.Columns) == 0 || len(p.Values) == 0 {
		return true
	}
	if !h.serves(s, batch, i) {
		s.matchHeader(h, batch, i)
	}
	if h.asIs {
		h.next++
	}
	return h.asIs
}

func (s *shape) matchHeader(h *header, batch *point.Batch, i int) {
	h.forget()
	h.batch, h.rows, h.next, h.shape, h.version = batch, len(batch.Points), i, s, s.version
	h.keys = h.keys[:0]
	h.asIs = len(batch.Columns) == s.width
	h.sites = slices.Grow(h.sites, len(batch.Columns))[:len(batch.Columns)]
	for at, name := range batch.Columns {
		if at < s.count && s.at(at).name == name {
			s.bindSite(&h.sites[at], s.at(at), name)
		} else {
			s.resolve(&h.sites[at], &h.keys, name)
		}
		h.asIs = h.asIs && h.sites[at].field == s.at(at)
	}
	h.adopts = s.canAdopt(h.sites)
	for at := 0; h.adopts && at < s.width; at++ {
		s.bindSite(&h.sites[at], s.at(at), batch.Columns[at])
	}
	h.fault = s.headerFault(h.sites, batch.LabelName)
	h.asIs = h.asIs && h.fault == nil
}

// canAdopt reports whether a header is that of the model's bare vectors: as many
// names, all of them new.
func (s *shape) canAdopt(sites []site) bool {
	if !s.unnamed() || s.sparse || len(sites) != s.width || !s.knowsNone(sites) {
		return false
	}
	names := map[string]bool{}
	for _, site := range sites {
		if indexOf(site.key) == none {
			names[site.key] = true
		}
	}
	return len(names) == len(sites)
}

// unnamed reports whether the model knows its features only by position.
func (s *shape) unnamed() bool { return s.form == wire.Vectors || s.form == wire.Indices }

// knows reports whether a site may be a feature that the model has.
func (s *shape) knows(site *site) bool {
	return site.field != nil || s.count >= maxFields || s.form == wire.Indices && indexOf(site.key) != none
}

func (s *shape) knowsNone(sites []site) bool {
	for i := range sites {
		if s.knows(&sites[i]) {
			return false
		}
	}
	return true
}

// headerFault finds a header that cannot mean what the model learned from.
func (s *shape) headerFault(sites []site, label string) *point.Error {
	switch first := &sites[0]; {
	case s.form == "":
		return nil
	case s.knowsNone(sites) && s.form == wire.Vectors && len(sites) != s.width:
		return s.wrongWidth(len(sites))
	case s.knowsNone(sites):
		return s.unknownFields(first.name)
	case s.form == wire.Vectors && first.field == nil && first.key == "x0":
		return s.countsFromZero("the header")
	case label == "":
		return nil
	}
	// The last column of a file without labels is taken for them.
	var buf [2 * maxName]byte
	f := s.find(view(appendKey(buf[:0], label)))
	if f != nil && f.kind != ignored && !slices.ContainsFunc(sites, func(site site) bool { return site.field == f }) {
		return about(f.name, faultf("was taken as the label, but is a feature of the model; add the label's column, or name it"))
	}
	return nil
}
