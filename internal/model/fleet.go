package model

import (
	"cmp"
	"container/list"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// This file keeps a fleet: the models that one table makes, one for each key.

// A fleet belongs to the unit of its table, its head. It outlives the table, so
// that its models are still its own if the table comes back.
type fleet struct {
	table
	// clock is the time by which members grow idle. It stood at that when the
	// source's time, which is a stream's or else the entries', was at.
	clock, at int64

	members list.List // of *Unit, the longest idle first
	waiting dueQueue  // the members' waiting points, by the source's time
	// due is when the next member or point expires, for the reader of a stream.
	due atomic.Int64
}

// table is what the config says of a fleet.
type table struct {
	Spec json.RawMessage `json:"spec,omitempty"`
	Idle time.Duration   `json:"idle,omitempty"`
}

// A member is what a unit keeps while its model is one that a fleet made.
type member struct {
	wire.Membership
	last int64          // the fleet's clock at the latest event
	read entry.Position // of that event, if it came from a stream
	// earlier is the id of the last snapshot of any model that had the name before.
	earlier int

	head  *Unit
	place *list.Element
}

// Enlistment returns the message that makes a table a fleet, or changes it.
func Enlistment(name string, spec wire.Spec, idle time.Duration) entry.Message {
	data, _ := json.Marshal(table{encode(spec), idle}) // neither part can fail
	return entry.Message{Verb: entry.Enlist, Model: name, Data: data}
}

// Discharge returns the message that leaves a fleet's models as they are from then on.
func Discharge(name string) entry.Message { return entry.Message{Verb: entry.Enlist, Model: name} }

// enlist applies an [Enlistment] or a [Discharge].
func (u *Unit) enlist(m *entry.Message) error {
	if u.fleet == nil {
		u.mu.Lock()
		u.fleet = new(fleet)
		u.mu.Unlock()
	}
	f, next := u.fleet, table{}
	err := wire.ParseRequest(m.Data, &next)
	if next.Spec != nil {
		f.Spec = next.Spec
	}
	f.Idle = next.Idle
	u.unsaved.put(folder(fleetPrefix, u.name)+tableKey, page.Encode(f.codeTable))
	f.noteDue()
	if err != nil || next.Spec == nil {
		return err
	}
	refused, first := 0, error(nil)
	for _, other := range u.group.sorted() {
		if other.member != nil && other.member.head == u {
			u.group.visit(other, func() {
				if err := other.takeTable(f); err != nil {
					refused, first = refused+1, cmp.Or(first, fmt.Errorf("%s: %w", other.name, err))
				}
			})
		}
	}
	if refused > 0 {
		return fmt.Errorf("%d of the fleet's models did not take the table's spec, such as %w", refused, first)
	}
	return nil
}

// takeTable gives a member its fleet's spec, as the config does for any model.
func (u *Unit) takeTable(f *fleet) error {
	_, err := u.ensure(&entry.Message{Verb: entry.Ensure, Model: u.name, Data: f.Spec})
	return err
}

// IsFleet reports whether the unit's table is or was a fleet's. It is safe beside the writer.
func (u *Unit) IsFleet() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.fleet != nil
}

// SourceDue returns the time of its source stream by which something of the unit's
// or of its fleet's expires, or 0. It is safe beside the writer.
func (u *Unit) SourceDue() (due int64) {
	if m := u.Model(); m != nil {
		due = m.Due()
	}
	if u.IsFleet() {
		due = sooner(due, u.fleet.due.Load())
	}
	return due
}

// Membership says which fleet made the model, if any. It is safe beside the writer.
func (m *Model) Membership() wire.Membership {
	m.step.RLock()
	defer m.step.RUnlock()
	return m.membership
}

// enrol makes the unit's new model a member of head's fleet.
func (u *Unit) enrol(head *Unit, key string) {
	u.member = &member{Membership: wire.Membership{Fleet: head.name, Key: key}, earlier: u.history.last}
	u.join(head)
}

func (u *Unit) join(head *Unit) {
	u.member.head, u.member.place = head, head.fleet.members.PushBack(u)
	u.model.write(func() { u.model.membership = wire.Membership{Fleet: head.name, Key: validText(u.member.Key)} })
}

// leaveFleet makes the unit's model, if it still has one, an ordinary one.
func (u *Unit) leaveFleet() {
	if u.member == nil {
		return
	}
	u.member.head.fleet.members.Remove(u.member.place)
	u.member = nil
	u.unsaved.put(memberPrefix+u.name, nil)
	if model := u.model; model != nil {
		model.write(func() { model.membership = wire.Membership{} })
	}
}

// noteEvent records that a member has had an event.
func (u *Unit) noteEvent(m *entry.Message) {
	member, f := u.member, u.member.head.fleet
	if member.last = f.clock; m.Source != nil {
		member.read = m.Source.Position
	}
	f.members.MoveToBack(member.place)
	u.unsaved.put(memberPrefix+u.name, page.Encode(member.code))
}

