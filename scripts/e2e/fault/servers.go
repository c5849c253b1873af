package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"engrim/scripts/internal/lab"
)

// runServers starts this world's share of the Git and S3 servers, on the relay's machine.
// They go to the last worlds, which have the least to do.
func (w *world) runServers() {
	for i, kind := range slices.Sorted(maps.Keys(lab.Servers)) {
		if w.parts-1-i%w.parts == w.part {
			s := lab.Servers[kind](w.Lab, w.serverIP())
			s.Serve(w.server.namespace)
			for _, m := range w.machines {
				s.LogIn(m.Machine, lab.Password)
			}
			w.servers = append(w.servers, s)
		}
	}
}

func (w *world) serverIP() string { return strings.Split(w.server.address, "/")[0] }

// serverLane lists the faults of one server.
func (w *world) serverLane(s *lab.Server) []fault {
	troubled := func(begin func() *lab.Trouble) func(*rand.Rand) {
		return func(r *rand.Rand) {
			trouble := begin()
			w.suffer(r, s, func(m mailboxState) bool { return trouble.Met() && m.Error != "" }, trouble.End)
		}
	}
	return []fault{
		{s.Kind + ": killed in mid-write", troubled(s.Crash)},
		{s.Kind + ": uploads cut off", troubled(s.CutUploads)},
		{s.Kind + ": throttling", troubled(s.Throttle)},
		{s.Kind + ": writes refused", func(r *rand.Rand) {
			s.RefuseWrites(true)
			w.suffer(r, s, func(m mailboxState) bool { return refusal.MatchString(m.Error) }, func() { s.RefuseWrites(false) })
		}},
		{s.Kind + ": half an object", func(r *rand.Rand) { w.truncate(r, s) }},
		{s.Kind + ": all deleted", func(r *rand.Rand) {
			w.freshFile(r, s)
			s.Wipe()
			w.freshFile(r, s)
		}},
		{s.Kind + ": rewound", func(r *rand.Rand) {
			rewind := s.Backup()
			w.freshFile(r, s)
			time.Sleep(w.outage(r))
			rewind()
			w.freshFile(r, s)
		}},
	}
}

var refusal = regexp.MustCompile(`pre-receive|AccessDenied`)

// urge has a machine write and sync, since a node leaves a failing server alone for a while. It reports
// whether the machine then says of the server what is expected. Another fault may prevent that.
func (w *world) urge(r *rand.Rand, m *machine, s *lab.Server, says func(mailboxState) bool) bool {
	m.claim.Lock()
	defer m.claim.Unlock()
	w.write(m, newRecord(r, false), nil)
	syncing, said := m.Start("sync"), false
	defer syncing.Stop() // it would wait for the machines that are cut off
	within(10*time.Second, func() bool {
		over := syncing.Exited()
		said = m.says(s.Kind, says)
		return said || over
	})
	return said
}

// suffer lets a fault last until a machine has reported it and a while beyond, and then has the machines come back.
func (w *world) suffer(r *rand.Rand, s *lab.Server, reported func(mailboxState) bool, end func()) {
	w.until("a fault of "+s.Kind+" is reported", func() bool { return w.urge(r, w.machines[r.IntN(5)], s, reported) })
	time.Sleep(w.outage(r))
	end()
	w.until(s.Kind+" is used again", func() bool {
		var back atomic.Bool
		var urging sync.WaitGroup
		for _, m := range w.machines[:5] {
			r := rand.New(rand.NewPCG(r.Uint64(), 0))
			urging.Go(func() {
				back.CompareAndSwap(false, w.urge(r, m, s, func(m mailboxState) bool { return m.Error == "" && m.LastSync != nil }))
			})
		}
		urging.Wait()
		return back.Load()
	})
}

// freshFile waits until the server has got a new file, and returns it.
func (w *world) freshFile(r *rand.Rand, s *lab.Server) (name string, data []byte) {
	before := s.Files()
	w.until(s.Kind+" gets a file", func() bool {
		return w.urge(r, w.machines[r.IntN(5)], s, func(mailboxState) bool {
			for name, data = range s.Files() {
				if before[name] == nil && strings.HasSuffix(name, ".pack") {
					return true
				}
			}
			return false
		})
	})
	return name, data
}

// truncate cuts a pack in half, until a machine has named it. It may be merged away before that.
func (w *world) truncate(r *rand.Rand, s *lab.Server) {
	w.until("half an object of "+s.Kind+" is met", func() bool {
		name, data := w.freshFile(r, s)
		s.Put(name, data[:len(data)/2])
		defer s.Put(name, nil)
		defer time.Sleep(w.outage(r))
		return w.urge(r, w.machines[r.IntN(5)], s, func(m mailboxState) bool { return m.Note != "" })
	})
}

// audit has a newcomer, who can reach nothing but the server, join the team. So after all its faults the
// server must hold the whole team, as the admin has it. It returns how many records that was.
func (w *world) audit(s *lab.Server) (records int, found []violation) {
	for _, m := range w.machines {
		m.cable.Mend()
	}
	alone := w.Namespace()
	alone.Exec("ip", "address", "add", w.serverIP()+"/32", "dev", "lo")
	s.Serve(alone)
	newcomer, admin := w.host("auditor-"+s.Kind, "auditor-"+s.Kind, alone), w.senior[alice]
	s.LogIn(newcomer.Machine, lab.Password)
	w.invite(admin, newcomer)

	ofTeam := func(m *machine) (all []string) {
		for _, r := range recordsOf(m) {
			if r.Space == team {
				all = append(all, fmt.Sprint(r))
			}
		}
		return slices.Sorted(slices.Values(all))
	}
	got := ofTeam(newcomer)
	if want := ofTeam(admin); !slices.Equal(got, want) {
		found = append(found, violation{ruleDiffers, s.Kind, fmt.Sprintf("it gives a newcomer %d records that are not the team's %d", len(got), len(want))})
	}
	if inObjects, _ := marksIn(s.Objects()); len(inObjects)+len(w.readable(s.Folder())) > 0 {
		found = append(found, violation{ruleLeaked, s.Kind, "the server has text"})
	}
	return len(got), found
}
