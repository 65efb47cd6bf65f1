package engine

import "github.com/margin/margin/internal/model"

// Successions returns, by name, what must be read for the models that are being
// rebuilt or promoted to. The map is the engine's own.
func (e *Engine) Successions() map[string]model.Succession { return e.successions }

func (e *Engine) surveySuccession(u *model.Unit) {
	if s := u.Succession(); s != (model.Succession{}) {
		e.successions[u.Name()] = s
	} else if len(e.successions) > 0 {
		delete(e.successions, u.Name())
	}
}
