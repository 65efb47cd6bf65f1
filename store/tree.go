package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
)

// tree checks bbolt's own pages, which have no checksums: each lies in the
// file, is used once, and holds its keys in the order that its parent says.
type tree struct {
	file *os.File
	used []bool
}

// An element is one key of a page, with the page that it leads to, if any.
type element struct {
	key   []byte
	child uint64
}

// check checks page id and all below it, and returns its first and last keys.
func (t *tree) check(id uint64) (first, last []byte, err error) {
	elements, branch, ok := t.read(id)
	for i := 0; ok && i < len(elements); i++ {
		e := elements[i]
		ok = i == 0 || bytes.Compare(last, e.key) < 0
		last = e.key
		if e.child == 0 && !branch {
			continue
		}
		low, high, err := t.check(e.child)
		if err != nil {
			return nil, nil, err
		}
		if branch {
			// A key that is merely in order reads well, but a commit would not find it to replace it.
			ok = ok && bytes.Equal(e.key, low)
			last = high
		}
	}
	if !ok {
		return nil, nil, fmt.Errorf("%w: its structure is broken at byte %d", ErrDamaged, id*pageSize)
	}
	if len(elements) > 0 {
		first = elements[0].key
	}
	return first, last, nil
}

// read returns the elements of page id, and whether it is a branch and sound.
func (t *tree) read(id uint64) (elements []element, branch, ok bool) {
	order := binary.NativeEndian
	header := t.bytes(id*pageSize, pageHeader)
	if id < 2 || id >= uint64(len(t.used)) || header == nil || order.Uint64(header) != id {
		return nil, false, false
	}
	flags, count, span := order.Uint16(header[8:]), uint64(order.Uint16(header[10:])), 1+uint64(order.Uint32(header[12:]))
	branch = flags == branchFlag
	table := t.bytes(id*pageSize+pageHeader, count*elementSize)
	if !branch && flags != leafFlag || table == nil || !t.claim(id, span) {
		return nil, false, false
	}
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
		start := id*pageSize + pageHeader + i*elementSize + uint64(offset)
		if keySize > pageSize || start+uint64(keySize)+uint64(valueSize) > (id+span)*pageSize {
			return nil, false, false
		}
		// A bucket's value starts with the id of its root page.
		data := t.bytes(start, uint64(keySize)+min(8, uint64(valueSize)))
		if data == nil || bucket && valueSize < 8 {
			return nil, false, false
		}
		if e.key = data[:keySize]; bucket {
			e.child = order.Uint64(data[keySize:])
		}
		elements = append(elements, e)
	}
	return elements, branch, true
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

// bytes returns n bytes of the file, or nil if it cannot.
func (t *tree) bytes(offset, n uint64) []byte {
	data := make([]byte, n)
	if _, err := t.file.ReadAt(data, int64(offset)); err != nil {
		return nil
	}
	return data
}
