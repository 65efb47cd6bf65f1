package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/margin/margin/internal/entry"
)

// A Group is the units that take their turns, and are saved, as one. Most are a
// single unit. But a fleet's events must meet its models, its table's model and its
// place in a stream in one order and one commit. So that table's unit is the host
// of every name that starts with its own and a dash, whether or not the fleet made it.
//
// The group's own methods speak for all its units, and the others for the host.
type Group struct {
	*Unit
	*guests // nil unless the unit is a host
}

// guests is the units of a group besides its host.
type guests struct {
	mu    sync.RWMutex // guards units against readers
	units map[string]*Unit

	// These are of the guests together. Spare is only a bound.
	usage         entry.Usage
	snapshotBytes int64
	spare         Spare
	due           dueQueue
	succeeding    map[string]struct{} // those that have a successor, or had one when last asked

	changed map[*Unit]struct{}
	written []*Unit // by the latest save, until that is on disk
}

// NewGroup returns the group of one unit.
func NewGroup(u *Unit) *Group { return &Group{Unit: u} }

// Hosts yields the names whose groups could hold a unit of that name, shortest first.
func Hosts(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(name) {
			if name[i] == '-' && !yield(name[:i]) {
				return
			}
		}
	}
}

// IsHost reports whether the group takes guests.
func (g *Group) IsHost() bool { return g.guests != nil }

// Host makes the group take guests, and moves the units of other groups into it.
// All must be saved, and neither writer nor reader may be using the group.
func (g *Group) Host(others ...*Group) {
	if g.guests == nil {
		g.guests, g.group = &guests{units: map[string]*Unit{}, changed: map[*Unit]struct{}{}, succeeding: map[string]struct{}{}}, g
	}
	for _, other := range others {
		for _, u := range other.AppendUnits(nil) {
			u.group, g.units[u.name] = g, u
			g.settle(u, entry.Usage{}, 0)
		}
	}
}

// Find returns the group's unit of that name, or nil. It is safe beside the writer.
func (g *Group) Find(name string) *Unit {
	if g.guests == nil || name == g.name {
		return g.Unit
	}
	g.guests.mu.RLock()
	defer g.guests.mu.RUnlock()
	return g.units[name]
}

// AppendUnits appends the group's units, in any order. It is safe beside the writer.
func (g *Group) AppendUnits(units []*Unit) []*Unit {
	if g.guests != nil {
		g.guests.mu.RLock()
		defer g.guests.mu.RUnlock()
		units = slices.AppendSeq(units, maps.Values(g.units))
	}
	return append(units, g.Unit)
}

// sorted returns the group's units by name, so the host first.
func (g *Group) sorted() []*Unit {
	units := g.AppendUnits(nil)
	slices.SortFunc(units, byUnitName)
	return units
}

func byUnitName(a, b *Unit) int { return strings.Compare(a.name, b.name) }

// guest returns the guest of that name, and makes it if need be.
func (g *Group) guest(name string) *Unit {
	u := g.units[name]
	if u == nil {
		u = NewUnit(strings.Clone(name))
		u.group = g
		g.guests.mu.Lock()
		defer g.guests.mu.Unlock()
		g.units[u.name] = u
	}
	return u
}

// forgetIfEmpty forgets a guest that holds nothing.
func (g *Group) forgetIfEmpty(u *Unit) {
	if u.Empty() && u.saving == nil && g.units[u.name] == u {
		g.guests.mu.Lock()
		defer g.guests.mu.Unlock()
		delete(g.units, u.name)
	}
}

// visit gives a guest a part of the turn.
func (g *Group) visit(u *Unit, work func()) {
	t, snapshotBytes := g.turn, u.SnapshotBytes()
	g.unlock()
	dropped := t.dropped
	u.turn, u.before, t.dropped = t, u.Usage(), 0
	work()
	u.unlock()
	t.Usage, t.dropped, u.turn = u.used(), dropped, nil
	g.settle(u, u.before, snapshotBytes)
}

// settle brings what the group knows of a guest up to date, from what that took before.
func (g *Group) settle(u *Unit, usage entry.Usage, snapshotBytes int64) {
	g.usage, g.snapshotBytes = g.usage.Moved(usage, u.Usage()), g.snapshotBytes+u.SnapshotBytes()-snapshotBytes
	g.spare = g.spare.and(u.Spare())
	if m := u.member; m != nil {
		m.head.fleet.settle(u)
		if m.head != g.Unit {
			g.due.note(m.head, m.head.Due())
		}
	}
	g.due.note(u, u.Due())
	if u.successor != nil {
		g.succeeding[u.name] = struct{}{}
	}
	if u.Changed() {
		g.changed[u] = struct{}{}
	}
	g.forgetIfEmpty(u)
}

// and returns a spare that is wanted whenever either is.
func (s Spare) and(other Spare) Spare {
	return Spare{max(s.window, other.window), sooner(s.oldID, other.oldID)}
}

// Begin is [Unit.Begin] for the group.
func (g *Group) Begin(t *Turn) {
	if g.Unit.Begin(t); g.guests != nil {
		for _, u := range g.due.take(t.Time, (*Unit).Due) {
			g.visit(u, u.endOverdue)
		}
	}
}

