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
package load
