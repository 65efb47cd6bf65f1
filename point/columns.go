package point

import (
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unnamedColumns gives roles to the columns of rows without a header.
func (t *table) unnamedColumns(width int, o *Options, m *memory) *Error {
	label, features := -1, 0
	for k := range width {
		col := column{name: m.position(k)}
		if o.ignores(col.name) {
			col.role = dropped
		} else if o.namesID(col.name) {
			col.role = ids
		} else if features++; label < 0 || o.Label == "" || !same(t.columns[label].name, o.Label) {
			label = k
		}
		t.columns = append(t.columns, col)
	}
	t.needed = width
	chosen := label >= 0 && same(t.columns[label].name, o.Label)
	if full := o.Width > 0 && features == o.Width+1; label >= 0 && (!o.Unlabelled || full || o.startsSource() || chosen && o.Known == nil) {
		for after := o.afterLabel(); full && !chosen && after > 0; {
			if label--; t.columns[label].role == undecided {
				after--
			}
		}
		t.columns[label].role = labels
		if features == 1 {
			return errorf("a row needs features and a label, but this has one cell; separate cells with commas, tabs or semicolons").at(t.line)
		}
	}
	// A column is named by its place in the row. Where that is its place among the
	// features, or the row is laid out as the model's, the point needs no names.
	hasLabel := label >= 0 && t.columns[label].role == labels
	named := len(o.Ignore) > 0 || o.Known == nil && hasLabel && label < width-1
	n, known := 0, o.columns()
	for k := range t.columns {
		col := &t.columns[k]
		if col.role != undecided {
			continue
		}
		if named {
			t.names = append(t.names, col.name)
		} else if k > n {
			col.name = m.position(n)
		}
		if hasLabel && k > label {
			t.afterLabel++
		}
		if o.Text != nil && !named && n < len(known) {
			col.applyKind(known[n].Name, o)
		} else if o.Text != nil {
			col.applyKind(col.name, o)
		}
		n++
	}
	return nil
}

// namedColumns gives roles to the columns of a header.
func (t *table) namedColumns(s string, header row, o *Options, m *memory) *Error {
	for _, name := range t.headerNames(s, header, m) {
		if t.columns = append(t.columns, column{name: name}); name != "" {
			t.needed = len(t.columns)
		}
	}
	if err := t.giveRoles(o, len(t.columns)-1); err != nil {
		return err
	}
	return t.checkNames(m)
}

// giveRoles gives roles to columns by their names. If none names the label, it is
// the last feature up to the column unnamed.
func (t *table) giveRoles(o *Options, unnamed int) *Error {
	for k := range t.columns {
		// A data frame's index is saved without a name, and gets this one if read and saved again.
		if name := t.columns[k].name; name == "" || strings.HasPrefix(name, "Unnamed: ") || o.ignores(name) {
			t.columns[k].role = dropped
		}
	}
	if err := t.findLabel(o, unnamed); err != nil {
		return err
	}
	label := t.labelColumn()
	for k := range t.columns {
		col := &t.columns[k]
		if col.role == undecided && !o.keeps(col.name) {
			col.role = dropped
		}
		if col.role == undecided {
			if label >= 0 && k > label {
				t.afterLabel++
			}
			t.names = append(t.names, col.name)
			col.applyKind(col.name, o)
		}
	}
	return nil
}

// headerNames returns a name for each column, which is empty where there is none.
func (t *table) headerNames(s string, header row, m *memory) []string {
	counted := len(t.sample) > 0 && t.sample[0].used == header.width+1 && t.cell(s, t.sample[0].start).text == "1" &&
		(len(t.sample) == 1 || t.cell(s, t.sample[1].start).text == "2")
	names := t.split(s, header, m)
	if header.comment { // as NumPy writes a header
		if name := trim(names[0][1:]); name == "" && t.sep == ' ' {
			names = names[1:]
		} else {
			names[0] = name
		}
	}
	if counted && len(t.sample) > 1 { // R writes no cell above its row numbers
		t.cells = slices.Insert(names, 0, "")
		return t.cells
	}
	return names
}

func (t *table) findLabel(o *Options, unnamed int) *Error {
	label, last, best := -1, -1, plainWord
	for k := range t.columns {
		col := &t.columns[k]
		if col.role == dropped {
			continue
		}
		w := o.meaning(col.name)
		if col.plain && (w != chosenWord || label >= 0) {
			w = plainWord
		}
		switch {
		case w == idWord, w == chosenIDWord:
			col.role = ids
		case w == importanceWord:
			col.role = importances
		case w >= targetWord && w != yWord && (w > best || w == best && t.columns[label].plain):
			label, best = k, w
		case k <= unnamed:
			last = k
		}
	}
	switch {
	case o.Unlabelled && label < 0:
		return nil
	case label < 0 && o.Label != "":
		return errorf("there is no column %s to take the label from; the columns are %s", quote(o.Label), List(t.allNames())).in(o.Label)
	case label < 0 && last < 0:
		return errorf("there is no column to take the label from")
	case label < 0:
		label = last
	}
	t.columns[label].role, t.labelName = labels, t.columns[label].name
	return nil
}

func (t *table) allNames() (names []string) {
	for _, col := range t.columns {
		if col.name != "" {
			names = append(names, col.name)
		}
	}
	return names
}

var nameSeed = maphash.MakeSeed()

// checkNames refuses names that are too long or come twice. It sorts hashes,
// which costs no allocation, and compares names only where two are equal.
func (t *table) checkNames(m *memory) *Error {
	t.hashes = t.hashes[:0]
	for _, col := range t.columns {
		if col.role == dropped {
			continue
		}
		if err := checkName(col.name); err != nil {
			return err
		}
		m.scratch = m.scratch[:0]
		for _, r := range col.name {
			m.scratch = utf8.AppendRune(m.scratch, unicode.ToLower(r))
		}
		t.hashes = append(t.hashes, maphash.Bytes(nameSeed, m.scratch))
	}
	slices.Sort(t.hashes)
	if len(slices.Compact(t.hashes)) == len(t.hashes) {
		return nil
	}
	seen := map[string]bool{}
	for _, col := range t.columns {
		if col.role == dropped {
			continue
		}
		if seen[Fold(col.name)] {
			return errorf("two columns are named %s; rename one", quote(col.name)).in(col.name)
		}
		seen[Fold(col.name)] = true
	}
	return nil
}
