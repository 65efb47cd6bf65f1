package wire

import "github.com/margin/margin/wire/plain"

// RelabelRequest is the body of [Relabel].
type RelabelRequest struct {
	From plain.Label `json:"from"`
	// To is a new label, or that of the class that From is to join.
	To plain.Label `json:"to"`
}

// RetireRequest is the body of [Retire].
type RetireRequest struct {
	Class plain.Label `json:"class"`
}

// The results of the verbs that change classes.
const (
	Relabelled Result = "relabelled"
	Merged     Result = "merged"
	Retired    Result = "retired"
)