// Apply is [Unit.Apply] for the unit that the message is for.
func (g *Group) Apply(i int, in Input) {
	m, result := &g.turn.Messages[i], &g.turn.Result
	if g.guests == nil || m.Model == g.name {
		g.Unit.Apply(i, in)
		return
	}
	u, host := g.guest(m.Model), result.Stall
	result.Stall = Stall{}
	if g.visit(u, func() { u.Apply(i, in) }); result.Unread {
		result.noteGuest(u.name)
	}
	result.Stall = host
}

// noteGuest moves the result's stall to a guest's name.
func (r *Result) noteGuest(name string) {
	if r.Guests == nil {
		r.Guests = map[string]Stall{}
	}
	if r.Guests[name].Obstacle == nil {
		r.Guests[name] = r.Stall
	}
}

// End is [Unit.End] for the group.
func (g *Group) End() {
	if t := g.turn; g.guests != nil && len(t.Messages) > 0 && g.spare.Wanted(g.used(), t.Time) {
		g.spare = Spare{}
		for _, u := range g.sorted()[1:] {
			g.visit(u, u.yield)
		}
	}
	g.Unit.End()
}

// named returns the unit of that name, or an empty one in its place.
func (g *Group) named(name string) *Unit {
	if u := g.Find(name); u != nil {
		return u
	}
	return NewUnit(name)
}

// Lend is [Unit.Lend] for the unit of that name.
func (g *Group) Lend(name string) *Copy { return g.named(name).Lend() }

// Successions tells of the host's succession, and of each guest's that is under way or has just ended.
func (g *Group) Successions(tell func(name string, s Succession)) {
	if tell(g.name, g.Succession()); g.guests == nil {
		return
	}
	for name := range g.succeeding {
		u := g.named(name)
		if tell(name, u.Succession()); u.successor == nil {
			delete(g.succeeding, name)
		}
	}
}

// Needs is [Unit.Needs] for the unit that the message is for.
func (g *Group) Needs(m *entry.Message) string { return g.named(m.Model).Needs(m) }

// Decode is [Unit.Decode] for the unit that the message is for.
func (g *Group) Decode(messages []entry.Message, first int, d *Decoded) {
	g.named(messages[first].Model).Decode(messages, first, d)
}

// Usage is [Unit.Usage] for the group.
func (g *Group) Usage() entry.Usage {
	if g.guests == nil {
		return g.Unit.Usage()
	}
	return g.usage.Moved(entry.Usage{}, g.Unit.Usage())
}

// SnapshotBytes is [Unit.SnapshotBytes] for the group.
func (g *Group) SnapshotBytes() int64 {
	if g.guests == nil {
		return g.Unit.SnapshotBytes()
	}
	return g.Unit.SnapshotBytes() + g.snapshotBytes
}

// Spare is [Unit.Spare] for the group.
func (g *Group) Spare() Spare {
	if g.guests == nil {
		return g.Unit.Spare()
	}
	return g.spare.and(g.Unit.Spare())
}

// Due is [Unit.Due] for the group.
func (g *Group) Due() int64 {
	if g.guests == nil {
		return g.Unit.Due()
	}
	return sooner(g.Unit.Due(), g.due.first())
}

// Digest is [Unit.Digest] for the group.
func (g *Group) Digest() string {
	if g.guests == nil {
		return g.Unit.Digest()
	}
	hash := sha256.New()
	for _, u := range g.sorted() {
		if u.model != nil {
			fmt.Fprintln(hash, u.name, u.Digest())
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Changed is [Unit.Changed] for the group.
func (g *Group) Changed() bool { return g.Unit.Changed() || g.guests != nil && len(g.changed) > 0 }

// Save is [Unit.Save] for the group. Unless each is nil, it is told of every unit saved.
func (g *Group) Save(each func(u *Unit, purged bool)) Changes {
	save := func(u *Unit) Changes {
		c := u.Save()
		if each != nil {
			each(u, c.Erase)
		}
		return c
	}
	all := save(g.Unit)
	if g.guests == nil {
		return all
	}
	g.written = slices.SortedFunc(maps.Keys(g.changed), byUnitName)
	clear(g.changed)
	pages := [][]Page{all.Pages}
	for _, u := range g.written {
		c := save(u)
		if len(c.Snapshots) > 0 && all.Snapshots == nil {
			all.Snapshots = map[string][]Page{}
		}
		maps.Copy(all.Snapshots, c.Snapshots)
		all.Drop, pages = append(all.Drop, c.Drop...), append(pages, c.Pages)
		all.Dropped, all.Erase = all.Dropped+c.Dropped, all.Erase || c.Erase
	}
	all.Pages = slices.Concat(pages...)
	return all
}

// Saved is [Unit.Saved] for the group.
func (g *Group) Saved() {
	if g.Unit.Saved(); g.guests != nil {
		for _, u := range g.written {
			u.Saved()
			g.forgetIfEmpty(u)
		}
		g.written = nil
	}
}

// Gather returns the groups of units that were just loaded.
func Gather(units map[string]*Unit) (groups []*Group) {
	hosts := map[string]*Group{}
next:
	for _, name := range slices.Sorted(maps.Keys(units)) {
		g := NewGroup(units[name])
		for host := range Hosts(name) {
			if hosts[host] != nil {
				hosts[host].Host(g)
				continue next
			}
		}
		if groups = append(groups, g); g.fleet != nil {
			g.Host()
			hosts[name] = g
		}
	}
	return groups
}
