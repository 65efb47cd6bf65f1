package model

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

const (
	// maxUploadBytes bounds all imports that have not had their last part: base64
	// of the largest model, with its names.
	maxUploadBytes = wire.MaxModelSize * 7 / 4
	// partOverhead is added to the size of each part, which bounds their number too.
	partOverhead = 16 << 10
	// uploadPatience is how long an import's parts are kept without another.
	uploadPatience = 10 * time.Minute
)

// An upload is the parts of an import so far.
type upload struct {
	parts [][]byte
	bytes int64
	due   int64 // when it is given up
}

func (p *upload) add(part []byte) {
	p.parts, p.bytes = append(p.parts, part), p.bytes+int64(len(part))+partOverhead
}

func (p *upload) codeHead(c *page.Coder) { page.Int(c, &p.due) }

// receive takes an import, or one part of it.
func (u *Unit) receive(m *entry.Message) (wire.Changed, error) {
	if m.Part == "" {
		return u.importModel(m.Data)
	}
	before, after, _ := strings.Cut(m.Part, "/")
	part, _ := strconv.Atoi(before)
	parts, _ := strconv.Atoi(after)
	if part < 1 || part > parts {
		return wire.Changed{}, wire.ErrBadInput.With("%s is %q, and must be like 2/5", wire.HeaderPart, m.Part)
	}
	if part == 1 {
		u.abandonUpload()
		u.upload = new(upload)
	}
	p := u.upload
	if p == nil || len(p.parts) != part-1 {
		return wire.Changed{}, wire.ErrWrongState.With("part %s of the import is out of turn; start again from part 1", m.Part)
	}
	if p.add(bytes.Clone(m.Data)); max(u.used().Uploads, p.bytes) > maxUploadBytes {
		u.abandonUpload()
		return wire.Changed{}, wire.ErrTooLarge.With("imports under way may take %d MiB together", maxUploadBytes>>20)
	}
	if part == parts {
		u.abandonUpload()
		return u.importModel(bytes.Join(p.parts, nil))
	}
	p.due = u.turn.Time + int64(uploadPatience)
	u.unsaved.put(folder(uploadPrefix, u.name)+strconv.Itoa(part), append([]byte{}, m.Data...))
	u.unsaved.put(folder(uploadPrefix, u.name)+headKey, page.Encode(p.codeHead))
	return wire.Changed{Result: wire.Received}, nil
}

// abandonUpload forgets the parts of an import, if there are any.
func (u *Unit) abandonUpload() {
	if u.upload != nil {
		u.unsaved.drop(folder(uploadPrefix, u.name), u.upload.bytes)
		u.upload = nil
	}
}

func (u *Unit) expireUpload() {
	if u.upload != nil && u.upload.due <= u.turn.Time {
		u.abandonUpload()
	}
}

func (u *Unit) importModel(data []byte) (wire.Changed, error) {
	doc, err := wire.ParsePortable(data)
	if err != nil {
		return wire.Changed{}, err
	}
	if doc.Format > wire.ExportFormat {
		return wire.Changed{}, wire.ErrBadInput.With("the export has format %d, and this margin reads up to %d; upgrade it", doc.Format, wire.ExportFormat)
	}
	s, err := loadState(doc.State)
	if err == nil && s.exportedDigest(doc) != doc.Digest {
		err = fmt.Errorf("its state does not have the digest %q", doc.Digest)
	}
	if err != nil {
		return wire.Changed{}, wire.ErrBadInput.With("the export is damaged: %s", err)
	}
	if size := s.learner.Size(); size > wire.MaxModelSize {
		return wire.Changed{}, wire.ErrTooLarge.With("the model takes %d MiB, and one may take %d", size>>20, wire.MaxModelSize>>20)
	}
	changed, err := u.install(s, wire.Import, wire.Imported)
	if err == nil {
		u.noteCopy(doc.Model)
	}
	return changed, err
}

// exportedDigest returns the digest that the version that wrote doc gave s, which was loaded from it.
func (s *state) exportedDigest(doc wire.Portable) string {
	pages := page.Set(doc.State).Sub(learnerPrefix)
	return s.digestWith(func(put page.Put) {
		if doc.Format > 1 { // whose weights may not be packed as they would be now
			s.learner.Hosted().SaveLearned(func(key string, _ []byte) { put(key, pages[key]) })
			return
		}
		for _, key := range s.learner.Hosted().Format1Keys(pages) {
			put(key, pages[key])
		}
	})
}
