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
	// checkEvery is how many bytes pass between two looks at the gate, which
	// cost tens of microseconds.
	checkEvery = 512 << 10
	// allowance is what a client may send past a closed gate, so that one that
	// teaches a point now and then is not held up with the floods.
	allowance = 16 << 10
	pause     = time.Millisecond

	// At shutdown, clients have quietFor to go on sending, and lastCall in all.
	quietFor = 20 * time.Millisecond
	lastCall = 2 * time.Second
)

// relay copies each client's socket to the server. The server's own listener
// holds a fast publisher for at most 10 ms and then drops what the subscriber
// has not read; the relay just stops reading the socket, so TCP does the rest.
type relay struct {
	listener net.Listener
	server   *server.Server
	gate     Gate

	unchecked atomic.Int64 // bytes since the last look at the gate
	shut      atomic.Bool  // what that look found
	taught    atomic.Int64 // counts chunks for intake, and waits at the gate
	stopping  atomic.Bool
	closed    atomic.Bool
	looking   sync.Mutex
	seal      sync.RWMutex // locked from quiesce to close, if sealed
	sealed    bool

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
				time.Sleep(100 * pause)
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
	pipe, err := r.server.InProcessConn()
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

// receive copies from a client until either side ends.
func (r *relay) receive(socket, pipe net.Conn) {
	buf := make([]byte, relayBuffer)
	teacher, spent := false, 0
	for {
		n, err := socket.Read(buf)
		// The middle of a large message does not name its subject.
		if teacher && n >= allowance || r.gate.Teaches(buf[:n]) {
			teacher = true
			r.taught.Add(1)
			if r.unchecked.Add(int64(n)) > checkEvery {
				r.look()
			}
			if spent += n; spent > allowance && r.shut.Load() {
				r.wait()
				spent = 0
			}
		}
		if n > 0 && r.pass(pipe, buf[:n], teacher) != nil || err != nil {
			return
		}
	}
}

// pass gives the server a chunk. Once intake is stopping, a teacher's is held
// back, so that no flush can confirm a publish that will not be learned.
func (r *relay) pass(pipe net.Conn, chunk []byte, teacher bool) error {
	if teacher {
		r.seal.RLock()
		defer r.seal.RUnlock()
	}
	_, err := pipe.Write(chunk)
	if err == nil && teacher && r.stopping.Load() {
		_, err = pipe.Write(nil) // the server reads again only when it has routed the chunk
	}
	return err
}

// look asks the gate, unless another client is asking now.
func (r *relay) look() {
	if r.looking.TryLock() {
		r.unchecked.Store(0)
		r.shut.Store(r.gate.Congested())
		r.looking.Unlock()
	}
}

func (r *relay) wait() {
	for r.shut.Load() && !r.closed.Load() {
		r.taught.Add(1)
		time.Sleep(pause)
		r.look()
	}
}

func (r *relay) quiesce() {
	r.listener.Close()
	r.stopping.Store(true)
	for end := time.Now().Add(lastCall); time.Now().Before(end); {
		before := r.taught.Load()
		if time.Sleep(quietFor); r.taught.Load() == before {
			break
		}
	}
	r.seal.Lock()
	r.sealed = true
}

// close ends the relay once the server has stopped. Clients get a moment to
// take the server's last words.
func (r *relay) close() {
	r.closed.Store(true)
	if r.sealed {
		r.seal.Unlock()
	}
	r.listener.Close()
	r.mu.Lock()
	for socket := range r.sockets {
		_ = socket.SetDeadline(time.Now().Add(500 * time.Millisecond))
	}
	r.mu.Unlock()
	r.running.Wait()
}
