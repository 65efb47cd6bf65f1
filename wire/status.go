package wire

import "time"

// Status is one daemon's reply on the status subject.
type Status struct {
	ID         string    `json:"id"`
	Version    string    `json:"version"`
	Started    time.Time `json:"started"`
	Replicated bool      `json:"replicated"`
	// Problem says why the daemon is not fully at work. It is empty when all is well.
	Problem string `json:"problem,omitempty"`
	Models  int    `json:"models"`
	// Position counts the entries applied.
	Position uint64 `json:"position"`
	// Backlog counts the messages received and not yet applied or, by a replica,
	// not yet in the stream. Behind counts the entries there that it has yet to apply.
	Backlog int    `json:"backlog"`
	Behind  uint64 `json:"behind,omitempty"`
	// Learned counts points, and Rejected messages, since the daemon started.
	Learned  uint64 `json:"learned"`
	Rejected uint64 `json:"rejected"`
	// Lost counts plain publishes that reached the daemon and found no room.
	Lost uint64 `json:"lost"`
	// Gaps counts the times that intake lost its connection, or that a source's or
	// the replicas' stream lost what was not yet read.
	Gaps uint64 `json:"gaps"`
	// Missed counts the messages that source streams are known to have lost in those gaps.
	Missed uint64 `json:"missed"`
	// Dropped counts the waiting points that were pushed out before their time.
	Dropped uint64 `json:"dropped"`
	// Digests, from a replica, are those of all models at its latest
	// comparisons, oldest first.
	Digests []Digest `json:"digests,omitempty"`
}

// A Digest is a hash of all that a replica had learned at a position.
type Digest struct {
	Position uint64 `json:"position"`
	Digest   string `json:"digest"`
}

// Transfer stands in for a reply that is too large for one message.
type Transfer struct {
	// Subject answers each [Chunk] request with the bytes from its offset on.
	Subject string `json:"subject"`
	Token   string `json:"token"`
	Size    int64  `json:"size"`
}

// Chunk asks for a part of a [Transfer]. The offset Size ends the transfer.
type Chunk struct {
	Token  string `json:"token"`
	Offset int64  `json:"offset"`
}
