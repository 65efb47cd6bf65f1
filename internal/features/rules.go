package features

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// kind is a [wire.FieldKind] that is cheap to compare. Its values are stored.
type kind uint8

const (
	undecided kind = iota // every value so far was missing
	number
	category
	text
	ignored
	timed
)

var kindNames = []wire.FieldKind{number: wire.Number, category: wire.Category, text: wire.Text, ignored: wire.Ignore, timed: wire.Time}

func kindNamed(name wire.FieldKind) kind {
	return kind(max(0, slices.Index(kindNames, name)))
}

// kindShown gives the kind that a field takes from its first value.
var kindShown = [...]kind{point.Number: number, point.Bool: number, point.Text: text, point.Item: category}

// rules is what the spec says about fields. It never changes.
type rules struct {
	kinds  map[string]kind
	listed map[string]bool // the spec's features; empty lists them all
	decode point.Options
	// topIndex is the highest i for which the spec may speak of x<i>.
	topIndex int
	// textbook is set where a text gives only its words, in lower case.
	textbook bool
	novelty  bool
}

func newRules(spec wire.Spec) *rules {
	r := &rules{kinds: map[string]kind{}, listed: map[string]bool{}, decode: point.Options{Label: spec.Label, ID: spec.ID}}
	r.textbook = spec.Preset == online.Textbook
	r.decode.Unlabelled = spec.Preset == online.Novelty
	r.novelty = spec.Novelty || r.decode.Unlabelled
	for _, name := range spec.Features {
		r.listed[keyOf(name)] = true
		r.decode.Keep, r.topIndex = r.keeps, math.MaxInt32
	}
	// In order, so that two spellings of one name have the same winner every time.
	for _, name := range slices.Sorted(maps.Keys(spec.Fields)) {
		k := kindNamed(spec.Fields[name])
		r.kinds[keyOf(name)] = k
		r.topIndex = max(r.topIndex, indexOf(keyOf(name)))
		switch k {
		case ignored:
			r.decode.Keep = r.keeps
		case text, category:
			r.decode.Text = r.holdsText
		case timed:
			r.decode.Text, r.decode.Time = r.holdsText, r.holdsTime
		}
	}
	if !r.empty() {
		r.decode.Listed = r.lists
	}
	return r
}

// lists reports whether the spec speaks of a field by its own name.
func (r *rules) lists(name string) bool {
	var buf [2 * maxName]byte
	key := view(appendKey(buf[:0], name))
	return r.listed[key] || r.kinds[key] != undecided
}

func (r *rules) empty() bool { return len(r.kinds)+len(r.listed) == 0 }

// kind returns the kind that the spec gives a field. The longest name wins.
func (r *rules) kind(key string) kind {
	if r.empty() {
		return undecided
	}
	k, listed := undecided, len(r.listed) == 0
	for ; key != ""; key = parent(key) {
		if k == undecided {
			k = r.kinds[key]
		}
		listed = listed || r.listed[key]
	}
	if !listed {
		return ignored
	}
	return k
}

// kindOfName is kind for any spelling, such as that of a key which format 1 stored.
func (r *rules) kindOfName(name string) kind {
	if r.empty() {
		return undecided
	}
	var buf [2 * maxName]byte
	return r.kind(view(appendKey(buf[:0], name)))
}

func (r *rules) keeps(name string) bool { return r.kindOfName(name) != ignored }

func (r *rules) holdsText(name string) bool {
	k := r.kindOfName(name)
	return k == text || k == category || k == timed
}

func (r *rules) holdsTime(name string) bool { return r.kindOfName(name) == timed }

// verbatim reports whether a number or a boolean is a word as written, such as
// 01234 or true. Rows keep that text only for a field that the spec calls text,
// so in any other it is spelled from the value, whatever the form.
func (r *rules) verbatim(c *cell) bool {
	whole := c.text != "" && leadingDigits(c.text) == len(c.text)
	return (whole || c.value == point.Bool) && r.kindOfName(c.key) != undecided
}

// listOf returns the list that key is a numbered member of, if the spec makes
// that list a category: [3,7] under tags then gives tags=3 and tags=7.
func (r *rules) listOf(key string) (string, bool) {
	list := parent(key)
	if list == "" || r.kinds[list] != category {
		return "", false
	}
	member := key[len(list)+1:]
	return list, member != "" && leadingDigits(member) == len(member)
}

func parent(key string) string {
	return key[:max(0, strings.LastIndexByte(key, '.'))]
}
