package transport

import (
	"bytes"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/margin/margin/wire"
)

// callerPrefix starts the address that stands for an HTTP caller in place of a
// reply subject. No subject has a space, so no NATS client can name one.
const callerPrefix = "$http "

// callers are the HTTP requests that wait for a verdict. Its zero value is ready.
type callers struct {
	count   atomic.Uint64
	waiting sync.Map // of chan verdict, by address
}

type verdict struct {
	body    []byte
	refusal *wire.Error
}

// add returns a new address, and where its verdict will come.
func (c *callers) add() (string, <-chan verdict) {
	address, arrived := callerPrefix+strconv.FormatUint(c.count.Add(1), 36), make(chan verdict, 1)
	c.waiting.Store(address, arrived)
	return address, arrived
}

func (c *callers) remove(address string) { c.waiting.Delete(address) }

// deliver passes a verdict on if the address is that of a caller who still waits.
func (c *callers) deliver(address string, body []byte, refusal *wire.Error) {
	if !strings.HasPrefix(address, callerPrefix) {
		return
	}
	if arrived, ok := c.waiting.LoadAndDelete(address); ok {
		arrived.(chan verdict) <- verdict{bytes.Clone(body), refusal}
	}
}
