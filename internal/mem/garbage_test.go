package mem_test

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/internal/testenv"
)

func TestGarbageGetsLessRoomWhileTheHeapIsLarge(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	percent := func() uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	mem.BoundGarbage()
	large := make([]byte, 256<<20) // never touched, so it takes no memory
	testenv.Eventually(t, "half as much room", func() bool { return percent() <= 50 })
	runtime.KeepAlive(large)
	testenv.Eventually(t, "room for more than is in use", func() bool { return percent() > 100 })
}
