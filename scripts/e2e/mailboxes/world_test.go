//go:build netns

package mailboxes

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

var bin string

func TestMain(m *testing.M) { os.Exit(lab.Main(&bin, m.Run)) }

// Every name and text is a word that nothing else would spell, so that a search for it means something.
const (
	team     = "quincetree"
	project  = "marmalade"
	founder  = "annabelle"
	hostname = "workstation"
	device   = "thinkpad"
	topic    = "zanzibar" // it is in every record
	known    = topic + " orders live in Postgres"
)

// A world is a server, and a team whose founder has made that its mailbox.
type world struct {
	*lab.Lab
	t          *testing.T
	server     *lab.Server
	founder    *lab.Machine
	namespaces []*lab.Namespace
}

func newWorld(t *testing.T, kind string) *world {
	w := &world{Lab: lab.New(t, bin), t: t}
	w.server = lab.Servers[kind](w.Lab, "127.0.0.1")
	w.founder = w.machine(founder)
	w.founder.Run("team", "create", team, "--as", founder)
	w.founder.Run("team", "share", team)
	w.founder.Run("mailbox", "add", w.server.Address, "--team", team, "--yes")
	return w
}

// onEachServer runs a test once for each kind of mailbox.
func onEachServer(t *testing.T, test func(*world)) {
	t.Parallel()
	for kind := range lab.Servers {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, kind))
		})
	}
}

// machine adds one that can reach the server and nothing else: its namespace has only loopback.
func (w *world) machine(person string) *lab.Machine {
	n := w.Namespace()
	n.Hostname = hostname + fmt.Sprint(len(w.namespaces))
	w.namespaces = append(w.namespaces, n)
	w.server.Serve(n)
	m := w.Host(person+"-"+device, n)
	m.Env = append(m.Env, "ENGRIM_SERVICE=off", "USER="+person)
	m.Checkout("src", "git@example.com:"+team+"/"+project+".git")
	w.server.LogIn(m, lab.Password)
	return m
}

// member adds a machine that has joined with a ticket and nothing else.
func (w *world) member(person string) *lab.Machine {
	m := w.machine(person)
	m.Run("team", "join", w.founder.Ticket(team, person), "--yes")
	return m
}

// atOnce runs do on all machines at the same time. do must not end the test.
func (w *world) atOnce(machines []*lab.Machine, do func(i int, m *lab.Machine) error) {
	var running sync.WaitGroup
	for i, m := range machines {
		running.Go(func() { assert.NoError(w.t, do(i, m)) })
	}
	if running.Wait(); w.t.Failed() {
		w.t.FailNow()
	}
}

// commands runs each in turn, until one fails.
func commands(m *lab.Machine, all ...[]string) error {
	for _, args := range all {
		if _, err := m.Try(args...); err != nil {
			return err
		}
	}
	return nil
}

// summaries returns those of a command's records.
func summaries(m *lab.Machine, command string) (all []string) {
	var records []struct{ Summary string }
	m.JSON(&records, command, "-k", "10000")
	for _, r := range records {
		all = append(all, r.Summary)
	}
	return all
}

// deliver has a machine add a record and sync, and returns its uid and the entry that the server got for it.
func (w *world) deliver(m *lab.Machine, summary string) (uid string, entry []byte) {
	m.Run("sync")
	before := w.items(entries)
	uid = m.Add(summary)
	m.Run("sync")
	news := slices.DeleteFunc(w.items(entries), func(body string) bool { return slices.Contains(before, body) })
	require.Len(w.t, news, 1)
	return uid, []byte(news[0])
}

// The kinds of item in a pack.
const rosterRecords, entries = 0, 1

// items returns those of a kind, once each. It reads the server's packs as docs/reference/protocol.md describes them.
func (w *world) items(kind byte) (all []string) {
	const magic, header = "engrim pack\n", 12 + 1 + 32 + 16 + 8
	for _, data := range w.server.Files() {
		if !bytes.HasPrefix(data, []byte(magic)) {
			continue
		}
		for rest := data[header:]; len(rest) > 0; {
			end := 4 + (int(rest[1])<<16 | int(rest[2])<<8 | int(rest[3]))
			if rest[0] == kind {
				all = append(all, string(rest[4:end]))
			}
			rest = rest[end:]
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// offers reports whether a reader of the mailbox could get at these bytes.
func (w *world) offers(entry []byte) bool {
	for _, data := range w.server.Files() {
		if bytes.Contains(data, entry) {
			return true
		}
	}
	return false
}

// traces returns where the server has each word, in any letter case.
func (w *world) traces(words ...string) (found []string) {
	places := map[string]string{"objects": strings.ToLower(string(w.server.Objects())), "requests": strings.ToLower(w.server.Requests())}
	_ = filepath.WalkDir(w.server.Folder(), func(path string, _ fs.DirEntry, _ error) error { // a file may go meanwhile
		places["file names"] += strings.ToLower(strings.TrimPrefix(path, w.server.Folder()))
		return nil
	})
	for _, word := range words {
		for place, text := range places {
			if strings.Contains(text, word) {
				found = append(found, word+" in "+place)
			}
		}
		if len(w.Grep(w.server.Folder(), word)) > 0 {
			found = append(found, word+" on disk")
		}
	}
	return found
}

// knowsNothing requires that the server has seen no text or name, and that the search would have found one.
func (w *world) knowsNothing(people ...string) {
	assert.Empty(w.t, w.traces(append(people, topic, team, project, founder, hostname, device, lab.GitAuthor)...))

	name, where := "plantedname", "on disk"
	if w.server.Kind == "git" {
		name, where = "refs/plantedname:file", "in file names"
	}
	w.server.Put(name, []byte(strings.Repeat("PlantedText ", 1000)))
	assert.Subset(w.t, w.traces("plantedtext", "plantedname", "user-agent"),
		[]string{"plantedtext in objects", "plantedname " + where, "user-agent in requests"})
}
