// Accuracy prints margin's test-then-train accuracy beside that of untuned
// peers, on the same streams in the same order, and then how margin bears odd
// units, wild values and drift, and how well it is calibrated.
//
// Run it from the top of the repository:
//
//	bench/install-peers.sh
//	go run ./bench/accuracy
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"

	"github.com/margin/margin/online"
)

func main() {
	data := flag.String("data", "../shared/data", "the folder of the public sets, or '' to leave them out")
	peers := flag.String("peers", "bench/.peers", "the folder of the peers' environments, or '' to leave them out")
	seed := flag.Uint64("seed", 1, "the seed of the generated streams")
	flag.Parse()
	if err := run(*data, *peers, *seed); err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func run(data, peers string, seed uint64) error {
	var public []*stream
	if data != "" {
		var err error
		if public, err = readPublic(data); err != nil {
			return err
		}
	}
	numeric, text := partition(public)
	for _, table := range []struct {
		title   string
		streams []*stream
	}{{"public, numeric", numeric}, {"public, text", text}, {"generated", generated(seed)}} {
		if err := compare(table.title, table.streams, peers); err != nil {
			return err
		}
	}
	if data != "" {
		printRobustness(numeric)
		printNonlinear(public)
	}
	printDrift(seed)
	return nil
}

// compare prints a table of accuracies in percent.
func compare(title string, streams []*stream, peers string) error {
	if len(streams) == 0 {
		return nil
	}
	names := []string{"margin"}
	if peers != "" {
		names = slices.Concat(names, peerNames, []string{"best peer", "lead"})
	}
	printRow(title, "%10s", names)
	means := make([]float64, len(names))
	for _, s := range streams {
		row := []float64{s.accuracy(online.Default)}
		if peers != "" {
			results, err := runPeers(peers, s)
			if err != nil {
				return err
			}
			for _, name := range peerNames {
				row = append(row, results[name])
			}
			best := slices.Max(row[1:])
			row = append(row, best, row[0]-best)
		}
		printRow(s.name, "%10.2f", row)
		for i, x := range row {
			means[i] += x / float64(len(streams))
		}
	}
	printRow("mean", "%10.2f", means)
	fmt.Println()
	return nil
}

func printRow[T string | float64](name, format string, cells []T) {
	fmt.Printf("%-18s", name)
	for _, cell := range cells {
		fmt.Printf(format, cell)
	}
	fmt.Println()
}
