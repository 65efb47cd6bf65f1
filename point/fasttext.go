package point

import (
	"math"
	"strings"
	"unicode"
)

const fastTextMark = "__label__"

// cutFastTextLabel finds the first word of line that is marked as a label.
func cutFastTextLabel(line string) (before, label, after string) {
	for i := 0; ; {
		n := strings.Index(line[i:], fastTextMark)
		if n < 0 {
			return line, "", ""
		}
		start := i + n
		if i = start + len(fastTextMark); start > 0 && !isBlank(line[start-1]) {
			continue
		}
		end := len(line)
		if n := strings.IndexFunc(line[i:], unicode.IsSpace); n >= 0 {
			end = i + n
		}
		if end > i {
			return line[:start], line[i:end], line[end:]
		}
	}
}

// looksLikeFastText looks for a label in the first line, or at the start of one soon
// after it. It leaves __label__a,hello to be a row, and also TSV under a header.
func looksLikeFastText(s string) bool {
	line, _ := cutLine(s, '\n')
	if s = s[:min(len(s), len(line)+1024)]; !strings.Contains(s, fastTextMark) {
		return false
	}
	_, label, _ := cutFastTextLabel(line)
	if _, later, ok := strings.Cut(s, "\n"+fastTextMark); ok && label == "" && strings.IndexByte(s, '\t') < 0 {
		label = token(later[:indexAny(later, 0, '\n', '\n', '\n')], 0)
	}
	return label != "" && !strings.Contains(strings.TrimSuffix(label, ","), ",")
}

// fastText reads lines of text as rows of one column, which has the name of the model's, or "text".
func (b *Batch) fastText(s string, eol byte, number int, o *Options, skip func(*Error)) *Error {
	t, name := &b.mem.table, "text"
	if columns := o.columns(); len(columns) == 1 {
		name = columns[0].Name
	}
	t.names = append(t.names[:0], name)
	b.Columns = t.names
	return b.eachLine(s, eol, number, 0, skip, func(p *Point, line string) *Error {
		m := &b.mem
		from := m.mark()
		text, label, rest := cutFastTextLabel(line)
		if label == "" && !o.Unlabelled {
			return errorf("the line has no word that starts with %s; give it one", fastTextMark)
		}
		b.setLabel(p, strings.TrimSuffix(label, ","), o)
		var pieces []string // of text after the first
		text = trim(text)
		for rest != "" {
			before, other, after := cutFastTextLabel(rest)
			if other != "" && other != label && !o.Unlabelled {
				return errorf("found the labels %s and %s, but a point has one label; keep one", quote(label), quote(other))
			}
			if rest = after; text == "" {
				text = trim(before)
			} else if before = trim(before); before != "" {
				pieces = append(pieces, before)
			}
		}
		if len(pieces) > 0 {
			text += " " + strings.Join(pieces, " ")
		}
		m.values, p.Untyped = push(m.values, math.NaN()), true
		if f := (Field{Name: name, Kind: Text, Text: text}); f.Text != "" {
			if err := m.addField(&f, o); err != nil {
				return err
			}
		}
		return b.end(p, from, len(line), o)
	})
}
