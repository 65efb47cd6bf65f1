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
package point
