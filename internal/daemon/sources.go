package daemon

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/entry"
)

// sources feeds models from subjects and streams that already exist.
type sources struct {
	running  map[string]runningSource // by model
	subjects atomic.Pointer[config.Subjects]

	mu       sync.Mutex
	troubles map[string]error      // by model
	unread   map[string]chan error // by model; tells its stream's reader to start again
}

type runningSource struct {
	config.Source
	stop func()
}

// update starts and stops sources to match a config, and leaves the others be.
func (s *sources) update(d *Daemon, c config.Config) error {
	s.subjects.Store(new(c.Sources()))
	followers := d.engine().StreamFollowers()
	for name, old := range s.running {
		if old.Source != c.Models[name].Source {
			old.stop()
			if old.Stream != "" { // its last messages may not yet be applied
				followers = append(followers, name)
			}
			delete(s.running, name)
			s.note(name, nil)
		}
	}
	for _, name := range followers {
		if c.Models[name].Source.Stream == "" {
			if err := d.intake.Add(&entry.Message{Verb: entry.Unfollow, Model: name}); err != nil {
				return fmt.Errorf("the former source of model %q: %w", name, err)
			}
		}
	}
	for name, model := range c.Models {
		source := model.Source
		if _, ok := s.running[name]; ok || source == (config.Source{}) {
			continue
		}
		stop, err := s.start(d, name, source)
		if err != nil {
			return fmt.Errorf("the source of model %q: %w", name, err)
		}
		if s.running == nil {
			s.running = map[string]runningSource{}
		}
		s.running[name] = runningSource{source, stop}
	}
	return nil
}

func (s *sources) start(d *Daemon, model string, source config.Source) (stop func(), err error) {
	if source.Stream == "" {
		return d.intake.Observe(source.Of(model))
	}
	log := d.log.With().Str("model", model).Str("stream", source.Stream).Logger()
	report := func(err error) {
		if !s.note(model, err) {
			return
		}
		if err != nil {
			log.Error().Err(err).Msg("cannot read a source stream, and will keep trying")
		} else {
			log.Info().Msg("reading a source stream again")
		}
	}
	unread := make(chan error, 1)
	s.mu.Lock()
	if s.unread == nil {
		s.unread = map[string]chan error{}
	}
	s.unread[model] = unread
	s.mu.Unlock()

	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() {
		reader := streamReader{d: d, model: model, source: source, unread: unread, report: report}
		reader.run(ctx)
	})
	return func() { cancel(); following.Wait() }, nil
}

// readAgain has a model's stream read again from the model's position. It does not wait.
func (s *sources) readAgain(model string, obstacle error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.unread[model] <- obstacle:
	default:
	}
}

// note records a source's trouble, or with nil its end, and reports whether that is news.
func (s *sources) note(model string, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.troubles[model]
	if s.troubles == nil {
		s.troubles = map[string]error{}
	}
	if delete(s.troubles, model); err != nil {
		s.troubles[model] = err
	}
	return fmt.Sprint(old) != fmt.Sprint(err)
}

// trouble returns why some source cannot be read, or nil.
func (s *sources) trouble() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.troubles) == 0 {
		return nil
	}
	model := slices.Min(slices.Collect(maps.Keys(s.troubles)))
	return fmt.Errorf("the source of model %q cannot be read: %w", model, s.troubles[model])
}

func (s *sources) cover(subject string) bool {
	subjects := s.subjects.Load()
	return subjects != nil && subjects.Cover(subject)
}

func (s *sources) stop() {
	for _, source := range s.running {
		source.stop()
	}
	clear(s.running)
}
