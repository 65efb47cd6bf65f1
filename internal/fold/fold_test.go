package fold

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestEverySpellingOfACharacterFoldsAlike(t *testing.T) {
	for r := range rune(0x20000) {
		s := "a" + string(r) + "a"
		want := String(s)
		for _, other := range []string{s, want, norm.NFD.String(s), norm.NFKC.String(s), strings.ToLower(s)} {
			if got := string(Append(nil, other)); got != want {
				t.Fatalf("%+q folds to %+q, and %+q to %+q", s, want, other, got)
			}
		}
	}
}
