package wire

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// The results of [Promote] and [Rebuild].
const (
	Promoted   Result = "promoted"
	Rebuilding Result = "rebuilding" // the old model answers meanwhile; [Info] shows the progress
	Rebuilt    Result = "rebuilt"
)

// WasRebuilt is the event of a rebuild that has taken the old model's place.
const WasRebuilt EventType = "rebuilt"

// MaxSkips is the most spans that a model's rebuilds leave out.
const MaxSkips = 10_000

// PromoteRequest is the body of [Promote], which is sent on the model that is to change.
type PromoteRequest struct {
	// From is the model whose learning it gets.
	From string `json:"from"`
}

// RebuildRequest is the optional body of [Rebuild].
type RebuildRequest struct {
	// Skip is left out, by this rebuild and by later ones.
	Skip []Span `json:"skip,omitempty"`
	// Force rebuilds even where history would be lost.
	Force bool `json:"force,omitempty"`
}

// A Span is the first and the last of a run of a stream's sequence numbers.
type Span [2]uint64

// ParseSpan reads "FIRST-LAST", or one number.
func ParseSpan(text string) (Span, error) {
	first, last, two := strings.Cut(text, "-")
	if !two {
		last = first
	}
	a, errA := strconv.ParseUint(first, 10, 64)
	b, errB := strconv.ParseUint(last, 10, 64)
	if errA != nil || errB != nil {
		return Span{}, fmt.Errorf("%q is not FIRST-LAST, as in 120-150", text)
	}
	return Span{a, b}, Span{a, b}.check()
}

func (s Span) String() string { return fmt.Sprintf("%d-%d", s[0], s[1]) }

func (s Span) check() error {
	if s[0] == 0 || s[0] > s[1] {
		return fmt.Errorf("%s is no span of sequence numbers, which count up from 1", s)
	}
	return nil
}

// UnmarshalJSON implements [json.Unmarshaler]. An array would pass over a third number in silence.
func (s *Span) UnmarshalJSON(data []byte) error {
	var ends []uint64
	if json.Unmarshal(data, &ends) != nil || len(ends) != len(s) {
		return fmt.Errorf("skip takes pairs of sequence numbers, as in [[120,150]], but found %.40s", data)
	}
	*s = Span(ends)
	return s.check()
}

// Progress says how far a rebuild has come.
type Progress struct {
	Stream string `json:"stream"`
	// The new model began after the sequence number From and has read to At. The old one has read to Until.
	From  uint64 `json:"from"`
	At    uint64 `json:"at"`
	Until uint64 `json:"until"`
	// Seen counts the new model's points.
	Seen int64 `json:"seen"`
	// Promoting, unless empty, says that this is no rebuild but a promote from that model.
	Promoting string `json:"promoting,omitempty"`
	// Failed, unless empty, is why the last rebuild was given up. Nothing else is set then.
	Failed string `json:"failed,omitempty"`
}
