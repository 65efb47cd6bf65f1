package mem

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// With less room for garbage than leastGarbage, collecting it is a large share of a short job. With ampleGarbage it costs little.
const leastGarbage, ampleGarbage = 16 << 20, 128 << 20

// BoundGarbage lets garbage take 16 MiB however small the heap is. Where Go would let it double a large
// heap, it may take 128 MiB, or a quarter of what is in use if that is more. It yields to GOGC and GOMEMLIMIT.
func BoundGarbage() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		pace(100)
	}
}

// pace sets the collector's percentage, and has itself called after the next collection.
func pace(percent int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const leastHeap = 4 << 20 // which Go scales by the percentage too
	used := max(live[0].Value.Uint64(), leastHeap)
	if wanted := int(100 * max(leastGarbage, min(used, ampleGarbage), used/4) / used); wanted != percent {
		percent = wanted
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*int), pace, percent)
}
