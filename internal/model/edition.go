package model

import (
	"fmt"
	"weak"

	"github.com/margin/margin/online"
)

// An Edition stays equal while a model only learns more of its classes. Once it differs,
// what was read of the model earlier is not just old but misleading.
type Edition struct {
	learner       weak.Pointer[online.Model]
	spec, classes string
	rebuilding    bool
}

// Edition returns the model's edition, and how many points it has seen. It does not wait for a message to end.
func (m *Model) Edition() (Edition, int64) {
	m.step.RLock()
	defer m.step.RUnlock()
	p := m.progress.Load()
	return Edition{weak.Make(m.learner), string(encode(m.spec)), fmt.Sprintf("%q", m.learner.Classes()), p != nil && p.Failed == ""}, m.learner.Seen()
}
