package load

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/margin/margin/point"
)

// slowWork is the time for a batch past which batches stop overlapping. Overlap
// hides only short waits. Behind slow work, requests would queue until they timed
// out, and sending them again would make the work slower still.
const slowWork = 200 * time.Millisecond

// Stream calls work with the file's points, and use with each result, in order.
// It stops at the first bad point, after using those before it, unless o.SkipBad
// is set.
//
// Both run on other goroutines: use for one batch at a time, and work for several
// at once, unless it proves slow or o.OneAtATime is set. The first batch is used
// before work has another. A batch is theirs, even to change, until its use returns.
func Stream[T any](ctx context.Context, path string, o Options, work func(*point.Batch) (T, error), use func(*point.Batch, T) error) (Summary, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var failure error      // belongs to whichever batch has its turn
	var last chan struct{} // closed once the latest batch is done with
	var slow atomic.Bool   // whether the work that ended last was slow
	r := reader{o: &o, total: sizeOf(path)}
	r.live = r.total < 0
	r.each = func(b *point.Batch) error {
		turn, done, name := last, make(chan struct{}), r.src.name
		last, r.busy = done, done
		go func() {
			defer close(done)
			start := time.Now()
			result, err := work(b)
			slow.Store(time.Since(start) > slowWork)
			if turn != nil {
				<-turn
			}
			if failure != nil {
				return
			}
			if err == nil {
				err = use(b, result)
			}
			if failure = named(name, err); failure != nil {
				stop()
			}
		}()
		if turn == nil || o.OneAtATime || slow.Load() {
			<-done
		}
		return nil
	}
	err := r.read(ctx, path)
	if last != nil {
		<-last
	}
	if failure != nil {
		err = failure
	}
	return r.sum, err
}
