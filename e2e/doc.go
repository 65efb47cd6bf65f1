// Package e2e tests the built binary as its users meet it: over real NATS, on
// real files, and under signals.
package e2e
