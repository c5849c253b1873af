package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

// folders are the mailboxes on the drive: each person's, and the team's.
var folders = []string{alice, bob, team}

// driveLink is where a machine has its copy of the drive. Every home has it at
// the same place, so a person's other devices take a folder up by themselves.
func (m *machine) driveLink() string { return filepath.Join(m.Home, "Drive") }

func (m *machine) mailbox(name string) string { return filepath.Join(m.driveLink(), name) }

// emptyFolders returns a new folder that has only the empty mailboxes.
func (w *world) emptyFolders() string {
	dir := w.t.TempDir()
	for _, name := range folders {
		w.must(os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	return dir
}

// runDrive gives each machine a copy of the drive, and carries files until the run ends.
func (w *world) runDrive() {
	w.drive = newDrive()
	for _, m := range w.machines {
		m.copy = w.drive.addCopy(w.emptyFolders())
		w.must(os.Symlink(m.copy.dir, m.driveLink()))
	}
	var over atomic.Bool
	w.t.Cleanup(func() { over.Store(true) })
	go func() {
		for r := rand.New(rand.NewPCG(0, 0)); !over.Load(); time.Sleep(250 * time.Millisecond) {
			if err := w.drive.carry(r); !over.Load() {
				w.must(err)
			}
		}
	}()
}

// withoutDrive keeps machines' copies from the drive, until back is called.
func withoutDrive(machines ...*machine) (back func()) {
	for _, m := range machines {
		m.copy.offline.Add(1)
	}
	return func() {
		for _, m := range machines {
			m.copy.offline.Add(-1)
		}
	}
}

type mailboxState struct {
	Kind, Error, Note string
	LastSync          *time.Time `json:"last_sync"`
}

// says reports whether the machine lists a mailbox of a kind as expected.
func (m *machine) says(kind string, expected func(mailboxState) bool) bool {
	var mailboxes []mailboxState
	m.JSON(&mailboxes, "mailbox", "list")
	return slices.ContainsFunc(mailboxes, func(s mailboxState) bool { return s.Kind == kind && expected(s) })
}

// notices has a machine write, which makes it look at its folders, and reports
// whether it then says of one what is expected. Another fault may prevent that.
func (w *world) notices(r *rand.Rand, m *machine, says func(mailboxState) bool) bool {
	return within(5*time.Second, func() bool {
		w.write(m, newRecord(r, false), nil)
		time.Sleep(500 * time.Millisecond)
		return m.says("folder", says)
	})
}

// unmount takes a machine's folders away, or leaves empty mount points, until it has noticed and a while beyond.
func (w *world) unmount(r *rand.Rand) {
	w.until("a folder is missed", func() bool {
		m := pick(r, w.machines[:5])
		w.notef("the folders of %s are out of reach", m.Name)
		empty := w.emptyFolders()
		w.must(os.Remove(m.driveLink()))
		if r.IntN(2) == 0 {
			w.must(os.Symlink(empty, m.driveLink()))
		}
		noticed := w.notices(r, m, func(f mailboxState) bool { return f.Error != "" })
		m.claim.Unlock()
		time.Sleep(w.outage(r))
		m.claim.Lock() // a full disk may have no room for the link
		defer m.claim.Unlock()
		w.must(unlessGone(os.Remove(m.driveLink())))
		w.must(os.Symlink(m.copy.dir, m.driveLink()))
		for _, name := range folders {
			if err := os.Remove(filepath.Join(empty, name)); err != nil {
				w.t.Fatalf("VIOLATION %s: %s wrote to an empty mount point: %v", ruleDamaged, m.Name, err)
			}
		}
		return noticed
	})
}

// lag has files travel late and in halves, until a machine has met half a file and a while beyond.
func (w *world) lag(r *rand.Rand) {
	w.notef("files arrive late and in part")
	for _, m := range w.machines {
		m.copy.lags.Store(true)
		defer m.copy.lags.Store(false)
	}
	w.until("half a file is met", func() bool {
		m := pick(r, w.machines[:5])
		defer m.claim.Unlock()
		return w.notices(r, m, func(f mailboxState) bool { return f.Note != "" })
	})
	time.Sleep(w.outage(r))
}
