package features

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire"
)

// A Binder is saved as a head and five runs of numbered pages.
const (
	headKey    = "head"
	fieldsKey  = "f"
	columnsKey = "c"
	namesKey   = "n"
	marksKey   = "m"
	pairsKey   = "p"

	fieldsPerPage  = 256
	columnsPerPage = 2048
	marksPerPage   = 1 << 15
)

var forms = []wire.Form{"", wire.Vectors, wire.Header, wire.Records, wire.Indices}

// head is the page that says how much the others hold.
type head struct {
	form, width, fields, slots, hand int
	afterLabel, unfolded             int
	sparse, sightings                bool
	points                           int64
	label                            string
}

// countsUnfolded is added to the stored form of a head that ends with the count of
// unfolded slots. In format 1 there is no such count, and all slots are unfolded.
const countsUnfolded = 16

// hasSightings is added where there are pages of sightings.
const hasSightings = 32

func (h *head) code(c *page.Coder) {
	tag := h.form | countsUnfolded | hasSightings*vec.Count(h.sightings)
	c.Count(&tag, hasSightings+countsUnfolded+len(forms)-1)
	h.form, h.sightings = tag&^(countsUnfolded|hasSightings), tag&hasSightings != 0
	c.Check(h.form < len(forms), "a form out of range")
	c.Count(&h.fields, maxFields)
	c.Count(&h.width, h.fields)
	c.Count(&h.slots, online.MaxSlots)
	c.Count(&h.hand, max(0, h.slots-1))
	c.Bool(&h.sparse)
	page.Int(c, &h.points)
	c.Text(&h.label)
	c.Count(&h.afterLabel, h.width)
	if tag&countsUnfolded != 0 {
		c.Count(&h.unfolded, h.slots)
	} else {
		h.unfolded = h.slots
	}
	c.Check(h.points >= 0 && h.points < math.MaxInt64/4, "a count of points out of range")
	c.Check(h.form > 0 || h.fields == 0, "fields without a form")
}

// A run is the numbered pages that hold one list.
type run struct {
	key     string
	perPage int
	items   int
	dirty   *page.Dirty
	code    func(c *page.Coder, item int)
}

func (r run) pages() int { return (r.items + r.perPage - 1) / r.perPage }

func (r run) page(n int) (string, func(*page.Coder)) {
	return r.key + strconv.Itoa(n), func(c *page.Coder) {
		for i := n * r.perPage; i < min(r.items, (n+1)*r.perPage) && c.Check(true, ""); i++ {
			r.code(c, i)
		}
	}
}

func (r run) save(put page.Put, all bool) {
	for n := range r.dirty.Select(all, r.pages()) {
		key, code := r.page(n)
		put(key, page.Encode(code))
	}
}

func (r run) load(pages page.Set) error {
	for n := range r.pages() {
		if err := pages.Decode(r.page(n)); err != nil {
			return err
		}
	}
	*r.dirty = page.Dirty{}
	return nil
}

func (b *Binder) fieldPages(h *head, code func(c *page.Coder, id int)) run {
	return run{fieldsKey, fieldsPerPage, h.fields, &b.shape.dirty, code}
}

func (b *Binder) columnPages() run {
	return run{columnsKey, columnsPerPage, len(b.columns), &b.columnsDirty, b.codeColumn}
}

func (b *Binder) namePages(slots int) run {
	return run{namesKey, namesPerPage, slots, &b.slots.dirty, b.slots.codeName}
}

func (b *Binder) markPages() run {
	return run{marksKey, marksPerPage / 64, (b.slots.count + 63) / 64, &b.slots.marksDirty, b.slots.codeMarks}
}

// pairPages has each page for one item.
func (b *Binder) pairPages() run {
	s := &b.slots.pairs
	return run{pairsKey, 1, len(s.marks) / sightingsPerPage, &s.dirty, func(c *page.Coder, n int) {
		c.Shorts(s.marks[n*sightingsPerPage:][:sightingsPerPage])
	}}
}

// Save passes pages to put: every one, in a fixed order, or else those that
// changed since the last Save of changes.
func (b *Binder) Save(put func(key string, data []byte), all bool) {
	if !all && !b.headDirty {
		return // every change also counts a point
	}
	s := &b.shape
	h := head{
		form: slices.Index(forms, s.form), width: s.width, fields: s.count, sparse: s.sparse,
		slots: b.slots.count, hand: b.slots.hand, points: b.points, label: b.label, afterLabel: s.afterLabel,
		unfolded: b.slots.unfolded, sightings: b.slots.pairs.inUse(),
	}
	put(headKey, page.Encode(h.code))
	for _, r := range []run{b.fieldPages(&h, b.saveField), b.columnPages(), b.namePages(h.slots), b.markPages(), b.pairPages()} {
		r.save(put, all)
	}
	if !all {
		b.headDirty = false
	}
}

// Digest passes to put the pages that a model's digest covers: what each column
// and slot stands for. It leaves out all that records only how the points were
// written, so the same points in any form or letter case give the same bytes.
func (b *Binder) Digest(put func(key string, data []byte)) {
	keys := run{columnsKey, fieldsPerPage, len(b.columns), &b.columnsDirty, func(c *page.Coder, i int) { c.Text(&b.columns[i].field.key) }}
	keys.save(put, true)
	b.namePages(b.slots.count).save(put, true)
}

