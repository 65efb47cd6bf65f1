package plot

// RegionAt returns the class of the region at the axes' values, if it is in the frame.
func (s *Scene) RegionAt(x, y float64) (class int, ok bool) {
	for _, region := range s.Regions {
		if encloses(region.Outlines, XY{s.X.place(x), s.Y.place(y)}) {
			return region.Class, true
		}
	}
	return 0, false
}

// encloses reports whether a place is inside outlines, by the even-odd rule.
func encloses(outlines [][]XY, at XY) (inside bool) {
	for _, outline := range outlines {
		for i, a := range outline {
			b := outline[(i+1)%len(outline)]
			if (a[1] > at[1]) != (b[1] > at[1]) && at[0] < crossing(a, b, a[1]-at[1], b[1]-at[1])[0] {
				inside = !inside
			}
		}
	}
	return inside
}
