package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"engrim/scripts/internal/lab"
)

// A plan is what the flags ask of one world.
type plan struct {
	seed uint64
	// The world is number part of parts, from 0.
	part, parts int
	clocks      bool // whether the binaries let their clocks be set
	verbose     bool
}

// A world is two people's machines and a relay, on one switch, and a drive for their
// folders. Alice has three machines and Bob two, and they are a team. A sixth machine stands by for a cloned home.
type world struct {
	*lab.Lab
	plan
	t        lab.T
	machines []*machine // the first founds the team, and the last is for the clone
	server   *machine
	address  string        // the relay's
	servers  []*lab.Server // mailboxes of the team, on the relay's machine
	drive    *drive
	history  history

	// These belong to the lane of the disks and members.
	senior     map[string]*machine // by person: the device that outranks their others
	era        int                 // counts the changes of members
	absences   []absence
	departures []departure

	// wires is held by a fault of the network, or by a step that needs it whole.
	wires     sync.Mutex
	addresses int

	mu      sync.Mutex
	faults  map[string]int
	retries int
	log     strings.Builder
}

type machine struct {
	*lab.Machine
	person    string
	namespace *lab.Namespace
	cable     lab.Cable
	address   string // guarded by wires
	copy      *driveCopy
	clockFile string
	ahead     atomic.Int64 // how far its clock is, as a time.Duration

	// claim is held by the fault that has picked it, and guards what follows.
	claim   sync.Mutex
	process *lab.Process // the node or the relay
	backup  *backup
	// use is shared by commands, and exclusive for a fault that needs none to run.
	use sync.RWMutex
	key string // its device key; empty while it has no home
	// cramped is set while a write may find the disk full.
	cramped atomic.Bool
	logs    []*lab.Process // guarded by the world's mu
}

func (m *machine) folder() string { return filepath.Join(m.Home, ".engrim") }
func (m *machine) store() string  { return filepath.Join(m.folder(), "memory.db") }

func newWorld(t lab.T, bin string, p plan) *world {
	w := &world{Lab: lab.New(t, bin), t: t, plan: p, faults: map[string]int{}}
	bridge := w.Bridge()
	host := func(name, person string) *machine {
		m := w.host(name, person, w.Namespace())
		m.address = w.freshAddress()
		m.cable = m.namespace.Plug(bridge, m.address)
		return m
	}
	w.server = host("relay", "")
	for _, name := range []string{"alice1", "alice2", "alice3", "bob1", "bob2", "clone0"} {
		m := host(name, name[:len(name)-1])
		// Whoever dials a wiped device then meets its successor, and need not wait for a timeout.
		m.Env = append(m.Env, "ENGRIM_LISTEN=:24817")
		w.machines = append(w.machines, m)
	}
	w.senior = map[string]*machine{alice: w.machines[0], bob: w.machines[3]}
	w.runDrive()
	return w
}

func (w *world) host(name, person string, n *lab.Namespace) *machine {
	m := &machine{Machine: w.Host(name, n), person: person, namespace: n, clockFile: filepath.Join(w.t.TempDir(), "clock")}
	w.must(writeClock(m.clockFile, 0))
	m.Mount("128m")
	m.Env = append(m.Env, "ENGRIM_SERVICE=off", "USER="+person, "TMPDIR="+w.t.TempDir(), clockVariable+"="+m.clockFile)
	m.Checkout("shop", "git@example.com:acme/shop.git")
	return m
}

// everyone returns the machines, and last the relay.
func (w *world) everyone() []*machine { return append(slices.Clone(w.machines), w.server) }

func (w *world) spare() *machine { return w.machines[len(w.machines)-1] }

// freshAddress counts through the subnet. It needs wires.
func (w *world) freshAddress() string {
	w.addresses++
	return fmt.Sprintf("10.9.%d.%d/16", w.addresses/250%250, 1+w.addresses%250)
}

