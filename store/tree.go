package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"
)

// tree checks bbolt's own pages, which have no checksums: each lies in the
// file, is used once, and holds its keys in the order that its parent says.
type tree struct {
	file *os.File
	used []bool
	// The bytes that were last read, and where in the file they start.
	block []byte
	start uint64
}

// An element is one key of a page, with what it leads to, if anything.
type element struct {
	key   []byte
	child uint64
	// inline is where a small bucket's only page lies, within the element's value.
	inline extent
}

// An extent is a range of the file's bytes.
type extent struct{ start, end uint64 }

func brokenAt(offset uint64) error {
	return fmt.Errorf("%w: its structure is broken at byte %d", ErrDamaged, offset)
}

// check checks page id and all below it, and returns its first and last keys.
func (t *tree) check(id uint64) (first, last []byte, err error) {
	header := t.bytes(id*pageSize, pageHeader)
	if id < 2 || id >= uint64(len(t.used)) || header == nil || binary.NativeEndian.Uint64(header) != id {
		return nil, nil, brokenAt(id * pageSize)
	}
	span := 1 + uint64(binary.NativeEndian.Uint32(header[12:]))
	if !t.claim(id, span) {
		return nil, nil, brokenAt(id * pageSize)
	}
	return t.checkPage(extent{id * pageSize, (id + span) * pageSize})
}

func (t *tree) checkPage(page extent) (first, last []byte, err error) {
	elements, branch, ok := t.read(page)
	for i := 0; ok && err == nil && i < len(elements); i++ {
		e := elements[i]
		ok = bytes.Compare(last, e.key) < 0
		switch last = e.key; {
		case branch:
			var low []byte
			low, last, err = t.check(e.child)
			// A key that is merely in order reads well, but a commit would not find it to replace it.
			ok = ok && bytes.Equal(e.key, low)
		case e.child != 0:
			_, _, err = t.check(e.child)
		case e.inline != extent{}:
			_, _, err = t.checkPage(e.inline)
		}
	}
	if err == nil && !ok {
		err = brokenAt(page.start)
	}
	if len(elements) > 0 {
		first = elements[0].key
	}
	return first, last, err
}

// read returns the elements of a page, and whether it is a branch and sound.
func (t *tree) read(page extent) (elements []element, branch, ok bool) {
	order := binary.NativeEndian
	header := t.bytes(page.start, pageHeader)
	if header == nil {
		return nil, false, false
	}
	flags, count := order.Uint16(header[8:]), uint64(order.Uint16(header[10:]))
	branch = flags == branchFlag && count > 0
	table := t.bytes(page.start+pageHeader, count*elementSize)
	if !branch && flags != leafFlag || table == nil {
		return nil, false, false
	}
	// bbolt packs keys and values after the table, with no gaps.
	next := page.start + pageHeader + count*elementSize
	for i := range count {
		raw := table[i*elementSize:]
		var e element
		var offset, keySize, valueSize uint32
		bucket := false
		if branch {
			offset, keySize, e.child = order.Uint32(raw), order.Uint32(raw[4:]), order.Uint64(raw[8:])
		} else {
			bucket = order.Uint32(raw) != 0
			offset, keySize, valueSize = order.Uint32(raw[4:]), order.Uint32(raw[8:]), order.Uint32(raw[12:])
		}
		start := page.start + pageHeader + i*elementSize + uint64(offset)
		value := extent{start + uint64(keySize), start + uint64(keySize) + uint64(valueSize)}
		if start != next || keySize > bolt.MaxKeySize || value.end > page.end || bucket && valueSize < bucketHeader {
			return nil, false, false
		}
		// A bucket's value starts with the id of its root page.
		data := t.bytes(start, uint64(keySize)+min(8, uint64(valueSize)))
		if data == nil {
			return nil, false, false
		}
		if e.key = data[:keySize]; bucket {
			e.child, e.inline = order.Uint64(data[keySize:]), extent{value.start + bucketHeader, value.end}
		}
		elements, next = append(elements, e), value.end
	}
	return elements, branch, next <= page.end
}

// claim marks span pages from id as used, unless one already is.
func (t *tree) claim(id, span uint64) bool {
	for page := id; page < id+span; page++ {
		if page >= uint64(len(t.used)) || t.used[page] {
			return false
		}
		t.used[page] = true
	}
	return true
}

// bytes returns n bytes of the file, or nil if it cannot. It reads on to the end of
// their page, where the next that are asked for most likely lie.
func (t *tree) bytes(offset, n uint64) []byte {
	if offset < t.start || offset+n > t.start+uint64(len(t.block)) {
		block := make([]byte, max(n, pageSize-offset%pageSize))
		read, _ := t.file.ReadAt(block, int64(offset))
		if t.block, t.start = block[:read], offset; uint64(read) < n {
			return nil
		}
	}
	return t.block[offset-t.start:][:n]
}
