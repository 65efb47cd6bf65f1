package engine

import "github.com/margin/margin/internal/model"

// Successions returns, by name, what must be read for the models that are being
// rebuilt or promoted to. The map is the engine's own.
func (e *Engine) Successions() map[string]model.Succession { return e.successions }

func (e *Engine) noteSuccession(name string, s model.Succession) {
	if s != (model.Succession{}) {
		e.successions[name] = s
	} else if len(e.successions) > 0 {
		delete(e.successions, name)
	}
}
