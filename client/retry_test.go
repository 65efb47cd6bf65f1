package client

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
)

// play drives a retrier on a fake clock through tries that fail with the given
// errors, the last of them for ever. It returns the timeout of each try, and the final error.
func play(ctx context.Context, c *Client, silence onSilence, failures ...error) (timeouts []time.Duration, _ error) {
	for r := c.newRetrier(ctx, silence); ; r.retrying() {
		err := failures[min(len(timeouts), len(failures)-1)]
		if timeouts = append(timeouts, r.timeout()); errors.Is(err, ErrNoAnswer) {
			time.Sleep(r.timeout())
		}
		if err := r.failed(err); err != nil {
			return timeouts, err
		}
		time.Sleep(retryPause)
	}
}

func TestWhatIsSentAgainAndWhichErrorComesOut(t *testing.T) {
	const untilPatienceEnds = 0
	for name, c := range map[string]struct {
		silence  onSilence
		answered bool
		failures []error
		tries    int
		want     error
	}{
		"a refusal":                         {resend, true, []error{ErrBadInput}, 1, ErrBadInput},
		"a refusal after a busy daemon":     {resend, true, []error{ErrBusy, ErrBusy, ErrNotFound}, 3, ErrNotFound},
		"a closed connection":               {resend, true, []error{nats.ErrConnectionClosed}, 1, nats.ErrConnectionClosed},
		"a daemon that never was":           {resend, false, []error{ErrNoDaemon}, 1, ErrNoDaemon},
		"a daemon that has gone":            {resend, true, []error{ErrNoDaemon}, untilPatienceEnds, ErrNoDaemon},
		"a daemon that stays busy":          {resend, true, []error{ErrBusy}, untilPatienceEnds, ErrBusy},
		"silence":                           {resend, false, []error{ErrNoAnswer}, untilPatienceEnds, ErrNoAnswer},
		"silence, then no daemon":           {resend, false, []error{ErrNoAnswer, ErrNoDaemon}, untilPatienceEnds, ErrNoAnswer},
		"silence, then a busy daemon":       {resend, true, []error{ErrNoAnswer, ErrBusy}, untilPatienceEnds, ErrNoAnswer},
		"a change that meets silence":       {keepWaiting, true, []error{ErrNoAnswer}, 1, ErrNoAnswer},
		"a change that has not yet arrived": {keepWaiting, true, []error{ErrBusy, ErrNoDaemon, ErrNoAnswer}, 3, ErrNoAnswer},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var told []error
				client, start := New(nil, Options{Retrying: func(cause error) { told = append(told, cause) }}), time.Now()
				client.everAnswered.Store(c.answered)
				timeouts, err := play(t.Context(), client, c.silence, c.failures...)
				for _, kind := range append(c.failures, context.DeadlineExceeded) {
					if errors.Is(err, kind) != errors.Is(c.want, kind) {
						t.Errorf("got %v, want only %v", err, c.want)
					}
				}
				if left := DefaultPatience - time.Since(start); left < 0 || c.tries == untilPatienceEnds && left > retryPause {
					t.Errorf("it gave up with %v of its patience left", left)
				}
				if c.tries != untilPatienceEnds && len(timeouts) != c.tries || len(told) != len(timeouts)-1 || len(told) > 0 && !errors.Is(told[0], c.failures[0]) {
					t.Errorf("%d tries, and the user was told of %d retries", len(timeouts), len(told))
				}
			})
		})
	}
}

func TestTimeoutsDoubleUntilTheContextsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const s = time.Second
		ctx, cancel := context.WithTimeout(t.Context(), 50*s)
		defer cancel()
		timeouts, err := play(ctx, New(nil, Options{Patience: s}), resend, ErrNoAnswer)
		if want := []time.Duration{s, 2 * s, 4 * s, 8 * s, 16 * s, 16 * s, 3*s - 6*retryPause}; !slices.Equal(timeouts, want) {
			t.Errorf("got %v, want %v", timeouts, want)
		}
		if !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, ErrNoAnswer) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAChangeIsNotSentAgainWhenItsConnectionBreaks(t *testing.T) {
	r := New(nil, Options{}).newRetrier(t.Context(), keepWaiting)
	if err := r.failed(ErrNoAnswer); !errors.Is(err, ErrNoAnswer) {
		t.Errorf("got %v, with patience left", err)
	}
}
