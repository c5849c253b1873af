package reconcile

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

// hoarder stores no entry until it is flushed.
type hoarder struct {
	*memory
	queued [][]byte
}

func (h *hoarder) Queue(items [][]byte) error {
	h.queued = append(h.queued, items...)
	return nil
}

func (h *hoarder) Flush() error {
	queued := h.queued
	h.queued = nil
	return put(h.memory, Entries, queued)
}

func TestQueuedEntriesAreStoredHoweverARoundEnds(t *testing.T) {
	const count = 3*maxBatch + 1
	errCut, errFull := errors.New("cut"), errors.New("full")
	for name, c := range map[string]struct {
		frames, want int
		fail         error
	}{"whole": {frames: 4, want: count}, "cut": {frames: 2, want: 2 * maxBatch}, "failing": {frames: 4, fail: errFull}} {
		for _, moving := range []verb{verbGet, verbPut} {
			full, empty := newMemory("admit").add(Entries, numbered(0, count)...), &hoarder{memory: newMemory("admit")}
			empty.fail = c.fail
			asker, answerer := Store(empty), Store(full)
			if moving == verbPut {
				asker, answerer = answerer, asker
			}
			responder := &Responder{Open: func(ID) (Store, Gate, error) { return answerer, full.gate, nil }}
			left := c.frames
			result, err := Run(ID{}, asker, full.gate, func(request []byte) ([]byte, error) {
				if verb(request[1]) == moving {
					if left--; left < 0 {
						return nil, errCut
					}
				}
				return Local(responder)(request)
			}, nil)
			require.NoError(t, responder.Close())
			require.Equal(t, c.want == count, err == nil && result.Equal, "%s: %v", name, err)
			require.Equal(t, c.want == count, err == nil, name)
			require.Equal(t, c.want, empty.sets[Entries].Len(), name)
			require.LessOrEqual(t, empty.puts[Entries], 1, name)
		}
	}
}
