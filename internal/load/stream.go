package load

import (
	"context"

	"github.com/margin/margin/point"
)

// Stream calls work with the file's points, several batches at once, and use with
// each result, in order. The first batch is used before work has another, and each
// is valid until its use returns. It stops at the first bad point, after using
// those before it, unless o.SkipBad is set.
func Stream[T any](ctx context.Context, path string, o Options, work func(*point.Batch) (T, error), use func(*point.Batch, T) error) (Summary, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var failure error // belongs to whichever batch has its turn
	var last chan struct{}
	r := reader{o: &o, total: sizeOf(path), live: sizeOf(path) < 0}
	r.each = func(b *point.Batch) error {
		turn, done, name := last, make(chan struct{}), r.src.name
		last, r.busy = done, done
		go func() {
			defer close(done)
			result, err := work(b)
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
		if turn == nil {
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
