// Package features binds decoded points to a model's dense columns and sparse
// slots.
//
// A point passes three steps. Inspecting matches its values to fields and
// finds any fault. Extending records what is new in it: fields, kinds, columns.
// Gathering turns the values into an [online.Point]. [Binder.Check] extends
// a draft that it throws away, and [Binder.Read] extends nothing.
//
// One writer calls [Binder.Check], [Binder.Abandon], [Binder.Bind], [Binder.BindRoutine]
// and a Save of changes. Every other method may run beside the others, and beside the first two.
//
// docs/features.md is the users' guide. The rules below are the finer ones.
//
// # Kinds
//
// Until a field's count of numbers and texts is decided, no text is refused: text
// gives words, and a number is a number while numbers lead. The count goes point by
// point, so it does not depend on how points are split into messages. What was
// outvoted stays, as a column of zeros or a few words. A number field that had one
// text among its first values goes on taking that one, and with several it takes any.
//
// Rows that come together are held to more, so that a small model learns no junk:
//
//   - After 4 to 20 rows, a column that has had only numbers, at least 4, is a number for good.
//   - So is every column of numbers in a model's first file, if that has 2 rows or more,
//     is under 128 KiB, and has no column that mixes numbers and text.
//   - A message of 4 rows or more is refused if it brings the first text to a column of
//     numbers, and the count then has 4 numbers for each text.
//
// A Unix time within 10⁸ seconds of 1970 is refused, since it is more likely a year,
// a spreadsheet's day number or a stand-in 0.
//
// # Text
//
// Characters are code points, and a mark stays with the character before it. The parts
// of a word that starts in Hangul are its first 1 and 2 syllables. Only a word of
// letters and marks has parts, and not a letter that is a word by itself. No pair is
// longer than 64 bytes, or holds the word = or a run of #, which has at most 20. A word
// of over 64 bytes has no parts. A value with no word in it, such as :), is one word.
// A value that is a single word adds no new part to the model, but has those it knows.
// A name of over 128 bytes, or a word or category of over 64, is cut and ends in a hash.
//
// The textbook preset takes words alone. It puts them in lower case without folding,
// and drops the marks after a letter or symbol that is a word by itself.
//
// A model that was stored in format 1 keeps its features, under their names in lower
// case. A run between spaces gives the words that textbook would make of it, if the
// model had them all. Any other spelling is folded, and finds the feature of that
// name, or else the first whose name folds to it.
//
// # Positions and names
//
// The form of a model's first point decides what the other forms mean to it:
//
//   - After a bare vector or row, others must have the same width. A header of that
//     width names the positions, for good if it is learned.
//   - After a header, a bare row has its order and width, text columns included.
//   - After a record, a bare row has its order if that was alphabetical, with f2 before
//     f10, and is otherwise an error.
//   - After LIBSVM, a bare row must reach the highest column, and then fixes the width.
//
// After a header or a record, a header with no known name is an error, and a record
// adds fields. These are errors too, because the result would look sound and be wrong:
// a classify with none of the model's fields, where the model has always had some
// column or has just one text field; index 0 where the model's positions start at 1;
// and rows whose label would come from a column that the model knows as a feature.
//
// # Columns and slots
//
// Every point costs a step for each column, so columns are kept in proportion to a
// point's size. Every number of the first point gets one. A later field does while the
// model has fewer than 64 + 4n, for a point of n numbers, unless it looks like a flag
// or a count. A LIBSVM point whose highest index is at most 64 + 4n makes columns of
// all indices up to that one; after the first with a higher index, new ones get slots.
// Past 65,536 fields, a new one teaches through slots, as the kind that each value shows.
//
// When 131,072 slots, and at least half of all, hold features that have come only once,
// a new feature takes one of those in turn. A feature that has come twice keeps its
// slot, as does every LIBSVM index, until the model is at its limit and under a quarter
// of its slots hold one-off features. Then those that have not come lately go too.
// Once a point with a new pair of words has reused a slot, a pair gets one only if it
// comes again before about 262,144 other pairs have.
package features
