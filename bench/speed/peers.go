package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/margin/margin/internal/testenv"
)

//go:embed peers.py
var peerScript string

func python(environment string) string {
	return filepath.Join(testenv.Root(), "bench", ".peers", environment, "bin", "python")
}

// A job is work for peers.py.
type job struct {
	Work  string `json:"work"`
	Train string `json:"train,omitempty"`
	Test  string `json:"test,omitempty"`
	// Args are VW's, and the rest is for scikit-learn.
	Args   []string `json:"args,omitempty"`
	Passes int      `json:"passes,omitempty"`
	Rate   float64  `json:"rate,omitempty"`
	Alpha  float64  `json:"alpha,omitempty"`
}

type jobResult struct {
	Seconds, Accuracy float64
	Points            int
	Versions, Error   string
}

// interpreter runs for as long as this program, so that no peer is charged for starting Python.
var interpreter = sync.OnceValues(func() (*json.Encoder, *json.Decoder) {
	cmd := exec.Command(python("vw"), "-c", peerScript)
	jobs, results := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	cmd.Stderr = os.Stderr
	check(cmd.Start())
	return json.NewEncoder(jobs), json.NewDecoder(results)
})

func ask(j job) (result jobResult) {
	jobs, results := interpreter()
	check(jobs.Encode(j))
	check(results.Decode(&result))
	expect(j.Work+" error", result.Error, "")
	return result
}

// inPython has a peer learn the points in a file, so many times over.
func inPython(j job, d *dataset, f format) figure {
	j.Train, j.Test, j.Passes = d.file(f), d.test().file(f), max(j.Passes, 1)
	return ask(j).checked(j.Work, d, j.Passes*d.points)
}

// checked returns the rate of a peer that has learned so many points, and learned them well.
func (r jobResult) checked(who string, d *dataset, points int) figure {
	expect(who+" points", r.Points, points)
	return figure{value: float64(r.Points) / r.Seconds, unit: perSecond, accuracy: d.learnedSomething(who, r.Accuracy)}
}

// sklearn gives scikit-learn the constant rate at which it learns these points best.
func sklearn(work string, d *dataset, f format) figure {
	j := job{Work: work, Rate: 0.001, Alpha: 1e-6}
	if d.kind != dense {
		j.Rate = 0.03
	} else if d.classes > 2 {
		j.Rate = 0.003
	}
	return inPython(j, d, f)
}

func vwFile(d *dataset) figure { return inPython(job{Work: "vw_file", Args: vwArgs(d.shape)}, d, asVW) }

// vwArgs are VW's quickest settings that are within half a point of its default's accuracy.
func vwArgs(s shape) []string {
	args := []string{"--quiet", "--loss_function", "hinge"}
	if s.width < wide.width {
		args = append(args, "--example_queue_limit", "1024")
	}
	switch {
	case s.classes > 2:
		return append(args, "--oaa", strconv.Itoa(s.classes))
	case s.kind == sparse:
		args = append(args, "-b", "20")
	case s.kind == words:
		// The space names the words' namespace, or VW would make pairs of the parts too.
		args = append(args, "--ngram", " 2", "--affix", "+3,+5")
	case s.kind == dense && s.width < wide.width:
		args = append(args, "--sgd", "-l", "0.1")
	}
	return append(args, "--binary")
}

// A vwDaemon is a connection to a VW daemon, which answers each line with a line.
type vwDaemon struct {
	conn    net.Conn
	answers *bufio.Reader
}

func startVW(s *scope, of shape) *vwDaemon {
	const script = "import sys, pylibvw; pylibvw.vw(sys.argv[1:]).run_parser()"
	address, port := newAddress()
	v := new(vwDaemon)
	args := []string{python("vw"), "-c", script, "--daemon", "--foreground", "--num_children", "1", "--port", port}
	start(s, append(args, vwArgs(of)...)...).await(func() bool {
		v.conn, _ = net.Dial("tcp", address)
		return v.conn != nil
	})
	s.atEnd(func() { v.conn.Close() })
	v.answers = bufio.NewReaderSize(v.conn, 1<<16)
	v.pipeline(of.test(), asVWQuestion, 1) // it listens before it is ready
	return v
}

func (v *vwDaemon) request(line []byte) []byte {
	must(v.conn.Write(line))
	return must(v.answers.ReadBytes('\n'))
}

// pipeline writes the first points without waiting, and reads their answers meanwhile.
func (v *vwDaemon) pipeline(d *dataset, f format, points int) ([]string, time.Duration) {
	check(v.conn.SetDeadline(time.Now().Add(patience)))
	data, answers, buffer := d.text(f).span(0, points), make([]byte, 0, 4*points), make([]byte, 1<<16)
	took := timed(func() {
		go v.conn.Write(data) //nolint:errcheck // the read then fails too
		for left := points; left > 0; {
			got := buffer[:must(v.answers.Read(buffer))]
			answers, left = append(answers, got...), left-bytes.Count(got, []byte("\n"))
			// A reader that wakes for each answer would slow VW down.
			if left > 1000 {
				time.Sleep(time.Millisecond)
			}
		}
	})
	return strings.Fields(string(answers)), took
}

// vwPoints caps what VW's daemon is sent, as its rate is settled long before.
func vwPoints(d *dataset) int { return min(d.points, max(scaled(100_000), 500)) }

func vwLearn(d *dataset) (result figure) {
	within(func(s *scope) {
		v, test := startVW(s, d.shape), d.test()
		_, took := v.pipeline(d, asVW, vwPoints(d))
		answers, _ := v.pipeline(test, asVWQuestion, test.points)
		result = rate(vwPoints(d), took)
		result.accuracy = test.score("VW's daemon", answers)
	})
	return result
}

// fromDebian runs the train program of liblinear or libsvm, and scores its model with the predict program.
func fromDebian(s *scope, tool string, d *dataset, args ...string) figure {
	model := filepath.Join(s.folder(), "model")
	if _, err := exec.LookPath(tool + "-train"); err != nil {
		panic(fmt.Errorf("%w; install liblinear-tools and libsvm-tools", err))
	}
	result := command(append(append([]string{tool + "-train", "-q"}, args...), d.file(asLIBSVM), model)...).figure
	command(tool+"-predict", d.test().file(asLIBSVM), model, model+".out")
	result.accuracy = d.test().score(tool, strings.Fields(string(must(os.ReadFile(model+".out")))))
	return result
}
