package entry

import "github.com/margin/margin/internal/page"

// Usage is what models take of the limits that they share.
type Usage struct {
	Models int
	// Bytes is the size of the models without their windows, Windows that of the
	// windows, and Uploads that of imports under way.
	Bytes, Windows, Uploads int64
}

// Moved returns the total u after one of its parts has changed from before to after.
func (u Usage) Moved(before, after Usage) Usage {
	return Usage{
		u.Models + after.Models - before.Models, u.Bytes + after.Bytes - before.Bytes,
		u.Windows + after.Windows - before.Windows, u.Uploads + after.Uploads - before.Uploads,
	}
}

// Code writes or reads the usage.
func (u *Usage) Code(c *page.Coder) {
	page.Int(c, &u.Models)
	page.Int(c, &u.Bytes)
	page.Int(c, &u.Windows)
	page.Int(c, &u.Uploads)
}
