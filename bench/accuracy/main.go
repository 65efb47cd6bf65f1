// Accuracy prints, as Markdown, margin's accuracy beside that of untuned peers:
// on shuffled points, on held-out points after harmful orders, and on streams
// whose labels come late. It also shows how margin follows a swap of classes,
// how it bears odd units, how well it is calibrated, and how it ranks outliers.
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
	"strings"
)

// usualTables are those that run without the flag -tables.
const usualTables = "forests,rare,shuffled,text,held-out,late,tracking,swap,units,calibration,thresholds,merges,novelty"

// A bench holds the settings that all tables share.
type bench struct {
	data, peers string // folders; empty leaves out the public sets, or the peers
	seed        uint64
}

func main() {
	var b bench
	flag.StringVar(&b.data, "data", "../shared/data", "the folder of the public sets, or '' to leave them out")
	flag.StringVar(&b.peers, "peers", "bench/.peers", "the folder of the peers' environments, or '' to leave them out")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the generated streams")
	names := flag.String("tables", usualTables, "the tables to print, of "+strings.Join(tableNames(), ", "))
	flag.Parse()
	if err := b.print(os.Stdout, strings.Split(*names, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}
