package client

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// firstTimeout is how long a message first waits for its answer before it is sent again.
	firstTimeout = time.Second
	// longestTimeout bounds the wait for an answer, which doubles after each silence.
	longestTimeout = 16 * time.Second
	// retryPause lies between a try that failed and the next.
	retryPause = 50 * time.Millisecond
	// switchServerAfter is how long a client stays with a server through which nothing gets done.
	switchServerAfter = 5 * time.Second
)

// onSilence says what becomes of a message whose answer does not come.
type onSilence int

const (
	// resend is for messages that are quick to answer and harmless to repeat.
	resend onSilence = iota
	// keepWaiting is for messages that may take long or must not be applied
	// twice. They are sent again only if they are known not to have arrived.
	keepWaiting
)

// A retrier is the client's whole policy on sending a message again: after
// which errors, for how long, and with which error in the end. Its caller sends
// the message, waits for [retrier.timeout], and reports a failure to
// [retrier.failed]. Unless that returns an error, the caller waits for
// retryPause, calls [retrier.retrying], and sends again.
type retrier struct {
	c       *Client
	silence onSilence
	// end is when to give up, and contextEnds says that the context chose it.
	end         time.Time
	contextEnds bool
	backoff     time.Duration
	// cause is the failure that the next try is to mend. It is nil while a try is out.
	cause error
	// mayHaveArrived says that some try went unanswered, so its outcome is unknown.
	mayHaveArrived bool
}

// newRetrier starts the client's patience with one message.
func (c *Client) newRetrier(ctx context.Context, silence onSilence) retrier {
	r := retrier{c: c, silence: silence, backoff: firstTimeout}
	if r.end, r.contextEnds = ctx.Deadline(); !r.contextEnds {
		r.end = time.Now().Add(c.o.Patience)
	}
	return r
}

// timeout returns how long a try that is sent now waits for its answer.
func (r *retrier) timeout() time.Duration {
	if r.silence == keepWaiting {
		return time.Until(r.end)
	}
	return min(r.backoff, time.Until(r.end))
}

// temporary reports whether err is worth waiting out. An absent daemon is, once
// there is any sign that one has been there.
func (r *retrier) temporary(err error) bool {
	return errors.Is(err, ErrBusy) || errors.Is(err, ErrNoAnswer) ||
		errors.Is(err, ErrNoDaemon) && (r.mayHaveArrived || r.c.everAnswered.Load())
}

// failed takes the error of a try. It returns nil if the message is to be sent
// again, and else the error for the user.
func (r *retrier) failed(err error) error {
	if !r.temporary(err) {
		return err
	}
	silent := errors.Is(err, ErrNoAnswer)
	if silent {
		r.mayHaveArrived, r.backoff = true, min(2*r.backoff, longestTimeout)
	}
	if time.Until(r.end) > retryPause && (!silent || r.silence == resend) {
		r.cause = err
		return nil
	}
	if r.mayHaveArrived && !silent { // err alone would promise that nothing was changed
		err = fmt.Errorf("%w, and then: %s", ErrNoAnswer, err.Error())
	}
	if r.contextEnds {
		return fmt.Errorf("%w: %w", context.DeadlineExceeded, err)
	}
	return err
}

// retrying tells the user that the message is being sent again. A server that is
// cut off from its cluster still keeps its clients, so after a while it also
// moves the connection to another.
func (r *retrier) retrying() {
	c := r.c
	c.o.Retrying(r.cause)
	r.cause = nil
	now := time.Now().UnixNano()
	since := c.stuckSince.Load()
	if since == 0 {
		c.stuckSince.CompareAndSwap(0, now)
	} else if now-since > int64(switchServerAfter) && c.ownConn && len(c.conn.Servers()) > 1 && c.stuckSince.CompareAndSwap(since, now) {
		_ = c.conn.ForceReconnect() // it fails only on a closed connection
	}
}
