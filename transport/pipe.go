package transport

import (
	"bytes"
	"net"
)

// A gatheringPipe is a client's end of a connection to the embedded server, without
// TLS. The server writes small messages in pieces of 512 bytes, which a pipe hands
// over one at a time, and the relay would make a system call for each.
type gatheringPipe struct{ net.Conn }

// Read goes on to the end of a line, or of buf. All that the server sends ends a
// line, so it never waits for more than the server is already writing.
func (p gatheringPipe) Read(buf []byte) (n int, err error) {
	for err == nil && n < len(buf) && !bytes.HasSuffix(buf[:n], []byte("\n")) {
		var more int
		more, err = p.Conn.Read(buf[n:])
		n += more
	}
	if n > 0 { // nats.go drops what comes with an error, and a pipe gives its error again
		return n, nil
	}
	return 0, err
}

// InProcessConn implements [nats.InProcessConnProvider].
func (r *relay) InProcessConn() (net.Conn, error) {
	pipe, err := r.server.InProcessConn()
	if err != nil {
		return nil, err
	}
	return gatheringPipe{pipe}, nil
}
