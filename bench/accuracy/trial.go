package main

import "github.com/margin/margin/online"

// A trial says what one fresh learner is taught and asked. It is plain data, so
// that margin and peers.py go through exactly the same steps.
type trial struct {
	Steps []step `json:"steps"`
	// Branches each go on from a copy of the learner as Steps left it.
	Branches [][]step `json:"branches,omitempty"`
}

// A step names points by their places in the stream. Its parts happen in this order.
type step struct {
	// Review holds points to answer. The first Keep that are answered wrongly
	// become the learner's mistakes.
	Review []int `json:"review,omitempty"`
	Keep   int   `json:"keep,omitempty"`
	// Correct is how many of its mistakes the learner is taught next.
	Correct int   `json:"correct,omitempty"`
	Learn   []int `json:"learn,omitempty"`
	// Test holds points whose answers count toward the score named Score.
	Test  []int  `json:"test,omitempty"`
	Score string `json:"score,omitempty"`
}

// A tally counts answers.
type tally struct{ Right, Total int }

// scores holds the tallies of some trials by name.
type scores map[string]tally

func (s scores) add(name string, t tally) {
	s[name] = tally{s[name].Right + t.Right, s[name].Total + t.Total}
}

// accuracy is in percent.
func (s scores) accuracy(name string) float64 {
	return 100 * float64(s[name].Right) / float64(s[name].Total)
}

// A learner is what a trial runs on.
type learner interface {
	learn(r row)
	isRight(r row) bool
	clone() learner
}

// play runs each trial on its own copy of fresh.
func (s *stream) play(fresh learner, trials []trial) scores {
	result := scores{}
	for _, t := range trials {
		l := fresh.clone()
		s.playSteps(l, t.Steps, result)
		for _, branch := range t.Branches {
			s.playSteps(l.clone(), branch, result)
		}
	}
	return result
}

func (s *stream) playSteps(l learner, steps []step, result scores) {
	var mistakes []int
	for _, st := range steps {
		for _, i := range st.Review {
			if len(mistakes) < st.Keep && !l.isRight(s.rows[i]) {
				mistakes = append(mistakes, i)
			}
		}
		n := min(st.Correct, len(mistakes))
		for _, i := range mistakes[:n] {
			l.learn(s.rows[i])
		}
		mistakes = mistakes[n:]
		for _, i := range st.Learn {
			l.learn(s.rows[i])
		}
		for _, i := range st.Test {
			t := tally{Total: 1}
			if l.isRight(s.rows[i]) {
				t.Right = 1
			}
			result.add(st.Score, t)
		}
	}
}

// A model is margin as a learner. It answers with its champion.
type model struct {
	*online.Model
	classifier online.Classifier
}

func newModel(preset online.Preset) *model {
	return &model{Model: must(online.New(online.Config{Preset: preset}))}
}

func (m *model) learn(r row) { must(m.Learn(r.point, r.label)) }

func (m *model) isRight(r row) bool {
	hasAnswer := m.classifier.Reset(m.Model, "") == nil
	return hasAnswer && names(m.classifier.Classify(r.point), r.label)
}

func (m *model) clone() learner { return m.copy() }

func (m *model) copy() *model {
	pages := map[string][]byte{}
	m.Save(func(key string, data []byte) { pages[key] = data }, true)
	return &model{Model: must(online.Load(pages))}
}

// names reports whether an answer names the class of a label.
func names(a online.Answer, label string) bool {
	return online.Compare(a.Label, online.ParseLabel(label)) == 0
}
