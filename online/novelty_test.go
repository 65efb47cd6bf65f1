package online_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
)

func ExampleModel_Novelty() {
	m, _ := online.New(online.Config{Preset: online.Novelty})
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		_, _ = m.Learn(online.Point{Dense: []float64{random.Float64(), 50 + random.NormFloat64()}}, "")
	}
	wild := online.Point{Dense: []float64{0.5, 9999}}
	novelty, _ := m.Novelty(wild)
	unusual, _ := m.Unusual(wild, 1)
	fmt.Printf("%v, for column %d\n", novelty > 0.999, unusual[0].Feature)
	// Output: true, for column 1
}

func TestAModelOfNoveltyMarshalsAndDoesNotClassify(t *testing.T) {
	m, copied := trained(t, online.Config{Preset: online.Novelty}, 300, texts(1, 2)), new(online.Model)
	data, err := m.MarshalBinary()
	if err = errors.Join(err, copied.UnmarshalBinary(data)); err != nil || digest(copied) != digest(m) || m.Info(true).Seen != 300 {
		t.Errorf("the copy differs, or %v", err)
	}
	if _, err := m.Classify(dense(1)); !errors.Is(err, online.ErrNoLearner) {
		t.Errorf("a classify gave %v", err)
	}
}

func TestTurningNoveltyOffLeavesNoPageOfIt(t *testing.T) {
	with, without := trained(t, online.Config{Novelty: true}, 300, texts(1, 2)), trained(t, online.Config{}, 300, texts(1, 2))
	disk := page.Set{}
	with.Save(disk.Put, false)
	testenv.Must(t, with.SetConfig(online.Config{}))
	with.Save(disk.Put, false)
	if _, err := with.Novelty(dense(1)); !errors.Is(err, online.ErrNoNovelty) || !reflect.DeepEqual(disk, pagesOf(without)) {
		t.Errorf("the pages differ, or the error is %v", err)
	}
}
