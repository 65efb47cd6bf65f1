package point

import (
	"slices"
	"strings"
)

// Format is a way of writing points.
type Format string

// The formats. CSV stands for rows with any separator, which the decoder finds.
const (
	JSON     Format = "json"
	CSV      Format = "csv"
	TSV      Format = "tsv"
	LIBSVM   Format = "libsvm"
	ARFF     Format = "arff"
	FastText Format = "fasttext"
	Binary   Format = "binary"
)

// ContentType is the value of the Content-Type header that names f.
func (f Format) ContentType() string {
	switch f {
	case JSON:
		return "application/json"
	case CSV:
		return "text/csv"
	case TSV:
		return "text/tab-separated-values"
	case LIBSVM:
		return "text/x-libsvm"
	case ARFF:
		return "text/x-arff"
	case FastText:
		return "text/x-fasttext"
	case Binary:
		return "application/x-margin-frame"
	}
	return ""
}

// FormatOf returns the format that a Content-Type names. Where it is empty, or
// says only "text" or "bytes", the start of data decides.
func FormatOf(contentType string, data []byte) (Format, error) {
	if contentType == "" {
		return sniff(view(data)), nil
	}
	name, _, _ := strings.Cut(contentType, ";")
	name = Fold(name)
	name = name[strings.LastIndexAny(name, "/+")+1:]
	switch strings.TrimPrefix(name, "x-") {
	case "json", "jsonl", "ndjson", "jsonlines":
		return JSON, nil
	case "csv":
		return CSV, nil
	case "tsv", "tab-separated-values":
		return TSV, nil
	case "libsvm", "svmlight":
		return LIBSVM, nil
	case "arff":
		return ARFF, nil
	case "fasttext":
		return FastText, nil
	case "margin-frame", "binary":
		return Binary, nil
	case "", "plain", "octet-stream":
		return sniff(view(data)), nil
	}
	return "", errorf("the Content-Type %s names no form of points; use %s, %s, %s, %s, %s, %s or %s", quote(contentType),
		JSON.ContentType(), CSV.ContentType(), TSV.ContentType(), LIBSVM.ContentType(), ARFF.ContentType(), FastText.ContentType(), Binary.ContentType())
}

// Options say how to read a message. The zero value reads labelled points in
// whatever format the first bytes show.
type Options struct {
	Format Format
	// Label names the label's field, by dotted path, or its column. A column of
	// rows without a header is named x1, x2 and so on. Empty means the usual rules.
	Label string
	// ID names the id's field or column in the same way. A point that lacks it may still have an "id".
	ID string
	// Unlabelled is for points to classify: a label is optional and never an error.
	Unlabelled bool
	// Foreign, with Unlabelled, is for events that were not written for margin and
	// may or may not have a label. Only the field that Label names gives it, a
	// field that Keep refuses has no meaning, and a new model's rows end in a label.
	Foreign bool
	// Width is the model's vector width, or 0 if unknown. With Unlabelled, a row
	// without a header has a label only if it has one cell more than this.
	Width int
	// LabelColumn is the column or field that gave the model its labels. It is
	// the label where present.
	LabelColumn string
	// Known, unless nil, is what the model knows of its points. Width then counts its Columns.
	Known *Known
	// IsClass, unless nil, reports whether a text names one of the model's classes.
	IsClass func(text string) bool
	// Keep, unless nil, chooses the named features to read. It is asked about
	// the columns of a header and about the whole dotted path of each value, not
	// about unnamed positions. What it refuses cannot be an error.
	Keep func(name string) bool
	// Text, unless nil, chooses the columns whose cells arrive as Fields with
	// their text as written, even where they spell a number, as 01234 does. It is
	// also asked about unnamed positions, as x1, x2 and so on.
	Text func(name string) bool
	// Time, unless nil, chooses those of the Text columns and fields that hold times.
	Time func(name string) bool
	// Listed, unless nil, reports whether the model's spec speaks of a name. A
	// column or field "importance" that it speaks of is no weight.
	Listed func(name string) bool
	// Stored marks a frame of points that were accepted before. Their labels and
	// texts are taken as they are.
	Stored bool
	// Ignore lists columns and fields to read as if they were not there, so that
	// none of them is taken as the label either. A name covers what is nested under it.
	Ignore []string
}

func (o *Options) ignores(name string) bool {
	return len(o.Ignore) > 0 && slices.ContainsFunc(o.Ignore, func(parent string) bool { return Covers(parent, name) })
}

func (o *Options) keeps(name string) bool {
	return (o.Keep == nil || o.Keep(name)) && !o.ignores(name)
}

func (o *Options) isText(name string) bool { return o.Text != nil && o.Text(name) }

// keepsWord reports whether a text that spells a missing value, as NA does, is a
// value all the same, because the spec makes its field a category or text.
func (o *Options) keepsWord(name, text string) bool {
	return o.isText(name) && trim(text) != "" && (o.Time == nil || !o.Time(name))
}

// chosen is the name that the options give the label, if any.
func (o *Options) chosen() string {
	if o.Label != "" {
		return o.Label
	}
	return o.LabelColumn
}

// meaning is wordOf under these options.
func (o *Options) meaning(name string) word {
	if o.ignores(name) {
		return plainWord
	}
	if chosen := o.chosen(); chosen != "" && (name == chosen || mayBeSame(name, chosen) && same(name, chosen)) {
		return chosenWord
	}
	w := wordOf(name)
	if o.ID != "" {
		if o.namesID(name) {
			return chosenIDWord
		} else if w == idWord && o.Listed != nil && o.Listed(name) {
			return plainWord
		}
	}
	if w >= importanceWord && o.isPlain(name, w) {
		return plainWord
	}
	return w
}

func (o *Options) namesID(name string) bool {
	return o.ID != "" && mayBeSame(name, o.ID) && same(name, o.ID)
}

// isPlain reports whether a word has lost its meaning. Otherwise a point that
// lacks its label would teach one of its features as a class.
func (o *Options) isPlain(name string, w word) bool {
	switch {
	case w == importanceWord:
		return o.Foreign && !o.keeps(name) || o.Listed != nil && o.Listed(name)
	case o.Foreign && o.Label != "":
		return true
	case w <= classWord && (o.Label != "" || o.Unlabelled && o.LabelColumn != ""):
		return true
	}
	return o.Known != nil && slices.ContainsFunc(o.Known.Features, func(feature string) bool { return same(feature, name) })
}

// startsSource reports whether rows are the first of a source, which give the model its width.
func (o *Options) startsSource() bool { return o.Foreign && o.Known == nil }
