package transport

import (
	"io"
	"net"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestAPipeGathersPiecesUpToTheEndOfALine(t *testing.T) {
	server, client := net.Pipe()
	go func() {
		defer server.Close()
		for _, piece := range []string{"A\r\nB", "C\r", "\n", "0123", "456789\r\n", "cut"} {
			_, _ = server.Write([]byte(piece))
		}
	}()
	pipe, buf := gatheringPipe{client}, make([]byte, 8)
	for _, want := range []string{"A\r\nBC\r\n", "01234567", "89\r\n", "cut"} {
		n, err := pipe.Read(buf)
		testenv.Must(t, err)
		equal(t, "a read", string(buf[:n]), want)
	}
	_, err := pipe.Read(buf)
	testenv.Is(t, err, io.EOF)
}
