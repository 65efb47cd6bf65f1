package point

import "strings"

func (f *Form) cutJSON(s string) int {
	end := 0
	if !f.List {
		end = lastJSONBreak(s)
	}
	for i := end; i < len(s); {
		if s[i] != '{' && s[i] != '[' || opensList(s[i:]) {
			i++
			continue
		}
		size := valueSize(s[i:])
		if size == 0 {
			break
		}
		i += size
		end = i
	}
	return end
}

// lastJSONBreak finds the last line that starts a value right after another has
// ended. Within a value there would be a comma between them, so no scan from the
// start is needed, and a damaged line does not hide the ones after it.
func lastJSONBreak(s string) int {
	for end := len(s); ; {
		i := strings.LastIndexByte(s[:end], '\n')
		if i < 0 {
			return 0
		}
		before := strings.TrimRight(s[:i], " \t\r\n")
		if end = len(before); i+1 < len(s) && (s[i+1] == '{' || s[i+1] == '[') && end > 0 && (s[end-1] == '}' || s[end-1] == ']') {
			return i + 1
		}
	}
}

// part reads points and passes over the brackets and commas of lists around
// them, since a part may start or end anywhere in a list.
func (d *jsonDecoder) part(list bool, skip func(*Error)) *Error {
	for c := d.peek(); d.i < len(d.s); c = d.peek() {
		if c == ',' || c == ']' || opensList(d.s[d.i:]) {
			d.i++
			continue
		}
		start, line := d.i, d.line
		err := d.point()
		if err == nil {
			continue
		}
		d.i, d.line = start, line
		if skip == nil || !d.stepOver(list) {
			return d.b.refuse(err, nil)
		}
		_ = d.b.refuse(err, skip) // skip takes it
	}
	return nil
}

// stepOver moves past a bad point. In a list, it fails if it cannot tell where
// the point ends, since good ones would be lost with it.
func (d *jsonDecoder) stepOver(list bool) bool {
	if list {
		return d.skip() == nil
	}
	// A point that is cut short ends where the next one starts a line.
	s, end := d.s[d.i:], 0
	opens := func(i int) bool { return s[i] == '{' || s[i] == '[' }
	for {
		line, _ := cutLine(s[end:], '\n')
		if end += len(line) + 1; end >= len(s) || opens(end) || !opens(0) {
			break
		}
	}
	if end = min(end, len(s)); opens(0) {
		if size := valueSize(s[:end]); size > 0 {
			end = size
		}
	}
	d.line += strings.Count(s[:end], "\n")
	d.i += end
	return true
}
