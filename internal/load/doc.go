// Package load reads files of points for learn, classify, eval and fit. It
// settles a file's form once, decodes on several cores, and hands out batches in
// order, in bounded memory. The path "-" is standard input.
//
// There are three ways in:
//
//   - [Stream] reads a file once, in order, for classify and eval. From a pipe it
//     hands over points as they arrive.
//   - [Open] checks whole files and returns a [Set], for learn. [Set.Frames] and
//     [Set.Each] then make any number of passes without parsing text again.
//   - [FirstPass] is Open and one Each for fit, but it learns a large file while
//     reading it, and starts again if the file proves to be sorted by class.
//
// Open and FirstPass give the same points in the same order. Both shuffle points
// that are sorted by class, and refuse labels that look like a regression target
// or an id.
//
// Except as [Stream] says, callbacks run on the caller's goroutine, and a batch
// is valid only during the call that receives it, and must not be changed. Errors
// name the file and are ready to print; a callback's [*point.Error] gets the
// file's name too, where it is known.
//
// # How a file is judged
//
// Unless the model has had text in a column, text in it is a bad point even in the
// first rows: where the column starts with a number and most of its first 20 values are
// numbers, or starts with text and the first 128 KiB have 20 numbers in it for each
// text, or 3 for a single one. An error offers --skip-bad only if at least half of
// the points around it are good.
//
// For JSON, the model's columns are the fields that all its points had, and the first
// 128 KiB decide which are absent. A renaming further on is refused where the last 10
// points of a stretch of that size show it.
//
// Labels are no classes if there are over 1,000, or if all are numbers and either over
// 20 have a fraction, or 4 have and they are over 75% as many as the points. They are
// doubtful if there are 8 or more and over 75% as many as the points, or over 30
// numbers and over 25% as many.
//
// Points are sorted if class explains over half as much of their position as it would
// in a sorted file, and more than chance does. They are grouped with at most 4 blocks
// a class, or 16 that average 250 points, and at most a third of the changes of class
// that a random order has. The shuffle depends only on the number of points and on
// where each text column has its first two texts.
package load
