//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/scripts/internal/lab"
	"engrim/scripts/internal/prose"
	"engrim/store"
)

const (
	minSize = 1000 // the prompts are about so many records
	repeats = 11   // of each quick job
)

// A run measures every job at one size.
type run struct {
	t       lab.T
	lab     *lab.Lab
	bin     string
	size    int
	results *table[usage]

	first, second *lab.Machine
	text          prose.Text
	prompts       []string
}

func newRun(t lab.T, bin string, size int, results *table[usage]) *run {
	r := &run{t: t, lab: lab.New(t, bin), bin: bin, size: size, results: results}
	r.first, r.second = r.machine("first"), r.machine("second")
	return r
}

func (r *run) machine(name string) *lab.Machine {
	m := r.lab.Machine(name)
	m.Env = append(m.Env, "ENGRIM_PROJECT=bench")
	if model := os.Getenv("ENGRIM_EMBED_MODEL"); model != "" {
		m.Env = append(m.Env, "ENGRIM_EMBED=", "ENGRIM_EMBED_MODEL="+model, "ENGRIM_ENCODER=off")
		m.Run("embed") // compiles the model, which happens once
	}
	must(r.t, os.MkdirAll(filepath.Dir(storePath(m)), 0o700))
	return m
}

func storePath(m *lab.Machine) string { return filepath.Join(m.Home, ".engrim", "memory.db") }

func (r *run) measure(keep string) {
	r.fill(keep)
	r.command(job{"`add`", search}, repeats, "+ #", func(i int) (string, []string) {
		return "", []string{"add", "-t", "fact", "-s", r.prompts[repeats+i]}
	})
	r.command(job{"`recall`", search}, repeats, "#", func(i int) (string, []string) { return "", []string{"recall", "-q", r.prompts[i]} })
	r.command(job{"`recall --as-of`", wholeList}, 3, "#", func(i int) (string, []string) {
		return "", []string{"recall", "-q", r.prompts[i], "--as-of", "2024-06-01"}
	})
	r.command(job{"`list`", flat}, repeats, "#", plain("list"))
	r.command(job{"Start hook", flat}, repeats, "- #", func(i int) (string, []string) { return r.payload(r.first, "SessionStart", i), []string{"hook"} })
	r.command(job{"Prompt hook", search}, repeats, "- #", func(i int) (string, []string) { return r.payload(r.first, "UserPromptSubmit", i), []string{"assist"} })
	r.pair()
	r.changes()
	r.command(job{"`status`", wholeList}, 3, "personal", plain("status"))
	r.command(job{"`forget`", wholeFile}, 3, "forgot", func(i int) (string, []string) { return "", []string{"forget", fmt.Sprint(100 + i)} })
	r.command(rebuild, 1, "", plain("rebuild"))
	must(r.t, os.RemoveAll(r.first.Home))
	must(r.t, os.RemoveAll(r.second.Home))
	r.throughMailboxes()
}

// fill gives the first machine its records, from the folder keep if they are there.
func (r *run) fill(keep string) {
	text, err := prose.Read()
	must(r.t, err)
	r.text, r.prompts = text, text.Prompts()
	kept := filepath.Join(keep, fmt.Sprint(r.size, ".db"))
	if _, err := os.Stat(kept); keep != "" && err == nil {
		r.copy(storePath(r.first), kept)
		return
	}
	r.command(job{"`import`", bulk}, 1, english.Plural(r.size, "record", ""), plain("import", r.recordsFile(r.first)))
	if keep != "" {
		must(r.t, os.MkdirAll(keep, 0o700))
		r.copy(kept, storePath(r.first))
	}
}

// recordsFile writes the records to a file in m's home, and returns its path.
func (r *run) recordsFile(m *lab.Machine) string {
	file := filepath.Join(m.Home, "records.jsonl")
	must(r.t, os.WriteFile(file, r.text.Records(0, r.size), 0o600))
	return file
}

func (r *run) copy(to, from string) {
	source, err := os.Open(from)
	must(r.t, err)
	defer source.Close()
	dest, err := os.Create(to)
	must(r.t, err)
	_, err = io.Copy(dest, source)
	must(r.t, err)
	must(r.t, dest.Close())
}

func plain(args ...string) func(int) (string, []string) {
	return func(int) (string, []string) { return "", args }
}

func (r *run) payload(m *lab.Machine, event string, i int) string {
	data, err := json.Marshal(map[string]string{"hook_event_name": event, "session_id": fmt.Sprint(event, i), "cwd": m.Dir, "prompt": r.prompts[i]})
	must(r.t, err)
	return string(data)
}

// command measures a command on the first machine. Most of its runs must print want, or the figures would mean nothing.
func (r *run) command(j job, times int, want string, call func(i int) (stdin string, args []string)) {
	var all []usage
	answered, last := 0, ""
	for i := range times {
		stdin, args := call(i)
		cmd := r.first.Command(context.Background(), args...)
		cmd.Stdin = strings.NewReader(stdin)
		u, out := spend(r.t, cmd)
		if all, last = append(all, u), out; strings.Contains(out, want) {
			answered++
		}
	}
	if 2*answered <= times {
		r.t.Fatalf("%s printed %q only %d times of %d, and last:\n%s", j.name, want, answered, times, last)
	}
	r.results.add(j, r.size, typical(all))
}

// changes starts the paired machines' nodes, and has single changes travel.
func (r *run) changes() {
	sender, started := r.start(r.first)
	defer sender.Stop()
	r.results.add(job{"Node start", wholeList}, r.size, started)
	receiver, _ := r.start(r.second)
	defer receiver.Stop()
	r.second.Run("sync")

	far, err := store.Open(storePath(r.second))
	must(r.t, err)
	defer far.Close()
	latest := func() int64 {
		seq, err := far.LastSeq()
		must(r.t, err)
		return seq
	}
	var sends, receipts []usage
	for i := range repeats {
		before := latest()
		sent, received := r.process(sender).watch(), r.process(receiver).watch()
		r.first.Add(r.prompts[2*repeats+i])
		r.poll("the change arrives", func() bool { return latest() > before })
		wall := sent().wall
		time.Sleep(100 * time.Millisecond) // for the rest of the round
		send, receipt := sent(), received()
		send.wall, receipt.wall = wall, wall
		sends, receipts = append(sends, send), append(receipts, receipt)
	}
	r.results.add(job{"One change, sender", flat}, r.size, typical(sends))
	r.results.add(job{"One change, receiver", flat}, r.size, typical(receipts))
}

// start starts a node. Its time runs until the node answers commands, and the rest until it is idle.
func (r *run) start(m *lab.Machine) (*lab.Process, usage) {
	start := time.Now()
	node := m.Start("node", "run")
	r.poll("the node starts", func() bool { return strings.Contains(node.Stderr(), "node started") })
	wall := time.Since(start)
	var u usage
	r.lab.Await("the node is idle", func() bool {
		before := u.cpu
		time.Sleep(200 * time.Millisecond)
		u = r.process(node).spent()
		return u.cpu-before < 2*time.Millisecond
	})
	u.wall = wall
	return node, u
}

func (r *run) process(node *lab.Process) process { return process{r.t, node.PID()} }

// poll is [lab.Lab.Await] at a pace that is fine enough for timing.
func (r *run) poll(what string, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > lab.Patience {
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}
