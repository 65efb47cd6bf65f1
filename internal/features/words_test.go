package features

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// wordKeys spells the keys of a text the slow way.
func wordKeys(field, s string) (keys []string) {
	add := func(word string) { keys = append(keys, field+"="+string(clip(appendFolded(nil, word), 0, maxWord))) }
	for word, rest := nextWord(s); word != ""; word, rest = nextWord(rest) {
		add(word)
		if mask := digitMask(word); mask != "" {
			add(mask)
		}
	}
	if keys == nil && s != "" {
		add(s)
	}
	return keys
}

// checkWords holds the quick way through a text against the slow one, and each
// code against that of its key, by which it is found after a restart.
func checkWords(t rapid.TB, name, s string) {
	var w scratch
	c := w.addCell()
	c.setName(&w.keys, name)
	c.text = s
	if c.key != keyOf(name) || c.code != codeOf(c.key) {
		t.Fatalf("the name %q has the key %q, or a code that is not its key's", name, c.key)
	}
	w.seekWords(0)
	words := len(w.sought)
	w.seekWord(0, s) // as a category, which may have = in it
	var keys []string
	for i := range w.sought {
		key := w.spell(&w.sought[i])
		if codeOf(key) != w.sought[i].code {
			t.Fatalf("%q was sought by another code than its own", key)
		}
		keys = append(keys, key)
	}
	if want := wordKeys(keyOf(name), s); !slices.Equal(keys[:words], want) {
		t.Fatalf("%q gives %q, want %q", s, keys[:words], want)
	}
	equalAmounts := len(w.amounts) == len(w.sought) && !slices.ContainsFunc(w.amounts, func(x float64) bool { return x != 1 })
	if !equalAmounts {
		t.Fatalf("%d words have the values %v", len(w.sought), w.amounts)
	}
}

func TestQuickWordsAgreeWithNextWord(t *testing.T) {
	name := rapid.StringMatching(`[ xXt=É0-2]{0,10}`)
	piece := rapid.OneOf(rapid.StringMatching(`[azAZ09]{1,9} ?`), rapid.StringMatching("[ \x00-.:@=/`{\\[é語]"), rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		checkWords(t, name.Draw(t, "name"), strings.Join(rapid.SliceOf(piece).Draw(t, "text"), ""))
	})
}

func TestQuickWordsReadEveryByteInEveryPlace(t *testing.T) {
	for length := range 10 {
		for at := range length {
			for c := range 256 {
				s := []byte("aB3dEfgHi"[:length])
				s[at] = byte(c)
				checkWords(t, "t", string(s))
				checkWords(t, "t", string(s)+" 7")
			}
		}
	}
}

func FuzzWords(f *testing.F) {
	f.Add("t", "Call 0800 now, at 10:30 or a-1 A\x00b sevenxx eightxxx café 語")
	f.Add("A=b", "=")
	f.Add("x1", ":)")
	f.Fuzz(func(t *testing.T, name, s string) { checkWords(t, name, s) })
}

func TestKeysThatDifferHaveCodesThatDiffer(t *testing.T) {
	keys, seen := []string{""}, map[code]string{}
	for at := 0; len(keys[at]) < 6; at++ {
		for _, c := range []string{"x", "0", "1", "=", "\x00"} {
			keys = append(keys, keys[at]+c)
		}
	}
	for _, key := range keys {
		for _, key := range []string{key, "long-key" + key} {
			if other, ok := seen[codeOf(key)]; ok {
				t.Fatalf("%q and %q have one code", key, other)
			}
			seen[codeOf(key)] = key
		}
	}
}
