package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// stdout takes results. It keeps its first error, which the last flush reports.
var stdout = bufio.NewWriterSize(os.Stdout, 64<<10)

func printf(format string, args ...any) { fmt.Fprintf(stdout, format, args...) }

// printJSON prints a value on one line.
func printJSON[T any](value T) error {
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// show prints a result as JSON or through text, unless getting it failed.
func show[T any](asJSON bool, value T, err error, text func(T)) error {
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(value)
	}
	text(value)
	return nil
}

// printTable prints rows in aligned columns.
func printTable(rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	for line := range strings.Lines(text.String()) {
		printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// printable keeps a user's text from steering the terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// number writes 8 decimals, or 8 digits where those would say too little.
func number(v float64) string {
	if v == 0 {
		return "0"
	}
	if size := math.Abs(v); size < 1e-3 || size >= 1e15 {
		return strconv.FormatFloat(v, 'g', 8, 64)
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v, 'f', 8, 64), "0"), ".")
}

func vector(values []float64) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = number(v)
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

func share(v float64) string { return strconv.FormatFloat(v, 'f', 4, 64) }

func integer[T int | int64 | uint64](n T) string { return fmt.Sprint(n) }

// count writes a number of things.
func count[T int | int64 | uint64](n T, thing string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(thing, "s"):
		thing += "es"
	default:
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// writeFile lets fill write a file, which takes its name only once it is whole.
// The path "-" is standard output.
func writeFile(path string, mode os.FileMode, fill func(io.Writer) error) error {
	if path == "-" {
		return fill(stdout)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a device or a pipe
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(file), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil { // or the rename would replace the link
		path = target
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".margin-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(fill(temp), temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func writeBytes(path string, mode os.FileMode, data []byte) error {
	return writeFile(path, mode, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
