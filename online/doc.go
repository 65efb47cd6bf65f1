// Package online learns classifiers from a stream, one point at a time.
//
// A [Model] holds a few learners. [Model.Train] tests each of them on a point
// and then trains it, so [Model.Info] always has honest scores. A [Classifier]
// answers with the best of them, the champion. Features may be in any unit,
// and columns, slots and classes may appear at any time. [Model.MarshalBinary]
// and [Model.UnmarshalBinary] store a model. [SolveExact] finds the widest
// margin of a fixed set of points, such as a [Window] of recent ones.
//
// This package keeps the classes, the champion, the scores and the calibration,
// and decides when each point is learned, so that an odd run of labels does no
// harm. The learners are in the packages under it, which are not part of the API.
//
// There is no clock and no randomness: the same points in the same order give
// the same bits, with one version of the package on one architecture.
//
// The ways to get hurt:
//   - Nothing here locks. Readers may run together, but not beside a writer.
//   - Slots take memory up to the highest index, so hand them out from 0.
//   - A model keeps some raw points, and stores them, unless [Model.KeepPoints] forbids it.
package online
