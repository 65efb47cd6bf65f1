package point

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
)

const byteOrderMark = "\uFEFF"

// sniff returns the format that the start of s shows.
func sniff(s string) Format {
	if s != "" && s[0] == '{' {
		return JSON
	}
	if strings.HasPrefix(s, frameMagic) {
		return Binary
	}
	if s != "" && s[0]-'!' >= 94 {
		s = strings.TrimLeft(strings.TrimPrefix(s, byteOrderMark), " \t\r\n")
	}
	switch {
	case s == "":
	case s[0] == '{' || s[0] == '[':
		return JSON
	case (s[0] == '%' || s[0] == '@') && looksLikeARFF(s):
		return ARFF
	case strings.IndexByte(s[:min(len(s), 16<<10)], '_') >= 0 && looksLikeFastText(s):
		return FastText
	case strings.IndexByte(s, ':') >= 0 && looksLikeLIBSVM(s) && !looksLikeVowpalWabbit(s):
		return LIBSVM
	case strings.IndexByte(s, '\n') >= 0 && hasJSONLine(s):
		return JSON
	}
	return CSV
}

// hasJSONLine finds JSON under a comment or a title, which must be refused as
// JSON and not taken for rows.
func hasJSONLine(s string) bool {
	for range 5 {
		var line string
		line, s = cutLine(s, '\n')
		line = trim(line)
		rest := strings.TrimPrefix(line, "[")
		if line == "[" || line == "{" || strings.HasPrefix(rest, `{"`) && !strings.HasPrefix(rest, `{""`) {
			return true
		}
		if strings.IndexByte(line, '"') >= 0 {
			break // what follows may be inside a cell
		}
	}
	return false
}

const readable = "CSV, TSV, JSON, LIBSVM, ARFF or fastText's lines"

// otherFormat refuses what would be taken for rows but is in another format, by its name.
func otherFormat(s string, o *Options) *Error {
	if err := binaryFormat(s, o); err != nil {
		return err
	}
	switch {
	case isWrappedJSON(s) && !startsWithCell(s):
		return wrappedJSON(firstLine(s))
	case looksLikeVowpalWabbit(s), isTightVowpalWabbit(s, o):
		return errorf("this is in the format of Vowpal Wabbit, which is not read; convert it to %s. If these are rows, give them a header", readable).ofForm()
	case isPythonBytes(s):
		return errorf("found Python's b'…' around %s; send the bytes themselves, and not their str()", quote(firstLine(s))).ofForm()
	}
	return nil
}

func firstLine(s string) string {
	s = strings.TrimLeft(s[:min(len(s), 4096)], " \r\n")
	return trim(s[:indexAny(s, 0, '\n', '\r', '\r')])
}

// binaryFormat refuses archives, workbooks and other input that is not text, and also XML and HTML.
func binaryFormat(s string, o *Options) *Error {
	head := s[:min(len(s), 512)]
	hasNUL := strings.IndexByte(head, 0) >= 0
	// The library is asked only about what cannot be rows, since a row may start with any word.
	if hasNUL || !isText(head) || strings.HasPrefix(head, "<") && strings.HasSuffix(firstLine(s), ">") && !o.startsWithText() {
		if kind := mimetype.Detect([]byte(s[:min(len(s), 64<<10)])); kind.Extension() != "" && !isTextKind(kind) {
			return errorf("this is in the format %s (%s), which is not read; unpack or export it as %s", kind.Extension()[1:], kind, readable).ofForm()
		}
	}
	if hasNUL {
		return errorf("this has NUL bytes, so it is not UTF-8 text; give %s, saved as UTF-8", readable).ofForm()
	}
	return nil
}

// isText reports whether head is UTF-8, though its last character may be cut short.
func isText(head string) bool {
	for cut := 1; cut < utf8.UTFMax && head != "" && head[len(head)-1] >= utf8.RuneSelf; cut++ {
		if r, size := utf8.DecodeLastRuneInString(head); r != utf8.RuneError || size > 1 {
			break
		}
		head = head[:len(head)-1]
	}
	return utf8.ValidString(head)
}

// isTextKind reports whether a kind is one of text, other than XML and HTML.
func isTextKind(kind *mimetype.MIME) bool {
	for ; kind != nil && !kind.Is("text/xml") && !kind.Is("text/html"); kind = kind.Parent() {
		if kind.Is("text/plain") {
			return true
		}
	}
	return false
}

