// Package transport is all that margin's daemon does with NATS. It knows
// nothing of models: it takes handlers.
//
// A [Server] is the embedded NATS server, and [Dial] connects to that or any
// other. [Intake] bundles the messages that change a model into entries. A
// [Service] serves everything else, and sends every reply. A [Follower] reads a
// JetStream stream in order.
//
// This package is not part of the Go API that users may rely on.
package transport
