package web

import (
	"cmp"
	"slices"

	"github.com/margin/margin/online"
)

// maxConfused is the most rows and columns of the confusion matrix.
const maxConfused = 12

type confusion struct {
	Classes []name    `json:"classes"`
	Counts  [][]int64 `json:"counts"` // true × answered
	// Merged counts the rarest classes, which share the last row and column. The cell where
	// those meet counts only the wrong answers among them, and MergedRight the right ones.
	Merged      int   `json:"merged"`
	MergedRight int64 `json:"merged_right"`
}

func newConfusion(info online.Info) (c confusion) {
	byCount := make([]int, len(info.PerClass))
	for i := range byCount {
		byCount[i] = i
	}
	slices.SortStableFunc(byCount, func(a, b int) int { return cmp.Compare(info.PerClass[b].Count, info.PerClass[a].Count) })
	kept := byCount
	if len(kept) > maxConfused {
		kept, c.Merged = kept[:maxConfused-1], len(kept)-(maxConfused-1)
	}
	slices.Sort(kept)
	c.Classes = abbreviate(kept, func(class int) string { return info.Classes[class].String() }, classLetters)
	place := slices.Repeat([]int{len(kept)}, len(byCount))
	for i, class := range kept {
		place[class] = i
	}
	size := min(len(byCount), maxConfused)
	for range size {
		c.Counts = append(c.Counts, make([]int64, size))
	}
	for truth, row := range info.Confusion {
		for answered, n := range row {
			if truth == answered && place[truth] == len(kept) {
				c.MergedRight += n
			} else {
				c.Counts[place[truth]][place[answered]] += n
			}
		}
	}
	return c
}
