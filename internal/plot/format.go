package plot

import "io"

// The formats of a picture file, which are also its extensions.
const (
	FormatSVG = "svg"
	FormatPNG = "png"
)

// Write writes the picture as a file: PNG for [FormatPNG], and otherwise SVG.
func (s *Scene) Write(w io.Writer, format string) error {
	if format == FormatPNG {
		return s.WritePNG(w)
	}
	return s.WriteSVG(w)
}
