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
//
// # Staying steady
//
// When one class comes in a run, its points wait, and the classes are learned in turn
// by their long-run shares. A class with none waiting replays one of about 512 recent
// points. Within its first 2,000 points a model also starts over now and then, with
// all of them in turn. A new class with under 5 points, and under 1 in 200, waits for
// its turn, since the label may be mistyped.
//
// When far more points are missed than is usual for their classes, up to 512 are set
// aside in doubt. If that passes, one is let in for each 100 later points. If it
// outlasts 350 points (an eighth of all, if fewer) they are learned, as are those of a
// class in doubt for the third time, each within 2,000 points of the last. Misses near
// the boundary, of a new class or all of one class are then learned at the usual pace.
// Other misses are a drift.
//
// Where no point may be kept, those of a run are learned as they come, and count for
// less the rarer their class is. Of those in doubt, one in 100 is learned at once.
//
// A learner becomes champion when it leads by three standard errors on the recent points
// that only one of the two got right, and by half a percentage point of recent accuracy.
// In a steady model the lead must last as long as doubt does.
package online
