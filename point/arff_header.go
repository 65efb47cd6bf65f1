package point

import (
	"slices"
	"strings"
)

// wideARFF is the most attributes of a sparse file whose rows are filled out
// with zeros and keep their names. Wider ones are read as LIBSVM is.
const wideARFF = 256

type attributeKind uint8

const (
	numericAttribute attributeKind = iota
	nominalAttribute
	stringAttribute
	dateAttribute
)

// An attribute is what an ARFF header declares of a column.
type attribute struct {
	column
	kind     attributeKind
	values   map[string]bool // of a nominal attribute
	first    string          // what a sparse row means by leaving the attribute out
	asNumber bool            // its values are read as numbers
	layout   string          // of a date, for [time.Parse]
	index    int32           // its place among the features, from 1
}

// An arff is the settled header of an ARFF file. Reading rows does not change it.
type arff struct {
	attributes []attribute
	// filled lists the attributes that a sparse row gives a value even by leaving them out.
	filled     []int
	wide       bool
	names      []string // of the features, unless wide
	labelName  string
	afterLabel int
	eol        byte
	start      int // where the rows start
	line       int
}

func looksLikeARFF(s string) bool {
	for eol := lineEnd(s); s != ""; {
		var line string
		line, s = cutLine(s, eol)
		if words := (arffWords{s: line}); words.more() {
			first, _ := words.next()
			return same(first, "@relation") || same(first, "@attribute")
		}
	}
	return false
}

// settleARFF reads the header that s starts with.
func settleARFF(s string, o *Options, m *memory) (*arff, *Error) {
	a := &arff{eol: lineEnd(s), line: 1}
	for rest, data := s, false; rest != ""; a.line++ {
		var line string
		a.start = len(s) - len(rest)
		line, rest = cutLine(rest, a.eol)
		words := arffWords{s: line}
		if !words.more() {
			continue
		}
		if data {
			if err := a.giveRoles(words.s[0] == '{', o, m); err != nil {
				return nil, err
			}
			return a, nil
		}
		switch keyword, _ := words.next(); Fold(keyword) {
		case "@relation":
		case "@data":
			data = true
		case "@attribute":
			if err := a.declare(&words); err != nil {
				return nil, err.at(a.line)
			}
		default:
			return nil, errorf("expected @attribute or @data in the ARFF header, but found %s", quote(trim(line))).at(a.line)
		}
	}
	return nil, ErrOnlyHeader
}

// javaDate translates the usual letters of Java's date patterns.
var javaDate = strings.NewReplacer("yyyy", "2006", "yy", "06", "MMMM", "January", "MMM", "Jan", "MM", "01", "M", "1", "dd", "02", "d", "2",
	"EEEE", "Monday", "EEE", "Mon", "HH", "15", "H", "15", "hh", "03", "h", "3", "mm", "04", "ss", "05", "SSS", "000",
	"a", "PM", "XXX", "Z07:00", "'Z'", "Z", "Z", "-0700", "'", "")

// declare reads the rest of an @attribute line.
func (a *arff) declare(words *arffWords) *Error {
	at := attribute{first: "0", asNumber: true}
	at.name, _ = words.next()
	if words.take('{') {
		at.kind, at.values = nominalAttribute, map[string]bool{}
		for !words.take('}') {
			value, quoted := words.next()
			if value == "" && !quoted {
				return errorf("the values of attribute %s have no closing }", quote(at.name))
			}
			if len(at.values) == 0 {
				at.first = value
			}
			// Two numbers say as much in one column as in two categories.
			v, kind := valueOf(value)
			at.values[value] = true
			at.asNumber = at.asNumber && (kind == Number || kind == Bool) && finite(v) && len(at.values) <= 2
		}
	} else {
		switch kind, _ := words.next(); {
		case slices.Contains([]string{"numeric", "real", "integer"}, strings.TrimRight(Fold(kind), "[(-.0123456789")):
		case same(kind, "string"):
			at.kind, at.first, at.asNumber = stringAttribute, "", false
		case same(kind, "date"):
			at.kind, at.first, at.asNumber, at.layout = dateAttribute, "", false, "2006-01-02T15:04:05"
			if pattern, _ := words.next(); pattern != "" {
				at.layout = javaDate.Replace(pattern)
			}
		default:
			return errorf("attribute %s has the type %s; only numeric, nominal, string and date attributes are read", quote(at.name), quote(kind))
		}
	}
	if len(a.attributes) == MaxFeatures {
		return tooManyFeatures()
	}
	a.attributes = append(a.attributes, at)
	return nil
}

// giveRoles gives each attribute the role that its name would have in a header.
func (a *arff) giveRoles(sparse bool, o *Options, m *memory) *Error {
	if len(a.attributes) == 0 {
		return errorf("the ARFF header has no @attribute").at(a.line)
	}
	a.wide = sparse && len(a.attributes) > wideARFF
	var t table
	for _, at := range a.attributes {
		// Among a vocabulary, id and class are words like any other.
		t.columns = append(t.columns, column{name: at.name, plain: a.wide && at.kind == numericAttribute})
	}
	// Weka's filter for text puts the class before the words.
	unnamed := len(a.attributes) - 1
	if sparse && a.attributes[0].kind == nominalAttribute && a.attributes[unnamed].kind == numericAttribute {
		unnamed = 0
	}
	if err := t.giveRoles(o, unnamed); err != nil {
		return err
	}
	if a.labelName = t.labelName; !a.wide {
		if err := t.checkNames(m); err != nil {
			return err
		}
		a.names, a.afterLabel = t.names, t.afterLabel
	}
	features, known := int32(0), o.Known.Kinds(true)
	for k := range a.attributes {
		at := &a.attributes[k]
		if at.column = t.columns[k]; at.role <= texts {
			features++
		}
		at.index = features
		if zero, _ := valueOf(at.first); a.wide {
			at.asNumber = at.asNumber && zero == 0
		} else if at.kind == nominalAttribute && known[Fold(at.name)] == Number {
			at.asNumber = true
		}
		at.asNumber = at.asNumber && at.role != texts
		if at.role != dropped && (!a.wide || at.role > texts) {
			a.filled = append(a.filled, k)
		}
	}
	return nil
}
