package features

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/margin/margin/point"
)

// A moment is what a time teaches: its day of the week and its hour, in UTC.
type moment struct {
	day  int8 // a [time.Weekday]
	hour int8 // none for a date alone
}

func momentOf(t time.Time) moment {
	t = t.UTC()
	return moment{int8(t.Weekday()), int8(t.Hour())}
}

func dayOf(t time.Time) moment { return moment{int8(t.Weekday()), none} }

// seekTime lists the features of a time, such as field=monday and field=hour 09.
func (w *scratch) seekTime(cell int32) {
	m := w.cells[cell].time
	w.seekLower(cell, time.Weekday(m.day).String())
	if m.hour != none {
		start := len(w.keys)
		w.keys = append(append(w.keys, "hour "...), '0'+byte(m.hour/10), '0'+byte(m.hour%10))
		w.seekSpelled(cell, start)
	}
}

// Why a value is no time. Each ends the sentence of an error.
var (
	errNoTime   = errors.New("which is no date and time; write it as 2024-01-31T14:30:00Z, as 2024-01-31 or as a Unix time")
	errDayOrder = errors.New("whose day and month could be in either order; write the year first, as in 2024-01-31")
	errZone     = errors.New("whose zone is not known; write it as Z or as an offset such as +01:00")
	errSize     = errors.New("which is no Unix time from 1973 to 5138; write a date, or count seconds, ms, µs or ns")
)

// readTime sets c.time from the cell's value.
func (c *cell) readTime() *point.Error {
	var err error
	if c.text == "" && c.value == point.Number {
		c.time, err = timeOfNumber(c.number)
	} else {
		c.time, err = parseTime(c.text)
	}
	if err == nil {
		return nil
	}
	found := fmt.Sprintf("%.40q", c.text)
	if c.text == "" {
		found = string(appendNumber(nil, c.number))
	}
	return about(c.name, faultf("holds times, but found %s, %v", found, err))
}

// timeOfNumber reads a Unix time, whose size tells its unit, or a date written as
// 20240131, 202401311430 or 20240131143000.
func timeOfNumber(x float64) (moment, error) {
	for _, compact := range [...]struct {
		year   float64 // what one year adds
		layout string
	}{{1e4, "20060102"}, {1e8, "200601021504"}, {1e10, "20060102150405"}} {
		if x < 1900*compact.year || x >= 2200*compact.year || x != math.Trunc(x) {
			continue
		}
		if t, ok := parseAs(strconv.FormatInt(int64(x), 10), compact.layout); ok && compact.year == 1e4 {
			return dayOf(t), nil
		} else if ok {
			return momentOf(t), nil
		}
	}
	for _, perSecond := range [...]float64{1, 1e3, 1e6, 1e9} {
		if seconds := x / perSecond; math.Abs(seconds) >= 1e8 && math.Abs(seconds) < 1e11 {
			return momentOf(time.Unix(int64(math.Floor(seconds)), 0)), nil
		}
	}
	return moment{}, errSize
}

// The layouts of a time's three parts, the commonest first.
var (
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2-Jan-2006", "2/Jan/2006", "Jan 2, 2006", "Jan 2 2006",
		"2 January 2006", "January 2, 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006",
	}
	clockLayouts = []string{"15:04:05", "15:04", "150405", "1504", "15", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"-07:00", "-0700", "-07"}
)

// parseTime reads a number, or a date that a time of day and a zone may follow.
// Without a zone it is in UTC.
func parseTime(text string) (moment, error) {
	if f := point.TextField("", text); f.Kind == point.Number {
		return timeOfNumber(f.Number)
	}
	date, clock := cutDate(strings.TrimSpace(text))
	day, ok := parseAs(date, dateLayouts...)
	switch {
	case !ok && endsInYear(date):
		return moment{}, errDayOrder
	case !ok:
		return moment{}, errNoTime
	case clock == "":
		return dayOf(day), nil
	}
	clock, zone := cutZone(strings.ToUpper(clock))
	t, ok := parseAs(strings.Replace(clock, ":59:60", ":59:59", 1), clockLayouts...) // a leap second is in its hour
	if !ok {
		return moment{}, errNoTime
	}
	offset, ok := zoneOffset(zone)
	if !ok {
		return moment{}, errZone
	}
	return momentOf(day.Add(time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute - offset)), nil
}

func parseAs(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// cutDate parts a date from the time of day, which starts after a T between
// digits, or else with the hour before the first colon.
func cutDate(text string) (date, clock string) {
	for i := 1; i < len(text)-1; i++ {
		if text[i]|0x20 == 't' && isDigit(text[i-1]) && isDigit(text[i+1]) {
			return text[:i], text[i+1:]
		}
		if text[i] != ':' {
			continue
		}
		date = strings.TrimRight(text[:i], "0123456789")
		if i-len(date) == len("2006") { // as in a web server's log
			return text[:i], text[i+1:]
		}
		return strings.TrimRight(date, " ,_"), text[len(date):]
	}
	return text, ""
}

// cutZone parts a time of day, in upper case, from its zone.
func cutZone(text string) (clock, zone string) {
	zone = strings.TrimLeft(text, "0123456789:., ")
	if half := zone[:min(2, len(zone))]; half == "AM" || half == "PM" {
		zone = zone[2:]
	}
	return strings.TrimSpace(text[:len(text)-len(zone)]), strings.TrimSpace(zone)
}

// zoneOffset returns how far a zone is ahead of UTC. It passes over a name after
// an offset. A name alone, such as CST, means different zones to different people.
func zoneOffset(zone string) (time.Duration, bool) {
	if at := strings.IndexAny(zone, " ["); at > 0 && !strings.ContainsAny(zone[at:], "0123456789") {
		zone = zone[:at]
	}
	if zone = strings.TrimPrefix(strings.TrimPrefix(zone, "UTC"), "GMT"); zone == "" || zone == "Z" {
		return 0, true
	}
	t, ok := parseAs(zone, zoneLayouts...)
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second, ok
}

// endsInYear reports whether date is three numbers with a day or a month first, as 01/02/2024 is.
func endsInYear(date string) bool {
	parts := strings.FieldsFunc(date, func(r rune) bool { return r == '/' || r == '-' || r == '.' })
	return len(parts) == 3 && len(parts[0]) <= 2 && strings.Trim(date, "0123456789/-.") == ""
}
