package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/margin/margin/client"
	"github.com/margin/margin/point"
)

// A format is a way to write a point on one line, and the extension of such a file.
type format string

const (
	asJSON       format = "jsonl"
	asCSV        format = "csv"
	asLIBSVM     format = "libsvm"
	asVW         format = "vw"
	asVWQuestion format = "vwq" // without the label, or VW would learn it
)

// bulk is the format in which such points are usually kept.
func (s shape) bulk() format {
	if s.kind == sparse {
		return asLIBSVM
	}
	return asCSV
}

// lines is text, and where each line of it starts and the last one ends.
type lines struct {
	data   []byte
	starts []int
}

func (l lines) span(from, to int) []byte { return l.data[l.starts[from]:l.starts[to]] }

func (l lines) line(i int) []byte { return l.span(i, i+1) }

func (d *dataset) text(f format) lines {
	l, done := d.texts[f]
	if !done {
		l.starts = []int{0}
		for i := range d.points {
			l.data = append(d.appendPoint(l.data, f, i), '\n')
			l.starts = append(l.starts, len(l.data))
		}
		d.texts[f] = l
	}
	return l
}

func (d *dataset) file(f format) string {
	if d.files[f] == "" {
		d.files[f] = filepath.Join(work, d.id+"."+string(f))
		file := must(os.Create(d.files[f]))
		must(file.Write(d.header(f)))
		must(file.Write(d.text(f).data))
		check(file.Sync()) // or the system would write it out while a side is timed
		check(file.Close())
	}
	return d.files[f]
}

func (d *dataset) header(f format) (header []byte) {
	switch {
	case f != asCSV:
		return nil
	case d.kind == words:
		return []byte("text,label\n")
	}
	for j := range d.width {
		header = append(strconv.AppendInt(append(header, 'x'), int64(j+1), 10), ',')
	}
	return append(header, "label\n"...)
}

// batchBytes is the size of message that the Go client sends.
const batchBytes = 256 << 10

// batches cuts the text into messages of at most so many points.
func (d *dataset) batches(f format, most int) (messages []client.Message) {
	l, form := d.text(f), map[format]point.Format{asJSON: point.JSON, asCSV: point.CSV, asLIBSVM: point.LIBSVM}[f]
	size, header := min(most, batchBytes*d.points/len(l.data)), d.header(f)
	if d.kind == dense {
		header = nil // VW's have no names either
	}
	for from := 0; from < d.points; from += size {
		messages = append(messages, client.Message{Format: form, Data: slices.Concat(header, l.span(from, min(from+size, d.points)))})
	}
	return messages
}

func (d *dataset) appendPoint(dst []byte, f format, i int) []byte {
	var before, after string
	switch label := d.label(i); f {
	case asJSON:
		before, after = [...]string{dense: `{"x":[`, sparse: `{"x":{`, words: `{"text":"`}[d.kind], `]}"`[d.kind:d.kind+1]+`,"label":`+label+"}"
	case asCSV:
		after = "," + label
	case asLIBSVM:
		before = label + " "
	case asVW:
		before = label + " | "
	case asVWQuestion:
		before = "| "
	}
	separator := byte(' ')
	if (f == asJSON || f == asCSV) && d.kind != words {
		separator = ','
	}
	dst = append(dst, before...)
	for j := range d.width {
		dst = append(d.appendFeature(dst, f, i, j), separator)
	}
	return append(dst[:len(dst)-1], after...)
}

func (d *dataset) appendFeature(dst []byte, f format, i, j int) []byte {
	switch {
	case d.kind == words:
		return appendWord(dst, d.indices(i)[j])
	case d.kind == sparse && f == asJSON:
		dst = append(strconv.AppendInt(append(dst, `"f`...), int64(d.indices(i)[j]), 10), `":`...)
	case d.kind == sparse:
		dst = append(strconv.AppendInt(dst, int64(d.indices(i)[j]), 10), ':')
	case f == asLIBSVM:
		dst = append(strconv.AppendInt(dst, int64(j+1), 10), ':')
	case strings.HasPrefix(string(f), string(asVW)):
		dst = append(dst, ':') // VW reads features quickest where they have no names
	}
	return strconv.AppendFloat(dst, d.vector(i)[j], 'f', -1, 64)
}

// appendWord spells a number in syllables, so that common words are short.
func appendWord(dst []byte, n int32) []byte {
	const consonants, vowels = "bdfgklmprstvz", "aeiou"
	for ; n > 0; n /= int32(len(consonants) * len(vowels)) {
		dst = append(dst, consonants[int(n)%len(consonants)], vowels[int(n)%len(vowels)])
	}
	return dst
}
