package features

import (
	"fmt"
	"strings"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
)

func faultf(format string, args ...any) *point.Error {
	return &point.Error{Message: fmt.Sprintf(format, args...)}
}

// about names the field that a fault is about. The fault outlives the message.
func about(name string, fault *point.Error) *point.Error {
	fault.Field = fmt.Sprintf("%.*s", maxName, name)
	return fault
}

func wrongWidth(got, want int) *point.Error {
	return faultf("the point has %s, but the model takes %d", count(got, "value"), want)
}

func (s *shape) wrongWidth(got int) *point.Error {
	fault := wrongWidth(got, s.width)
	if !s.unnamed() {
		fault.Message += " (" + s.list(s.width) + ")"
	}
	return fault
}

func tooWide(got int) *point.Error {
	fault := faultf("the point has %d values, and the limit is %d; send wider points as LIBSVM", got, online.MaxColumns)
	fault.Limit = true
	return fault
}

// NotNumber is the fault of text in a field of numbers.
func NotNumber(name, text string) *point.Error {
	return about(name, faultf("holds numbers, but found %.40q; fix it, or give the field another kind in the model's spec", text))
}

func givenTwice(c *cell) *point.Error {
	return about(c.name, faultf("is given twice (names match in any letter case)"))
}

func (s *shape) noOrder(what string) *point.Error {
	return faultf("%s needs an order of features, but the model learned from named fields, which have none; give the features by name (%s)", what, s.list(s.count))
}

func (s *shape) countsFromZero(what string) *point.Error {
	return faultf("%s numbers its features from 0, but the model's are numbered from 1 to %d; add 1 to each number", what, s.width)
}

func (s *shape) unknownFields(name string) *point.Error {
	if s.unnamed() {
		return about(name, faultf("is not a feature of the model, which knows its features by position; send a vector, or name them x1, x2 and so on"))
	}
	return about(name, faultf("is not a feature of the model, nor is any other field of the point; the model has %s", s.list(s.count)))
}

// list names the first n fields, or as many as a message has room for.
func (s *shape) list(n int) string {
	const most = 8
	var names []string
	for id := range min(n, most) {
		names = append(names, fmt.Sprintf("%q", s.at(id).name))
	}
	if n > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), n-most)
	}
	return strings.Join(names, ", ")
}

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}
