package engine

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// The bounds on imports that have not had their last part.
const (
	maxUploads     = 4
	maxUploadBytes = wire.MaxModelSize * 7 / 4 // base64 of the largest model, with its names
)

// Export returns the model as a document. It holds no raw point, but for the
// kernel learner's centres. It is safe beside the fold.
func (m *Model) Export() wire.Export {
	m.turn.RLock()
	defer m.turn.RUnlock()
	pages := page.Set{}
	m.saveLearned(pages.Put, true)
	return wire.Export{Format: wire.ExportFormat, Info: m.info(false), Schema: m.binder.Schema(), State: pages}
}

// An upload is the parts of an import so far.
type upload struct {
	model string
	parts [][]byte
	bytes int64
}

// receive takes an import, or one part of it.
func (e *Engine) receive(m *entry.Message) (wire.Changed, error) {
	if m.Part == "" {
		return e.importModel(m.Model, m.Data)
	}
	before, after, _ := strings.Cut(m.Part, "/")
	part, _ := strconv.Atoi(before)
	parts, _ := strconv.Atoi(after)
	if part < 1 || part > parts {
		return wire.Changed{}, wire.ErrBadInput.With("%s is %q, and must be like 2/5", wire.HeaderPart, m.Part)
	}
	if part == 1 {
		e.abandon(m.Model)
		if len(e.uploads) == maxUploads {
			e.abandon(e.uploads[0].model)
		}
		e.uploads = append(e.uploads, &upload{model: m.Model})
	}
	i := slices.IndexFunc(e.uploads, func(u *upload) bool { return u.model == m.Model })
	if i < 0 || len(e.uploads[i].parts) != part-1 {
		return wire.Changed{}, wire.ErrWrongState.With("part %s of the import is out of turn; start again from part 1", m.Part)
	}
	u := e.uploads[i]
	u.parts, u.bytes = append(u.parts, bytes.Clone(m.Data)), u.bytes+int64(len(m.Data))+leastSnapshot
	if e.uploadBytes() > maxUploadBytes {
		e.abandon(m.Model)
		return wire.Changed{}, wire.ErrTooLarge.With("imports under way may take %d MiB together", maxUploadBytes>>20)
	}
	if part == parts {
		e.abandon(m.Model)
		return e.importModel(m.Model, bytes.Join(u.parts, nil))
	}
	e.changes.put(folder(uploadPrefix, m.Model)+strconv.Itoa(part), append([]byte{}, m.Data...))
	e.saveUploads()
	return wire.Changed{Result: wire.Received}, nil
}

func (e *Engine) uploadBytes() (total int64) {
	for _, u := range e.uploads {
		total += u.bytes
	}
	return total
}

// abandon forgets the parts of a model's import, if it has any.
func (e *Engine) abandon(model string) {
	e.uploads = slices.DeleteFunc(e.uploads, func(u *upload) bool { return u.model == model })
	e.changes.drop(folder(uploadPrefix, model))
	e.saveUploads()
}

func (e *Engine) codeUploads(c *page.Coder) {
	page.List(c, &e.uploads, func(c *page.Coder, u **upload) {
		if c.Reading() {
			*u = &upload{}
		}
		c.Text(&(*u).model)
		page.Int(c, &(*u).bytes)
	})
}

func (e *Engine) saveUploads() { e.changes.put(uploadsKey, page.Encode(e.codeUploads)) }

func (e *Engine) importModel(name string, data []byte) (wire.Changed, error) {
	doc, err := wire.ParsePortable(data)
	if err != nil {
		return wire.Changed{}, err
	}
	if doc.Format > wire.ExportFormat {
		return wire.Changed{}, wire.ErrBadInput.With("the export has format %d, and this margin reads up to %d; upgrade it", doc.Format, wire.ExportFormat)
	}
	s, err := loadState(doc.State)
	if err == nil && s.digest() != doc.Digest {
		err = fmt.Errorf("its state does not have the digest %q", doc.Digest)
	}
	if err != nil {
		return wire.Changed{}, wire.ErrBadInput.With("the export is damaged: %s", err)
	}
	if size := s.learner.Size(); size > wire.MaxModelSize {
		return wire.Changed{}, wire.ErrTooLarge.With("the model takes %d MiB, and one may take %d", size>>20, wire.MaxModelSize>>20)
	}
	return e.install(name, s, wire.Import, wire.Imported)
}
