//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"engrim/scripts/internal/lab"
	"engrim/store"
)

const (
	team = "bench"
	// joins is how often a mailbox is read. One reading varies by a tenth, which is more than its bound leaves.
	joins = 3
)

// The jobs that bounds.go has a rule for.
var (
	sending   = job{"First sync, sender", firstSync}
	receiving = job{"First sync, receiver", firstSync}
	filling   = job{"First sync, into a folder", firstSync}
	joining   = job{"First sync, out of it", firstSync}
	meanwhile = job{"Slowest `add` during one", search}
	firstPack = job{"A token's first pack, from Git", bulk}
	rebuild   = job{"`rebuild`", bulk}
)

// pair measures a first sync from one machine to another.
func (r *run) pair() {
	sender, _ := r.start(r.first)
	defer sender.Stop()
	receiver, _ := r.start(r.second)
	defer receiver.Stop()
	sent, received := r.process(sender).watch(), r.process(receiver).watch()
	invitation, waiting := r.first.Invite()
	spend(r.t, r.second.Command(context.Background(), "pair", invitation.Ticket))
	r.results.add(sending, r.size, sent())
	r.results.add(receiving, r.size, received())
	r.holdsAll(r.second)
	must(r.t, waiting.Wait())
	r.lab.Converge("personal", r.first, r.second)
}

// throughMailboxes measures the first syncs of a team whose machines never meet.
func (r *run) throughMailboxes() {
	founder := r.machine("founder")
	defer os.RemoveAll(founder.Home)
	founder.Run("team", "create", team, "--as", "founder")
	founder.Run("team", "share", team)
	founder.Run("import", r.recordsFile(founder))
	folder := filepath.Join(founder.Home, "folder")
	must(r.t, os.Mkdir(folder, 0o700))

	began := time.Now() // the node seals as soon as it runs
	node := founder.Node()
	founder.Run("mailbox", "add", folder, "--team", team)
	filled := r.process(node).spent()
	filled.wall = time.Since(began)
	r.results.add(filling, r.size, filled)
	var tickets []string
	for i := range 1 + joins {
		tickets = append(tickets, founder.Ticket(team, fmt.Sprint("member", i)))
	}
	founder.Run("sync")
	node.Stop()

	var joined []usage
	for i, ticket := range tickets[:joins] {
		joined = append(joined, r.join(fmt.Sprint("member", i), ticket, folder))
	}
	r.results.add(joining, r.size, typical(joined))
	r.joinWhileWriting(tickets[joins], folder)
	if r.size <= small { // the hook does not wait for many more
		founder.Run("mailbox", "remove", folder, "--team", team)
		r.visit(founder)
	}
}

// visit times the start hook of a job that has a token and an empty home. The sync is a process that
// the hook does not wait for to the end, so only the wall time is known.
func (r *run) visit(founder *lab.Machine) {
	git, err := exec.LookPath("git")
	must(r.t, err)
	remote := filepath.Join(founder.Home, "remote.git")
	create := exec.Command(git, "init", "--bare", remote)
	create.Env = founder.Env
	must(r.t, create.Run())
	m := r.machine("job")
	defer os.RemoveAll(m.Home)
	for _, m := range []*lab.Machine{founder, m} {
		m.Env = append(m.Env, "PATH="+r.bin+":"+filepath.Dir(git))
	}
	founder.Run("mailbox", "add", "git+file://"+remote, "--team", team, "--yes")
	token := founder.Token(team, "job", "read")
	founder.Run("sync")

	must(r.t, os.RemoveAll(storePath(m))) // compiling the model has made one
	m.Env = append(m.Env, "ENGRIM_TOKEN="+token)
	began := time.Now()
	pack := m.Pipe(r.payload(m, "SessionStart", 0), "hook")
	r.results.add(firstPack, r.size, usage{wall: time.Since(began)})
	if !strings.Contains(pack, "- #") {
		r.t.Fatalf("the job got no pack within %s, but:\n%s", time.Since(began), pack)
	}
	r.holdsAll(m)
	m.Run("sync") // so that nothing is left running
}

func (r *run) join(name, ticket, folder string) usage {
	m := r.machine(name)
	defer os.RemoveAll(m.Home)
	node, _ := r.start(m)
	defer node.Stop()
	received := r.process(node).watch()
	command, _ := spend(r.t, m.Command(context.Background(), "team", "join", ticket, "--mailbox", folder))
	u := received() // the node fetches, and then the command binds the projects
	u.cpu, u.moved, u.peak = u.cpu+command.cpu, u.moved+command.moved, max(u.peak, command.peak)
	r.holdsAll(m)
	return u
}

// joinWhileWriting is a sync of its own, since each write makes it commit early.
func (r *run) joinWhileWriting(ticket, folder string) {
	m := r.machine("writer")
	defer os.RemoveAll(m.Home)
	node, _ := r.start(m)
	defer node.Stop()
	join := m.Start("team", "join", ticket, "--mailbox", folder)
	var slowest usage
	for i := 0; !join.Exited(); i++ {
		if u, _ := spend(r.t, m.Command(context.Background(), "add", "--private", "-t", "fact", "-s", fmt.Sprint("note ", i))); u.wall > slowest.wall {
			slowest = u
		}
		time.Sleep(500 * time.Millisecond)
	}
	must(r.t, join.Wait())
	r.results.add(meanwhile, r.size, slowest)
	r.holdsAll(m)
}

// holdsAll fails unless the records have arrived, or the figures would mean nothing.
func (r *run) holdsAll(m *lab.Machine) {
	s, err := store.Open(storePath(m))
	must(r.t, err)
	defer s.Close()
	if count, err := s.Count(store.Filter{Stale: true}); count < r.size {
		r.t.Fatalf("the first sync of %s brought %d records of %d: %v", m.Name, count, r.size, err)
	}
}
