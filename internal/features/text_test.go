package features

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

var textbook = wire.Spec{Config: online.Config{Preset: online.Textbook}}

// record returns a labelled point with one field.
func record[T string | int | []string](name string, value T) string {
	data, _ := json.Marshal(map[string]T{name: value})
	return `{"label":1,` + string(data[1:])
}

// valuesOf lists the features that a new model makes of a text.
func valuesOf(t *testing.T, spec wire.Spec, text string) string {
	return strings.ReplaceAll(newRig(t, spec).learn(record("t", text))[len("| t="):], " t=", " | ")
}

func TestWordsAsTheTextbookPresetHasThem(t *testing.T) {
	for text, want := range map[string]string{
		"Free entry!! FREE, free...win": "! | entry | free | win",
		"don't e-mail":                  "don | e | mail | t",
		"£1.50/min, 3+4":                "+ | 1.50/min | 3 | 4 | £",
		"at 2024-01-02T10:30:00Z.":      "2024-01-02t10:30:00z | at",
		"in 1999 or 2000, at 45":        "#### | 1999 | 2000 | 45 | at | in | or",
		"10.0.0.17":                     "10.0.0.17",
		"Привет, МИР":                   "мир | привет",
		"東京タワー":                         "タワー | 京 | 東",
		"नमस्ते दुनिया":                 "दुनिया | नमस्ते",
		"ok👍👍":                          "ok | 👍",
		" :) ":                          ":)",
	} {
		if got := valuesOf(t, textbook, text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
		usual := strings.Split(valuesOf(t, wire.Spec{}, text), " | ")
		words := slices.DeleteFunc(usual, func(s string) bool { return strings.ContainsAny(s, " *") })
		if got := strings.Join(words, " | "); got != want {
			t.Errorf("%q gives the default preset the words %q, want %q", text, got, want)
		}
	}
}

func TestPairsAndParts(t *testing.T) {
	for text, want := range map[string]string{
		"Not delivered!": "! | del* | deliv* | delivered | delivered ! | not | not delivered | not*",
		"order a1234":    "a1234 | ord* | order | order a1234 | order*",
		"Нет связи":      "нет | нет связи | нет* | свя* | связи | связи*",
		"不好吃":            "不 | 不 好 | 吃 | 好 | 好 吃",
		"배송이 늦어":         "늦* | 늦어 | 늦어* | 배* | 배송* | 배송이 | 배송이 늦어",
		"กิน":            "กิ | กิ น | น",
		"London":         "london",
	} {
		if got := valuesOf(t, wire.Spec{}, text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestALoneWordHasThePartsThatAreKnown(t *testing.T) {
	r := newRig(t, wire.Spec{})
	r.learn(record("t", "not delivered"))
	if got := r.learn(record("t", "delivery")); got != "| t=del* t=deliv* t=delivery" {
		t.Errorf("got %q", got)
	}
}

// spellings holds, in each row, ways to write one word.
var spellings = [][]string{
	{"café", "cafe\u0301", "CAFE\u0301"},
	{"ΟΔΟΣ", "οδος", "οδοσ"},
	{"cooperate", "co\u00ADoperate", "\uFEFFco\u200Doperate"},
	{"한국어", "\u1112\u1161\u11AB\u1100\u116E\u11A8\u110B\u1165"},
	{"Straße", "STRASSE"},
	{"İzmir", "I\u0307zmir", "izmir"},
	{"file12", "ﬁle12", "ＦＩＬＥ１２"},
	{"が", "か\u3099"},
	{"กุ่", "ก\u0E48\u0E38"},
	{"❤", "❤\uFE0F"},
}

func TestSpellingsAreOneWord(t *testing.T) {
	for _, row := range spellings {
		for _, first := range row {
			r := newRig(t, kinds("c", "category"))
			messages := func(s string) []string {
				return []string{record("t", "so "+s), record("c", s), record(s, 2), record(s+".t", "a")}
			}
			r.learn(messages(first)...)
			want := digest(r.Binder)
			for _, other := range row {
				r.restart()
				if r.learn(messages(other)...); digest(r.Binder) != want {
					t.Fatalf("%+q after %+q makes the features %+q", other, first, r.Names())
				}
				if checkRemotely(r, record(other, "text")) == nil {
					t.Errorf("a checker does not know the number field %+q as %+q", first, other)
				}
				if got := newRig(t, kinds(first, "ignore")).learn(record(other, 2)); got != "" {
					t.Errorf("a spec that ignores %+q lets in %+q", first, got)
				}
			}
			if words := valuesOf(t, wire.Spec{}, first); strings.Contains(words, " ") {
				t.Errorf("%+q gives %+q", first, words)
			}
		}
	}
}

func TestMarksKeepWordsApart(t *testing.T) {
	for _, pair := range [][2]string{{"กิน", "กัน"}, {"cafe", "café"}, {"か", "が"}} {
		if a, b := valuesOf(t, wire.Spec{}, pair[0]), valuesOf(t, wire.Spec{}, pair[1]); a == b {
			t.Errorf("%q both give %q", pair, a)
		}
	}
}

func randomLetters(rng *rand.Rand) string {
	return joined(10, "", func(int) string { return string(rune('a' + rng.IntN(26))) })
}

func TestALongTextCostsLittleMoreThanItsWords(t *testing.T) {
	const words = 20_000
	r, rng := newRig(t, wire.Spec{}), rand.New(rand.NewPCG(1, 8))
	p := r.bindOne(point.Record(point.TextField("t", joined(words, " ", func(int) string { return randomLetters(rng) }))))
	if n := len(p.Index); n <= words || n > words+3*richWords {
		t.Errorf("%d words give %d features", words, n)
	}
}

func TestTextsThatNeverRepeat(t *testing.T) {
	r, rng := newRig(t, wire.Spec{}), rand.New(rand.NewPCG(2, 8))
	for range probation {
		r.bindOne(point.Record(point.TextField("t", randomLetters(rng)+" "+randomLetters(rng))))
	}
	// The beginnings of three letters all recur, and a few of five do by chance.
	if most := probation + 26*26*26 + probation/50; r.Slots() > most {
		t.Errorf("%d slots, want at most %d", r.Slots(), most)
	}
}
