package online

import (
	"github.com/margin/margin/online/forest"
	"github.com/margin/margin/online/kernel"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/svm"
	"github.com/margin/margin/online/textbook"
	"github.com/margin/margin/wire/plain"
)

// constructors makes each learner. Its name, its place and its presets are in
// the table of package plain, by which a client checks a spec too.
var constructors = map[Learner]learner.New{
	Perceptron: textbook.NewPerceptron,
	SVM:        chooseSVM,
	Kernel:     kernel.New,
	Forest:     forest.New,
}

var learnerNames = plain.AllLearners()

func chooseSVM(s learner.Setup) (learner.Learner, learner.Traits) {
	if s.Config.Preset == Textbook {
		return textbook.NewSVM(s)
	}
	return svm.New(s)
}
