package daemon

import (
	"sync/atomic"
	"time"
)

const (
	// askedLately is how long after a classify a worker expects another.
	askedLately = 100 * time.Millisecond
	// longYield is more than a classify needs, so the processor went to other work.
	longYield = 2 * time.Millisecond
)

// A cpuYielder has a worker offer its processor to other threads while requests are
// being answered. With every core busy, the kernel would otherwise leave a
// request's thread waiting for the rest of the worker's time slice, which is
// milliseconds.
type cpuYielder struct {
	asked *atomic.Int64 // when the last classify came
	rest  time.Time     // no offer before this
}

// expects reports whether a classify is likely to come.
func (c *cpuYielder) expects(now time.Time) bool {
	return now.UnixNano()-c.asked.Load() <= int64(askedLately)
}

func (c *cpuYielder) pause() {
	start := time.Now()
	if !c.expects(start) || start.Before(c.rest) {
		return
	}
	yieldProcessor()
	// On a crowded machine every offer is taken in full, and learning would starve.
	if took := time.Since(start); took > longYield {
		c.rest = start.Add(4 * took)
	}
}
