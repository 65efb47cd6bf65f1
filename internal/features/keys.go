package features

import (
	"cmp"
	"hash/fnv"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/margin/margin/internal/fold"
)

// A key is a name as it is matched and stored: folded, and of bounded length.
const (
	maxName = 128 // bytes of a field's key
	maxWord = 64  // bytes of a word or a category's value
	maxKey  = maxName + len("=") + maxWord
)

// view returns b as a string, which is valid until b is written again.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func keyOf(name string) string { return string(appendKey(nil, name)) }

// appendKey appends the key of a field's name.
func appendKey(dst []byte, name string) []byte {
	return clip(fold.Append(dst, name), len(dst), maxName)
}

// lowerKeyOf returns the key of a name that is only put in lower case. It is
// quicker to make, and is what format 1 stored, so a field is sought by it first.
func lowerKeyOf(name string) string { return string(clip(fold.AppendLower(nil, name), 0, maxName)) }

// setName gives a site its name, and the key and code of [lowerKeyOf]. A key that
// is not the name itself is kept in keys.
func (at *site) setName(keys *[]byte, name string) {
	if at.name = name; isOwnKey(name) {
		at.key, at.code = name, nameCode(name)
		return
	}
	start := len(*keys)
	*keys = clip(fold.AppendLower(*keys, name), start, maxName)
	at.setKey(view((*keys)[start:]))
}

func (at *site) setKey(key string) { at.key, at.code = key, codeOf(key) }

// isKeyOf reports whether key, which format 1 may have stored, is that of name.
func isKeyOf(key, name string) bool {
	return key == lowerKeyOf(name) || keyOf(key) == keyOf(name)
}

// isOwnKey reports whether a name is short enough, and has no byte that folding may change, nor the = that divides a key.
func isOwnKey(name string) bool {
	for rest := name; len(name) <= maxName; rest = rest[8:] {
		if hasOddByte(firstBytes(rest), min(len(rest), 8)) {
			break
		} else if len(rest) <= 8 {
			return true
		}
	}
	return false
}

// hasOddByte is [isOwnKey]'s test of the first n of eight bytes.
func hasOddByte(bytes uint64, n int) bool {
	// Each sum carries into a byte's top bit where the byte has reached a bound.
	low := bytes &^ tops
	capitals := (low + (0x80-'A')*ones) &^ (low + (0x7F-'Z')*ones)
	plain := (low + (0x7F-' ')*ones) & (low ^ '='*ones + 0x7F*ones) &^ (capitals | bytes)
	return ^plain&tops<<(64-8*n) != 0
}

// clip shortens b[start:] to limit bytes. A hash of the whole ends it, so
// that long keys which start alike stay apart.
func clip(b []byte, start, limit int) []byte {
	if len(b)-start <= limit {
		return b
	}
	hash := fnv.New64a()
	_, _ = hash.Write(b[start:])
	end := start + limit - len("#0123456789abcdef")
	for end > start && !utf8.RuneStart(b[end]) {
		end--
	}
	return strconv.AppendUint(append(b[:end], '#'), hash.Sum64(), 16)
}

// appendIndexKey appends the name of a position or a LIBSVM index.
func appendIndexKey(dst []byte, index int) []byte {
	return strconv.AppendInt(append(dst, 'x'), int64(index), 10)
}

// indexOf undoes appendIndexKey, or returns -1.
func indexOf(key string) int {
	if len(key) < 2 || len(key) > len("x2147483647") || key[0] != 'x' || key[1] == '0' && len(key) > 2 {
		return -1
	}
	var index int64
	for _, c := range []byte(key[1:]) {
		if !isDigit(c) {
			return -1
		}
		index = 10*index + int64(c-'0')
	}
	if index > math.MaxInt32 {
		return -1
	}
	return int(index)
}

// compareKeys orders keys as people do, with x2 before x10.
func compareKeys(a, b string) int {
	for a != "" && b != "" {
		n, m := leadingDigits(a), leadingDigits(b)
		if n == 0 || m == 0 {
			n, m = 1, 1
		}
		if c := cmp.Or(cmp.Compare(n, m), strings.Compare(a[:n], b[:m])); c != 0 {
			return c
		}
		a, b = a[n:], b[m:]
	}
	return cmp.Compare(len(a), len(b))
}

func leadingDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return c-'0' < 10 }
