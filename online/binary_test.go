package online_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/margin/margin/online"
)

func marshalled(tb testing.TB, m *online.Model) []byte {
	tb.Helper()
	data, err := m.MarshalBinary()
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func TestLawAnUnmarshalledModelGoesOnBitForBit(t *testing.T) {
	for name, c := range lawConfigs {
		m, twin, h := newModel(t, c), new(online.Model), history{seeded(1), 2, 3, 4, false}
		for range 3 {
			data := marshalled(t, m)
			if err := twin.UnmarshalBinary(data); err != nil {
				t.Fatal(name, err)
			}
			clear(data) // the model must own all that it read
			for range 150 {
				h.step(t, m, twin)
			}
			if !bytes.Equal(marshalled(t, m), marshalled(t, twin)) {
				t.Fatalf("%s: the two models differ", name)
			}
		}
	}
}

func TestUnmarshalRefusesDamageAndChangesNothing(t *testing.T) {
	m := fruitModel()
	data := marshalled(t, m)
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		if m.UnmarshalBinary(flipped) == nil || m.UnmarshalBinary(data[:i]) == nil {
			t.Fatalf("a flip or a cut at byte %d was taken", i)
		}
	}
	if !bytes.Equal(marshalled(t, m), data) {
		t.Error("the model changed")
	}
	if _, err := new(online.Model).MarshalBinary(); err == nil {
		t.Error("the zero Model was marshalled")
	}
}

// The checksum is made to fit, or no input would get past it.
func FuzzUnmarshalBinary(f *testing.F) {
	data := marshalled(f, fruitModel())
	f.Add(data[:len(data)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		var m, again online.Model
		if m.UnmarshalBinary(binary.LittleEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))) != nil {
			return
		}
		if err := again.UnmarshalBinary(marshalled(t, &m)); err != nil || digest(&again) != digest(&m) {
			t.Errorf("what was read does not come back: %v", err)
		}
	})
}
