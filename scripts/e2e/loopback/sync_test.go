package loopback

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node/control"
	"engrim/scripts/internal/lab"
)

// These tests run the real binaries, as several machines on loopback.

var bin string

func TestMain(m *testing.M) { os.Exit(lab.Main(&bin, m.Run)) }

// machines returns a lab whose machines each have a checkout of one repository.
func machines(t *testing.T, names ...string) (*lab.Lab, []*lab.Machine) {
	t.Parallel()
	l := lab.New(t, bin)
	var all []*lab.Machine
	for _, name := range names {
		m := l.Machine(name)
		m.Checkout("src-"+name, "git@example.com:acme/shop.git")
		all = append(all, m)
	}
	return l, all
}

func summaries(m *lab.Machine) (all []string) {
	var records []struct{ Summary string }
	m.JSON(&records, "list", "-k", "1000")
	for _, r := range records {
		all = append(all, r.Summary)
	}
	return all
}

func refused(t *testing.T, m *lab.Machine, want string, args ...string) {
	t.Helper()
	_, err := m.Try(args...)
	require.ErrorContains(t, err, "exit status 1")
	_, stderr, _ := strings.Cut(err.Error(), "\n")
	assert.Contains(t, stderr, want)
	assert.Regexp(t, "^engrim: ", stderr)
	assert.Equal(t, 1, strings.Count(stderr, "\n"), "one line: %s", stderr)
}

func TestPairThreeMachinesThatHoldMemories(t *testing.T) {
	_, m := machines(t, "a", "b", "c")
	a, b, c := m[0], m[1], m[2]
	for _, m := range m {
		m.Add("from " + m.Name)
	}
	assert.NotEqual(t, a.Status().Spaces[0].Digest, b.Status().Spaces[0].Digest)
	refused(t, a, "`engrim pair` adds another machine", "sync")

	a.Pair(b)
	assert.ElementsMatch(t, []string{"from a", "from b"}, summaries(a))
	assert.Equal(t, a.Status().Spaces[0].Digest, b.Status().Spaces[0].Digest)
	assert.Contains(t, b.Run("status"), "In sync.")
	assert.Nil(t, a.Status().Node, "nothing is left running")
	refused(t, b, "could not sync with a: no answer", "sync")

	// B has never heard of C, and A, which admitted C, is off.
	a.Pair(c)
	b.Node()
	assert.Contains(t, c.Run("sync"), "Synced with b")
	assert.ElementsMatch(t, []string{"from a", "from b", "from c"}, summaries(b))
	assert.Regexp(t, `^b +\w{8} +this machine\n`, b.Run("devices"))
	assert.Len(t, b.Status().Spaces[0].Peers, 2)
}

func TestOneSyncLevelsEveryPeer(t *testing.T) {
	_, m := machines(t, "a", "b", "c")
	a, b, c := m[0], m[1], m[2]
	a.Pair(b)
	b.Pair(c)
	for _, m := range m {
		m.Add("from " + m.Name)
	}
	a.Node()
	c.Node()
	b.Run("sync")
	for _, m := range m {
		assert.Len(t, summaries(m), 3, m.Name)
	}
}

func TestRunningNodesStayInSync(t *testing.T) {
	l, m := machines(t, "a", "b")
	a, b := m[0], m[1]
	a.Node()
	node := b.Node()
	a.Pair(b)
	edited, forgotten := a.Add("Orders live in MySQL"), a.Add("The zanzibar cluster is for staging")
	l.Await("b has both", func() bool { return len(summaries(b)) == 2 })

	node.Kill()
	a.Run("edit", edited, "-s", "Orders live in Postgres")
	b.Run("edit", edited, "-s", "Orders live in SQLite")
	a.Run("forget", forgotten, "--yes")
	l.Await("a has missed b", func() bool { return a.Status().Spaces[0].Peers[0].Error != "" })
	assert.Regexp(t, `(?s)Not in sync.*out of touch.*no answer.*engrim node start`, a.Run("status"))

	b.Node()
	l.Converge("personal", a, b)
	for _, m := range m {
		assert.Equal(t, []string{"Orders live in SQLite"}, summaries(m))
		assert.Contains(t, m.Run("history", edited), "Orders live in Postgres")
		l.Await("the forgotten text is gone", func() bool { return len(l.Grep(m.Home, "zanzibar")) == 0 })
		l.Await("status says so", func() bool { return strings.HasPrefix(m.Run("status"), "In sync.") })
	}
}

