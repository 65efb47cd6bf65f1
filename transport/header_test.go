package transport

import (
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func TestHeadersMatchInAnyLetterCase(t *testing.T) {
	want := Headers{ContentType: "text/csv", ID: "b", Follows: "a", Part: "1/2", Learner: "svm", After: "07", Repeat: true, Explain: true, Chunked: true}
	for _, spell := range []func(string) string{strings.Clone, strings.ToLower, strings.ToUpper} {
		header := nats.Header{}
		for name, value := range map[string]string{
			wire.HeaderContentType: "text/csv", wire.HeaderID: " b ", wire.HeaderFollows: "a", wire.HeaderPart: "1/2", wire.HeaderLearner: "svm",
			wire.HeaderAfter: "07", wire.HeaderRepeat: "true", wire.HeaderExplain: "1", wire.HeaderChunked: "TRUE",
		} {
			header[spell(name)] = []string{value, "a second value"}
		}
		got, err := readHeaders(header)
		testenv.Must(t, err)
		equal(t, "the headers", got, want)
	}
}

func TestOnlyMarginsOwnHeadersCanBeWrong(t *testing.T) {
	longest := strings.Repeat("x", wire.MaxHeader)
	for _, c := range []struct {
		name   string
		values []string
		want   error
	}{
		{wire.HeaderID, []string{longest}, nil},
		{wire.HeaderID, []string{longest + "x"}, wire.ErrTooLarge},
		{wire.HeaderID, nil, nil},
		{wire.HeaderRepeat, []string{"false"}, nil},
		{wire.HeaderRepeat, []string{"yes"}, wire.ErrBadInput},
		{"Traceparent", []string{longest + "x"}, nil},
	} {
		_, err := readHeaders(nats.Header{c.name: c.values})
		if testenv.Is(t, err, c.want); c.want != nil {
			says(t, err, c.name)
		}
	}
}

func FuzzReadHeaders(f *testing.F) {
	f.Add(wire.HeaderID, "a")
	f.Add("margin-explain", "maybe\r\n")
	f.Fuzz(func(t *testing.T, name, value string) {
		h, err := readHeaders(nats.Header{name: {value}})
		if err != nil && (h != Headers{} || !errors.Is(err, wire.ErrBadInput) && !errors.Is(err, wire.ErrTooLarge)) {
			t.Errorf("got %+v with %v", h, err)
		}
		if text := h.ContentType + h.ID + h.Follows + h.Part + h.Learner + h.After; len(text) > wire.MaxHeader || !strings.Contains(value, text) {
			t.Errorf("got %+v", h)
		}
	})
}
