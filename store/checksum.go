package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
)

const checksumSize = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers the key too, so that a page under the wrong name is caught.
func checksum(key, data []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, data)
}

// appendSealed appends data as it is stored: its checksum, then itself.
func appendSealed(dst, key, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, checksum(key, data)), data...)
}

func storedChecksum(value []byte) uint32 { return binary.LittleEndian.Uint32(value) }

func unseal(key, value []byte) ([]byte, error) {
	if len(value) < checksumSize || storedChecksum(value) != checksum(key, value[checksumSize:]) {
		return nil, fmt.Errorf("%w: page %.80q fails its checksum", ErrDamaged, key)
	}
	return value[checksumSize:], nil
}

// walk checks and visits each page under prefix. The slices die with tx.
func walk(tx *bolt.Tx, prefix string, visit func(key, data []byte, sum uint32)) error {
	cursor := tx.Bucket(pagesBucket).Cursor()
	var previous []byte
	for key, value := cursor.Seek([]byte(prefix)); key != nil && bytes.HasPrefix(key, []byte(prefix)); key, value = cursor.Next() {
		data, err := unseal(key, value)
		if err != nil {
			return err
		}
		if bytes.Compare(previous, key) >= 0 {
			return fmt.Errorf("%w: its pages are out of order", ErrDamaged)
		}
		previous = key
		visit(key, data, storedChecksum(value))
	}
	return nil
}

// A tally sums up all pages, which catches one that is missing or stale.
type tally struct{ count, sum uint64 }

var (
	formatKey = []byte("format")
	tallyKey  = []byte("tally")
)

func (t *tally) add(sum uint32)    { t.count++; t.sum += uint64(sum) }
func (t *tally) remove(sum uint32) { t.count--; t.sum -= uint64(sum) }

func (t *tally) write(tx *bolt.Tx) error {
	return putMeta(tx, tallyKey, t.count, t.sum)
}

func readTally(tx *bolt.Tx) (t tally, err error) {
	err = getMeta(tx, tallyKey, &t.count, &t.sum)
	return t, err
}

func putMeta(tx *bolt.Tx, key []byte, numbers ...uint64) error {
	var data []byte
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint64(data, n)
	}
	return tx.Bucket(metaBucket).Put(key, appendSealed(nil, key, data))
}

func getMeta(tx *bolt.Tx, key []byte, numbers ...*uint64) error {
	data, err := unseal(key, tx.Bucket(metaBucket).Get(key))
	if err != nil {
		return err
	}
	if len(data) != 8*len(numbers) {
		return fmt.Errorf("%w: its %s has the wrong length", ErrDamaged, key)
	}
	for i, n := range numbers {
		*n = binary.LittleEndian.Uint64(data[8*i:])
	}
	return nil
}
