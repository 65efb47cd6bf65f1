package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// fitOutput is what fit --json prints.
type fitOutput struct {
	wire.Info
	Passes    int
	Converged *bool
	Test      online.Report
	Answers   []wire.Answer
}

func fit(t *testing.T, args ...string) fitOutput {
	t.Helper()
	return testenv.JSON[fitOutput](t, testenv.Margin(t, append([]string{"fit", "--json"}, args...)...))
}

func plane(weights []float64, bias float64) string { return fmt.Sprintf("%.8f %.8f", weights, bias) }

func TestLabResults(t *testing.T) {
	t.Parallel()
	args := []string{example("lab.csv"), "--preset", "textbook", "--epochs", "10000"}
	got := fit(t, args...)
	for name, want := range map[online.Learner]string{
		online.Perceptron: "[-0.50000000 -0.10000000] 0.00000000",
		online.SVM:        "[-0.38987422 -0.05357053] -0.00700000",
	} {
		if l := got.Learners[name]; plane(l.Weights, l.Bias) != want {
			t.Errorf("%s: got %s, want %s", name, plane(l.Weights, l.Bias), want)
		}
	}
	says(t, testenv.Margin(t, append([]string{"fit", "--trace"}, args...)...),
		"update 1 on point 1 of pass 1: w = (-0.3, 0.3), b = 0.1\nupdate 2 on point 3 of pass 1: w = (-0.5, -0.1), b = 0\n\n",
		"svm: -0.38987422·x1 - 0.05357053·x2 - 0.007 = 0")

	d := testenv.StartDaemon(t)
	conn := d.Conn()
	for _, model := range []string{"raw", "file"} {
		d.Margin("model", "define", model, "--preset", "textbook")
	}
	d.Margin("learn", "file", example("lab.csv"), "--epochs", "10000")
	const points = `[{"x":[-3,3],"label":1},{"x":[-5,2],"label":1},{"x":[2,4],"label":-1},{"x":[3,2],"label":-1}]`
	request(t, conn, "margin.learn.raw", points)
	for range 99 {
		request(t, conn, "margin.learn.raw", "["+repeatList(points, 101)+"]", "margin-repeat", "true")
	}
	for _, model := range []string{"raw", "file"} {
		if digest := info(t, d, model).Digest; digest != got.Digest {
			t.Errorf("%s has the digest %s, and fit %s", model, digest, got.Digest)
		}
	}
}

// repeatList returns the items of a JSON list n times over.
func repeatList(list string, n int) string {
	items := list[1 : len(list)-1]
	return strings.Repeat(items+",", n-1) + items
}

func TestTheDefaultLearnersSeparateTheLabsPoints(t *testing.T) {
	t.Parallel()
	if got := fit(t, example("lab.csv"), "--test", example("lab.csv")).Test; got.Points != 4 || got.Accuracy != 1 {
		t.Errorf("accuracy %g on %d points", got.Accuracy, got.Points)
	}
}

func TestLabExactSolution(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("learn", "lab", example("lab.csv"), example("lab.csv"))
	fitted := testenv.JSON[struct{ Learners struct{ Exact online.Exact } }](t, testenv.Margin(t, "fit", example("lab.csv"), "--learner", "exact", "--json"))
	for _, e := range []online.Exact{fitted.Learners.Exact, testenv.JSON[online.Exact](t, d.Margin("model", "support", "lab", "--json"))} {
		got := fmt.Sprintf("%s %.8f %d", plane(e.Weights, e.Bias), e.MarginWidth, e.Points)
		for _, v := range e.SupportVectors {
			got += fmt.Sprintf(" %v %s %.8f", v.X, v.Label, v.Alpha)
		}
		want := fmt.Sprintf("%s %.8f 4 [-3 3] 1 %.8f [2 4] -1 %.8f", plane([]float64{-5.0 / 13, -1.0 / 13}, 1.0/13), math.Sqrt(26), 1.0/13, 1.0/13)
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	tested := fit(t, example("lab.csv"), "--learner", "exact", "--test", example("lab.csv"), "--point=-3,3")
	if tested.Test.Accuracy != 1 || math.Abs(tested.Answers[0].Score-1) > 1e-9 {
		t.Errorf("got %+v and %+v", tested.Test, tested.Answers)
	}
}

func TestLabFaultsAreAbsent(t *testing.T) {
	t.Parallel()
	alone := []string{"--preset", "textbook", "--learner", "perceptron"}
	if got := fit(t, append(alone, example("lab.csv"))...); got.Passes != 2 || !*got.Converged {
		t.Errorf("on points that a line separates: %d passes, converged %t", got.Passes, *got.Converged)
	}
	xor := testenv.File(t, "xor.csv", "0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
	says(t, testenv.Margin(t, append([]string{"fit", xor}, alone...)...), "10000 passes", "never had a pass with no update")

	zeroOne := testenv.File(t, "zero-one.csv", "-3,3,1\n-5,2,1\n2,4,0\n3,2,0\n")
	got := fit(t, append(alone, zeroOne, "--point=0,0", "--point=3,2")...).Answers
	if text := fmt.Sprint(got[0].Label, " ", got[0].Score, " ", got[1].Label); text != "1 0 0" {
		t.Errorf("the label and score on the boundary, and the label of a negative point: %s", text)
	}
}
