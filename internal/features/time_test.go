package features

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestTimeSpellings(t *testing.T) {
	const afternoon, day = "| t=hour 14 t=wednesday", "| t=wednesday"
	for want, spellings := range map[string][]string{
		afternoon: {
			"2024-01-31T14:30:00Z", "2024-01-31t14:30:00z", "2024-01-31T14:59:59.999999999Z", "2024-01-31T14:59:60Z", "2024-01-31T14:30:00,5",
			"2024-01-31 14:30", " 2024/1/31 14:30:00 ", "2024.01.31_14:30", "2024-01-31T14", "20240131T143000Z", "20240131T1430", "2024-01-31 2:30 pm",
			"2024-01-31T20:00:00+05:30", "2024-02-01T03:30:00+1300", "2024-01-31 06:30:00-08", "2024-01-31 14:30:00 UTC", "2024-01-31 15:30 GMT+01:00",
			"2024-01-31 15:30:00.25 +0100 CET", "2024-01-31T15:30+01:00[Europe/Paris]", "Wed, 31 Jan 2024 14:30:00 GMT", "31/Jan/2024:14:30:00 +0000",
			"Jan 31, 2024, 2:30 PM", "1706711400", "1706711400.5", "1706711400000", "1706711400000000", "1706711400000000000", "1.7067114e9",
			"202401311430", "20240131143000", "1965-01-27T14:00:00Z", "-155469600",
		},
		day:                       {"2024-01-31", "2024/01/31", "20240131", "31 January 2024", "31-JAN-2024"},
		"| t=hour 00 t=wednesday": {"2024-01-31T00:00:00Z", "2024-01-31 12:10 AM", "1706659200000000000"},
		"":                        {"", "NaT", "None", "-", "null"},
	} {
		for _, text := range spellings {
			quoted, _ := json.Marshal(text)
			messages := []string{`{"t":` + string(quoted) + `,"label":1}`, "t,label\n" + string(quoted) + ",1"}
			if _, err := strconv.ParseFloat(text, 64); err == nil {
				messages = append(messages, `{"t":`+text+`,"label":1}`)
			}
			for _, message := range messages {
				r := newRig(t, kinds("t", "time"))
				frame := string(r.decode(message, false).AppendFrame(nil))
				if got, framed := r.learn(message), r.learn(frame); got != want || framed != want {
					t.Errorf("%s gives %q, and its frame %q; want %q", message, got, framed, want)
				}
			}
		}
	}
}

func TestWhatIsNoTime(t *testing.T) {
	for want, texts := range map[error][]string{
		errDayOrder: {"01/02/2024", "1/2/24 10:00", "25-01-2024", "01.02.2024 10:00:00"},
		errZone:     {"2024-01-31 14:30 CST", "2024-01-31T14:30+1", "2024-01-31 14:30 - 15:30"},
		errSize:     {"0", "14", "2024", "45322.5", "20241331", "1e21"},
		errNoTime:   {"soon", "true", "14:30", "2024-01", "2023-02-29", "2024-01-31T25:00:00Z", "2024-01-31 noon", ":"},
	} {
		for _, text := range texts {
			if _, err := parseTime(text); !errors.Is(err, want) {
				t.Errorf("%q gives %v, want %v", text, err, want)
			}
		}
	}
}

func TestTimeFields(t *testing.T) {
	spec, monday := kinds("at", "time", "x2", "time"), `{"at":"2024-01-01T09:00:00Z","label":1}`
	runScenarios(t, []scenario{
		{name: "another week", spec: spec, after: []string{monday}, read: `{"at":1704704400}`, want: "| at=hour 09 at=monday"},
		{name: "ambiguous", spec: spec, learn: "n,at,label\n1,2024-01-01,1\n1,01/02/2024,1", want: `error: line 3: field "at" holds times, but found "01/02/2024", whose day and month`},
		{name: "junk in a classify", spec: spec, after: []string{monday}, read: `{"at":"soon"}`, want: `error: line 1: field "at" holds times, but found "soon"`},
		{name: "a list", spec: spec, learn: `{"at":["2024-01-01","1704189600"],"label":1}`, want: "| at=hour 10 at=monday at=tuesday"},
		{name: "a position", spec: spec, learn: "3,1704704400,1", want: "x1:3 | x2=hour 09 x2=monday"},
		{name: "an index", spec: spec, learn: "1 1:3 2:1704704400", want: "x1:3 | x2=hour 09 x2=monday"},
		{name: "an index that is no time", spec: spec, learn: "1 1:3 2:7", want: `error: line 1: field "x2" holds times, but found 7,`},
	})
}

func TestAnInstantTeachesTheSameInAnySpellingAndZone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 8))
	for range 2000 {
		at := time.Unix(3e8+rng.Int64N(4e9), 0).In(time.FixedZone("ABC", (rng.IntN(105)-48)*15*60))
		want := moment{int8((at.Unix()/86400 + 4) % 7), int8(at.Unix() / 3600 % 24)}
		for _, text := range []string{
			at.Format(time.RFC3339), at.Format(time.RFC1123Z), at.String(), at.UTC().Format(time.DateTime),
			fmt.Sprint(at.Unix()), fmt.Sprint(at.UnixMilli()), fmt.Sprint(at.UnixMicro()), fmt.Sprint(at.UnixNano()),
		} {
			if got, err := parseTime(text); got != want || err != nil {
				t.Fatalf("%s gives %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

// Any text gives an error or a real day and hour, which for RFC 3339 are those of package time.
func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2024-01-31T14:30:00.5+01:00", "Jan 31, 2024, 2:30 PM", "31/Jan/2024:14:30:00 +0000", "20240131T1430Z", "-1.7e12", "01/02/2024"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseTime(text)
		if err == nil && (got.day < 0 || got.day > 6 || got.hour < none || got.hour > 23) {
			t.Fatalf("%q gives %v", text, got)
		}
		if at, notRFC := time.Parse(time.RFC3339, text); notRFC == nil && (err != nil || got != momentOf(at)) {
			t.Fatalf("%q gives %v, %v; want %v", text, got, err, momentOf(at))
		}
	})
}
