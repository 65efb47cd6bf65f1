package mem

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// ampleGarbage is enough room for garbage that collecting it costs little.
const ampleGarbage = 128 << 20

// BoundGarbage lets garbage take 128 MiB, or a quarter of what is in use if that is
// more, where Go would let it double a large heap. It yields to GOGC and GOMEMLIMIT.
func BoundGarbage() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		pace(100)
	}
}

// pace sets the collector's percentage, and has itself called after the next collection.
func pace(percent int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if wanted := int(min(100, max(25, 100*ampleGarbage/max(live[0].Value.Uint64(), 1)))); wanted != percent {
		percent = wanted
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*int), pace, percent)
}
