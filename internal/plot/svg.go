package plot

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// WriteSVG writes the picture as an SVG file.
func (s *Scene) WriteSVG(w io.Writer) error {
	_, err := w.Write(s.SVG(Page{}))
	return err
}

// SVG returns the picture as an SVG element with no script and no style sheet.
// The element of class "frame" is the frame.
func (s *Scene) SVG(p Page) []byte {
	l, c := newLayout(s, p), new(svgCanvas)
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]v" height="%[2]v" viewBox="0 0 %[1]v %[2]v" role="img"`, l.width, l.height)
	c.WriteString(` font-family="system-ui, 'Segoe UI', Helvetica, Arial, sans-serif" stroke-linejoin="round">` + "\n")
	if !p.Bare {
		c.element("title", "", s.Title)
		c.element("desc", "", strings.Join(s.Notes, " "))
	}
	l.paint(c)
	c.WriteString("</svg>\n")
	return c.Bytes()
}

type svgCanvas struct{ bytes.Buffer }

func (c *svgCanvas) element(name, attributes, text string) {
	c.WriteString("<" + name + attributes + ">")
	_ = xml.EscapeText(c, []byte(text)) // a buffer takes every write
	c.WriteString("</" + name + ">\n")
}

// open starts an element, and leaves it open for its geometry.
func (c *svgCanvas) open(name string, s style) {
	fmt.Fprintf(c, `<%s class="%s" fill="%s"`, name, s.class, cmp.Or(s.fill, "none"))
	if s.stroke != "" {
		fmt.Fprintf(c, ` stroke="%s" stroke-width="%v"`, s.stroke, s.width)
	}
	if s.dash != nil {
		fmt.Fprintf(c, ` stroke-dasharray="%v %v"`, s.dash[0], s.dash[1])
	}
	if s.opacity != 0 {
		fmt.Fprintf(c, ` opacity="%.2f"`, s.opacity)
	}
}

// appendStep appends a path's command. Formatting floats would take most of a
// live picture's time, so it writes whole hundredths.
func appendStep(dst []byte, command byte, at XY) []byte {
	for i, x := range at {
		dst = append(dst, []byte{command, ' '}[i])
		n := int64(math.Round(x * 100))
		if n < 0 {
			dst, n = append(dst, '-'), -n
		}
		dst = append(strconv.AppendInt(dst, n/100, 10), '.', byte('0'+n/10%10), byte('0'+n%10))
	}
	return dst
}

func (c *svgCanvas) path(paths [][]XY, s style) {
	if len(paths) == 1 && len(paths[0]) == 2 {
		from, to := paths[0][0], paths[0][1]
		c.open("line", s)
		fmt.Fprintf(c, ` x1="%.2f" y1="%.2f" x2="%.2f" y2="%.2f"/>`+"\n", from[0], from[1], to[0], to[1])
		return
	}
	c.open("path", s)
	c.WriteString(` fill-rule="evenodd" d="`)
	for _, path := range paths {
		command := byte('M')
		for _, at := range path {
			c.Write(appendStep(c.AvailableBuffer(), command, at))
			command = 'L'
		}
	}
	c.WriteString("\"/>\n")
}

func (c *svgCanvas) marks(places []XY, shape []XY, radius float64, s style) {
	// Each mark is a move to its centre and then the same relative steps.
	// An arc whose radius is too small grows to a half circle.
	steps := fmt.Appendf(nil, "m-%.2[1]f 0a1 1 0 0 0 %.2[2]f 0a1 1 0 0 0-%.2[2]f 0", radius, 2*radius)
	if shape != nil {
		steps = nil
		command, from := byte('m'), XY{}
		for _, corner := range shape {
			steps = appendStep(steps, command, XY{(corner[0] - from[0]) * radius, (corner[1] - from[1]) * radius})
			command, from = 'l', corner
		}
		steps = append(steps, 'z')
	}
	c.open("path", s)
	c.WriteString(` d="`)
	for _, at := range places {
		c.Write(append(appendStep(c.AvailableBuffer(), 'M', at), steps...))
	}
	c.WriteString("\"/>\n")
}

func (c *svgCanvas) ring(at XY, radius float64, s style) {
	c.open("circle", s)
	fmt.Fprintf(c, ` cx="%.2f" cy="%.2f" r="%.1f"/>`+"\n", at[0], at[1], radius)
}

func (c *svgCanvas) text(t caption) {
	attributes := fmt.Sprintf(` class="%s" x="%.1f" y="%.1f" font-size="%.3g" fill="%s" text-anchor="%s"`,
		t.class, t.at[0], t.at[1], t.size, t.colour, []string{"start", "middle", "end"}[int(2*t.anchor)])
	if t.bold {
		attributes += ` font-weight="600"`
	}
	if t.upright {
		attributes += fmt.Sprintf(` transform="rotate(-90 %.1f %.1f)"`, t.at[0], t.at[1])
	}
	c.element("text", attributes, t.text)
}