// found pairs each person's machines, and makes the team. Two clocks are hours wrong from the start.
func (w *world) found() {
	w.runServers()
	w.setClock(w.machines[1], -2*time.Hour)
	w.setClock(w.machines[4], 3*time.Hour)
	w.start(w.server)
	for _, m := range w.machines[:5] {
		w.start(m)
	}
	founder, member := w.senior[alice], w.senior[bob]
	for _, m := range []*machine{founder, member} {
		w.insist(m, "mailbox", "add", w.address)
		w.insist(m, "mailbox", "add", m.mailbox(m.person))
	}
	founder.Run("team", "create", team, "--as", alice)
	founder.Run("team", "share", team)
	w.insist(founder, "mailbox", "add", w.address, "--team", team)
	w.insist(founder, "mailbox", "add", founder.mailbox(team), "--team", team)
	for _, s := range w.servers {
		w.insist(founder, "mailbox", "add", s.Address, "--team", team, "--yes")
	}
	w.invite(founder, member)
	w.insist(member, "mailbox", "add", member.mailbox(team), "--team", team)
	w.pair(founder, w.machines[1])
	w.pair(founder, w.machines[2])
	w.pair(member, w.machines[4])
	for _, m := range w.machines[:5] {
		m.key = m.Status().DeviceID
	}
	w.Await("the machines agree", w.agree)
}

// again repeats a step that needs the network, as a person would: on a loaded
// machine, or just after a fault, a dial can time out.
func (w *world) again(step func() error) {
	var err error
	for range 5 {
		if err = step(); err == nil {
			return
		}
		w.notef("trying again: %v", err)
		w.mu.Lock()
		w.retries++
		w.mu.Unlock()
		time.Sleep(2 * time.Second)
	}
	w.must(err)
}

func (w *world) insist(m *machine, args ...string) {
	w.again(func() error { _, err := m.Try(args...); return err })
}

func (w *world) pair(inviter, joiner *machine) {
	w.again(func() error {
		invitation, waiting := inviter.Invite()
		defer waiting.Stop()
		_, err := joiner.Try("pair", invitation.Ticket)
		return err
	})
}

func (w *world) invite(admin, joiner *machine) {
	w.insist(joiner, "team", "join", admin.Ticket(team, joiner.person), "--yes")
}

// start runs the machine's node, or the relay.
func (w *world) start(m *machine) {
	if m == w.server {
		relay := m.Relay()
		m.process, w.address = relay.Process, relay.Address
	} else {
		m.process = m.Node()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	m.logs = append(m.logs, m.process)
}

// crash kills the machine's node, or the relay. No fault may have ended it before.
func (w *world) crash(m *machine) {
	w.alive(m)
	m.process.Kill()
}

func (w *world) alive(m *machine) {
	if m.process.Exited() {
		w.t.Fatalf("VIOLATION %s: %s ended by itself: %v", ruleDamaged, m.Name, m.process.Wait())
	}
}

// inUse returns the machines that have a home. Only the lane of the disks changes that.
func (w *world) inUse() []*machine {
	return slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return m.key == "" })
}

// pick claims one of the machines, for the caller to unlock.
func pick(r *rand.Rand, among []*machine) *machine {
	m := among[r.IntN(len(among))]
	m.claim.Lock()
	return m
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) notef(format string, args ...any) {
	line := time.Now().UTC().Format("15:04:05.000 ") + fmt.Sprintf(format, args...) + "\n"
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.log.WriteString(line); w.verbose {
		fmt.Print("seed ", w.seed, " ", line)
	}
}

// dump saves what it takes to understand a failure.
func (w *world) dump(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var commands strings.Builder
	for _, c := range w.history.all() {
		c.Set = nil
		_ = json.NewEncoder(&commands).Encode(c) // strings and numbers always marshal
	}
	files := map[string]string{"faults.log": w.log.String(), "history.jsonl": commands.String()}
	_ = os.MkdirAll(dir, 0o700) // the writes below report it
	for _, m := range w.everyone() {
		for _, p := range m.logs {
			files[m.Name+".log"] += p.Stderr()
		}
		_ = exec.Command("cp", "-aT", m.folder(), filepath.Join(dir, m.Name)).Run() // it may have none
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
}
