package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// revision goes up with each change to what an entry does that the trial in
// [Dialect] would not show, such as a new limit or a new way to read a point.
const revision = 1

// Digest returns a hash of all that every model has learned. Only the fold may call it.
func (e *Engine) Digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(e.models)) {
		m := e.models[name]
		if m.lastDigest == "" {
			m.lastDigest = m.digest()
		}
		fmt.Fprintln(hash, name, m.lastDigest)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Dialect names the way in which this program learns on this processor.
// Replicas agree bit for bit only within one dialect. It is found by a trial of
// every learner, so that a version cannot learn differently and forget to say so.
func Dialect() string {
	random := rand.New(rand.NewPCG(1, 1))
	var points []byte
	for i := range 300 {
		// Three classes come late, so that both shapes of a model are tried.
		class := random.IntN(2 + i/200)
		points = append(points, `{"x":{"v":[`...)
		for j := range 20 {
			points = fmt.Appendf(points, "%d,", random.IntN(100)+10*class*(j%3))
		}
		points = fmt.Appendf(points, `null],"t":"Word%d, w%d!"},"label":%d}`+"\n", random.IntN(4)+class, random.IntN(50), class)
	}
	var trial entry.Entry
	for _, preset := range []online.Preset{online.Textbook, online.Nonlinear} {
		trial.Messages = append(trial.Messages,
			entry.Message{Verb: wire.Define, Model: string(preset), Data: encode(wire.Spec{Config: online.Config{Preset: preset}})},
			entry.Message{Verb: entry.Learn, Model: string(preset), Data: points})
	}
	e := New(nil)
	e.Apply(&trial, nil)
	return fmt.Sprintf("%s/%d/%.12s", runtime.GOARCH, revision, e.Digest())
}
