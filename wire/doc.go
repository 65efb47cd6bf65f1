// Package wire holds what a margin daemon and its clients say to each other:
// subject and header names, a model's [Spec], the replies, and [Error].
package wire
