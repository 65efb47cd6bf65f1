package replica

import (
	"maps"
	"slices"
	"time"

	"github.com/margin/margin/internal/model"
)

const (
	// orphanAfter is how long an entry's origin has to say that it has published
	// the entry's events and answers, before the others take it for dead. One
	// that lives says so within a second.
	orphanAfter = 10 * time.Second
	// maxHeld bounds the entries whose notices are held for others.
	maxHeld = 4096
)

// outbox makes events and answers go out once in normal running, and at least
// once across a crash. An entry's origin publishes them, and says so beside a
// later entry; the other replicas hold them until it has.
type outbox struct {
	// unconfirmed is this run's last entry with notices, until it has said that they are out.
	unconfirmed uint64
	held        []parcel
	// early holds, by origin, the word that came before this replica had applied its entries.
	early map[string]uint64
	// skipped is when a checkpoint took this run past entries of its own.
	skipped time.Time
}

type parcel struct {
	origin   string
	sequence uint64
	since    time.Time
	notices  model.Result
}

// confirm takes an origin's word that its notices are out, up to a sequence number.
func (o *outbox) confirm(origin string, sequence, applied uint64) {
	o.held = slices.DeleteFunc(o.held, func(p parcel) bool { return p.origin == origin && p.sequence <= sequence })
	maps.DeleteFunc(o.early, func(_ string, confirmed uint64) bool { return confirmed <= applied })
	if sequence > applied {
		if o.early == nil {
			o.early = map[string]uint64{}
		}
		o.early[origin] = sequence
	}
}

// add takes the notices of an entry that every model has passed.
func (o *outbox) add(origin string, sequence uint64, own bool, notices model.Result) {
	switch {
	case len(notices.Events)+len(notices.Answers) == 0:
	case own:
		o.unconfirmed = sequence
	case sequence > o.early[origin]:
		o.held = append(o.held[max(0, len(o.held)-maxHeld+1):], parcel{origin, sequence, time.Now(), notices})
	}
}

// toConfirm returns the sequence number up to which this run may say that its
// notices are out, or 0. Those that it skipped are not, so it keeps quiet until
// the others have sent them.
func (o *outbox) toConfirm() uint64 {
	if time.Since(o.skipped) < 2*orphanAfter {
		return 0
	}
	return o.unconfirmed
}

// confirmed records that the stream has been told of the notices up to a sequence number.
func (o *outbox) confirmed(sequence uint64) {
	if o.unconfirmed == sequence {
		o.unconfirmed = 0
	}
}

// orphans removes and returns the notices that were still unconfirmed, long
// after they came, when the stream was last read to its end.
func (o *outbox) orphans(fresh time.Time) []parcel {
	n := 0
	for n < len(o.held) && fresh.Sub(o.held[n].since) > orphanAfter {
		n++
	}
	orphans := slices.Clone(o.held[:n])
	o.held = slices.Delete(o.held, 0, n)
	return orphans
}
