package engine

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// revision goes up with each change to what an entry does that the trial in
// [Fingerprint] would not show, such as a new limit or a new way to read a point.
const revision = 5

// combine returns one hash of the digests of models, which are given by name.
func combine(digests map[string]string) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		fmt.Fprintln(hash, name, digests[name])
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Fingerprint names the way in which this program learns on this processor.
// Replicas agree bit for bit only if theirs are equal. It is found by a trial of
// every learner, so that a version cannot learn differently and forget to say so.
func Fingerprint() string {
	return fmt.Sprintf("%s/%d/%.12s", runtime.GOARCH, revision, trial().Digest)
}

// trial teaches a model of each kind of learner, changes one by the verbs that edit learning, and compares them.
func trial() Finished {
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
	var en entry.Entry
	for _, preset := range []online.Preset{online.Textbook, online.Nonlinear, online.Default, online.Tracking} {
		en.Messages = append(en.Messages,
			entry.Message{Verb: wire.Define, Model: string(preset), Data: fmt.Appendf(nil, `{"preset":%q}`, preset)},
			entry.Message{Verb: entry.Learn, Model: string(preset), Data: points})
	}
	add := func(verb wire.Verb, body string) {
		en.Messages = append(en.Messages, entry.Message{Verb: verb, Model: string(online.Default), Data: []byte(body)})
	}
	add(wire.Set, `{"novelty":true,"decide":{"class":1,"precision":0.8}}`)
	add(wire.Relabel, `{"from":2,"to":0}`)
	add(entry.Learn, string(bytes.Join(bytes.SplitAfter(points, []byte("\n"))[240:], nil)))
	add(wire.Retire, `{"class":2}`)
	en.Messages = append(en.Messages, entry.Message{Verb: wire.Compare})
	e := New()
	e.Route(&en, true)
	for t := new(Task); e.Next(t); e.Done(t, Held{}) {
		for i := range t.Steps {
			t.Unit.Apply(i, model.Input{})
		}
	}
	return e.Finished()[0]
}
