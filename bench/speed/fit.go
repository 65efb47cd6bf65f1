package main

import (
	"runtime"
	"slices"

	"github.com/margin/margin/online"
)

// fitChecked runs margin fit once to check and score its model, and returns
// what times it. The same file always gives the same model.
func fitChecked(d *dataset, f format, args ...string) func() figure {
	args = append([]string{marginProgram, "fit", d.file(f), "--epochs", "1"}, args...)
	got := parse[struct {
		Seen int
		Test online.Report
	}](command(slices.Concat(args, []string{"--json", "--test", d.test().file(f)})...).output)
	expect("points seen", got.Seen, d.points)
	d.learnedSomething("margin", got.Test.Accuracy)
	return func() figure {
		result := command(args...).figure
		result.accuracy = got.Test.Accuracy
		return result
	}
}

// rateOf turns the time that a command took over the points into a rate.
func (d *dataset) rateOf(took figure) figure {
	return figure{value: float64(d.points) / took.value, unit: perSecond, accuracy: took.accuracy}
}

func fitTable() table {
	rows := perShape(oneModelShapes, func(_ *scope, d *dataset) round { return fitRound(d, d.bulk()) })
	rows = append(rows, row{middling.name + " as LIBSVM", func(*scope) round { return fitRound(middling.train(), asLIBSVM) }})
	return table{name: "fit", title: "`margin fit` on a file", rows: rows}
}

func fitRound(d *dataset, f format) round {
	fit, twice := fitChecked(d, f, "--preset", linearPreset()), target{least: 2, asAccurate: true}
	sklearnName := map[format]string{asCSV: "pandas, scikit-learn", asLIBSVM: "scikit-learn and its reader"}[f]
	return func(s *scope) []pair {
		ours := d.rateOf(fit())
		pairs := []pair{
			{"", ours, "VW from a file", vwFile(d), twice},
			{"", ours, sklearnName, sklearn("sklearn_file", d, f), twice},
		}
		if f == asLIBSVM && d.kind == dense {
			return pairs // liblinear's row is that of the same points as CSV
		}
		if d.kind != words {
			pairs = append(pairs, pair{"", ours, "`liblinear-train`", d.rateOf(fromDebian(s, "liblinear", d, "-s", "2", "-e", "0.1", "-B", "1")), twice})
		}
		return pairs
	}
}

func exactTable() table {
	var rows []row
	for _, s := range []shape{narrow.sized(1000), narrow.sized(10_000), middling.sized(500), middling.sized(5000)} {
		rows = append(rows, row{s.name + ", " + count(s.points) + " points", func(*scope) round {
			d := s.train()
			fit := fitChecked(d, asLIBSVM, "--learner", "exact", "--c", "1")
			return func(s *scope) []pair {
				return []pair{{"", fit(), "`svm-train`", fromDebian(s, "svm", d, "-t", "0", "-c", "1", "-m", "1000"), target{most: 0.5, asAccurate: true}}}
			}
		}})
	}
	return table{name: "exact", title: "The exact solver", rows: rows}
}

// libraryTable makes several passes, so that scikit-learn's time is that of its loop and not of its set-up.
func libraryTable() table {
	const passes = 10
	return table{name: "library", title: "`online` as a library: the textbook `svm`", rows: perShape([]shape{narrow, middling, wide}, func(_ *scope, d *dataset) round {
		return func(*scope) []pair {
			model := must(online.New(online.Config{Preset: online.Textbook, Learners: []online.Learner{online.SVM}}))
			taught := make([]string, d.points)
			for i := range taught {
				taught[i] = d.label(i)
			}
			pass := func() { check(model.Fit(d.values, taught)) }
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			first := timed(pass)
			later := timed(func() {
				for range passes - 1 {
					pass()
				}
			})
			runtime.ReadMemStats(&after)
			info, test := model.Info(false), d.test()
			expect("points trained", int(info.Seen+info.Repeats), passes*d.points)
			labels := make([]string, test.points)
			for i := range labels {
				labels[i] = must(model.Classify(online.Point{Dense: test.vector(i)})).Label.String()
			}
			all := rate(passes*d.points, first+later)
			all.accuracy = test.score("margin", labels)
			bulk := func(passes int) figure {
				textbook := model.Config().SVM
				return inPython(job{Work: "sklearn_bulk", Passes: passes, Rate: textbook.Rate, Alpha: 2 * *textbook.Lambda}, d, asCSV)
			}
			allocations := figure{value: float64(after.Mallocs-before.Mallocs) / float64(passes*d.points), unit: perPoint}
			return []pair{
				{"one pass", rate(d.points, first), "scikit-learn `fit`", bulk(1), target{least: 2}},
				{"ten passes", all, "scikit-learn `fit`", bulk(passes), target{least: 2, asAccurate: true}},
				{detail: "allocations", ours: allocations, target: target{most: 0.01}},
			}
		}
	})}
}
