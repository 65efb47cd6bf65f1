package online

import "github.com/margin/margin/internal/window"

// A Window keeps the latest points of a stream, such as for [SolveExact]. Its
// read methods are safe beside each other.
type Window struct{ kept window.Window }

// NewWindow returns a window of up to that many points, and of up to 512 bytes
// for each of them or 1 MiB, whichever is more. With 0 it keeps nothing.
func NewWindow(points int) *Window { return &Window{*window.New(points)} }

// Add keeps a copy of a point, unless it alone would overfill the window.
func (w *Window) Add(p Point, label Label) { w.kept.Add(&p, label) }

// Len returns how many points the window holds.
func (w *Window) Len() int { return w.kept.Len() }

// Samples returns a copy of the points, oldest first.
func (w *Window) Samples() []Sample { return w.kept.Samples() }
