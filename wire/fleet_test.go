package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/margin/margin/wire"
)

func TestAKeysNameAndTokenNeverChange(t *testing.T) {
	for key, want := range map[string]string{
		"Boiler-7": "sensor-Boiler-7 out.Boiler-7",
		"a:b":      "sensor-a_b--m6b2ghvl62gmybta7e24 out.a:b",
		"a.*":      "sensor-a__--tem2ufsoruzxdlfwnicb out.a__--tem2ufsoruzxdlfwnicb",
	} {
		if got := wire.MemberName("sensor", key) + " " + wire.WithKey("out.{key}", "sensor", key); got != want {
			t.Errorf("%q gives %s, want %s", key, got, want)
		}
	}
}

func FuzzKeysGiveValidDistinctNamesAndTokens(f *testing.F) {
	long := strings.Repeat("k", 300)
	for _, pair := range [][2]string{{"a.b", "a_b"}, {"*", ">"}, {"a b", "a\r\nb"}, {long + "1", long + "2"}, {"é", "\xff"}, {"$JS", "{key}"}, {"a", "A"}} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, fleet := range []string{"s", strings.Repeat("s", wire.MaxFleetName)} {
			names, tokens := map[string]string{}, map[string]string{}
			for _, key := range []string{a, b, wire.MemberName(fleet, a)[len(fleet)+1:], wire.WithKey(wire.KeyMark, fleet, b)} {
				name, token := wire.MemberName(fleet, key), wire.WithKey(wire.KeyMark, fleet, key)
				if !wire.ValidName(name) || token == "" || token[0] == '$' || strings.ContainsAny(token, ".*> \t\r\n\x00") {
					t.Fatalf("%q gives %q and %q", key, name, token)
				}
				for given, keys := range map[*string]map[string]string{&name: names, &token: tokens} {
					if other, taken := keys[*given]; taken && other != key {
						t.Fatalf("%q and %q both give %q", key, other, *given)
					}
					keys[*given] = key
				}
			}
		}
	})
}

func TestAFleetIsSummedUpWithItsWorstModels(t *testing.T) {
	member := func(key string, seen int64, recent float64) wire.Summary {
		return wire.Summary{Model: "s-" + key, Seen: seen, Classes: 2, RecentAccuracy: recent, Membership: wire.Membership{Fleet: "s", Key: key}}
	}
	others, fleets := wire.SumFleets([]wire.Summary{{Model: "s"}, member("good", 100, 1), member("blank", 0, 0), member("young", 1, 0), member("bad", 50, 0.5)})
	f := fleets[0]
	got := fmt.Sprint(len(others), len(fleets), f.Models, f.Seen, f.RecentAccuracy)
	for _, m := range f.Worst {
		got += " " + m.Key
	}
	if want := "1 1 4 151 0.5 bad good young"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
