package point

import "strings"

const everyByte = 0x0101010101010101

// count returns 1 for true and 0 for false, with no branch.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// zeroBytes sets the top bit of the first zero among eight bytes, and of none before it.
func zeroBytes(w uint64) uint64 { return (w - everyByte) &^ w & (0x80 * everyByte) }

// indexAny returns where the first of a, b and c is in s from i on, or the length of s.
func indexAny(s string, i int, a, b, c byte) int {
	as, bs, cs := uint64(a)*everyByte, uint64(b)*everyByte, uint64(c)*everyByte
	for short := i + 24; i+8 <= len(s); i += 8 {
		if i == short {
			return indexAnyFar(s, i, a, b, c)
		}
		w := load64(s[i:])
		if found := zeroBytes(w^as) | zeroBytes(w^bs) | zeroBytes(w^cs); found != 0 {
			return i + firstStop(found)
		}
	}
	for i < len(s) && s[i] != a && s[i] != b && s[i] != c {
		i++
	}
	return i
}

// indexAnyFar is indexAny for a long text, which the processor's vectors search
// faster. It looks at a stretch at a time, since s may lack a byte altogether.
func indexAnyFar(s string, i int, a, b, c byte) int {
	for ; i < len(s); i += 256 {
		stretch := s[i:min(i+256, len(s))]
		size := len(stretch)
		for _, sought := range [...]byte{a, b, c} {
			if n := strings.IndexByte(stretch, sought); n >= 0 {
				stretch = stretch[:n]
			}
		}
		if len(stretch) < size {
			return i + len(stretch)
		}
	}
	return len(s)
}
