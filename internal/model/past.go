package model

import "github.com/margin/margin/internal/page"

// past is what a state knows of how it came about. Snapshots hold it, and exports do not.
type past struct {
	overrides                        overrides
	lineage                          lineage
	overridesUnsaved, lineageUnsaved bool
}

const (
	overridesKey = "overrides"
	lineageKey   = "lineage"
)

func (p *past) savePast(put page.Put, all bool) {
	if all && len(p.overrides) > 0 || !all && p.overridesUnsaved {
		put(overridesKey, page.Encode(p.overrides.code))
	}
	if all && p.lineage.stream != "" || !all && p.lineageUnsaved {
		put(lineageKey, page.Encode(p.lineage.code))
	}
	if !all {
		p.overridesUnsaved, p.lineageUnsaved = false, false
	}
}

func (p *past) loadPast(pages page.Set) (err error) {
	if pages[overridesKey] != nil {
		err = pages.Decode(overridesKey, p.overrides.code)
	}
	if pages[lineageKey] != nil && err == nil {
		err = pages.Decode(lineageKey, p.lineage.code)
	}
	return err
}
