package transport

import (
	"context"
	"sync"
)

// turnsPerModel is how many reads of one model run at once. A read waits while its
// model is in a long message, and must not take every turn meanwhile.
const turnsPerModel = 2

// inTurn calls work once turns has room. Nil turns set no limit.
func inTurn(ctx context.Context, turns chan struct{}, work func() error) error {
	if turns == nil {
		return work()
	}
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// modelTurns holds the turns of each model that has a read. Its zero value is ready.
type modelTurns struct {
	mu     sync.Mutex
	models map[string]*sharedTurns
}

type sharedTurns struct {
	turns chan struct{}
	users int
}

// use returns a model's turns, which exist until every caller has called done.
func (m *modelTurns) use(model string) (turns chan struct{}, done func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	shared := m.models[model]
	if shared == nil {
		if shared = (&sharedTurns{turns: make(chan struct{}, turnsPerModel)}); m.models == nil {
			m.models = map[string]*sharedTurns{}
		}
		m.models[model] = shared
	}
	shared.users++
	return shared.turns, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if shared.users--; shared.users == 0 {
			delete(m.models, model)
		}
	}
}

// read answers a verb that changes nothing, in its model's turn and then in one of all reads'.
func (s *Service) read(ctx context.Context, r *Request) error {
	own, done := s.modelTurns.use(r.Model)
	defer done()
	return inTurn(ctx, own, func() error {
		return inTurn(ctx, s.readTurns, func() error { return s.o.Read(ctx, r) })
	})
}
