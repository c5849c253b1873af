package main

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"filippo.io/age"
)

// fillDisk leaves a machine a few pages of room, until a write has been refused and a while beyond.
func (w *world) fillDisk(r *rand.Rand) {
	m := pick(r, w.inUse())
	defer m.claim.Unlock()
	w.notef("the disk of %s is full", m.Name)
	m.cramped.Store(true)
	defer m.cramped.Store(false)
	filler, err := os.OpenFile(filepath.Join(m.Home, "filler"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	w.must(err)
	fill := func(spare int) {
		for block := make([]byte, 1<<20); ; {
			if _, err := filler.Write(block); errors.Is(err, syscall.ENOSPC) {
				break
			} else {
				w.must(err)
			}
		}
		info, err := filler.Stat()
		w.must(err)
		w.must(filler.Truncate(info.Size() - int64(spare)*4096))
	}
	fill(r.IntN(30))
	time.Sleep(w.outage(r))
	w.until("a write is refused", func() bool {
		// The log reuses its room. A forget truncates it, and the filler then takes that room.
		fill(0)
		born := w.write(m, newRecord(r, true), nil)
		if born.Outcome == acknowledged {
			w.write(m, change(r, born), nil)
		}
		return born.Cause == fullDisk
	})
	w.must(errors.Join(filler.Close(), os.Remove(filler.Name())))
}

type backup struct {
	file, identity string
	holds          holdings
	era            int
}

func (w *world) backUp(m *machine) *backup {
	identity, err := age.GenerateX25519Identity()
	w.must(err)
	dir := w.t.TempDir()
	b := &backup{file: filepath.Join(dir, "engrim.age"), identity: filepath.Join(dir, "key.txt"), era: w.era}
	w.must(os.WriteFile(b.identity, []byte(identity.String()+"\n"), 0o600))
	// This is read first, so that the backup must hold it.
	b.holds = w.holdings(m)
	m.Run("backup", "--recipient", identity.Recipient().String(), b.file)
	return b
}

// restore loses a machine's store, and puts back its last backup, which may be many faults old.
func (w *world) restore(r *rand.Rand) {
	m := pick(r, w.machines[:5])
	old := m.backup
	if m.backup = w.backUp(m); old == nil || r.IntN(2) == 0 {
		old = m.backup
	}
	time.Sleep(between(r, 0.5, 2))

	m.use.Lock()
	w.notef("%s is restored from a backup of %d writes", m.Name, len(old.holds.Writes))
	w.lose(m, byRestore, old.holds)
	for _, suffix := range []string{"", "-wal", "-shm"} {
		w.must(os.RemoveAll(m.store() + suffix))
	}
	m.Run("restore", old.file, "--identity", old.identity)
	w.start(m)
	m.use.Unlock()
	m.claim.Unlock()
	if old.era < w.era {
		// It may list the right members and yet not know their present seats.
		w.whole(func() { w.insist(m, "sync") }, m)
		w.muster()
	}
}

// replaceDisk loses a machine's whole home, and restores a backup into a new one,
// which makes it a new device. The old one is then unpaired.
func (w *world) replaceDisk(r *rand.Rand) {
	m := w.juniorOf(r, somebody(r))
	senior, former := w.senior[m.person], m.key
	m.claim.Lock()
	b := w.backUp(m)
	m.claim.Unlock()
	time.Sleep(between(r, 0.5, 2))
	w.discardClone(r, byDiscarding, m)
	w.whole(func() {
		w.notef("%s is restored as a new device", m.Name)
		w.wipe(m, byRestore, b.holds)
		m.use.Lock()
		defer m.use.Unlock()
		m.Run("restore", b.file, "--identity", b.identity)
		m.key = m.Status().DeviceID
		// What the backup held unsealed goes out under the new key.
		w.history.amend(time.Now(), func(c *command) {
			if c.Machine == m.Name && c.Key == former && b.holds.has(*c) {
				c.Key = m.key
			}
		})
		w.start(m)
	}, senior, m)

	// The old key let the new one in, and its removal keeps only what has arrived.
	both := w.belong()
	both.seat(m.person, former)
	spaces := []string{personal(m.person), team}
	w.Await(senior.Name+" knows "+m.Name, func() bool { listed, _ := rollOf(senior); return listed.against(both, spaces...) == "" })
	old := &machine{Machine: m.Machine, key: former}
	w.history.removed(former, w.unpair(senior, old, spaces...).ouster)
	w.muster()
}

// lose kills a machine whose store is about to be deleted, and excuses what is nowhere else. It needs m.use.
func (w *world) lose(m *machine, excuse string, survivors ...holdings) {
	w.crash(m)
	at := time.Now()
	for _, other := range w.inUse() {
		if other != m {
			survivors = append(survivors, w.holdings(other))
		}
	}
	w.history.destroyed(excuse, at, w.holdings(m), survivors)
}

// wipe takes a machine out of use, and deletes its home folder.
func (w *world) wipe(m *machine, excuse string, survivors ...holdings) {
	m.use.Lock()
	defer m.use.Unlock()
	w.lose(m, excuse, survivors...)
	w.again(func() error { return os.RemoveAll(m.folder()) }) // a git may outlive its node for a moment
	m.key, m.backup = "", nil
}

// clone copies a home as a crash left it, and runs both from then on. It takes the last clone's place.
func (w *world) clone(r *rand.Rand) { w.cloneOneOf(r, w.machines[:5], byDiscarding) }

// discardClone ends the clone if it is one of these machines', for a clone of the other person's.
// If nothing answered in its place, every later sync would wait for it.
func (w *world) discardClone(r *rand.Rand, excuse string, of ...*machine) {
	if slices.Contains(w.withClone(of...), w.spare()) {
		w.cloneOneOf(r, w.devicesOf(map[string]string{alice: bob, bob: alice}[of[0].person]), excuse)
	}
}

func (w *world) cloneOneOf(r *rand.Rand, among []*machine, excuse string) {
	twin := w.spare()
	if twin.key != "" {
		w.wipe(twin, excuse)
	}
	m := pick(r, among)
	defer m.claim.Unlock()
	w.notef("%s is cloned", m.Name)
	m.use.Lock()
	w.crash(m)
	w.again(func() error { return exec.Command("cp", "-aT", m.folder(), twin.folder()).Run() }) // a git may outlive its node for a moment
	m.use.Unlock()
	w.start(m)

	twin.use.Lock()
	defer twin.use.Unlock()
	twin.key, twin.person = m.key, m.person
	w.start(twin)
}
