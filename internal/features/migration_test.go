package features

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// A formerBinder is one that the release of format 1 stored, with what it then read.
type formerBinder struct {
	Spec   wire.Spec
	Pages  page.Set
	Digest string
	// Taught holds each message that was learned, and its features at the end.
	Taught [][2]string
}

func formerBinders(t *testing.T) (binders map[string]formerBinder) {
	data, err := os.ReadFile("testdata/format1.json")
	if err == nil {
		err = json.Unmarshal(data, &binders)
	}
	if err != nil || len(binders) == 0 {
		t.Fatal("no binders:", err)
	}
	return binders
}

func (f formerBinder) open(t *testing.T) *rig {
	r := newRig(t, f.Spec)
	b, err := Load(f.Spec, f.Pages)
	if err != nil {
		t.Fatal(err)
	}
	r.Binder, r.stored = b, maps.Clone(f.Pages)
	return r
}

func TestFormat1ReadsWhatItWasTaughtAsBefore(t *testing.T) {
	for name, f := range formerBinders(t) {
		t.Run(name, func(t *testing.T) {
			r := f.open(t)
			if digest(r.Binder) != f.Digest {
				t.Error("the digest has changed")
			}
			for range 2 {
				for _, taught := range f.Taught {
					if got, err := r.read(taught[0]); got != taught[1] || checkRemotely(r, taught[0]) != nil {
						t.Errorf("%+q gives %+q, %v; want %+q", taught[0], got, err, taught[1])
					}
				}
				r.Save(r.stored.Put, true)
				r.restart()
			}
		})
	}
}

func TestFormat1TakesOtherSpellings(t *testing.T) {
	r := formerBinders(t)["one spelling"].open(t)
	columns, slots := r.Columns(), r.Slots()
	for other, taught := range map[string]string{
		record("t", "café"):         record("t", "cafe\u0301"),
		record("t", "ΟΔΟΣ"):         record("t", "οδος"),
		record("t", "한국"):           record("t", "\u1112\u1161\u11AB\u1100\u116E\u11A8"),
		record("t", "un\u00ADdo"):   record("t", "undo"),
		record("c", "São Tomé"):     record("c", "Sa\u0303o Tome\u0301"),
		record("durée", 7):          record("dure\u0301e", 7),
		record("RÉSUMÉ", "STRASSE"): record("re\u0301sume\u0301", "straße"),
	} {
		want, _ := r.read(taught)
		if got := r.learn(other); got != want || r.Slots() != slots || r.Columns() != columns {
			t.Errorf("%+q gives %+q, want %+q", other, got, want)
		}
		r.restart()
	}
	if got := r.learn(record("t", "cafe\u0301 undo")); !strings.Contains(got, "t=café undo") {
		t.Errorf("no pair in %+q", got)
	}
}

// Replicas restart at different times, and must go on alike.
func TestFormat1SlotsAreReusedAlikeAfterARestart(t *testing.T) {
	f := formerBinders(t)["many spellings"]
	word := rapid.OneOf(rapid.SampledFrom(slices.Concat(spellings...)), textPiece)
	rapid.Check(t, func(rt *rapid.T) {
		steady, restarted := f.open(t), f.open(t)
		steady.limit, restarted.limit = steady.Slots(), steady.Slots()
		for _, words := range rapid.SliceOfN(rapid.SliceOfN(word, 1, 8), 20, 20).Draw(rt, "texts") {
			message := record("t", "a "+strings.Join(words, " "))
			if a, b := steady.learn(message), restarted.learn(message); a != b {
				rt.Fatalf("%+q gives %+q, and after a restart %+q", message, a, b)
			}
			restarted.restart()
		}
	})
}
