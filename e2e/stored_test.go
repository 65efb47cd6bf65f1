package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// valuesIn counts the values that data holds, as text or in either binary form.
func valuesIn(data []byte, values []float64) (n int) {
	for _, v := range values {
		forms := [][]byte{
			fmt.Append(nil, v), binary.LittleEndian.AppendUint64(nil, math.Float64bits(v)),
			binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v))),
		}
		if slices.ContainsFunc(forms, func(form []byte) bool { return bytes.Contains(data, form) }) {
			n++
		}
	}
	return n
}

func TestEachSettingStoresThePointsThatTheManualSays(t *testing.T) {
	t.Parallel()
	// A value under 1 has the same top byte as most weights, so its four-byte form would turn up among them by chance.
	const scale = 1e6
	for spec, want := range map[string]struct{ learned, waiting, centres bool }{
		`{}`:                                {learned: true},
		`{"window":1}`:                      {learned: true},
		`{"window":0}`:                      {},
		`{"window":0,"preset":"tracking"}`:  {},
		`{"window":0,"remember":{}}`:        {waiting: true},
		`{"window":0,"preset":"nonlinear"}`: {centres: true},
	} {
		d := testenv.StartDaemon(t)
		conn, random := d.Conn(), rand.New(rand.NewPCG(1, 1))
		answer[wire.Changed](t, request(t, conn, "margin.model.define.m", spec))
		var values []float64
		var rows strings.Builder
		for range 400 {
			v := scale * random.Float64()
			values = append(values, v)
			fmt.Fprintf(&rows, "%v,%t\n", v, v/scale+random.Float64() > 1)
		}
		answer[wire.Learned](t, request(t, conn, "margin.learn.m", rows.String()))
		asked := scale * random.Float64()
		request(t, conn, "margin.classify.m", fmt.Sprintf(`{"id":1,"x":[%v]}`, asked))
		export := testenv.JSON[wire.Export](t, d.Margin("model", "export", "m"))
		d.Stop()
		file, err := os.ReadFile(dataFile(d))
		testenv.Must(t, err)

		slices.Sort(values)
		inner := values[1 : len(values)-1] // the least and the greatest are always stored
		learned, exported := valuesIn(file, inner), valuesIn(bytes.Join(slices.Collect(maps.Values(export.State)), nil), inner)
		waiting := valuesIn(file, []float64{asked})
		centres := 0
		if kernel := export.Learners["kernel"]; kernel.RBF != nil {
			for _, centre := range kernel.RBF.Centres {
				x := centre.Z[0]/kernel.RBF.Scale[0] + kernel.Fill[0]
				if slices.ContainsFunc(inner, func(v float64) bool { return math.Abs(v-x) < 1e-7*scale }) {
					centres++
				}
			}
		}
		if learned > 0 != want.learned || waiting > 0 != want.waiting || exported > 0 || centres > 1 != want.centres {
			t.Errorf("%s stores %d learned points and %d waiting, and exports %d and %d centres", spec, learned, waiting, exported, centres)
		}
	}
}

func TestASnapshotByHandNamesTheOneThatHadToGo(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	teachRun(t, d, "m", 10)
	conn := d.Conn()
	for range 32 {
		if changed := answer[wire.Changed](t, request(t, conn, "margin.model.snapshot.m", "")); changed.Displaced != 0 {
			t.Fatalf("got %+v", changed)
		}
	}
	says(t, d.Try("model", "snapshot", "m").Stderr, "snapshot 1, the oldest")
}
