package features

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/margin/margin/internal/fold"
)

var (
	lettersOnly = regexp.MustCompile(`^\pL[\pL\pM]*$`)
	hangulStart = regexp.MustCompile(`^[가-힣]`)
)

// textValues spells the features of a text the slow way, as docs/features.md gives them.
func textValues(text string) (values []string) {
	s, last := fold.String(text), ""
	for n, at := 0, 0; ; n++ {
		from, to := nextWord(s, at)
		if from == to {
			return values
		}
		at = marksEnd(s, to)
		word := s[from:at]
		values = append(values, string(clip([]byte(word), 0, maxWord)))
		if mask := digitMask(word); mask != "" {
			values = append(values, mask)
		}
		if n >= richWords || len(word) > maxWord || word[0] == '=' {
			last = ""
			continue
		}
		runes, lengths := []rune(word), []int{3, 5}
		if hangulStart.MatchString(word) {
			lengths = []int{1, 2}
		}
		for _, length := range lengths {
			if len(runes) >= length && lettersOnly.MatchString(word) && !unicode.In(runes[0], unspaced...) {
				values = append(values, string(runes[:length])+"*")
			}
		}
		if pair := last + " " + word; last != "" && len(pair) <= maxWord {
			values = append(values, pair)
		}
		last = word
	}
}

// checkWords holds the quick way through a text against the slow one, and each
// code against that of its key, by which it is found after a restart.
func checkWords(t rapid.TB, name, s string) {
	var w scratch
	b := New(kinds())
	c := w.addCell()
	b.shape.resolve(&c.site, &w.keys, name)
	c.text = s
	if c.key != keyOf(name) || c.code != codeOf(c.key) {
		t.Fatalf("the name %q has the key %q, or a code that is not its key's", name, c.key)
	}
	b.seekWords(&w, 0, s, richWords)
	words := len(w.sought)
	b.seekValue(&w, 0) // as a category, which may have = in it
	var values []string
	for i := range w.sought {
		key := w.spell(w.sought[i])
		if codeOf(key) != w.search.codes[i] || len(key) > maxKey || !utf8.ValidString(key) {
			t.Fatalf("%q is a bad key, or was sought by another code than its own", key)
		}
		value := key[len(c.key)+1:]
		if again := string(fold.Append(nil, value)); again != value {
			t.Fatalf("%+q folds again, to %+q", value, again)
		}
		values = append(values, value)
	}
	if got, want := slices.Sorted(slices.Values(values[:words])), slices.Sorted(slices.Values(textValues(s))); !slices.Equal(got, want) {
		t.Fatalf("%+q gives %+q, want %+q", s, got, want)
	}
	if len(w.search.codes) != len(w.sought) {
		t.Fatalf("%d words have %d codes", len(w.sought), len(w.search.codes))
	}
}

var textPiece = rapid.OneOf(rapid.StringMatching(`[azAZ09]{1,9} ?`), rapid.StringMatching(`[éяЯ한ß\x{301}\x{AD}กิ！ﬁΣ]{1,6}`),
	rapid.StringMatching("[ \x00-.:@=/`{\\[é語]"), rapid.String())

func TestQuickWordsAgreeWithSlowOnes(t *testing.T) {
	name := rapid.StringMatching(`[ xXt=É0-2]{0,10}`)
	rapid.Check(t, func(t *rapid.T) {
		name, text := name.Draw(t, "name"), strings.Join(rapid.SliceOf(textPiece).Draw(t, "text"), "")
		eitherWay(func() { checkWords(t, name, text) })
	})
}

func TestQuickWordsReadEveryByteInEveryPlace(t *testing.T) {
	for length := range 10 {
		for at := range length {
			for c := range 256 {
				for _, word := range []string{"aB3dEfgHi", "aBcdEfgHi"} {
					s := []byte(word[:length])
					s[at] = byte(c)
					checkWords(t, "t", string(s))
					checkWords(t, "t", string(s)+" 7")
					checkWords(t, "t", "a "+string(s))
				}
			}
		}
	}
}

// Words, joiners and other scripts fall on every side of a stretch's end.
func TestQuickWordsReadAcrossStretches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{" ", " ", " ", "a", "word", "longerword", "7", "2024", ".", "-", "@", "!", "=", "é", "\u0301", strings.Repeat("z", 30)}
	for range 3000 {
		var text strings.Builder
		for kinds, size := 4+random.IntN(len(pieces)-3), random.IntN(200); text.Len() < size; {
			text.WriteString(pieces[random.IntN(kinds)])
		}
		eitherWay(func() { checkWords(t, "t", text.String()) })
	}
	checkWords(t, "t", strings.Repeat("one more word ", richWords))
}

func FuzzWords(f *testing.F) {
	f.Add("t", "Call 0800 now, at 10:30 or a-1 A\x00b sevenxx eightxxx café 語")
	f.Add("Cafe\u0301", "ΟΔΟΣ co\u00ADoperate กินน้ำ \u1112\u1161\u11AB국어 İ ½ ＡＢ！ "+strings.Repeat("é", 33))
	f.Add("A=b", "a = b")
	f.Add("x1", ":)")
	f.Fuzz(func(t *testing.T, name, s string) { checkWords(t, name, s) })
}

func TestKeysThatDifferHaveCodesThatDiffer(t *testing.T) {
	keys, seen := []string{""}, map[code]string{}
	for at := 0; len(keys[at]) < 6; at++ {
		for _, c := range []string{"x", "0", "1", "=", " ", "\x00"} {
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
