// Speed times margin beside its peers on fresh data, and prints the medians,
// ratios and targets as Markdown tables. README.md gives the method.
//
// Run it on Linux, from the top of the repository:
//
//	go run ./bench/speed
//	go run ./bench/speed -rows 'fit/.*text' -runs 5
package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/margin/margin/internal/testenv"
)

var (
	pattern = flag.String("rows", "", "run only the rows whose names match this regular expression")
	list    = flag.Bool("list", false, "print the rows' names, and run none")
	runs    = flag.Int("runs", 3, "how many times to run each row")
	scale   = flag.Float64("scale", 1, "multiply every size by this")
	seed    = flag.Uint64("seed", 0, "the seed of the data (default: a new one)")
	keep    = flag.String("keep", "", "work in this folder, and leave the data files there")
	against = flag.String("against", "", "time only margin, beside the build of it at this path")
	pgo     = flag.Bool("pgo", false, "profile margin in the rows of -against, and write cmd/margin/default.pgo")
)

// workEnv names the work folder to the copy of this program that runs isolated.
const workEnv = "SPEED_WORK"

var (
	work = os.Getenv(workEnv)
	// marginProgram is the build that the rows run.
	marginProgram = built("margin")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func run() error {
	if *emptyServer != "" {
		return serveEmpty()
	}
	if *runs < 1 || !(*scale > 0) {
		return errors.New("-runs and -scale must be above 0")
	}
	if *pgo {
		*against = marginProgram
	}
	wanted, err := regexp.Compile(*pattern)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	chosen := choose(tables(), wanted)
	switch {
	case len(chosen) == 0:
		return fmt.Errorf("no row matches %q; -list prints their names", *pattern)
	case *list:
		for _, t := range chosen {
			for _, r := range t.rows {
				fmt.Println(t.nameOf(r))
			}
		}
		return nil
	case work == "":
		return isolate(needsPeers(chosen))
	}
	return measure(chosen)
}

func needsPeers(chosen []table) bool {
	return slices.ContainsFunc(chosen, func(t table) bool { return !t.withoutPeers })
}

func tables() []table {
	if *against != "" {
		return []table{againstTable()}
	}
	return []table{
		singlesTable(), textTable(), binaryTable(), fitTable(), forestTable(), libraryTable(), latencyTable(), httpTable(), batchTable(),
		loadTable(), exactTable(), replicaTable(), coresTable(), fleetTable(), growthTable(),
	}
}

// isolate installs and builds what the rows need, and then runs this program
// again with only a loopback network, because VW's daemon binds every
// interface. Its own process namespace ends whatever an interrupt leaves running.
func isolate(peers bool) (err error) {
	dir := *keep
	if dir == "" {
		if dir, err = os.MkdirTemp("", "margin-speed"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // outlive the child, to remove the folder
	steps := [][]string{
		{filepath.Join(testenv.Root(), "bench", "install-peers.sh")},
		slices.Concat([]string{"go", "build", "-o", filepath.Join(dir, "margin")}, buildFlags(), []string{"github.com/margin/margin/cmd/margin"}),
		{"go", "build", "-o", filepath.Join(dir, "nats-server"), "github.com/nats-io/nats-server/v2"},
		append([]string{
			"unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc",
			"sh", "-c", `PATH=$PATH:/usr/sbin ip link set lo up && "$@"`, "sh", self,
		}, os.Args[1:]...),
	}
	if !peers {
		steps = steps[1:]
	}
	for _, args := range steps {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(testenv.Environ(), workEnv+"="+dir), os.Stderr, os.Stderr
		if args[0] == "unshare" {
			cmd.Stdout = os.Stdout
		}
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
	}
	return nil
}

func measure(chosen []table) error {
	if *seed == 0 {
		*seed = 1 + rand.Uint64N(1e6)
	}
	start, failed := time.Now(), 0
	versions := firstLine(command(built("nats-server"), "--version").output)
	if needsPeers(chosen) {
		versions += "; " + ask(job{Work: "versions"}).Versions
	}
	fmt.Printf("%s, %d cores; %s; %s. Seed %d, scale %g, medians of %d runs.\n", processor(), runtime.NumCPU(),
		runtime.Version(), versions, *seed, *scale, *runs)
	for _, t := range chosen {
		failed += t.print(os.Stdout, *runs)
	}
	fmt.Fprintf(os.Stderr, "took %s\n", time.Since(start).Round(time.Second))
	if failed > 0 {
		return fmt.Errorf("%d rows failed", failed)
	}
	if *pgo {
		return writePGO()
	}
	return nil
}

func processor() string {
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo"))); name != nil {
		return string(name[1])
	}
	return runtime.GOARCH
}
