package point

import (
	"slices"
	"strconv"
	"strings"
)

// Known is what a model knows of its points. It decides how rows
// without a header are read, where a new model has only the rows to go by.
type Known struct {
	// Columns are the positions of a bare vector.
	Columns []Column
	// AfterLabel is how many of Columns stood after the label in the model's first row.
	AfterLabel int
	// Features lists those of "label", "class" and "target" that are features of
	// the model, and so never give the label.
	Features []string
}

// A Column is one position of a model's bare vectors.
type Column struct {
	Name string
	// Kind is [Number], [Text] if the column has held any, [Item] for a category or
	// a time, or [Missing] if it has had no value yet.
	Kind Kind
}

// Has reports whether some column is of the kind.
func (k *Known) Has(kind Kind) bool {
	return k != nil && slices.ContainsFunc(k.Columns, func(c Column) bool { return c.Kind == kind })
}

// Kinds returns the kind of each column: by its name after [Fold] for points that
// name their columns, else by x1, x2 and so on.
func (k *Known) Kinds(named bool) map[string]Kind {
	kinds := map[string]Kind{}
	for i := 0; k != nil && i < len(k.Columns); i++ {
		if kinds[Fold(k.Columns[i].Name)] = k.Columns[i].Kind; !named {
			kinds["x"+strconv.Itoa(i+1)] = k.Columns[i].Kind
		}
	}
	return kinds
}

func (o *Options) columns() []Column {
	if o.Known == nil {
		return nil
	}
	return o.Known.Columns
}

func (o *Options) afterLabel() int {
	if o.Known == nil {
		return 0
	}
	return o.Known.AfterLabel
}

func (o *Options) isClass(text string) bool { return o.IsClass != nil && o.IsClass(text) }

// endsInText reports whether a cell past the model's width may be the rest of a text.
func (o *Options) endsInText() bool {
	columns := o.columns()
	return o.Unlabelled && len(columns) > 0 && columns[len(columns)-1].Kind == Text
}

// startsWithText reports whether a row that looks like a title or a comment may be a point.
func (o *Options) startsWithText() bool {
	columns := o.columns()
	return len(columns) > 0 && columns[0].Kind >= Text
}

// needsSample reports whether even a first row of bare numbers needs a closer look.
func (o *Options) needsSample() bool {
	columns := o.columns()
	return len(columns) > 0 && (o.Known.AfterLabel > 0 || o.endsInText() || columns[0].Name != "" && isDigit(columns[0].Name[0]))
}

// labelPlace returns where a bare row of n cells has its label, or n if it has none.
func (o *Options) labelPlace(n int) int {
	if n != len(o.columns())+1 {
		return n
	}
	if isPosition(o.Label) {
		for k := range min(n, len(positions)) {
			if positions[k] == o.Label {
				return k
			}
		}
	}
	return n - 1 - o.afterLabel()
}

// namesSought bounds the columns that a name out of its place is compared with,
// so that a wide row costs no more than its width.
const namesSought = 64

// namesColumns is isHeader for a model that has columns: the row must look more
// like their names than like their values.
func (t *table) namesColumns(s string, i int, o *Options, m *memory) bool {
	columns, below := o.columns(), t.sample[i+1:]
	e := t.weigh(s, t.sample[i], below, o, m)
	cells := t.split(s, t.sample[i], m)
	for k := len(cells) - 1; k >= 0 && (len(o.Ignore) > 0 || o.ID != ""); k-- {
		if name := m.position(k); o.ignores(name) || o.namesID(name) {
			cells = slices.Delete(cells, k, k+1)
		}
	}
	label := o.labelPlace(len(cells))
	names, values, numbered := 0, 0, 0
	for k, text := range cells {
		var column Column
		if k > label {
			column = columns[k-1]
		} else if k < min(label, len(columns)) {
			column = columns[k]
		}
		isName := func(c Column) bool { return same(c.Name, text) }
		known := isName(column) || slices.ContainsFunc(columns[:min(len(columns), namesSought)], isName)
		w := o.meaning(text)
		switch _, kind, _ := m.cellValue(text, markUnknown); {
		case text == "":
		case kind != Text && (known || w == chosenWord):
			numbered++
		case kind != Text:
			values++
		case known, w >= idWord && w != yWord:
			names++
		case IsPlaceholder(text):
			values++
		case len(below) == 0 || e.recurs:
		case column.Kind == Number, k == label && !o.Unlabelled && e.lastOverNumber && o.afterLabel() == 0:
			names++
		}
	}
	if label < len(cells) && o.isClass(cells[label]) { // unless the label's column is named after one
		return same(cells[label], o.chosen()) && names+numbered == len(cells) && (names > 0 || len(below) > 0)
	}
	// Names that are numbers, such as years, count only if no value stands among them.
	if e.sure || names > values || values == 0 && numbered >= len(columns) && len(below) > 0 {
		return true
	}
	// Single words that never come again, above known classes, are other names or a new class.
	if !o.Unlabelled && e.numbers == 0 && !e.recurs && len(below) > 2 && !slices.ContainsFunc(cells, hasSpace) {
		classes, _ := t.classesAt(s, label, o, m)
		t.guessed = classes == len(below)
	}
	return t.guessed
}

func hasSpace(text string) bool { return strings.IndexByte(text, ' ') >= 0 }

// classesAt counts the rows of the sample whose cell k is a class or is missing.
func (t *table) classesAt(s string, k int, o *Options, m *memory) (classes, missing int) {
	for _, r := range t.sample {
		switch cells := t.split(s, r, m); {
		case k >= len(cells):
		case isMissing(cells[k]):
			missing++
		case o.isClass(m.plainLabel(cells[k], t.mark)):
			classes++
		}
	}
	return classes, missing
}

// isLines reports whether the sample is texts to classify, one a line, in which
// separators are only punctuation.
func (t *table) isLines(s string, width int, o *Options, m *memory) bool {
	if !o.endsInText() || len(o.columns()) != 1 || len(o.Ignore) > 0 || t.sep == '\t' && width > 1 {
		return false
	}
	classes, missing := t.classesAt(s, o.labelPlace(2), o, m)
	return t.sep == ' ' || width != 2 || classes+missing < len(t.sample)
}

// checkLabelPlace refuses bare rows whose label, by the model's classes, is not
// in the cell that the model's first row had it in.
func (t *table) checkLabelPlace(s string, o *Options, m *memory) *Error {
	label, last := t.labelColumn(), len(t.columns)-1
	if label < 0 || o.IsClass == nil || len(t.columns) != len(o.columns())+1 || same(m.position(label), o.Label) ||
		label == last && !o.endsInText() {
		return nil
	}
	classes, missing := t.classesAt(s, label, o, m)
	atEnd, _ := t.classesAt(s, last, o, m)
	switch {
	case classes+missing < atEnd:
		return errorf("the model's rows have their label in cell %d, but these seem to have it last; move it, or add a header", label+1)
	case classes+missing == 0 && o.endsInText() && t.sep != '\t':
		return errorf("the row has one cell more than the model takes, and cell %d is not a class; put quotes around text that holds %s, or leave the label out",
			label+1, quote(string(rune(t.sep))))
	}
	return nil
}

func (t *table) labelColumn() int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.role == labels })
}

// nestedLabel is the name that a value nested in JSON must have to be the label.
func (o *Options) nestedLabel() string {
	if o.Label == "" && strings.IndexByte(o.LabelColumn, '.') > 0 {
		return o.LabelColumn
	}
	return o.Label
}
