package transport

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/testenv"
)

func checkpointAt(name string, began int64, sequence uint64) Checkpoint {
	return Checkpoint{Name: name, Place: entry.Place{Began: began, Position: entry.Position{Sequence: sequence}}}
}

func listCheckpoints(t *testing.T, e *Entries) []Checkpoint {
	t.Helper()
	list, err := e.Checkpoints(patient(t))
	testenv.Must(t, err)
	return list
}

// storedMessages counts the chunks and listings behind the checkpoints.
func storedMessages(t *testing.T, e *Entries) uint64 {
	t.Helper()
	objects, err := e.objectStream(patient(t))
	testenv.Must(t, err)
	return objects.CachedInfo().State.Msgs
}

func TestCheckpointsComeBackWholeAndInTheOrderOfTheirPlaces(t *testing.T) {
	t.Parallel()
	e, stream := createEntries(t, withJetStream+"\n"+smallServer)
	equal(t, "checkpoints at first", len(listCheckpoints(t, e)), 0)
	want := []Checkpoint{checkpointAt("z", 1, 9), checkpointAt("y", 1, 16), checkpointAt("x", 2, 1)}
	sizes := []int{0, 64 << 10, 200_001}
	for _, i := range []int{2, 0, 1} {
		testenv.Must(t, e.SaveCheckpoint(patient(t), stream, want[i], bytes.NewReader(noise(sizes[i]))))
	}
	library, err := e.js.ObjectStore(patient(t), e.bucket())
	testenv.Must(t, err)
	_, err = library.PutString(patient(t), "a stranger's object", "no checkpoint")
	testenv.Must(t, err)

	list := listCheckpoints(t, e)
	if len(list) != len(want) {
		t.Fatalf("got %+v", list)
	}
	for i, c := range list {
		var fetched bytes.Buffer
		testenv.Must(t, e.FetchCheckpoint(patient(t), c, &fetched))
		if c.Name != want[i].Name || c.Place != want[i].Place || c.Size != uint64(sizes[i]) || !bytes.Equal(fetched.Bytes(), noise(sizes[i])) {
			t.Errorf("checkpoint %d is %+v, and came as %d bytes", i, c, fetched.Len())
		}
		// An operator's tools read it as an ordinary object.
		if data, err := library.GetBytes(patient(t), c.Name); err != nil || !bytes.Equal(data, fetched.Bytes()) {
			t.Errorf("the library reads %d bytes of %s: %v", len(data), c.Name, err)
		}
	}
}

func TestASaveThatFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	e, stream := createEntries(t, withJetStream)
	broken := errors.New("the disk failed")
	file := io.MultiReader(bytes.NewReader(noise(2*checkpointChunk)), iotest.ErrReader(broken))
	testenv.Is(t, e.SaveCheckpoint(patient(t), stream, checkpointAt("a", 1, 1), file), broken)
	equal(t, "checkpoints", len(listCheckpoints(t, e)), 0)
	equal(t, "stored messages", storedMessages(t, e), 0)
}

func TestADamagedCheckpointIsNotFetchedInSilence(t *testing.T) {
	t.Parallel()
	e, stream := createEntries(t, withJetStream)
	testenv.Must(t, e.SaveCheckpoint(patient(t), stream, checkpointAt("a", 1, 1), bytes.NewReader(noise(2*checkpointChunk))))
	c := listCheckpoints(t, e)[0]
	objects, err := e.objectStream(patient(t))
	testenv.Must(t, err)
	testenv.Must(t, objects.DeleteMsg(patient(t), 2))
	testenv.Is(t, e.FetchCheckpoint(patient(t), c, io.Discard), jetstream.ErrMsgNotFound)
	_, err = e.js.Publish(patient(t), e.chunkSubject(c.object.NUID), []byte("another chunk"))
	testenv.Must(t, err)
	testenv.Is(t, e.FetchCheckpoint(patient(t), c, io.Discard), jetstream.ErrDigestMismatch)
}

func TestDeleteLeavesOnlyTheKeptCheckpointAndSavesThatGoOn(t *testing.T) {
	t.Parallel()
	e, stream := createEntries(t, withJetStream)
	for i, name := range []string{"old", "kept"} {
		testenv.Must(t, e.SaveCheckpoint(patient(t), stream, checkpointAt(name, 1, uint64(i)), bytes.NewReader(noise(10))))
	}
	for _, id := range []string{"earlier_X", "later_X", "unnamed"} {
		_, err := e.js.Publish(patient(t), e.chunkSubject(id), []byte("a chunk"))
		testenv.Must(t, err)
	}
	list := listCheckpoints(t, e)
	testenv.Must(t, e.DeleteCheckpoints(patient(t), list[:1], list[1]))
	equal(t, "a listing and a chunk, and the chunk of a later save", storedMessages(t, e), 3)
	list = listCheckpoints(t, e)
	equal(t, "the checkpoint", list[0].Name, "kept")
	testenv.Must(t, e.FetchCheckpoint(patient(t), list[0], io.Discard))
}
