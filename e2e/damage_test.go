package e2e

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/store"
)

// stoppedWithData returns a stopped daemon, its data file's bytes, and what it said of its model.
func stoppedWithData(t *testing.T) (d *testenv.Daemon, data []byte, described string) {
	t.Helper()
	d = testenv.StartDaemon(t)
	d.Margin("model", "define", "m", "--preset", "nonlinear")
	teachRun(t, d, "m", 500)
	d.Margin("model", "snapshot", "m")
	teachRun(t, d, "m", 500)
	described = string(request(t, d.Conn(), "margin.model.info.m", "").Data)
	d.Stop()
	data, err := os.ReadFile(dataFile(d))
	testenv.Must(t, err)
	return d, bytes.TrimRight(data, "\x00"), described
}

func checkUntouched(t *testing.T, d *testenv.Daemon, data []byte) {
	t.Helper()
	if after, _ := os.ReadFile(dataFile(d)); !bytes.Equal(after, data) {
		t.Error("the refused file was changed")
	}
}

func TestBrokenFilesAreRefusedWithTheWayBack(t *testing.T) {
	t.Parallel()
	d, good, _ := stoppedWithData(t)
	for _, data := range [][]byte{{}, good[:100], good[:8192], good[:len(good)/2], make([]byte, len(good)), []byte(rowRun(0, 2000))} {
		testenv.Must(t, os.WriteFile(dataFile(d), data, 0o600))
		failsToStart(t, d, dataFile(d), "damaged", "margin restore", "move the file away")
		checkUntouched(t, d, data)
	}
}

func TestNewerFileIsRefusedWithTheWayBack(t *testing.T) {
	t.Parallel()
	d, _, _ := stoppedWithData(t)
	db, err := bolt.Open(dataFile(d), 0o600, nil)
	testenv.Must(t, err)
	format := binary.LittleEndian.AppendUint64(nil, store.Format+1)
	sum := crc32.Checksum(append([]byte("format"), format...), crc32.MakeTable(crc32.Castagnoli))
	testenv.Must(t, db.Update(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte("meta")).Put([]byte("format"), append(binary.LittleEndian.AppendUint32(nil, sum), format...))
	}))
	testenv.Must(t, db.Close())
	data, err := os.ReadFile(dataFile(d))
	testenv.Must(t, err)
	failsToStart(t, d, "written by a newer margin", "margin restore")
	checkUntouched(t, d, data)
}

// The store's own tests flip far more bits. This one shows what a user sees.
func TestFlippedBitsAreRefusedOrHarmless(t *testing.T) {
	t.Parallel()
	const page = 4096
	d, good, want := stoppedWithData(t)
	r, flips, refusals := rand.New(rand.NewPCG(*crashSeed, 1)), sized(10, 40, 1000), 0
	for n := range flips {
		at := r.IntN(len(good))
		if n%2 == 0 { // where a page has its structure
			at = at/page*page + at%64
		}
		data := append(bytes.Clone(good), make([]byte, 2*page)...)
		data[at] ^= 1 << r.IntN(8)
		testenv.Must(t, os.WriteFile(dataFile(d), data, 0o600))
		d.Launch()
		testenv.Eventually(t, "a verdict", func() bool { return d.Exited() || strings.Contains(d.Output(), testenv.Ready) })
		if d.Exited() {
			refusals++
			says(t, d.Output(), "damaged", "margin restore")
			checkUntouched(t, d, data)
			continue
		}
		conn := d.Conn()
		if got := string(request(t, conn, "margin.model.info.m", "").Data); got != want {
			t.Errorf("with byte %d changed: %s", at, got)
		}
		says(t, string(request(t, conn, "margin.model.rollback.m", "").Data), `"seen":500`)
		conn.Close()
		d.Kill()
	}
	if t.Logf("%d of %d refused", refusals, flips); refusals == 0 {
		t.Error("no flip was noticed")
	}
}
