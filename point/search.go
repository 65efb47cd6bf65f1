package point

const everyByte = 0x0101010101010101

// zeroBytes sets the top bit of the first zero among eight bytes, and of none before it.
func zeroBytes(w uint64) uint64 { return (w - everyByte) &^ w & (0x80 * everyByte) }

// indexAny returns where the first of a, b and c is in s from i on, or the length of s.
func indexAny(s string, i int, a, b, c byte) int {
	as, bs, cs := uint64(a)*everyByte, uint64(b)*everyByte, uint64(c)*everyByte
	for ; i+8 <= len(s); i += 8 {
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
