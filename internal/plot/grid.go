package plot

import (
	"math"
	"slices"
)

// A grid is a field of curved scores, known at its nodes and traced between
// them by marching squares.
type grid struct {
	across, up int // counts of cells
	classes    int
	values     []float64 // for each node, row by row, the classes' scores
	best       []int     // for each node, the class that scores highest
}

// gridValues bounds a grid's size, by making it coarser for many classes.
const gridValues = 1 << 20

func newGrid(across, classes int, scores func(XY) []float64) *grid {
	across = min(across, int(math.Sqrt(float64(gridValues/classes))))
	g := &grid{across: across, up: across * 3 / 4, classes: classes}
	for row := 0; row <= g.up; row++ {
		for col := 0; col <= g.across; col++ {
			g.values = append(g.values, scores(g.place(node{col, row}))...)
		}
	}
	for scores := range slices.Chunk(g.values, classes) {
		g.best = append(g.best, rival(scores, -1))
	}
	return g
}

// A node is a corner of cells. A ring of nodes that no class wins lies just
// beyond the grid, placed on the frame's edge, so that every outline closes.
type node struct{ col, row int }

func (g *grid) place(n node) XY {
	return XY{min(max(float64(n.col)/float64(g.across), 0), 1), min(max(float64(n.row)/float64(g.up), 0), 1)}
}

func (g *grid) index(n node) (int, bool) {
	return n.row*(g.across+1) + n.col, n.col >= 0 && n.col <= g.across && n.row >= 0 && n.row <= g.up
}

func (g *grid) wins(class int, n node) bool {
	i, ok := g.index(n)
	return ok && g.best[i] == class
}

func (g *grid) at(i int) []float64 { return g.values[i*g.classes:][:g.classes] }

func (g *grid) scores(at XY) []float64 {
	i, _ := g.index(node{int(math.Round(at[0] * float64(g.across))), int(math.Round(at[1] * float64(g.up)))})
	return g.at(i)
}

// An exit is a step from a node that a class wins to a neighbour that it does not.
type exit struct{ in, out node }

// exitPlace returns where the class loses its lead along an exit.
func (g *grid) exitPlace(class int, e exit) XY {
	in, _ := g.index(e.in)
	out, ok := g.index(e.out)
	if !ok {
		return g.place(e.in)
	}
	winner := g.best[out]
	return crossing(g.place(e.in), g.place(e.out), g.at(in)[class]-g.at(in)[winner], g.at(out)[class]-g.at(out)[winner])
}

// next returns the following exit on a walk with the class on its left.
func (g *grid) next(class int, e exit) exit {
	forward := node{e.in.row - e.out.row, e.out.col - e.in.col}
	in, out := node{e.in.col + forward.col, e.in.row + forward.row}, node{e.out.col + forward.col, e.out.row + forward.row}
	switch {
	case !g.wins(class, in):
		return exit{e.in, in}
	case g.wins(class, out):
		return exit{out, e.out}
	default:
		return exit{in, out}
	}
}

func (g *grid) outlines(class int) (outlines [][]XY) {
	walked := map[exit]bool{}
	for i, best := range g.best {
		in := node{i % (g.across + 1), i / (g.across + 1)}
		// Every outline has an exit to the west somewhere.
		start := exit{in, node{in.col - 1, in.row}}
		if best != class || g.wins(class, start.out) || walked[start] {
			continue
		}
		var outline []XY
		for e := start; !walked[e]; e = g.next(class, e) {
			walked[e] = true
			outline = append(outline, g.exitPlace(class, e))
		}
		outlines = append(outlines, outline)
	}
	return outlines
}
