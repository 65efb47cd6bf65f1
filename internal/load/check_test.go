package load

import (
	"errors"
	"testing"

	"github.com/margin/margin/point"
)

func TestACheckThatFailsBlamesNoPoint(t *testing.T) {
	path, away := write(t, "orders.csv", "amount,label\n1,u\n2,v\n3,u\n"), errors.New("the daemon is away")
	for _, skip := range []bool{false, true} {
		o := Options{SkipBad: skip, Check: func(_ *point.Batch, i int) error {
			if i == 1 {
				return away
			}
			return nil
		}}
		_, opening := Open(t.Context(), []string{path}, o)
		_, streaming := inOrder(t.Context(), path, o, new(record).each)
		for _, err := range []error{opening, streaming} {
			if !errors.Is(err, away) || err.Error() != away.Error() {
				t.Errorf("with SkipBad %t, got %v", skip, err)
			}
		}
	}
}
