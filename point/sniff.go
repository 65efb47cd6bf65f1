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
	s = strings.TrimLeft(strings.TrimPrefix(s, byteOrderMark), " \t\r\n")
	switch {
	case s == "":
	case s[0] == '{' || s[0] == '[':
		return JSON
	case (s[0] == '%' || s[0] == '@') && looksLikeARFF(s):
		return ARFF
	case looksLikeFastText(s):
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
	case looksLikeVowpalWabbit(s):
		return errorf("this is in the format of Vowpal Wabbit, which is not read; convert it to %s", readable).ofForm()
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
	start := s[:min(len(s), 48)]
	likely := indexAny(start, 0, '{', '[', '%') < len(start) || strings.Contains(start, "eyJ") || strings.Contains(start, "W3si")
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

// vowpalWabbit matches a label, a weight and a tag, all optional, and then
// namespaces. In the last, a bar has several words or a name:value after it, as
// the label's cell of a row has not.
var vowpalWabbit = regexp.MustCompile(
	`^(?:[-+]?[\d.][-+\d.:,e]*(?: +[-+\d.:e]+)*(?: +[^\s|]*)?)?` +
		`(?:(?:\|[^\s|]+(?: +[^\s|]+)* +)*\|(?:[^\s|]+| +[^\s|]+)(?: +[^\s|]+)+|(?:\|[^|]* )*\|[^|]*[^\s|\d]\S*:[-+.\d]+[^|]*)$`)

func looksLikeVowpalWabbit(s string) bool {
	if strings.IndexByte(s[:min(len(s), 512)], '|') < 0 {
		return false
	}
	line := firstLine(s)
	bar := strings.IndexByte(line, '|')
	return (bar == 0 || bar > 0 && strings.IndexByte(line[:bar], ' ') > 0) && vowpalWabbit.MatchString(line)
}
