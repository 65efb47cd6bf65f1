package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/page"
)

// The store takes one commit at a time, and every model's replies wait for it. So
// a large save is written in slices, each beside other models' saves:
//
//  1. New snapshots go to their folders, to which nothing refers yet.
//  2. The other pages go to a journal, if they are many.
//  3. One commit makes the save true: it has those pages, or the journal's head.
//  4. What the save drops is deleted, and the journal's pages move to their keys.
//
// After a crash, [Recover] ends step 4 of a journal that has a head, and discards
// any other.

const (
	// pageOverhead is what writing a page costs besides its data, in bytes.
	pageOverhead = 512
	// dropShare is what deleting a page costs, as a share of writing it.
	dropShare = 0.125
	// runBytes is how many bytes of small pages share one page of a journal.
	runBytes = 32 << 10
	// companyFor is how lately another model must have had a message for a journal
	// to be used, since that writes each page twice.
	companyFor = int64(10 * time.Minute)

	journalPrefix = "j/" // a folder for each model, with a head and numbered pages
	journalHead   = "head"
)

// slicing holds the sizes that decide how saves are cut.
type slicing struct {
	// sliceBytes bounds what large saves add to a commit.
	sliceBytes int
	// largeBytes is the weight past which a save may go through a journal, and a
	// commit takes no more saves that nobody awaits.
	largeBytes int
}

var usualSlicing = slicing{sliceBytes: 1 << 20, largeBytes: 8 << 20}

// company tells whether more than one model has had messages lately.
type company struct {
	latest     *lane // the last to have had one
	at, before int64 // when that was, and when another lane last had one
	now        int64
}

func (c *company) note(l *lane, at int64) {
	if l != c.latest {
		c.latest, c.before = l, c.at
	}
	c.at = at
}

func (c *company) beside(l *lane) bool {
	last := c.at
	if l == c.latest {
		last = c.before
	}
	return last != 0 && c.now-last < companyFor
}

func cost(p model.Page) int { return len(p.Data) + pageOverhead }

// weight is about how many bytes' worth of writing the changes take, but for snapshots.
func weight(c *model.Changes) int {
	total := int(float64(c.Dropped) * dropShare)
	for _, p := range c.Pages {
		total += cost(p)
	}
	return total
}

// A journal is a save's way through steps 2 to 4.
type journal struct {
	folder string
	rest   []model.Page   // that are yet to be copied
	runs   [][]model.Page // that are copied, each to one numbered page
	moved  int            // of the runs
	sealed bool
}

// slice adds the save's next steps to a commit, and returns the room that is left.
func (s *save) slice(c *Commit, room int) (left int, ended bool) {
	if room = s.sliceSnapshots(&c.own, room); len(s.changes.Snapshots) > 0 {
		return room, false
	}
	j := s.journal
	if j == nil {
		c.take(s)
		return room - s.weight, true
	}
	if room = j.copy(&c.own, room); len(j.rest) > 0 {
		return room, false
	}
	switch {
	case !j.sealed:
		c.own.Add(j.folder+journalHead, page.Encode(codeDrops(&s.changes.Drop)))
		j.sealed, c.made = true, append(c.made, s)
		return 0, false
	case len(s.changes.Drop) > 0:
		s.sliceDrops(c, room)
		return 0, false
	case j.moved == 0: // from here on, a drop would delete pages that have moved
		c.own.Add(j.folder+journalHead, page.Encode(codeDrops(&s.changes.Drop)))
	}
	for ; room > 0 && j.moved < len(j.runs); j.moved++ {
		for _, p := range j.runs[j.moved] {
			c.own.Add(p.Key, p.Data)
			room -= cost(p)
		}
		c.own.Add(j.folder+strconv.Itoa(j.moved), nil)
		clear(j.runs[j.moved])
	}
	if j.moved < len(j.runs) {
		return room, false
	}
	c.own.Add(j.folder+journalHead, nil)
	c.ended = append(c.ended, s)
	return room, true
}

