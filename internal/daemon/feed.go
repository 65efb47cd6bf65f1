package daemon

import (
	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/transport"
)

// A feed gives the scheduler its entries, and hears what became of them.
type feed interface {
	// Filled yields when Take may have something new to say.
	Filled() <-chan struct{}
	// Take returns the next entry, or nil if there is none. Once the feed has ended, more is false.
	Take() (e *entry.Entry, more bool)
	// WantsDigest reports whether a comparison in the entry just taken needs a digest.
	WantsDigest() bool
	// Routed is told that the entry just taken is in the lanes, at that place.
	Routed(entry.Place)
	// Applied takes the result of one model's turn in an entry of that origin, and
	// returns what is left for the daemon to send. Calls may overlap.
	Applied(origin string, result model.Result) model.Result
	// Done is told of an entry whose memory is of no more use.
	Done(*entry.Entry)
	// Finished is told, in order, of each entry that every model has passed. It
	// returns the verdicts that the daemon must send.
	Finished(engine.Finished) []model.Verdict
}

// single feeds a single daemon straight from intake.
type single struct{ *transport.Backlog }

func (single) WantsDigest() bool                                  { return false }
func (single) Routed(entry.Place)                                 {}
func (single) Applied(_ string, result model.Result) model.Result { return result }
func (single) Finished(f engine.Finished) []model.Verdict         { return f.Verdicts }