// jsonInWrapping matches JSON after at most one word and any quotes, as in "{\"a\":1}",
// b'[1,2]' and data={"a":1}, and JSON that is escaped for a URL or in Base64.
var jsonInWrapping = regexp.MustCompile(strings.NewReplacer("QUOTE", `(?:\\*["'\x60]|&quot;)`, "SPACE", `(?:\s|\\+[nrt])`).Replace(
	`^\s*(?:[^\s,;|"'{\[]{0,24} ?(?:b?QUOTE)*(?:\[|SPACE)*\{SPACE*QUOTE` +
		`|(?:\w*\(?(?:b?QUOTE)+)?\[[\[\s]*-?\d[-+.,\deE\s\[\]]*\](?:SPACE*QUOTE|\s*$)` +
		`|(?:\w+=)?(?i:(?:%5B)?%7B%22)` +
		`|"?(?:eyJ|W3si)[-\w+/]{8,}={0,2}"?(?:\s|$))`))

func isWrappedJSON(s string) bool {
	start, bare := s[:min(len(s), 48)], strings.TrimPrefix(s, `"`)
	likely := indexAny(start, 0, '{', '[', '%') < len(start) || strings.HasPrefix(bare, "eyJ") || strings.HasPrefix(bare, "W3si")
	return likely && jsonInWrapping.MatchString(s[:min(len(s), 64<<10)])
}

// startsWithCell reports whether s starts with a cell that another follows,
// which may hold JSON as it may any text.
func startsWithCell(s string) bool {
	for _, sep := range []byte("\t;,|") {
		d := dialect{sep: sep, eol: '\n'}
		var c cell
		if s[0] == '"' && d.quoted(s, 0, &c) > 0 || sep == '\t' {
			if c = d.cell(s, 0); !c.last && c.text != "" {
				return true
			}
		}
	}
	return false
}

func wrappedJSON(text string) *Error {
	return errorf("found JSON that is encoded twice or wrapped in other text: %s; send the JSON itself, encoded once, "+
		"with no quotes, b'…' or prefix around it", quote(text)).ofForm()
}

// vowpalWabbit matches what a row with bars hardly is: numbers for a label and a
// weight, a tag, and namespaces of which the last has several words or a
// name:value; or one word and a bar that has a space only before it.
var vowpalWabbit = regexp.MustCompile(
	`^(?:[-+]?[\d.][-+\d.:,e]*(?: +[-+\d.:e]+)* +[^\s|]*)?` +
		`(?:(?:\|[^\s|]+(?: +[^\s|]+)* +)*\|(?:[^\s|]+| +[^\s|]+)(?: +[^\s|]+)+|(?:\|[^|]* )*\|[^|]*[^\s|\d]\S*:[-+.\d]+[^|]*)$` +
		`|^[\w.+-]+ \|\w[^|,;\t]*$`)

// looksLikeVowpalWabbit looks at the first lines, up to one that may be a header.
func looksLikeVowpalWabbit(s string) bool {
	if strings.IndexByte(s[:min(len(s), 512)], '|') < 0 {
		return false
	}
	for range 5 {
		line := firstLine(s)
		if vowpalWabbit.MatchString(line) {
			return true
		}
		if _, end := scanNumber(line, 0, '.'); end == 0 && !strings.HasPrefix(line, "#") {
			break
		}
		_, s = cutLine(s, '\n')
	}
	return false
}

// tightVowpalWabbit matches a number, a bar, and namespaces of several words, of which the last
// is unlike a label: it has three words, or two of which the first is one letter, or a name:value.
var tightVowpalWabbit = regexp.MustCompile(
	`^[-+]?[\d.]+(?:\|[^|,;\t]* [^|,;\t]*)*\|(?:(?:[^\s|,;]* +){2,}[^\s|,;]+|\pL +[^\s|,;]+|[^|,;\t]*\pL\w*:[-+.\d]+[^|,;\t]*)$`)

// isTightVowpalWabbit finds 1|f a b. That is a row with bars where the model has its label first, or has such a class.
func isTightVowpalWabbit(s string, o *Options) bool {
	line := firstLine(s)
	bar := strings.LastIndexByte(line, '|')
	return bar > 0 && !o.Unlabelled && !isPosition(o.Label) && o.afterLabel() == 0 &&
		tightVowpalWabbit.MatchString(line) && !o.isClass(line[bar+1:])
}

// isPythonBytes reports whether the first line is all one b'…', as str makes of bytes.
func isPythonBytes(s string) bool {
	if !strings.HasPrefix(s, "b'") {
		return false
	}
	line := firstLine(s)[len("b'"):]
	return line != "" && strings.IndexByte(line, '\'') == len(line)-1
}
