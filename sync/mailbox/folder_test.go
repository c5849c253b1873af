package mailbox_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/folder"
)

func init() { sites["folder"] = folderSite }

func folderSite(t *testing.T) site {
	path := t.TempDir()
	return site{Address: folder.At(path), stored: func() string { return everything(path) }, empty: func() {
		for _, dir := range must(filepath.Glob(filepath.Join(path, "engrim-????????????????"))) {
			require.NoError(t, os.RemoveAll(dir))
		}
	}}
}

func newFolder(t *testing.T) *backend { return prepared(t, folderSite(t)) }

// packs returns the packs' paths from the folder.
func (b *backend) packs() []string {
	paths := must(filepath.Glob(filepath.Join(b.Place, "*", "*.pack*")))
	for i, path := range paths {
		paths[i] = must(filepath.Rel(b.Place, path))
	}
	return paths
}

func (b *backend) read(name string) []byte {
	return must(os.ReadFile(filepath.Join(b.Place, name)))
}

func (b *backend) put(name string, data []byte) {
	path := filepath.Join(b.Place, name)
	require.NoError(b.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(b.t, os.WriteFile(path, data, 0o600))
}

func TestHalfCopiedFileIsLeftAloneUntilItIsWhole(t *testing.T) {
	here, there, m := newFolder(t), newFolder(t), paired(t, "a", "b")
	m[0].add("on its way")
	m[0].sync(here)
	name := here.packs()[0]
	whole := here.read(name)

	for _, part := range [][]byte{nil, whole[:len(whole)/2], append(slices.Clone(whole[:100]), make([]byte, len(whole)-100)...)} {
		there.put(name, part)
		m[1].sync(there)
		m[1].has()
		assert.Contains(t, there.last.Note, "incomplete or damaged")
		assert.Empty(t, there.last.Stamp)
		assert.Len(t, there.read(name), len(part))
	}
	there.put(name, whole)
	m[1].sync(there)
	m[1].has("on its way")
	assert.Empty(t, there.last.Note)
}

func TestDamagedFileIsMadeGoodByADeviceThatHoldsItsEntries(t *testing.T) {
	b, m := newFolder(t), paired(t, "a", "b")
	m[0].add("survives")
	m[0].sync(b)
	name := b.packs()[0]
	b.put(name, b.read(name)[:200])
	syncAll(b, m[0], m[1])
	m[1].has("survives")
}

func TestConflictCopiesAreReadAndTidied(t *testing.T) {
	here, m := newFolder(t), paired(t, "a", "b", "c", "d", "e")
	uid := m[0].add("copied")
	sealed := m[0].entries()[0]
	m[0].sync(here)
	name := here.packs()[0]
	dir, base := filepath.Dir(name), strings.TrimSuffix(filepath.Base(name), ".pack")
	copies := []string{
		filepath.Join(dir, base+" (laptop's conflicted copy 2026-01-02).pack"),
		filepath.Join(dir, base+".sync-conflict-20260102-030405-ABCDEFG.pack"),
		filepath.Join(dir+" (1)", strings.ToUpper(base)+".PACK"),
	}
	for i, only := range copies {
		there := newFolder(t)
		there.put(only, here.read(name))
		id, local := m[2+i].personal()
		assert.Equal(t, 1, must(there.sync(m[2+i].Device(), id, local)).Received, only)
		here.put(only, here.read(name))
	}
	for _, foreign := range []string{".DS_Store", "notes.txt", base + ".pack.tmp"} {
		here.put(filepath.Join(dir, foreign), []byte("not ours"))
	}
	m[0].sync(here)
	assert.Empty(t, here.last.Note)
	assert.Equal(t, []string{name, name + ".tmp"}, here.packs())

	here.put(copies[0], here.read(name))
	m[0].forget(uid)
	m[0].sync(here)
	assert.NotContains(t, here.stored(), trace(sealed))
	assert.Equal(t, 3, strings.Count(here.stored(), "not ours"))
}

func TestPackOfANewerVersionIsKeptAndNamed(t *testing.T) {
	b, m := newFolder(t), paired(t, "a")
	m[0].sync(b)
	data := []byte("engrim pack\n\x02 whatever comes next")
	name := filepath.Join(filepath.Dir(b.packs()[0]), fmt.Sprintf("%x.pack", sha256.Sum256(data)))
	b.put(name, data)
	m[0].sync(b)
	assert.Contains(t, b.last.Note, "newer engrim")
	assert.Contains(t, b.packs(), name)
}

func TestForgedEntryInAWholePackIsCompactedAway(t *testing.T) {
	b, m := newFolder(t), paired(t, "a", "b")
	m[0].add("one", "two")
	m[0].sync(b)
	name := b.packs()[0]
	data := b.read(name)
	data[len(data)-1] ^= 1
	require.NoError(t, os.Remove(filepath.Join(b.Place, name)))
	b.put(filepath.Join(filepath.Dir(name), fmt.Sprintf("%x.pack", sha256.Sum256(data))), data)
	assert.Equal(t, 1, m[1].sync(b).Received)
	assert.NotContains(t, b.stored(), trace(data))
}

func TestAbsentFolderIsNeverWrittenTo(t *testing.T) {
	b, m := newFolder(t), paired(t, "a", "b")
	m[0].add("waits")
	require.NoError(t, os.RemoveAll(b.Place))
	_, err := m[0].try(b)
	assert.ErrorContains(t, err, "is missing")
	assert.ErrorContains(t, b.Open(mailbox.Visitor{}).Prepare(t.Context()), "does not exist")

	require.NoError(t, os.Mkdir(b.Place, 0o700))
	_, err = m[0].try(b)
	assert.ErrorContains(t, err, "not mounted")
	assert.Empty(t, must(os.ReadDir(b.Place)))

	require.NoError(t, b.Open(mailbox.Visitor{}).Prepare(t.Context()))
	syncAll(b, m[0], m[1])
	m[1].has("waits")
}

func TestLinkOutOfTheFolderIsNotFollowed(t *testing.T) {
	b, m, outside := newFolder(t), paired(t, "a"), t.TempDir()
	id, _ := m[0].personal()
	require.NoError(t, os.Symlink(outside, filepath.Join(b.Place, fmt.Sprintf("engrim-%x", id[:8]))))
	_, err := m[0].try(b)
	assert.Error(t, err)
	assert.Empty(t, must(os.ReadDir(outside)))
}

// Each device has its own copy of the folder. A carrier delivers each creation
// and deletion late and in any order, so devices compact at once, on half-synced
// files. In the end the files alone must hold every record, and no forgotten one.
func TestCompactionLosesNothingWhateverTheOrderOfDelivery(t *testing.T) {
	type change struct {
		to   int
		name string
		data []byte // nil deletes
	}
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			m := paired(t, "a", "b", "c", "reader")
			copies := []*backend{newFolder(t), newFolder(t), newFolder(t)}
			var flight []change
			deleted := []map[string]bool{{}, {}, {}}
			act := func(i int) {
				before := copies[i].packs()
				m[i].sync(copies[i])
				after := copies[i].packs()
				for _, name := range slices.Concat(before, after) {
					var data []byte
					if slices.Contains(after, name) == slices.Contains(before, name) {
						continue
					} else if slices.Contains(after, name) {
						data = copies[i].read(name)
					} else {
						deleted[i][name] = true
					}
					flight = append(flight, change{(i + 1) % 3, name, data}, change{(i + 2) % 3, name, data})
				}
			}
			deliver := func(n int) {
				random.Shuffle(len(flight), func(i, j int) { flight[i], flight[j] = flight[j], flight[i] })
				for _, c := range flight[:n] {
					if c.data == nil {
						deleted[c.to][c.name] = true
						_ = os.Remove(filepath.Join(copies[c.to].Place, c.name))
					} else if !deleted[c.to][c.name] {
						copies[c.to].put(c.name, c.data)
					}
				}
				flight = flight[n:]
			}

			live := map[crdt.UID]string{}
			own := make([][]crdt.UID, 3)
			for step := range 90 {
				i := random.IntN(3)
				if n := len(own[i]); n > 0 && random.IntN(8) == 0 {
					m[i].forget(own[i][n-1])
					delete(live, own[i][n-1])
					own[i] = own[i][:n-1]
				} else {
					uid := m[i].add(fmt.Sprint("record ", step))
					live[uid], own[i] = fmt.Sprint("record ", step), append(own[i], uid)
				}
				act(i)
				deliver(random.IntN(len(flight)/2 + 1))
			}
			var want []string
			for _, summary := range live {
				want = append(want, summary)
			}
			// No device repairs anything before the reader looks.
			deliver(len(flight))
			reader := newFolder(t)
			for _, name := range copies[0].packs() {
				reader.put(name, copies[0].read(name))
			}
			m[3].sync(reader)
			m[3].has(want...)

			for rounds := 0; rounds == 0 || len(flight) > 0; rounds++ {
				require.Less(t, rounds, 6, "the devices keep rewriting each other's packs")
				deliver(len(flight))
				for i := range copies {
					act(i)
				}
			}
			assert.LessOrEqual(t, len(copies[0].packs()), 33)
			m[1].has(want...)
		})
	}
}
