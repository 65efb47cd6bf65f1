package point

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/avx2"
)

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func skipBlanks(s string, i int) int {
	for i < len(s) && isBlank(s[i]) {
		i++
	}
	return i
}

// token returns the text from s[i] up to a blank or a comment.
func token(s string, i int) string {
	end := i
	for end < len(s) && !isBlank(s[end]) && s[end] != '#' {
		end++
	}
	return s[i:end]
}

func cutLine(s string, eol byte) (line, rest string) {
	if end := strings.IndexByte(s, eol); end >= 0 {
		return s[:end], s[end+1:]
	}
	return s, ""
}

// looksLikeLIBSVM looks past the first lines, which may have no features or be a title.
func looksLikeLIBSVM(s string) bool {
	eol := lineEnd(s)
	for lines := 0; s != "" && lines < 5; {
		var line string
		line, s = cutLine(s, eol)
		i := skipBlanks(line, 0)
		first := token(line, i)
		if first == "" {
			continue
		}
		i = skipBlanks(line, i+len(first))
		second := token(line, i)
		// Of labels that are listed as 1, 2, the last stands for all.
		for first[len(first)-1] == ',' && areNumbers(first) && areNumbers(second) {
			i = skipBlanks(line, i+len(second))
			first, second = second, token(line, i)
		}
		numbered := areNumbers(first)
		if isPair(second) {
			if third := token(line, skipBlanks(line, i+len(second))); numbered && third == "" || isPair(third) || isPair(first) {
				return true
			}
		} else if second == "" && isPair(first) {
			return true
		}
		if second != "" || !numbered || strings.IndexByte(first, ',') >= 0 {
			lines++
		}
	}
	return false
}

// areNumbers reports whether text is a number, or several with commas between them.
func areNumbers(text string) bool {
	if isShortNumber(text) {
		return true
	}
	for i := 0; ; {
		_, end := scanNumber(text, i, '.')
		if end == i || end < len(text) && text[end] != ',' {
			return false
		}
		if i = end + 1; i >= len(text) {
			return true
		}
	}
}

func isPair(text string) bool {
	index, value, ok := strings.Cut(text, ":")
	if !ok || index != "qid" && (index == "" || countDigits(index) < len(index)) {
		return false
	}
	_, kind := valueOf(value)
	return kind != Text
}

func (b *Batch) sparsePoint(p *Point, line string, o *Options) *Error {
	m := &b.mem
	from := m.mark()
	p.Sparse = true
	i := 0
	if label := token(line, 0); strings.IndexByte(label, ':') < 0 {
		if !o.Unlabelled && strings.IndexByte(label, ',') >= 0 {
			return errorf("found the labels %s, but a point has one label; keep one", quote(label))
		}
		b.setLabel(p, label, o)
		i = len(label)
	}
	if err := m.readPairs(line, i); err != nil {
		return err
	}
	if err := m.orderPairs(m.index[from.index:], m.values[from.values:]); err != nil {
		return err
	}
	return b.end(p, from, len(line), o)
}

func (m *memory) readPairs(line string, i int) *Error {
	for short := (sprint{}); ; {
		if i = skipBlanks(line, i); i == len(line) || line[i] == '#' {
			return nil
		}
		if n, k := len(m.values), len(m.index); len(line)-i >= atOnce && short.due(n) {
			values, index := grow(m.values, atOnce), grow(m.index, atOnce)
			read, size := avx2.ScanPairs(values[n:n+atOnce], index[k:k+atOnce], line[i:])
			m.values, m.index, i = values[:n+read], index[:k+read], i+size
			short.note(n, read, atOnce)
			continue
		}
		j, index := i, 0
		if i+8 <= len(line) { // with no branch on how many digits the index has
			w, stops := digitBytes(load64(line[i:]))
			j, index = i+firstStop(stops), int(sumDigits(w, firstStop(stops)))
		}
		for ; j < len(line) && isDigit(line[j]); j++ {
			index = index*10 + int(line[j]-'0')
		}
		if uint(j-i-1) < 9 && j < len(line) && line[j] == ':' {
			v, end := scanNumber(line, j+1, '.')
			if end > j+1 && finite(v) && (end == len(line) || isBlank(line[end])) {
				m.index, m.values, i = push(m.index, int32(index)), push(m.values, v), end
				continue
			}
		}
		text := token(line, i)
		if err := m.oddPair(text); err != nil {
			return err
		}
		i += len(text)
	}
}

// oddPair reads whatever is not a short index and a plain number.
func (m *memory) oddPair(text string) *Error {
	name, value, ok := strings.Cut(text, ":")
	if ok && strings.EqualFold(name, "qid") {
		return nil
	}
	v, kind := valueOf(value)
	if !ok || name == "" || countDigits(name) < len(name) || value == "" || kind == Text {
		return errorf("expected a LIBSVM feature such as 3:0.5, but found %s", quote(text))
	}
	index, err := strconv.ParseInt(name, 10, 32)
	switch {
	case err != nil:
		return limitf("the index %s is greater than %d", quote(name), math.MaxInt32)
	case kind == Missing:
		v = math.NaN()
	case !finite(v):
		return infiniteField(name)
	}
	m.index, m.values = push(m.index, int32(index)), push(m.values, v)
	return nil
}

type pair struct {
	index int32
	value float64
}

// orderPairs sorts a sparse point by index, and refuses an index that repeats.
func (m *memory) orderPairs(index []int32, values []float64) *Error {
	rising := 1
	for rising < len(index) && index[rising-1] < index[rising] {
		rising++
	}
	if rising >= len(index) {
		return nil
	}
	m.pairs = m.pairs[:0]
	for i := range index {
		m.pairs = append(m.pairs, pair{index[i], values[i]})
	}
	slices.SortFunc(m.pairs, func(a, b pair) int { return cmp.Compare(a.index, b.index) })
	for i, p := range m.pairs {
		if i > 0 && p.index == index[i-1] {
			return errorf("the index %d comes twice; give it once", p.index)
		}
		index[i], values[i] = p.index, p.value
	}
	return nil
}