// settle notes when a member's next point expires.
func (f *fleet) settle(u *Unit) {
	f.waiting.note(u, u.memberDue())
	f.noteDue()
}

func (u *Unit) memberDue() int64 {
	if u.member == nil {
		return 0
	}
	return u.model.due()
}

func (f *fleet) noteDue() { f.due.Store(sooner(f.waiting.first(), f.idleDue())) }

// idleDue returns the source's time at which the next member is idle, or 0.
func (f *fleet) idleDue() int64 {
	if f.Idle == 0 || f.members.Len() == 0 {
		return 0
	}
	return f.at + f.members.Front().Value.(*Unit).member.last + int64(f.Idle) - f.clock
}

// longestStep is the most by which the clock moves at once without a stream. A longer
// silence is taken for a time when margin was not listening, which must not cost a
// fleet its models.
func (f *fleet) longestStep() int64 { return int64(max(f.Idle/4, time.Second)) }

// stepDue returns when the clock must next be moved, without a stream, or 0.
func (f *fleet) stepDue() int64 {
	if due := f.idleDue(); due != 0 {
		return min(due, f.at+f.longestStep()/2)
	}
	return 0
}

// expireMembers ends the waits that have run out by the source's time now. It fails only for want of room.
func (u *Unit) expireMembers(now int64) (err error) {
	for _, other := range u.fleet.waiting.take(now, (*Unit).memberDue) {
		u.group.visit(other, func() { err = cmp.Or(err, other.expire(now)) })
	}
	u.fleet.noteDue()
	return err
}

// moveClock takes the fleet to the source's time now, and deletes the members that are idle by then.
func (u *Unit) moveClock(now, longest int64) {
	f := u.fleet
	if now > f.at {
		f.clock, f.at = f.clock+min(now-f.at, longest), now
		u.unsaved.put(folder(fleetPrefix, u.name)+clockKey, page.Encode(f.codeClock))
	}
	var idle []*Unit
	for e := f.members.Front(); e != nil && f.Idle != 0 && e.Value.(*Unit).member.last+int64(f.Idle) <= f.clock; e = e.Next() {
		idle = append(idle, e.Value.(*Unit))
	}
	slices.SortFunc(idle, byUnitName) // since a restart may reorder those of one time
	for _, other := range idle {
		u.group.visit(other, func() {
			other.announce(wire.Event{Type: wire.Idle, Model: other.name, Seen: other.model.learner.Seen()})
			other.deleteMember()
		})
	}
	f.noteDue()
}

// deleteMember deletes a member's model, and the snapshots of it that nobody asked for.
func (u *Unit) deleteMember() {
	earlier := u.member.earlier
	u.dropModel()
	for _, s := range u.Snapshots() {
		if s.ID > earlier && Automatic(s) {
			u.discard(s)
		}
	}
	u.changeHistory(func(*history) {}) // which forgets one that lists nothing
}

// The pages in a fleet's folder.
const (
	tableKey = "table"
	clockKey = "clock"
)

func (t *table) codeTable(c *page.Coder) {
	c.Bytes((*[]byte)(&t.Spec))
	page.Int(c, &t.Idle)
}

func (f *fleet) codeClock(c *page.Coder) {
	page.Int(c, &f.clock)
	page.Int(c, &f.at)
}

func (m *member) code(c *page.Coder) {
	c.Text(&m.Fleet)
	c.Text(&m.Key)
	page.Int(c, &m.last)
	m.read.Code(c)
	page.Int(c, &m.earlier)
}

func (u *Unit) loadFleet(pages page.Set) error {
	u.fleet = new(fleet)
	if err := pages.Decode(tableKey, u.fleet.codeTable); err != nil || pages[clockKey] == nil {
		return err
	}
	return pages.Decode(clockKey, u.fleet.codeClock)
}

func (u *Unit) loadMember(pages page.Set) error {
	u.member = new(member)
	return pages.Decode("", u.member.code)
}

// joinFleets gives the members that were loaded to their fleets.
func joinFleets(units map[string]*Unit) error {
	members := slices.DeleteFunc(slices.Collect(maps.Values(units)), func(u *Unit) bool { return u.member == nil })
	slices.SortFunc(members, func(a, b *Unit) int { return cmp.Or(cmp.Compare(a.member.last, b.member.last), byUnitName(a, b)) })
	for _, u := range members {
		head := units[u.member.Fleet]
		if u.model == nil || head == nil || head.fleet == nil {
			return fmt.Errorf("model %q: %w: it or its fleet does not exist", u.name, page.ErrDamaged)
		}
		u.join(head)
	}
	return nil
}
