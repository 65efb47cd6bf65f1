package main

import _ "embed"

//go:embed river.py
var riverScript string

// riverPoints is all that River's forest gets, as it is slow.
const riverPoints = 5000

func forestTable() table {
	rows := []row{{curved.name, func(*scope) round { return besideTrees(curved.train()) }}}
	rows = append(rows, perShape([]shape{narrow, middling.sized(1_000_000)}, func(_ *scope, d *dataset) round {
		withForest, without := fitChecked(d, asCSV), fitChecked(d, asCSV, "--preset", linearPreset())
		return func(*scope) []pair {
			return []pair{{"a line fits", d.rateOf(withForest()), "`linear`", d.rateOf(without()), target{least: 0.8, asAccurate: true}}}
		}
	})...)
	return table{name: "forest", title: "The forest: `margin fit` with the default preset", rows: rows}
}

func besideTrees(d *dataset) round {
	fit := fitChecked(d, asCSV)
	return func(*scope) []pair {
		ours := d.rateOf(fit())
		return []pair{
			{"", ours, "River's Adaptive Random Forest", riverForest(d.sized(riverPoints).train()), target{least: 100}},
			{"", ours, "pandas, histogram boosting", inPython(job{Work: "sklearn_boosting"}, d, asCSV), target{least: 2}},
		}
	}
}

func riverForest(d *dataset) figure {
	return parse[jobResult](command(python("river"), "-c", riverScript, d.file(asCSV), d.test().file(asCSV)).output).checked("River", d, d.points)
}
