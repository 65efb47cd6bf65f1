package main

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// answerPrinter prints answers as CSV, or as a line of JSON each.
type answerPrinter struct {
	json, explain bool
	unsure        bool // a later answer may be, even if none of the first is
	csv           *csv.Writer
	columns       []answerColumn
	warned, stale bool
	line          []byte
}

func (p *answerPrinter) print(answers []wire.Answer) error {
	if len(answers) > 0 && answers[0].Stale && !p.stale {
		p.stale = true
		note("the answers are stale: the replica is cut off from its stream, and answers from what it had")
	}
	if len(answers) > 0 && answers[0].OneClass && !p.warned {
		p.warned = true
		note("the model has seen only one class, so that is its answer to everything")
	}
	if p.json {
		for i := range answers {
			p.line = append(answers[i].AppendJSON(p.line[:0]), '\n')
			if _, err := stdout.Write(p.line); err != nil {
				return err
			}
		}
		return stdout.Flush()
	}
	return p.printRows(answers)
}

func (p *answerPrinter) printRows(answers []wire.Answer) error {
	var row []string
	if p.csv == nil && len(answers) > 0 {
		p.csv, p.columns = csv.NewWriter(stdout), p.columnsFor(answers)
		for _, column := range p.columns {
			row = append(row, column.name)
		}
		if err := p.csv.Write(row); err != nil {
			return err
		}
	}
	for i := range answers {
		row = row[:0]
		for _, column := range p.columns {
			row = append(row, column.text(&answers[i]))
		}
		if err := p.csv.Write(row); err != nil {
			return err
		}
	}
	if p.csv != nil {
		p.csv.Flush()
	}
	return stdout.Flush()
}

// An answerColumn is a column of the CSV.
type answerColumn struct {
	name  string
	shown bool
	text  func(*wire.Answer) string
}

// columnsFor returns the columns that suit the first answers.
func (p *answerPrinter) columnsFor(answers []wire.Answer) []answerColumn {
	first := &answers[0]
	labelled := first.Label.String() != ""
	exact := func(x *float64) string {
		if x == nil {
			return ""
		}
		return strconv.FormatFloat(*x, 'g', -1, 64)
	}
	text := func(data []byte, _ error) string { return string(data) } // of what came as JSON
	return slices.DeleteFunc([]answerColumn{
		{"id", slices.ContainsFunc(answers, func(a wire.Answer) bool { return a.ID != nil }), func(a *wire.Answer) string {
			return cell((&point.Point{ID: string(a.ID)}).IDText())
		}},
		{"label", labelled, func(a *wire.Answer) string { return cell(a.Label.String()) }},
		{"score", labelled, func(a *wire.Answer) string { return exact(&a.Score) }},
		{"probability", labelled, func(a *wire.Answer) string { return exact(&a.Probability) }},
		{"risk", first.Risk != nil, func(a *wire.Answer) string { return exact(a.Risk) }},
		{"unsure", p.unsure || slices.ContainsFunc(answers, func(a wire.Answer) bool { return a.Unsure }), func(a *wire.Answer) string { return strconv.FormatBool(a.Unsure) }},
		{"novelty", first.Novelty != nil, func(a *wire.Answer) string { return exact(a.Novelty) }},
		{"probabilities", p.explain && labelled, func(a *wire.Answer) string { return text(json.Marshal(a.Probabilities)) }},
		{"features", p.explain, func(a *wire.Answer) string { return text(json.Marshal(a.Features)) }},
		{"unusual", p.explain && labelled && first.Novelty != nil, func(a *wire.Answer) string { return text(json.Marshal(a.Unusual)) }},
	}, func(c answerColumn) bool { return !c.shown })
}

// cell keeps a spreadsheet from running a user's text as a formula.
func cell(text string) string {
	if text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0 {
		if _, err := strconv.ParseFloat(text, 64); err != nil {
			text = "'" + text
		}
	}
	return printable(text)
}
