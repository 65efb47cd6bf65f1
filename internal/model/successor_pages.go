package model

import (
	"encoding/json"
	"fmt"

	"github.com/margin/margin/internal/page"
)

// The keys in a successor's folder.
const (
	failureKey = "failure"
	heldPrefix = "held/"
	unitPrefix = "unit/" // laid out like the whole store
)

var heldLayout = page.Layout[heldMessage]{PerPage: 1, Code: func(c *page.Coder, e *heldMessage) {
	e.due.Code(c)
	e.Code(c)
	c.Check(len(e.Messages) == 1, "not one message")
}}

func (s *successor) codeHead(c *page.Coder) {
	order, _ := json.Marshal(s.order) // it was decoded from JSON
	if c.Bytes(&order); c.Reading() {
		c.Check(json.Unmarshal(order, &s.order) == nil, "an order that is not JSON")
	}
	c.Text((*string)(&s.verb))
	c.Text(&s.reply)
	page.Int(c, &s.began)
	c.Bool(&s.ahead)
	c.Bool(&s.counted)
	page.Int(c, &s.leftOut)
	page.Int(c, &s.refused)
	c.Text(&s.refusal)
}

func (s *successor) changed() bool {
	return s != nil && (s.headUnsaved || s.heldUnsaved || s.Changed())
}

// save adds what has changed to the unit's own changes.
func (s *successor) save(c *Changes) {
	own := folder(successorPrefix, s.name)
	if s.headUnsaved {
		c.Add(own+headKey, page.Encode(s.codeHead))
	}
	s.held.Save(own+heldPrefix, heldLayout, c.Add, false)
	inner := s.Save()
	for _, prefix := range inner.Drop {
		c.Drop = append(c.Drop, own+unitPrefix+prefix)
	}
	for _, p := range inner.Pages {
		c.Add(own+unitPrefix+p.Key, p.Data)
	}
	c.Dropped += inner.Dropped
	s.headUnsaved, s.heldUnsaved = false, false
}

func (u *Unit) loadSuccessor(pages page.Set) error {
	if u.model == nil {
		return fmt.Errorf("%w: a model that does not exist has a successor", page.ErrDamaged)
	}
	if u.failure = string(pages[failureKey]); u.failure != "" {
		return nil
	}
	inner, err := Load(pages.Sub(unitPrefix).Each)
	if err != nil {
		return err
	}
	s := &successor{Unit: inner[u.name]}
	if s.Unit == nil || s.model == nil {
		return fmt.Errorf("%w: its successor has no model", page.ErrDamaged)
	}
	if err := s.held.Load(heldPrefix, heldLayout, pages); err != nil {
		return err
	}
	for _, held := range s.held.Items() {
		s.heldBytes += int64(held.Messages[0].Size())
	}
	s.standby, u.successor = true, s
	return pages.Decode(headKey, s.codeHead)
}
