package fit

import (
	"testing"

	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/wire"
)

func TestOnlyPointsToBeRememberedAreAskedAboutOneBatchAtATime(t *testing.T) {
	for _, c := range []struct {
		remember       *wire.Remember
		labelled, want bool
	}{{nil, false, false}, {&wire.Remember{}, false, true}, {&wire.Remember{}, true, false}} {
		e := wire.Expectation{Spec: wire.Spec{Remember: c.remember}}
		if got := Asking(load.Options{}, e, c.labelled).OneAtATime; got != c.want {
			t.Errorf("remember %v, labelled %t: OneAtATime is %t", c.remember, c.labelled, got)
		}
	}
}
