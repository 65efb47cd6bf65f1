package main

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// measures makes the tables that each name of the flag -tables stands for.
var measures = map[string]func(bench) ([]*table, error){
	"shuffled":    bench.shuffled,
	"text":        bench.text,
	"held-out":    bench.heldOut,
	"late":        bench.late,
	"tracking":    bench.tracking,
	"forests":     bench.forests,
	"rare":        bench.rare,
	"novelty":     bench.novelty,
	"thresholds":  bench.thresholds,
	"merges":      bench.merges,
	"swap":        bench.swap,
	"units":       bench.units,
	"calibration": bench.calibration,
}

func tableNames() []string { return slices.Sorted(maps.Keys(measures)) }

func (b bench) print(w io.Writer, names []string) error {
	for _, name := range names {
		if measures[name] == nil {
			return fmt.Errorf("-tables: there is no table %q; choose from %s", name, strings.Join(tableNames(), ", "))
		}
	}
	for _, name := range names {
		tables, err := measures[name](b)
		if err != nil {
			return err
		}
		for _, t := range tables {
			if _, err := io.WriteString(w, t.markdown()); err != nil {
				return err
			}
		}
	}
	return nil
}

// A table has a name and some figures in each row. NaN is a figure that does not apply.
type table struct {
	title   string
	columns []string
	// digits is how many decimals each column has. Those past its end have two.
	digits []int
	names  []string
	rows   [][]float64
}

func (t *table) add(name string, row ...float64) {
	t.names, t.rows = append(t.names, name), append(t.rows, row)
}

// column returns the figures of a column that apply.
func (t *table) column(j int) []float64 {
	var figures []float64
	for _, row := range t.rows {
		if !math.IsNaN(row[j]) {
			figures = append(figures, row[j])
		}
	}
	return figures
}

// addMean adds the mean of each column that has all its figures.
func (t *table) addMean() {
	if len(t.rows) == 0 {
		return
	}
	means := make([]float64, len(t.columns))
	for _, row := range t.rows {
		floats.Add(means, row)
	}
	floats.Scale(1/float64(len(t.rows)), means)
	t.add("mean", means...)
}

func mean(x []float64) float64 { return floats.Sum(x) / float64(len(x)) }

// markdown returns the table under its heading, or nothing if it has no rows.
func (t *table) markdown() string {
	if len(t.rows) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "## %s\n\n| | %s |\n|---|%s\n", t.title, strings.Join(t.columns, " | "), strings.Repeat("--:|", len(t.columns)))
	for i, row := range t.rows {
		cells := []string{t.names[i]}
		for j, x := range row {
			digits := 2
			if j < len(t.digits) {
				digits = t.digits[j]
			}
			cells = append(cells, figure(x, digits))
		}
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.String() + "\n"
}

func figure(x float64, digits int) string {
	if math.IsNaN(x) {
		return ""
	}
	text := strconv.FormatFloat(math.Abs(x), 'f', digits, 64)
	if x < 0 && strings.Trim(text, "0.") != "" {
		return "−" + text
	}
	return text
}

func code[T ~string](name T) string { return "`" + string(name) + "`" }
