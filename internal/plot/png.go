package plot

import (
	"cmp"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"slices"
	"unicode"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
)

// pngScale is a PNG's pixels for each of an SVG's, to be sharp on a dense screen.
const pngScale = 2

// WritePNG writes the picture as a PNG file.
func (s *Scene) WritePNG(w io.Writer) error {
	l := newLayout(s, Page{})
	c := &pngCanvas{Context: gg.NewContext(int(l.width*pngScale), int(l.height*pngScale)), faces: map[faceKey]font.Face{}}
	c.SetLineCapButt()
	l.paint(c)
	if c.err != nil {
		return c.err
	}
	return png.Encode(w, c.Image())
}

type pngCanvas struct {
	*gg.Context
	faces map[faceKey]font.Face
	err   error
}

type faceKey struct {
	size float64
	bold bool
}

// finish paints the path built so far.
func (c *pngCanvas) finish(s style) {
	alpha := fmt.Sprintf("%02x", int(255*cmp.Or(s.opacity, 1)))
	if s.fill != "" {
		c.SetHexColor(s.fill + alpha)
		c.FillPreserve()
	}
	if s.stroke != "" {
		c.SetHexColor(s.stroke + alpha)
		c.SetLineWidth(s.width * pngScale)
		c.SetDash()
		if s.dash != nil {
			c.SetDash(s.dash[0]*pngScale, s.dash[1]*pngScale)
		}
		c.StrokePreserve()
	}
	c.ClearPath()
}

func (c *pngCanvas) path(paths [][]XY, s style) {
	for _, path := range paths {
		c.NewSubPath()
		for _, at := range path {
			c.LineTo(at[0]*pngScale, at[1]*pngScale)
		}
		if s.fill != "" {
			c.ClosePath()
		}
	}
	c.SetFillRuleEvenOdd()
	c.finish(s)
}

func (c *pngCanvas) marks(places []XY, shape []XY, radius float64, s style) {
	for _, at := range places {
		if shape == nil {
			c.DrawCircle(at[0]*pngScale, at[1]*pngScale, radius*pngScale)
			continue
		}
		c.NewSubPath()
		for _, corner := range shape {
			c.LineTo((at[0]+corner[0]*radius)*pngScale, (at[1]+corner[1]*radius)*pngScale)
		}
		c.ClosePath()
	}
	c.SetFillRuleWinding()
	c.finish(s)
}

func (c *pngCanvas) ring(at XY, radius float64, s style) { c.marks([]XY{at}, nil, radius, s) }

func (c *pngCanvas) text(t caption) {
	face, err := c.face(faceKey{t.size, t.bold})
	if err != nil {
		c.err = errors.Join(c.err, err)
		return
	}
	x, y := math.Round(t.at[0]*pngScale), math.Round(t.at[1]*pngScale)
	c.Push()
	defer c.Pop()
	if t.upright {
		c.RotateAbout(-math.Pi/2, x, y)
	}
	c.SetFontFace(face)
	c.SetHexColor(t.colour)
	// The font would draw a box for a joiner or a mark of direction.
	visible := slices.DeleteFunc([]rune(t.text), func(r rune) bool { return unicode.Is(unicode.Cf, r) })
	c.DrawStringAnchored(string(visible), x, y, t.anchor, 0)
}

func (c *pngCanvas) face(key faceKey) (font.Face, error) {
	if face, ok := c.faces[key]; ok {
		return face, nil
	}
	data := goregular.TTF
	if key.bold {
		data = gobold.TTF
	}
	parsed, err := opentype.Parse(data)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: key.size * pngScale, DPI: 72})
	if err == nil {
		c.faces[key] = face
	}
	return face, err
}