// copy adds pages to the journal, and returns the room that is left.
func (j *journal) copy(into *model.Changes, room int) int {
	for room > 0 && len(j.rest) > 0 {
		n := 0
		for size := 0; n < len(j.rest) && size < min(room, runBytes); n++ {
			size += len(j.rest[n].Key) + len(j.rest[n].Data)
		}
		run := j.rest[:n]
		data := page.Encode(codePages(&run))
		into.Add(j.folder+strconv.Itoa(len(j.runs)), data)
		j.rest, j.runs, room = j.rest[n:], append(j.runs, run), room-len(data)-pageOverhead
	}
	return room
}

// sliceDrops has a commit delete some of what the save drops: several folders if
// they are small, as a fleet's are, and otherwise a part of the first.
func (s *save) sliceDrops(c *Commit, room int) {
	changes := &s.changes
	each := changes.Dropped / int64(len(changes.Drop))
	if n := min(len(changes.Drop), room/(int(float64(each)*dropShare)+pageOverhead)); n > 1 {
		c.own.Drop = append(c.own.Drop, changes.Drop[:n]...)
		changes.Drop, changes.Dropped = changes.Drop[n:], changes.Dropped-int64(n)*each
	} else {
		c.Trim, c.trimming = changes.Drop[0], s
	}
}

func (s *save) sliceSnapshots(into *model.Changes, room int) int {
	for room > 0 && len(s.changes.Snapshots) > 0 {
		if s.changes.Snapshots[s.begun] == nil {
			for s.begun = range s.changes.Snapshots {
				break
			}
			// A crash may have left pages here, of a snapshot that was never listed.
			into.Drop = append(into.Drop, s.begun)
		}
		pages := s.changes.Snapshots[s.begun]
		for ; room > 0 && len(pages) > 0; pages = pages[1:] {
			into.Add(s.begun+pages[0].Key, pages[0].Data)
			room -= cost(pages[0])
		}
		if s.changes.Snapshots[s.begun] = pages; len(pages) == 0 {
			delete(s.changes.Snapshots, s.begun)
		}
	}
	return room
}

func codePages(pages *[]model.Page) func(*page.Coder) {
	return func(c *page.Coder) { page.List(c, pages, codePage) }
}

func codePage(c *page.Coder, p *model.Page) {
	c.Text(&p.Key)
	kept := p.Data != nil
	if c.Bool(&kept); !kept {
		return
	}
	if c.Bytes(&p.Data); p.Data == nil {
		p.Data = []byte{}
	}
}

func codeDrops(drops *[]string) func(*page.Coder) {
	return func(c *page.Coder) { page.List(c, drops, (*page.Coder).Text) }
}

// Recover returns the commit that ends the saves which a crash has left half
// written, or nil if there is none. It must be in the store before [Load].
func Recover(read model.Reader) (*Commit, error) {
	stored, err := read.All(journalPrefix)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	c := &Commit{own: model.Changes{Drop: []string{journalPrefix}}}
	for key := range stored {
		if folder, ok := strings.CutSuffix(key, "/"+journalHead); ok {
			if err := replay(stored.Sub(folder+"/"), &c.own); err != nil {
				return nil, fmt.Errorf("the journal of model %q: %w", folder, err)
			}
		}
	}
	return c, nil
}

// replay adds what is left of a journal to changes.
func replay(stored page.Set, changes *model.Changes) error {
	var drops []string
	if err := stored.Decode(journalHead, codeDrops(&drops)); err != nil {
		return err
	}
	delete(stored, journalHead)
	changes.Drop = append(changes.Drop, drops...)
	byNumber := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(stored), byNumber) {
		var run []model.Page
		if err := stored.Decode(key, codePages(&run)); err != nil {
			return err
		}
		changes.Pages = append(changes.Pages, run...)
	}
	return nil
}
