package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"github.com/margin/margin/wire/plain"
)

// Learned is the reply to a learn, sent once its points are on disk.
type Learned struct {
	Model string `json:"model"`
	// Learned counts the points of this message.
	Learned int `json:"learned"`
	// Seen counts the model's points so far, without those of later passes.
	Seen int64 `json:"seen"`
	// Duplicate marks the first answer, given again for a repeated message id.
	Duplicate bool `json:"duplicate,omitempty"`
	// Position, from replicas, is a value for [HeaderAfter]. Later ones sort later.
	Position string `json:"position,omitempty"`
	// Replica is the one that took the message; see [Prefix.LearnVia].
	Replica string `json:"replica,omitempty"`
}

// Models is the reply to [List].
type Models struct {
	Models []Summary `json:"models"`
}

// Summary is a model in brief.
type Summary struct {
	Model          string        `json:"model"`
	Seen           int64         `json:"seen"`
	Features       int           `json:"features"`
	Classes        int           `json:"classes"`
	Champion       plain.Learner `json:"champion"`
	Accuracy       float64       `json:"accuracy"`
	RecentAccuracy float64       `json:"recent_accuracy"`
	Membership
}

// InfoRequest is the optional body of [Describe].
type InfoRequest struct {
	// Brief leaves out the features and weights, of which there may be millions.
	Brief bool `json:"brief,omitempty"`
}

// Info is the reply to [Describe].
type Info struct {
	Model string `json:"model"`
	Membership
	plain.Info
	// Features names the weights, in order.
	Features     []string `json:"features"`
	FeatureCount int      `json:"feature_count"`
	// Strongest lists the features that matter most to the champion.
	Strongest []Strength `json:"strongest,omitempty"`
	// Waiting counts the classified points that wait for a label.
	Waiting int `json:"waiting,omitempty"`
	// Dropped counts those that were pushed out before their time, and so never learned.
	Dropped int64 `json:"dropped,omitempty"`
	// Notes say why the accuracy may mislead, and which fields are not taken as they come.
	Notes []string `json:"notes,omitempty"`
	// Rebuild is there while one is under way, or if the last was given up.
	Rebuild *Progress `json:"rebuild,omitempty"`
	// Digest is a hash of the learned state: equal on equal input.
	Digest string `json:"digest"`
	Spec   Spec   `json:"spec"`
}

// Strength is how much one feature matters.
type Strength struct {
	Name   string      `json:"name"`
	Class  plain.Label `json:"class"`
	Weight float64     `json:"weight"`
	// Influence is the weight times the feature's spread.
	Influence float64 `json:"influence"`
}

// Expectation is the reply to [Expects]: all that decides whether a model takes a point.
type Expectation struct {
	Spec    Spec          `json:"spec"`
	Schema  Schema        `json:"schema"`
	Classes []plain.Label `json:"classes"`
	// Labels is the model's rule for labels, which its spec may not show.
	Labels plain.LabelRule `json:"labels,omitempty"`
}

// WaitingRequest is the body of [Waits].
type WaitingRequest struct {
	IDs []string `json:"ids"`
}

// Waiting is the reply to [Waits]: for each id, whether its point waits for a label.
type Waiting struct {
	Waiting []bool `json:"waiting"`
}

// SupportRequest is the optional body of [Support].
type SupportRequest struct {
	// C is the cost of a margin error. Zero asks for a hard margin where there is one.
	C float64 `json:"c,omitempty"`
}

// Solution is the reply to [Support]: the exact SVM over a model's window.
type Solution struct {
	Model    string   `json:"model"`
	Features []string `json:"features"`
	plain.Exact
}

// PlotRequest is the optional body of [Plot], whose reply is a picture file.
type PlotRequest struct {
	// Format is "svg", the default, or "png".
	Format string `json:"format,omitempty"`
	// Learner takes the lead in place of the champion.
	Learner plain.Learner `json:"learner,omitempty"`
}

// Changed is the reply to a verb that changes a model.
type Changed struct {
	Model string `json:"model"`
	// Result says what was done.
	Result Result `json:"result"`
	Seen   int64  `json:"seen"`
	// Snapshot is the id of the snapshot that was taken, before any change.
	Snapshot int `json:"snapshot,omitempty"`
	// Displaced is the id of the snapshot that had to go, for one taken by hand.
	Displaced int `json:"displaced,omitempty"`
	// Unknown says that a purge found no model or snapshot of that name, and erased
	// only what an earlier one may have left.
	Unknown bool `json:"unknown,omitempty"`
	// Notes are those of the model's [plain.Decision], after a change that kept its learning.
	Notes []string `json:"notes,omitempty"`
	// Left, after a purge, names what may still hold something of the model.
	Left []string `json:"left,omitempty"`
	// Position, from replicas, is a value for [HeaderAfter].
	Position string `json:"position,omitempty"`
}

// Result says what a verb did.
type Result string

// The results of verbs.
const (
	Created    Result = "created"
	Unchanged  Result = "unchanged"
	Updated    Result = "updated"  // a new spec, with all learning kept
	Replaced   Result = "replaced" // a new spec, which starts afresh
	WasReset   Result = "reset"
	Deleted    Result = "deleted"
	Purged     Result = "purged"
	Saved      Result = "saved"
	RolledBack Result = "rolled back"
	Imported   Result = "imported"
	Received   Result = "received" // a part of an import, with more to come
)

// DeleteRequest is the optional body of [Delete].
type DeleteRequest struct {
	// Purge also removes the model's snapshots, and every trace of it.
	Purge bool `json:"purge,omitempty"`
}

// SnapshotRequest is the optional body of [Snap] and [Rollback].
type SnapshotRequest struct {
	// Snapshot is a name for a new snapshot, or the name or id of the one to
	// go back to, which is the latest otherwise.
	Snapshot string `json:"snapshot,omitempty"`
}

// History is the reply to [Snapshots].
type History struct {
	Model     string     `json:"model"`
	Snapshots []Snapshot `json:"snapshots"`
}

// Snapshot describes a kept state of a model.
type Snapshot struct {
	ID   int    `json:"id"`
	Name string `json:"name,omitempty"`
	// Reason is "manual", "hourly", or "before" and a verb or "drift".
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
	Seen   int64     `json:"seen"`
	Bytes  int64     `json:"bytes"`
}

// ExportFormat is the version of [Export] that this program writes.
const ExportFormat = 2

// Export is the reply to [Dump], and the body of [Import]. Its Info is enough
// to compute scores elsewhere.
type Export struct {
	Format int `json:"format"`
	Info
	Schema Schema `json:"schema"`
	// State is the model's stored pages.
	State map[string][]byte `json:"state"`
}

// ParsePortable reads the part of an export that an import needs.
func ParsePortable(export []byte) (p Portable, err error) {
	err = json.Unmarshal(export, &p)
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return p, ErrBadInput.With("line %d: this is not an export: %s", 1+bytes.Count(export[:max(fault.Offset-1, 0)], []byte("\n")), err)
	} else if err != nil || p.Format < 1 || len(p.State) == 0 {
		return p, ErrBadInput.With(`this is not an export: it lacks a sound "format", "digest" or "state"; make one with margin model export`)
	}
	return p, nil
}

// Portable is the part of an [Export] that an import reads.
type Portable struct {
	Model  string            `json:"model,omitempty"`
	Format int               `json:"format"`
	Digest string            `json:"digest"`
	State  map[string][]byte `json:"state"`
}
