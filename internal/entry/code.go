package entry

import "github.com/margin/margin/internal/page"

// What a stored message has, as bits. Most have only a body, and the verb and
// model of the message before.
const (
	hasAddress = 1 << iota
	hasReply
	hasHeaders
	hasSource
	hasLink
	hasEvent
	allParts = 1<<iota - 1
)

// Code writes or reads an entry, but for its position and its usage.
// The bodies that it reads are parts of the page.
func (e *Entry) Code(c *page.Coder) {
	c.Text(&e.Origin)
	page.Int(c, &e.Number)
	page.Int(c, &e.Time)
	c.Bool(&e.Seed)
	c.Check(e.Origin != "", "no origin")
	before := &Message{}
	page.List(c, &e.Messages, func(c *page.Coder, m *Message) {
		m.code(c, before)
		before = m
	})
}

func (m *Message) parts(before *Message) (parts int) {
	if m.Verb != before.Verb || m.Model != before.Model {
		parts |= hasAddress
	}
	if m.Reply != "" {
		parts |= hasReply
	}
	if m.ContentType != "" || m.ID != "" || m.Follows != "" || m.Part != "" || m.Repeat || len(m.Served) > 0 {
		parts |= hasHeaders
	}
	if m.Source != nil {
		parts |= hasSource
		if m.Source.Link != (Link{}) {
			parts |= hasLink
		}
	}
	if m.Event != nil {
		parts |= hasEvent
	}
	return parts
}

func (m *Message) code(c *page.Coder, before *Message) {
	parts := m.parts(before)
	c.Count(&parts, allParts)
	c.View(&m.Data)
	if parts&hasAddress != 0 {
		c.Text((*string)(&m.Verb))
		c.Text(&m.Model)
	} else if c.Reading() {
		m.Verb, m.Model = before.Verb, before.Model
	}
	if parts&hasReply != 0 {
		c.Text(&m.Reply)
	}
	if parts&hasHeaders != 0 {
		for _, text := range []*string{&m.ContentType, &m.ID, &m.Follows, &m.Part} {
			c.Text(text)
		}
		c.Bool(&m.Repeat)
		page.List(c, &m.Served, (*page.Coder).Text)
	}
	if parts&hasSource != 0 {
		if c.Reading() {
			m.Source = new(Source)
		}
		c.Text(&m.Source.Stream)
		m.Source.Code(c)
		if parts&hasLink != 0 {
			m.Source.code(c)
		}
	}
	if parts&hasEvent != 0 {
		if c.Reading() {
			m.Event = new(Event)
		}
		m.Event.code(c)
	}
}

func (e *Event) code(c *page.Coder) {
	for _, text := range []*string{&e.Subject, &e.Key, &e.KeyField, &e.Unsure} {
		c.Text(text)
	}
	c.Bool(&e.Explain)
}

func (l *Link) code(c *page.Coder) {
	l.After.Code(c)
	c.Bool(&l.Passed)
	page.Int(c, &l.Missed)
	c.Bool(&l.AtMost)
	page.Int(c, &l.Until)
}
