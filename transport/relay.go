package transport

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// A Gate tells the relay whom to slow down, and when.
type Gate interface {
	// Teaches reports whether bytes from a client may hold a message for intake.
	Teaches(chunk []byte) bool
	// Congested reports whether intake has all the work it should hold.
	Congested() bool
}

const (
	relayBuffer = 32 << 10
	// gateCheckBytes is how many bytes pass between two checks of the gate,
	// which cost tens of microseconds.
	gateCheckBytes = 512 << 10
	// allowance is what a client may send while intake is congested, so that one
	// that teaches a point now and then is not held up with the floods.
	allowance = 16 << 10
	// congestionPoll is how often a sender that is held up looks whether it may go on.
	congestionPoll = time.Millisecond
	// acceptRetry is the wait after a failure to accept a client.
	acceptRetry = 100 * time.Millisecond

	// shutdownQuiet is how long no client must have taught for the relay to stop passing learns.
	shutdownQuiet = 20 * time.Millisecond
	// shutdownGrace is the longest that the relay waits for clients to stop teaching.
	shutdownGrace = 2 * time.Second
)

// relay copies each client's socket to the server. The server's own listener
// holds a fast publisher for at most 10 ms and then drops what the subscriber
// has not read; the relay just stops reading the socket, so TCP does the rest.
type relay struct {
	listener net.Listener
	server   *server.Server
	gate     Gate

	unchecked  atomic.Int64 // bytes since the gate was last checked
	congested  atomic.Bool  // what the gate last said
	activity   atomic.Int64 // grows while any client teaches or is held up
	stopping   atomic.Bool
	closed     atomic.Bool
	checking   sync.Mutex
	holdLearns sync.RWMutex // locked from quiesce to close, so that nothing from a client that teaches passes
	quiesced   bool         // whether close must unlock holdLearns

	mu      sync.Mutex
	sockets map[net.Conn]struct{}
	running sync.WaitGroup
}

func newRelay(listener net.Listener, s *server.Server) *relay {
	return &relay{listener: listener, server: s, sockets: map[net.Conn]struct{}{}}
}

func (r *relay) start(gate Gate) {
	r.gate = gate
	r.running.Go(func() {
		for {
			socket, err := r.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // out of file descriptors, most likely
				time.Sleep(acceptRetry)
				continue
			}
			r.mu.Lock()
			r.sockets[socket] = struct{}{}
			r.mu.Unlock()
			r.running.Go(func() { r.serve(socket) })
		}
	})
}

func (r *relay) serve(socket net.Conn) {
	defer func() {
		socket.Close()
		r.mu.Lock()
		delete(r.sockets, socket)
		r.mu.Unlock()
	}()
	pipe, err := r.InProcessConn()
	if err != nil {
		return
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		if _, err := io.Copy(socket, pipe); err != nil {
			// The client has gone, but what it published may still be unread.
			_, _ = io.Copy(io.Discard, pipe)
		}
		socket.Close()
	}()
	r.receive(socket, pipe)
	pipe.Close()
	_ = socket.SetWriteDeadline(time.Now().Add(time.Second))
	<-sent
}

// receive copies from a client to the server until either side ends.
func (r *relay) receive(socket, pipe net.Conn) {
	buf := make([]byte, relayBuffer)
	teaches, sinceWait := false, 0
	for {
		n, err := socket.Read(buf)
		// The middle of a large message does not name its subject.
		if teaches && n >= allowance || r.gate.Teaches(buf[:n]) {
			teaches = true
			r.activity.Add(1)
			if r.unchecked.Add(int64(n)) > gateCheckBytes {
				r.checkGate()
			}
			if sinceWait += n; sinceWait > allowance && r.congested.Load() {
				r.waitAtGate()
				sinceWait = 0
			}
		}
		if n > 0 && r.forward(pipe, buf[:n], teaches) != nil || err != nil {
			return
		}
	}
}

// forward gives the server a chunk. Once intake is stopping, one from a client that
// teaches is held back, so that no flush can confirm a publish that will not be learned.
func (r *relay) forward(pipe net.Conn, chunk []byte, teaches bool) error {
	if teaches {
		r.holdLearns.RLock()
		defer r.holdLearns.RUnlock()
	}
	_, err := pipe.Write(chunk)
	if err == nil && teaches && r.stopping.Load() {
		_, err = pipe.Write(nil) // the server reads again only when it has routed the chunk
	}
	return err
}

// checkGate asks the gate, unless another client is asking now.
func (r *relay) checkGate() {
	if r.checking.TryLock() {
		r.unchecked.Store(0)
		r.congested.Store(r.gate.Congested())
		r.checking.Unlock()
	}
}

// waitAtGate returns once intake is no longer congested.
func (r *relay) waitAtGate() {
	for r.congested.Load() && !r.closed.Load() {
		r.activity.Add(1)
		time.Sleep(congestionPoll)
		r.checkGate()
	}
}

// quiesce takes no new clients, lets those that teach finish, and then holds back all that they send.
func (r *relay) quiesce() {
	r.listener.Close()
	r.stopping.Store(true)
	for end := time.Now().Add(shutdownGrace); time.Now().Before(end); {
		before := r.activity.Load()
		if time.Sleep(shutdownQuiet); r.activity.Load() == before {
			break
		}
	}
	r.holdLearns.Lock()
	r.quiesced = true
}

// close ends the relay once the server has stopped. Clients get a moment to
// take the server's last words.
func (r *relay) close() {
	r.closed.Store(true)
	if r.quiesced {
		r.holdLearns.Unlock()
	}
	r.listener.Close()
	r.mu.Lock()
	for socket := range r.sockets {
		_ = socket.SetDeadline(time.Now().Add(500 * time.Millisecond))
	}
	r.mu.Unlock()
	r.running.Wait()
}
