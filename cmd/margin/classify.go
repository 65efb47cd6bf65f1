package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/fit"
	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

type classifyCmd struct {
	modelArg
	File    string         `arg:"" optional:"" help:"A file of points, whose labels are ignored; - is standard input."`
	Point   []string       `sep:"none" placeholder:"X,Y,…" help:"A point, as a row or as JSON. May be repeated."`
	Learner online.Learner `placeholder:"NAME" help:"Ask this learner, not the champion."`
	Explain bool           `help:"Add every class's probability, and the features that weighed most."`
	asking
	remote
}

func (*classifyCmd) Help() string {
	return `It prints CSV with the columns label, score and probability, after id where the points have one.

Examples:

	margin classify blobs --point=-4,1
	margin classify spam --point '{"text":"free prize"}' --explain --json
	margin classify churn customers.csv > answers.csv`
}

func (c *classifyCmd) Run(ctx context.Context) error {
	if c.File != "" && len(c.Point) > 0 {
		return usage("give a file of points or --point, not both")
	}
	if c.File == "" && len(c.Point) == 0 {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return usage("give a file of points, or --point")
		}
		c.File = "-"
	}
	question := client.Question{Learner: c.Learner, Explain: c.Explain}
	out := answerPrinter{json: c.JSON, explain: c.Explain}
	return c.with(func(conn *client.Client) error {
		for _, text := range c.Point {
			answers, err := conn.ClassifyMessage(ctx, c.name(), client.Message{Data: []byte(text)}, question)
			if err != nil {
				return err
			}
			if err := out.print(answers); err != nil {
				return err
			}
		}
		if c.File == "" {
			return nil
		}
		expectation, err := conn.Expectation(ctx, c.name())
		if err != nil {
			return err
		}
		bar := newProgress("classifying", true)
		bar.enabled = bar.enabled && !term.IsTerminal(int(os.Stdout.Fd()))
		defer bar.end()
		_, err = load.Stream(ctx, c.File, fit.Asking(reading(c.asking).options(bar), expectation, false), func(batch *point.Batch) ([]wire.Answer, error) {
			answers, err := conn.ClassifyBatch(ctx, c.name(), batch, question)
			return answers, inFile(c.File, err)
		}, func(_ *point.Batch, answers []wire.Answer) error { return out.print(answers) })
		return err
	})
}

func fileName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// inFile names the file that a daemon's "line 7" is about.
func inFile(path string, err error) error {
	if err != nil && strings.HasPrefix(err.Error(), "line ") {
		return fmt.Errorf("%s %w", fileName(path), err)
	}
	return err
}

// answerPrinter prints answers as CSV, or as a line of JSON each.
type answerPrinter struct {
	json, explain      bool
	csv                *csv.Writer
	ids, warned, stale bool
	line               []byte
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
	if p.csv == nil {
		p.csv, p.ids = csv.NewWriter(stdout), slices.ContainsFunc(answers, func(a wire.Answer) bool { return a.ID != nil })
		if err := p.csv.Write(p.columns([]string{"id", "label", "score", "probability", "probabilities", "features"})); err != nil {
			return err
		}
	}
	for i := range answers {
		a := &answers[i]
		row := [...]string{"", cell(a.Label.String()), strconv.FormatFloat(a.Score, 'g', -1, 64), strconv.FormatFloat(a.Probability, 'g', -1, 64), "", ""}
		if p.ids {
			row[0] = cell((&point.Point{ID: string(a.ID)}).IDText())
		}
		if p.explain {
			probabilities, _ := json.Marshal(a.Probabilities) // they came as JSON
			features, _ := json.Marshal(a.Features)
			row[4], row[5] = string(probabilities), string(features)
		}
		if err := p.csv.Write(p.columns(row[:])); err != nil {
			return err
		}
	}
	p.csv.Flush()
	return stdout.Flush()
}

// columns picks from a full row those that are printed.
func (p *answerPrinter) columns(row []string) []string {
	if !p.explain {
		row = row[:4]
	}
	if !p.ids {
		row = row[1:]
	}
	return row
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
