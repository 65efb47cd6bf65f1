package online_test

import (
	"fmt"
	"log"

	"github.com/margin/margin/online"
)

func fruitModel() *online.Model {
	model, err := online.New(online.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for i := range 20 {
		// Grams and metres: the columns need no scaling.
		for label, x := range [][]float64{{150 + float64(i), 0.08}, {5 + float64(i)/10, 0.02}} {
			if _, err := model.Learn(online.Point{Dense: x}, []string{"apple", "grape"}[label]); err != nil {
				log.Fatal(err)
			}
		}
	}
	return model
}

func Example() {
	model, err := online.New(online.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range []struct {
		x     []float64
		label string
	}{{[]float64{-3, 3}, "left"}, {[]float64{2, 4}, "right"}, {[]float64{-5, 2}, "left"}, {[]float64{3, 2}, "right"}} {
		if _, err := model.Learn(online.Point{Dense: e.x}, e.label); err != nil {
			log.Fatal(err)
		}
	}
	answer, err := model.Classify(online.Point{Dense: []float64{-4, 1}})
	fmt.Println(answer.Label, err)
	// Output: left <nil>
}

// Passes after the first are repeats, which train but are not scored.
func ExampleModel_Train() {
	model, err := online.New(online.Config{Preset: online.Textbook})
	if err != nil {
		log.Fatal(err)
	}
	points, labels := [][]float64{{-3, 3}, {-5, 2}, {2, 4}, {3, 2}}, []string{"1", "1", "-1", "-1"}
	for pass := range 10_000 {
		for i, x := range points {
			e := online.Example{Point: online.Point{Dense: x}, Label: labels[i], Importance: 1, Repeat: pass > 0}
			if _, err := model.Train(&e); err != nil {
				log.Fatal(err)
			}
		}
	}
	svm := model.Info(true).Learners[online.SVM]
	fmt.Printf("w = %.8f, b = %.3f\n", svm.Weights, svm.Bias)
	// Output: w = [-0.38987422 -0.05357053], b = -0.007
}

func ExampleClassifier_Explain() {
	classifier, err := fruitModel().Classifier(online.SVM)
	if err != nil {
		log.Fatal(err)
	}
	why := classifier.Explain(online.Point{Dense: []float64{170, 0.05}}, 1)
	fmt.Println(why.Probabilities[0].Class, "because of column", why.Features[0].Feature)
	// Output: apple because of column 0
}

func ExampleModel_MarshalBinary() {
	data, err := fruitModel().MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	var model online.Model
	if err := model.UnmarshalBinary(data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Seen(), model.Classes())
	// Output: 40 [apple grape]
}

func ExampleLoad() {
	pages := map[string][]byte{}
	fruitModel().Save(func(key string, data []byte) { pages[key] = data }, true)
	model, err := online.Load(pages)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Seen(), model.Classes())
	// Output: 40 [apple grape]
}

func ExampleEvaluation() {
	classifier, err := fruitModel().Classifier("")
	if err != nil {
		log.Fatal(err)
	}
	var e online.Evaluation
	e.Add("apple", classifier.Classify(online.Point{Dense: []float64{140, 0.07}}))
	e.Add("grape", classifier.Classify(online.Point{Dense: []float64{8, 0.025}}))
	report := e.Report()
	fmt.Println(report.Accuracy, report.Confusion, *report.AUC)
	// Output: 1 [[1 0] [0 1]] 1
}

func ExampleParseLabel() {
	fmt.Println(online.ParseLabel("+1.0"), online.ParseLabel("Spam").Key() == online.ParseLabel(" spam").Key())
	// Output: 1 true
}