// Load returns the Binder that saved pages.
func Load(spec wire.Spec, pages map[string][]byte) (*Binder, error) {
	b := &Binder{shape: newShape(spec)}
	if err := b.load(pages); err != nil {
		return nil, fmt.Errorf("features: %w", err)
	}
	return b, nil
}

func (b *Binder) load(pages page.Set) error {
	var h head
	if err := pages.Decode(headKey, h.code); err != nil {
		return err
	}
	b.shape.form, b.shape.sparse, b.points, b.label, b.slots.hand = forms[h.form], h.sparse, h.points, h.label, h.hand
	if err := b.loadFields(pages, &h); err != nil {
		return err
	}
	b.shape.afterLabel = h.afterLabel
	b.shape.publish()
	b.addColumns(0)
	if err := b.columnPages().load(pages); err != nil {
		return err
	}
	b.watched = slices.DeleteFunc(b.watched, func(i int32) bool { return b.columns[i].shown >= varied })
	if err := b.namePages(h.slots).load(pages); err != nil {
		return err
	}
	if !b.shape.rules.textbook {
		b.migrate(h.unfolded)
	}
	if h.sightings {
		b.slots.pairs.begin()
	}
	return cmp.Or(b.markPages().load(pages), b.pairPages().load(pages))
}

// A storedField is a field as its page has it.
type storedField struct {
	field
	dense bool
}

// hasVotes is added to a stored kind that is followed by votes, and by the place of a late column.
const hasVotes = 16

func (f *storedField) code(c *page.Coder) {
	tag := f.kind
	if f.votes.begun() || f.lateColumn {
		tag |= hasVotes
	}
	c.Text(&f.key)
	c.Text(&f.name)
	page.Int(c, &tag)
	c.Bool(&f.dense)
	if f.kind = tag &^ hasVotes; tag&hasVotes != 0 {
		page.Int(c, &f.votes.Numbers)
		page.Int(c, &f.votes.Texts)
		c.Text(&f.votes.Only)
		if c.Bool(&f.lateColumn); f.lateColumn {
			c.Count(&f.column, maxFields)
		}
	}
	c.Check(f.kind <= timed && len(f.key) <= maxName && len(f.name) <= maxName && (f.dense || !f.lateColumn) &&
		len(f.votes.Only) <= maxName && (f.votes == Votes{} || f.votes.begun() && f.kind == f.votes.leader()), "a field out of range")
}

func (b *Binder) saveField(c *page.Coder, id int) {
	f := b.shape.fields[id]
	(&storedField{*f, f.column != none}).code(c)
}

// loadFields reads the fields, and gives them their columns.
func (b *Binder) loadFields(pages page.Set, h *head) error {
	s := &b.shape
	var inOrder []*field
	late := map[int]*field{}
	err := b.fieldPages(h, func(c *page.Coder, id int) {
		var stored storedField
		stored.code(c)
		if !c.Check(!s.owns(stored.key) && !s.owns(lowerKeyOf(stored.name)), "a field given twice") {
			return
		}
		f := s.add(stored.key, stored.name, stored.kind, stored.votes, id < h.width)
		if f.lateColumn = stored.lateColumn; f.lateColumn {
			c.Check(late[stored.column] == nil, "a column given twice")
			late[stored.column] = f
		} else if stored.dense {
			inOrder = append(inOrder, f)
		}
	}).load(pages)
	if err != nil {
		return err
	}
	for column := range len(inOrder) + len(late) {
		f := late[column]
		if f == nil && len(inOrder) == 0 {
			return fmt.Errorf("%w: a column out of range", page.ErrDamaged)
		} else if f == nil {
			f, inOrder = inOrder[0], inOrder[1:]
		}
		s.giveColumn(f)
	}
	s.dirty = page.Dirty{}
	return nil
}

func (b *Binder) codeColumn(c *page.Coder, i int) {
	column := &b.columns[i]
	absent := b.absent(column)
	if page.Int(c, &absent); c.Reading() {
		column.named = b.records - absent
	}
	page.Int(c, &column.shown)
	c.Check(absent >= 0 && absent <= b.points && column.shown <= outvoted, "a column out of range")
}

func (d *dictionary) codeName(c *page.Coder, slot int) {
	var name []byte
	if !c.Reading() {
		name = d.name(slot)
	}
	if c.View(&name); !c.Reading() || !c.Check(len(name) <= maxKey, "a long name") {
		return
	}
	if code := codeOf(view(name)); c.Check(d.find(code) == none, "a name given twice") {
		d.push(view(name), code)
	}
}

func (d *dictionary) codeMarks(c *page.Coder, word int) {
	if c.Reading() {
		d.again = append(d.again, 0)
	}
	page.Int(c, &d.again[word])
	if c.Reading() && c.Check(64*word+bits.Len64(d.again[word]) <= d.count, "a mark past the last slot") {
		d.recurring += bits.OnesCount64(d.again[word])
	}
}
