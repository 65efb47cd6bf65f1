package online

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/margin/margin/internal/page"
)

// binaryMagic starts a marshalled model. Its pages follow, and then their CRC-32.
const binaryMagic = "margin model\n"

type namedPage struct {
	key  string
	data []byte
}

func codePages(p *page.Coder, pages *[]namedPage) {
	page.List(p, pages, func(p *page.Coder, n *namedPage) {
		p.Text(&n.key)
		p.View(&n.data)
	})
}

// MarshalBinary returns the whole model, with the raw points that it keeps; see
// [Model.KeepPoints]. It only reads, and models that learned the same give the same bytes.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.config.Preset == "" {
		return nil, errors.New("the model was not made by New, Load or UnmarshalBinary")
	}
	var pages []namedPage
	m.Save(func(key string, data []byte) { pages = append(pages, namedPage{key, data}) }, true)
	data := page.Append([]byte(binaryMagic), func(p *page.Coder) { codePages(p, &pages) })
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

// UnmarshalBinary makes m, which may be the zero Model, the one that was marshalled.
// It goes on learning bit for bit as that one would. An error changes nothing.
func (m *Model) UnmarshalBinary(data []byte) error {
	end := len(data) - crc32.Size
	if end < len(binaryMagic) || !bytes.HasPrefix(data, []byte(binaryMagic)) {
		return errors.New("the data is not a marshalled model")
	}
	if crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return errors.New("the marshalled model is damaged or cut short: its checksum does not match")
	}
	var list []namedPage
	if err := page.Decode(data[len(binaryMagic):end], func(p *page.Coder) { codePages(p, &list) }); err != nil {
		return err
	}
	pages := page.Set{}
	for _, n := range list {
		pages[n.key] = n.data
	}
	loaded, err := Load(pages)
	if err != nil {
		return err
	}
	*m = *loaded
	return nil
}
