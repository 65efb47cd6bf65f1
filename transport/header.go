package transport

import (
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// Headers are those of a request that mean something to margin.
type Headers struct {
	ContentType, ID, Follows, Part, Learner, After string
	Repeat, Explain, Chunked                       bool
}

// readHeaders matches names in any letter case, which NATS itself does not.
func readHeaders(header nats.Header) (h Headers, err error) {
	for name, values := range header {
		text, flag := h.field(name)
		if len(values) == 0 || text == nil && flag == nil {
			continue
		}
		value := strings.TrimSpace(values[0])
		if len(value) > wire.MaxHeader {
			return Headers{}, wire.ErrTooLarge.With("the header %s has %d bytes, and the limit is %d", name, len(value), wire.MaxHeader)
		}
		if text != nil {
			*text = value
		} else if *flag, err = strconv.ParseBool(value); err != nil {
			return Headers{}, wire.ErrBadInput.With("the header %s is %q, and must be true or false", name, value)
		}
	}
	return h, nil
}

func (h *Headers) field(name string) (text *string, flag *bool) {
	is := func(known string) bool { return strings.EqualFold(name, known) }
	switch {
	case is(wire.HeaderContentType):
		return &h.ContentType, nil
	case is(wire.HeaderID):
		return &h.ID, nil
	case is(wire.HeaderFollows):
		return &h.Follows, nil
	case is(wire.HeaderPart):
		return &h.Part, nil
	case is(wire.HeaderLearner):
		return &h.Learner, nil
	case is(wire.HeaderAfter):
		return &h.After, nil
	case is(wire.HeaderRepeat):
		return nil, &h.Repeat
	case is(wire.HeaderExplain):
		return nil, &h.Explain
	case is(wire.HeaderChunked):
		return nil, &h.Chunked
	}
	return nil, nil
}

// copyTo gives a message the headers that bear on learning.
func (h *Headers) copyTo(m *entry.Message) {
	m.ContentType, m.ID, m.Follows, m.Repeat = h.ContentType, h.ID, h.Follows, h.Repeat
}

// checkSize refuses a message past limit.
func checkSize(data []byte, limit int) error {
	if len(data) > limit {
		return tooLarge(int64(len(data)), limit)
	}
	return nil
}

func tooLarge(size int64, limit int) error {
	return wire.ErrTooLarge.With("the message has %d bytes, and the limit is %d; split it, as margin learn does", size, limit)
}

// isOutput reports whether margin itself published a message, which some stream,
// mirror or mapping has brought back.
func isOutput(header nats.Header) bool {
	for name := range header {
		if strings.EqualFold(name, wire.HeaderOutput) {
			return true
		}
	}
	return false
}