func TestClonedHome(t *testing.T) {
	l, m := machines(t, "a", "b", "a2")
	a, b, twin := m[0], m[1], m[2]
	a.Pair(b)
	require.NoError(t, os.CopyFS(filepath.Join(twin.Home, ".engrim"), os.DirFS(filepath.Join(a.Home, ".engrim"))))
	for i := range 3 {
		a.Add(fmt.Sprint("original ", i))
		twin.Add(fmt.Sprint("copy ", i))
	}

	node := b.Node()
	for _, m := range []*lab.Machine{a, twin, a} {
		m.Run("sync")
	}
	for _, m := range m {
		assert.Len(t, summaries(m), 6, m.Name)
	}

	node.Stop()
	twin.Node()
	a.Node()
	twin.Add("between twins")
	l.Converge("personal", a, twin)
	b.Run("sync")
	assert.Len(t, summaries(b), 7)
}

func TestMovedHomeIsFoundAtItsOldAddress(t *testing.T) {
	_, m := machines(t, "a", "b", "moved")
	a, b, moved := m[0], m[1], m[2]
	a.Pair(b)
	require.NoError(t, os.Rename(filepath.Join(a.Home, ".engrim"), filepath.Join(moved.Home, ".engrim")))
	moved.Add("after the move")
	moved.Node()
	assert.Equal(t, "Synced with a: sent 0, received 1.\n", b.Run("sync"))
}

func TestLargeRecordsTravel(t *testing.T) {
	_, m := machines(t, "a", "b")
	a, b := m[0], m[1]
	a.Import(2, func(i int) (string, string) { return fmt.Sprint("big ", i), strings.Repeat("long text ", 80_000) })
	a.Pair(b)
	assert.ElementsMatch(t, []string{"big 0", "big 1"}, summaries(b))
}

func TestStatusNamesAPeerThatIsAwayAndBehind(t *testing.T) {
	_, m := machines(t, "a", "b", "c")
	a, b, c := m[0], m[1], m[2]
	a.Pair(b)
	a.Pair(c)
	b.Node()
	a.Add("c has not got this")
	a.Run("sync")
	assert.Regexp(t, `^Your changes have been passed on\. Whether they have reached c is not known(?s).*\n  c +out of touch`, a.Run("status"))
	assert.Contains(t, a.Run("status", "--json"), `"paired":true,"in_sync":false`)
}

func TestWordOfARemovedDeviceIsDropped(t *testing.T) {
	l, m := machines(t, "a", "b")
	a, b := m[0], m[1]
	a.Pair(b)
	// As a card from a member who had not heard of a removal leaves it.
	home := filepath.Join(a.Home, ".engrim")
	state, err := control.LoadState(home)
	require.NoError(t, err)
	rumour := control.Peer{Seen: time.Now(), Spaces: state.Peers[0].Spaces}
	rumour.ID, rumour.Addrs = "12D3KooWRGPVoAZejyN6GdFCrRSrqpG2zTgPcJCVvH7z5c7XzJU6", state.Peers[0].Addrs
	for key := range rumour.Spaces {
		rumour.Spaces = map[string]control.Standing{key: {}}
	}
	state.Peers = append(state.Peers, rumour)
	require.NoError(t, state.Save(home))

	a.Node()
	l.Await("only b is left, though it does not answer either", func() bool {
		state, err := control.View(home)
		return err == nil && len(state.Peers) == 1 && state.Peers[0].Name == "b"
	})
}

func TestStatusOfATeamNamesMyOwnDevices(t *testing.T) {
	_, m := machines(t, "laptop", "desktop")
	m[0].Run("team", "create", "acme", "--as", "admin")
	m[0].Pair(m[1])
	team := m[0].Status().Spaces[1]
	require.Len(t, team.Peers, 1)
	assert.Equal(t, "desktop", team.Peers[0].Name)
}
