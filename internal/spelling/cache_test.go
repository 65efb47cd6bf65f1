package spelling

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// With few letters, many texts share their length and their ends.
func TestCacheAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c Cache
		want := map[string]int{}
		for i, text := range rapid.SliceOf(rapid.StringMatching(`[ab\x00]{1,7}`)).Draw(t, "texts") {
			number, known := want[text]
			if !known {
				number, want[text] = -1, i
			}
			if got := c.Find(text); got != number {
				t.Fatalf("%q has the number %d, want %d", text, got, number)
			}
			c.Add(text, i)
		}
		for text, number := range want {
			if got := c.Find(text); got != number {
				t.Fatalf("in the end %q has the number %d, want %d", text, got, number)
			}
		}
	})
}

func TestCacheIsBounded(t *testing.T) {
	var c Cache
	for i := range limit + 1 {
		c.Add(strconv.Itoa(i), i)
	}
	if last, past := c.Find(strconv.Itoa(limit-1)), c.Find(strconv.Itoa(limit)); last != limit-1 || past != -1 || len(c.quick) > maxQuick {
		t.Errorf("the last text has %d, the one past the limit %d, and there are %d places", last, past, len(c.quick))
	}
}
