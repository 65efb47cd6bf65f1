package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxFleet is the most models in one fleet.
	MaxFleet = 50_000
	// MaxFleetName is the length of the longest name of a fleet, which leaves room for a key's hash.
	MaxFleetName = 40
	// KeyMark stands for the key in the subjects that a fleet publishes on.
	KeyMark = "{key}"

	hashMark   = "--"
	hashLength = 20 // 100 bits
	// maxToken is the length of the longest key that goes into a subject as it is.
	maxToken = 128
)

// Membership names the fleet that made a model, and the key that it was made for.
// It is empty for any other model, that of the fleet's own table included.
type Membership struct {
	Fleet string `json:"fleet,omitempty"`
	Key   string `json:"key,omitempty"`
}

// A Fleet sums up the models that one table has made.
type Fleet struct {
	Name   string `json:"name"`
	Models int    `json:"models"`
	Seen   int64  `json:"seen"`
	// Accuracy and RecentAccuracy are means over the models that have seen a point.
	Accuracy       float64 `json:"accuracy"`
	RecentAccuracy float64 `json:"recent_accuracy"`
	// Worst lists a few of those, from the lowest recent accuracy. Models that have
	// seen too few points for that to mean much come after the others.
	Worst []Summary `json:"worst"`
}

const (
	worstShown = 5
	// settledAt is how many points a model needs for its accuracy to mean much.
	settledAt = 20
)

// SumFleets parts a list of models into those of no fleet, and a sum of each fleet, by name.
func SumFleets(list []Summary) (others []Summary, fleets []Fleet) {
	members := map[string][]Summary{}
	for _, m := range list {
		if m.Fleet == "" {
			others = append(others, m)
		} else {
			members[m.Fleet] = append(members[m.Fleet], m)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		f := Fleet{Name: name, Models: len(members[name])}
		for _, m := range members[name] {
			f.Seen += m.Seen
		}
		scored := slices.DeleteFunc(members[name], func(m Summary) bool { return m.Seen == 0 || m.Classes == 0 })
		for _, m := range scored {
			f.Accuracy, f.RecentAccuracy = f.Accuracy+m.Accuracy, f.RecentAccuracy+m.RecentAccuracy
		}
		n := float64(max(len(scored), 1))
		f.Accuracy, f.RecentAccuracy = f.Accuracy/n, f.RecentAccuracy/n
		slices.SortFunc(scored, func(a, b Summary) int {
			return cmp.Or(cmp.Compare(min(b.Seen/settledAt, 1), min(a.Seen/settledAt, 1)), cmp.Compare(a.RecentAccuracy, b.RecentAccuracy), cmp.Compare(a.Model, b.Model))
		})
		f.Worst = slices.Clone(scored[:min(len(scored), worstShown)])
		fleets = append(fleets, f)
	}
	return others, fleets
}

var hashDigits = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

// MemberName returns the name of a fleet's model for a key: FLEET-KEY where that is
// a valid name, and otherwise the key's start with a hash of it.
func MemberName(fleet, key string) string {
	if name := fleet + "-" + key; ValidName(name) && !endsInHash(key) {
		return name
	}
	return fleet + "-" + hashed(fleet, key)
}

// WithKey returns a subject with a key in place of [KeyMark]. A key that is no plain
// token, or would name the server's own subjects, stands there as in [MemberName].
func WithKey(subject, fleet, key string) string {
	special := func(r rune) bool { return r == '.' || r == '*' || r == '>' || r == ' ' || !unicode.IsPrint(r) }
	if key == "" || key[0] == '$' || len(key) > maxToken || !utf8.ValidString(key) || strings.ContainsFunc(key, special) || endsInHash(key) {
		key = hashed(fleet, key)
	}
	return strings.ReplaceAll(subject, KeyMark, key)
}

// WithAnyKey returns a subject with wildcards that takes in all that [WithKey] can return.
func WithAnyKey(subject string) string {
	tokens := strings.Split(subject, ".")
	for i, token := range tokens {
		if strings.Contains(token, KeyMark) {
			tokens[i] = "*"
		}
	}
	return strings.Join(tokens, ".")
}

// endsInHash reports whether a key could be taken for the hashed form of another.
func endsInHash(key string) bool {
	return len(key) >= hashLength && strings.HasSuffix(key[:len(key)-hashLength], hashMark)
}

func hashed(fleet, key string) string {
	start := []byte(key[:min(len(key), max(0, MaxName-len(fleet)-1-len(hashMark)-hashLength))])
	for i := range start {
		if !ValidName(string(start[i : i+1])) {
			start[i] = '_'
		}
	}
	sum := sha256.Sum256([]byte(key))
	return string(start) + hashMark + hashDigits.EncodeToString(sum[:])[:hashLength]
}
