package model

import "github.com/margin/margin/internal/page"

// past is what a state knows of how it came about. Snapshots hold it, and exports do not.
type past struct {
	overrides        overrides
	overridesUnsaved bool
}

const overridesKey = "overrides"

func (p *past) savePast(put page.Put, all bool) {
	if all && len(p.overrides) > 0 || !all && p.overridesUnsaved {
		put(overridesKey, page.Encode(p.overrides.code))
	}
	if !all {
		p.overridesUnsaved = false
	}
}

func (p *past) loadPast(pages page.Set) error {
	if pages[overridesKey] == nil {
		return nil
	}
	return pages.Decode(overridesKey, p.overrides.code)
}
