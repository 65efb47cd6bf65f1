package forest

import "github.com/margin/margin/online/learner"

func (f *forest) swap(a, b int) {
	f.renumber(func(class int) int {
		if class == a || class == b {
			return a + b - class
		}
		return class
	})
}

func (f *forest) removeClass(r learner.Removal) {
	if f.shape.Classes < 2 {
		f.clear()
		return
	}
	if r.Into == learner.NoClass {
		f.memory.refill(f.shape, r.Class)
		for g := range f.groves {
			f.groves[g].job.cancel()
			f.groves[g].earlier.cancel()
		}
	}
	f.renumber(r.Renumber)
}

// renumber gives the points and the votes other classes. A vote for [learner.NoClass] counts for nothing.
func (f *forest) renumber(to func(class int) int) {
	f.stopGrowing()
	for i, class := range f.memory.classes {
		f.memory.classes[i] = uint16(to(int(class)))
	}
	f.memory.markAll()
	f.eachTree(func(t *tree) {
		for i := range t.votes {
			v := &t.votes[i]
			if to(int(v.class)) == learner.NoClass {
				v.share = 0
			}
			v.class, v.latest = uint16(max(0, to(int(v.class)))), uint16(max(0, to(int(v.latest))))
		}
		knows := make([]bool, f.shape.Classes)
		for class, known := range t.knows {
			if known && to(class) != learner.NoClass {
				knows[to(class)] = true
			}
		}
		t.knows, t.dirty, t.latestDirty = knows, true, true
	})
}
