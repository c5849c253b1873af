//go:build netns

package mailboxes

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

var (
	rounds = flag.Int("rounds", 3, "how many times each machine writes; over 11 has packs merged meanwhile")
	polls  = flag.Bool("polls", false, "also wait for idle nodes to find a record by themselves")
)

func TestThreeMachinesThatNeverMeetConverge(t *testing.T) {
	onEachServer(t, func(w *world) {
		t, people := w.t, []string{"bartholomew", "clementine"}
		machines := []*lab.Machine{w.founder, w.member(people[0]), w.member(people[1])}
		contested := w.founder.Add(topic + " is contested")
		var doomed []string
		var erased [][]byte
		for i, m := range machines {
			m.Node()
			for _, other := range machines[:i] {
				other.Run("sync")
			}
			uid, entry := w.deliver(m, fmt.Sprint(topic, " doomedword ", i))
			require.True(t, w.offers(entry))
			doomed, erased = append(doomed, uid), append(erased, entry)
		}
		_, kept := w.deliver(w.founder, topic+" is kept")

		// Each forgets what another wrote, in the midst of the writing.
		want := []string{topic + " is kept"}
		written := func(i, round int) string { return fmt.Sprintf("%s writer %d round %d", topic, i, round) }
		w.atOnce(machines, func(i int, m *lab.Machine) error {
			script := [][]string{{"sync"}}
			for round := range *rounds {
				script = append(script, []string{"add", "-t", "fact", "-s", written(i, round)}, []string{"edit", contested, "-d", written(i, round)})
				if round == *rounds/2 {
					script = append(script, []string{"forget", doomed[(i+1)%len(doomed)], "--yes"})
				}
				script = append(script, []string{"sync"})
			}
			return commands(m, script...)
		})
		for _, m := range machines {
			m.Run("sync")
		}
		for i := range len(machines) * *rounds {
			want = append(want, written(i / *rounds, i%*rounds))
		}
		if *polls {
			want = append(want, topic+" comes unasked")
			w.founder.Add(topic + " comes unasked")
		}
		w.Converge(team, machines...)

		for _, m := range machines {
			assert.ElementsMatch(t, append(want, topic+" is contested"), summaries(m, "list"), m.Name)
			versions := m.Run("history", contested, "--json")
			for _, text := range want[1 : 1+len(machines)**rounds] {
				assert.Contains(t, versions, text+`"`, m.Name)
			}
			w.Await(m.Name+" has erased the forgotten text", func() bool { return len(w.Grep(m.Home, "doomedword")) == 0 })
		}
		assert.True(t, w.offers(kept))
		assert.False(t, slices.ContainsFunc(erased, w.offers), "the server still offers a forgotten entry")
		w.neverMet(machines)
		if w.server.Kind == "git" {
			w.cloneIsBare()
		}
		w.knowsNothing(people...)
	})
}

// neverMet requires that no machine had a way to another, and that each has synced with the server alone.
func (w *world) neverMet(machines []*lab.Machine) {
	for _, n := range w.namespaces {
		assert.Regexp(w.t, `^1: lo: .*\n$`, n.Exec("ip", "-oneline", "link", "show", "up"))
	}
	for _, m := range machines {
		var met []string
		for _, s := range m.Status().Spaces {
			for _, p := range s.Peers {
				if p.LastSync != nil {
					met = append(met, p.Kind)
				}
			}
		}
		assert.Equal(w.t, []string{"mailbox"}, met, m.Name)
	}
}

// cloneIsBare requires that a clone gets the repository's one commit and its empty tree, and no more.
func (w *world) cloneIsBare() {
	m := w.machine("stranger")
	m.Exec("git", "clone", "--quiet", strings.TrimPrefix(w.server.Address, "git+"), "clone")
	git := func(args ...string) []string {
		return strings.Fields(m.Exec(append([]string{"git", "-C", "clone"}, args...)...))
	}
	git("fetch", "--quiet", "--tags")
	assert.Equal(w.t, []string{"refs/heads/main"}, git("ls-remote", "--quiet", "--heads", "--tags")[1:])
	assert.ElementsMatch(w.t, []string{"commit", "tree"}, git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)"))
	files, err := os.ReadDir(filepath.Join(m.Dir, "clone"))
	require.NoError(w.t, err)
	assert.Len(w.t, files, 1)
}
