// Package point turns bytes into points and back: JSON, CSV and other rows,
// LIBSVM, ARFF, fastText's lines and the binary frame. It keeps no state between
// messages and gives no meaning to features; a model does that.
//
// [Batch.Decode] reads one message and [Batch.AppendFrame] writes one. Input
// that is too large for one message is read in parts through a [Form].
// [Vector], [Record] and [SparseVector] build points in Go.
//
// There are two ways to get hurt. A decoded batch points into the bytes it came
// from and into memory that its next decode reuses, so clone what you keep. And
// a [Point] written as a literal has importance 0, which teaches nothing.
//
// docs/points.md is the users' guide. The rules below are the finer ones.
//
// # Forms and values
//
// Without a Content-Type, text that starts with { or [ is JSON, lines of
// index:value are LIBSVM, ARFF, fastText and a frame are known by their marks, and
// anything else is rows. Every text form rounds a number to the nearest float64.
//
// JSON may have a bare NaN, as Python writes it, and nested arrays under x flatten
// into one vector. The id 3.0 is the id 3. Infinity is text as the string of a named
// JSON field, or in a column of text. A word for a missing value is a label if it is
// a listed class, and NA is a value in any field that holds text.
//
// Where the spec names the label, class and target are plain features, and a point
// that lacks the named field may still give label, except in a source. A name that
// the model has as a feature never gives the label. A number padded with zeros, such
// as 01 or 2.10, keeps its spelling as a label, and is a string in answers; a model
// of numeric classes that was stored in format 1 reads it as 1 or 2.1.
//
// # Rows
//
// The layout is found from the first 16 rows of a message, or up to 1,000 of a file,
// and from fewer where rows have over 256 cells. The separator is the one that gives
// most rows the same width. Lines end in LF, CRLF or CR. A byte-order mark, a rule of
// dashes under the header, separators at the end of a row, a column "Unnamed: 0" and
// R's row numbers are passed over. In a classify, an empty row gets an answer unless
// it is after the last point, and a message without a header has no title.
//
// Inner quotes are doubled, single quotes around a cell are dropped, and a stray quote
// is text. In TSV a quoted cell cannot hold both a tab and a line break; elsewhere a
// quote that is never closed is an error. Where two stray quotes make one cell of
// several rows, a file gets a note, and a message is refused if those lines' labels
// repeat or are classes. 1,234 is 1.234 if other cells have a decimal comma or the
// separator is a semicolon, and 1234 if they have a decimal point. Between semicolons,
// 1.234 is an error if no cell shows the mark and its column also has whole numbers.
//
// For a model that has columns, the first row is a header if more of its cells are
// names than numbers or missing values, or it has the label's name, but never if it
// has a class in the label's cell. Such a model refuses to learn rows that start with
// single words which never come again, above three or more rows of known classes.
//
// For a new model it is a header if it has a name such as label, or text above
// numbers, or text that never comes again in three or more rows. The last is a guess,
// unless the spec lists the classes. A file is read by that guess. A message is
// refused, or taken as points if a cell of its first row has four words or more.
//
// A row without a header that is one cell wider than the model has its label where
// the model's first row had it, and is refused if the classes are in the last cell
// instead. A model of one text column classifies such a row whole, unless a tab
// divides it or every row has a class in the label's cell. One whose last column of
// several is text refuses it in a classify, unless tabs divide it or some row has a
// class there.
//
// # LIBSVM, ARFF and fastText
//
// LIBSVM's pairs come in any order, with indices up to 2,147,483,647. qid: and #
// comments are passed over, and an index given twice is an error.
//
// ARFF's label is found as under a header; in a sparse file that starts with a nominal
// attribute and ends with a numeric one, it is the first. A nominal attribute is a
// number if it lists only two numbers or booleans, and a value that it does not list
// is an error. A date is text, or by its pattern a time if the spec says so, and a
// relational attribute is an error. What a sparse row leaves out is 0, the first
// nominal value, or missing. A sparse file of over 256 attributes stays sparse, with
// numbers x1, x2 and so on. The rows of a narrower sparse message may be filled out
// to 4,194,304 values.
//
// A fastText line is the column text, or the model's only column.
//
// All the dotted paths of a message may take 16 MiB plus 32 times its size.
package point
