package model

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
)

// A Reader passes to put the stored pages whose keys start with prefix, without it, in order of key.
type Reader func(prefix string, put page.Put) error

// All returns the pages under prefix.
func (read Reader) All(prefix string) (page.Set, error) {
	pages := page.Set{}
	return pages, read(prefix, pages.Put)
}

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
		var loads errgroup.Group
		loads.SetLimit(runtime.GOMAXPROCS(0))
		err := read.eachFolder(part.prefix, func(name string, pages page.Set) {
			u := units[name]
			if u == nil {
				u = NewUnit(name)
				units[name] = u
			}
			loads.Go(func() error {
				if err := part.load(u, pages); err != nil {
					return fmt.Errorf("model %q: %w", name, err)
				}
				return nil
			})
		})
		if err = cmp.Or(loads.Wait(), err); err != nil {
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

// eachFolder calls load with the pages of each model under prefix, one model's at a time.
func (read Reader) eachFolder(prefix string, load func(name string, pages page.Set)) error {
	var name string
	pages := page.Set{}
	flush := func() {
		size := len(pages)
		if size > 0 {
			load(name, pages)
		}
		pages = make(page.Set, min(size, 64))
	}
	err := read(prefix, func(key string, data []byte) {
		folder, rest, _ := strings.Cut(key, "/")
		if folder != name {
			flush()
			name = strings.Clone(folder)
		}
		pages[rest] = data
	})
	if err != nil {
		return err
	}
	flush()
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
