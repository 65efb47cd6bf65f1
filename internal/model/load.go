package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
)

// A Reader returns the stored pages whose keys start with prefix, without it.
type Reader func(prefix string) (map[string][]byte, error)

// Load returns the units whose changes were stored, by name.
func Load(read Reader) (map[string]*Unit, error) {
	units := map[string]*Unit{}
	for _, part := range []struct {
		prefix string
		load   func(*Unit, page.Set) error
	}{
		{modelPrefix, (*Unit).loadModel}, {successorPrefix, (*Unit).loadSuccessor}, {waitingPrefix, (*Unit).loadWaiting},
		{uploadPrefix, (*Unit).loadUpload}, {historyPrefix, (*Unit).loadHistory}, {sourcePrefix, (*Unit).loadSources},
		{originalsPrefix, (*Unit).loadOriginals}, {fleetPrefix, (*Unit).loadFleet}, {memberPrefix, (*Unit).loadMember},
	} {
		pages, err := read(part.prefix)
		if err != nil {
			return nil, err
		}
		err = eachFolder(pages, func(name string, pages page.Set) error {
			if units[name] == nil {
				units[name] = NewUnit(name)
			}
			return part.load(units[name], pages)
		})
		if err != nil {
			return nil, err
		}
	}
	for _, u := range units {
		if m := u.model; m != nil {
			m.measure()
			m.rewrite, u.storedSize = false, m.size+m.windowSize
			u.showProgress()
			u.published.Store(m)
		}
	}
	return units, joinFleets(units)
}

// eachFolder calls load with the pages of each model, in order of name.
func eachFolder(pages page.Set, load func(name string, pages page.Set) error) error {
	folders := map[string]page.Set{}
	for key, data := range pages {
		name, rest, _ := strings.Cut(key, "/")
		if folders[name] == nil {
			folders[name] = page.Set{}
		}
		folders[name][rest] = data
	}
	clear(pages) // so that each model's pages are freed once it is loaded
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		if err := load(name, folders[name]); err != nil {
			return fmt.Errorf("model %q: %w", name, err)
		}
		delete(folders, name)
	}
	return nil
}

func (u *Unit) loadModel(pages page.Set) error {
	s, err := loadState(pages)
	if err != nil {
		return err
	}
	u.model = newModel(u.name, s)
	return pages.Decode(headKey, u.model.codeHead)
}

func (u *Unit) loadWaiting(pages page.Set) (err error) {
	if u.model == nil {
		return fmt.Errorf("%w: points wait for a model that does not exist", page.ErrDamaged)
	}
	u.model.waiting, err = loadWaiting(pages)
	return err
}

func (u *Unit) loadUpload(pages page.Set) error {
	// Format 1 stored no time, so its imports last until the first turn.
	u.upload = &upload{due: 1}
	for n := 1; pages[strconv.Itoa(n)] != nil; n++ {
		u.upload.add(pages[strconv.Itoa(n)])
	}
	if pages[headKey] == nil {
		return nil
	}
	return pages.Decode(headKey, u.upload.codeHead)
}

// loadHistory reads the one page whose key is the unit's bare name.
func (u *Unit) loadHistory(pages page.Set) error {
	err := pages.Decode("", u.history.code)
	for _, s := range u.history.snapshots {
		u.history.bytes += Room(s)
	}
	return err
}

func (u *Unit) loadSources(pages page.Set) error {
	for stream := range pages {
		if stream == unfollowedKey {
			u.unfollowed = true
			continue
		}
		var position entry.Position
		if err := pages.Decode(stream, position.Code); err != nil {
			return err
		}
		u.setSourcePosition(stream, position)
	}
	return nil
}
