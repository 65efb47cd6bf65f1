package store

import "sync"

const chunkSize = 256 << 10

// An arena is memory for one commit that the next can use again. Its zero value is ready.
type arena struct {
	chunks []*[chunkSize]byte
	rest   []byte // of the last
}

var spareChunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// room returns an empty slice that can take n bytes.
func (a *arena) room(n int) []byte {
	if n > chunkSize/4 {
		return make([]byte, 0, n)
	}
	if n > len(a.rest) {
		chunk, _ := spareChunks.Get().(*[chunkSize]byte)
		a.chunks, a.rest = append(a.chunks, chunk), chunk[:]
	}
	room := a.rest[:0:n]
	a.rest = a.rest[n:]
	return room
}

func (a *arena) free() {
	for _, chunk := range a.chunks {
		spareChunks.Put(chunk)
	}
}
