//go:build netns

package nat

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

var bin string

func TestMain(m *testing.M) { os.Exit(lab.Main(&bin, m.Run)) }

const (
	remote  = "git@example.com:acme/marmalade.git"
	project = "marmalade"

	// A home router keeps a connection's source port; a strict one picks a new
	// port for every destination, which no hole punch survives.
	homeNAT   = "masquerade"
	strictNAT = "masquerade fully-random"
)

// A world is a bridge that stands for the internet, with a relay on it.
type world struct {
	*lab.Lab
	internet lab.Bridge
	server   *lab.Machine
	relay    lab.Relay
	sites    int
}

// public returns an address on the bridge. libp2p punches holes only between
// addresses that it takes for public, and this reserved block is routed nowhere.
func public(n int) string { return fmt.Sprintf("192.0.0.%d/26", 65+n) }

func newWorld(t lab.T) *world {
	w := &world{Lab: lab.New(t, bin)}
	w.internet = w.Bridge()
	namespace := w.Namespace()
	namespace.Plug(w.internet, public(0))
	w.server = w.Host("server", namespace)
	w.relay = w.server.Relay()
	return w
}

// A site is a network behind a router that lets nothing in unasked.
type site struct {
	lab.Bridge
	prefix string
}

func (w *world) site(nat string) site {
	w.sites++
	s := site{w.Bridge(), fmt.Sprintf("10.%d.0.", w.sites)}
	router := w.Namespace()
	outside := router.Plug(w.internet, public(w.sites)).Interface
	router.Plug(s.Bridge, s.prefix+"1/24")
	router.Exec("sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward")
	router.Exec("nft", fmt.Sprintf(`table ip router {
		chain out { type nat hook postrouting priority srcnat; oifname %[1]q %[2]s; }
		chain through { type filter hook forward priority filter; iifname %[1]q ct state != { established, related } drop; }
		chain in { type filter hook input priority filter; iifname %[1]q drop; }
	}`, outside, nat))
	return s
}

type host struct {
	*lab.Machine
	namespace *lab.Namespace
	cable     lab.Cable
}

func (w *world) host(name string, at site) *host {
	h := &host{namespace: w.Namespace()}
	h.Machine = w.Host(name, h.namespace)
	h.Checkout("src/"+name, remote)
	h.plug(at)
	return h
}

func (h *host) plug(at site) {
	h.cable = h.namespace.Plug(at.Bridge, at.prefix+"2/24")
	h.namespace.Exec("ip", "route", "add", "default", "via", at.prefix+"1")
}

// route returns how h is connected to another device, once the two are in sync.
func (h *host) route(to *host) string {
	for _, p := range h.Status().Spaces[0].Peers {
		if p.Name == to.Name && p.InSync {
			return p.Route
		}
	}
	return ""
}

// pairedAcross returns two machines behind separate NATs, the first with the
// records, that have paired by ticket through the relay.
func (w *world) pairedAcross(nat string, records int) (a, b *host, pairing time.Duration) {
	a, b = w.host("laptop", w.site(nat)), w.host("desktop", w.site(nat))
	a.Fill("quince jelly", records)
	b.Add("written on the desktop")
	a.Run("mailbox", "add", w.relay.Address)
	start := time.Now()
	a.Pair(b.Machine)
	return a, b, time.Since(start)
}

func (w *world) holdsNoText(t *testing.T, path string) {
	t.Helper()
	for _, text := range []string{"quince jelly", "written on", project, "laptop", "desktop", "AGE-SECRET-KEY"} {
		assert.Empty(t, w.Grep(path, text), text)
	}
}

func TestTenThousandRecordsCrossStrictNATsThroughTheRelay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	stop := w.internet.Capture()
	a, b, _ := w.pairedAcross(strictNAT, 10_000)
	w.Converge("personal", a.Machine, b.Machine)
	var records []struct{}
	b.JSON(&records, "list", "-k", "20000")
	assert.Len(t, records, 10_001)

	b.Add("written on the way back")
	w.Converge("personal", a.Machine, b.Machine)
	w.Await("the two are connected", func() bool { return a.route(b) != "" })
	t.Log("route behind strict NATs:", a.route(b))
	assert.Equal(t, "relayed", a.route(b))
	w.holdsNoText(t, stop())
	w.holdsNoText(t, w.server.Home)
}

func TestHomeNATsArePunchedAndOutliveTheRelay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, b, _ := w.pairedAcross(homeNAT, 10)
	w.Await("the direct connection is up", func() bool { return a.route(b) == "direct" && b.route(a) == "direct" })
	t.Log("route behind home NATs:", a.route(b))

	w.relay.Stop()
	a.Add("written without the relay")
	w.Converge("personal", a.Machine, b.Machine)
}

func TestPunchIsTriedAgainOnceUDPGetsThrough(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, b := w.host("laptop", w.site(homeNAT)), w.host("desktop", w.site(homeNAT))
	a.namespace.Exec("nft", "table inet guard { chain out { type filter hook output priority 0; meta l4proto udp drop; }; }")
	a.Run("mailbox", "add", w.relay.Address)
	a.Pair(b.Machine)
	w.Await("the two are connected", func() bool { return a.route(b) == "relayed" })
	a.namespace.Exec("nft", "delete table inet guard")
	w.Await("the direct connection is up", func() bool { return a.route(b) == "direct" })
}

func TestMachineThatMovesFindsItsPeerAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, b, _ := w.pairedAcross(homeNAT, 10)
	w.Await("the two are connected", func() bool { return a.route(b) != "" })

	cafe := w.site(strictNAT)
	a.cable.Unplug()
	a.Add("written on the train")
	b.Add("written at home")
	a.plug(cafe)
	start := time.Now()
	w.Converge("personal", a.Machine, b.Machine)
	t.Log("converged after", time.Since(start).Round(100*time.Millisecond))
	w.Await("the two are connected again", func() bool { return a.route(b) == "relayed" })
	t.Log("connected after", time.Since(start).Round(100*time.Millisecond))
	assert.Contains(t, b.Run("list"), "on the train")
}

func TestMachinesThatAreNeverOnlineTogether(t *testing.T) {
	for _, kind := range []string{"relay", "folder"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			a, b, _ := w.pairedAcross(homeNAT, 10)
			holder := w.server.Home
			if kind == "folder" {
				w.relay.Stop()
				holder = t.TempDir()
				for _, h := range []*host{a, b} {
					h.Run("node", "stop")
					h.cable.Unplug()
					h.Run("mailbox", "add", holder)
				}
			}
			a.Run("node", "stop")
			b.Run("node", "stop")
			// Each is awake only until its node says that the mailbox has it all.
			awake := func(h *host, expect string) {
				h.Run("node", "start")
				w.Await(h.Name+" has met the mailbox", func() bool {
					for _, p := range h.Status().Spaces[0].Peers {
						if p.Kind == "mailbox" && p.InSync {
							return strings.Contains(h.Run("list", "-k", "100"), expect)
						}
					}
					return false
				})
				h.Run("node", "stop")
			}
			mistake := a.Add("written on Monday by mistake")
			a.Add("written on Monday")
			awake(a, "Monday")
			b.Add("written on Tuesday")
			awake(b, "by mistake")
			b.Run("forget", mistake, "--yes")
			awake(b, "Tuesday")
			awake(a, "Tuesday")

			assert.Equal(t, a.Status().Spaces[0].Digest, b.Status().Spaces[0].Digest)
			assert.NotContains(t, a.Run("list", "-k", "100"), "by mistake")
			w.holdsNoText(t, holder)
		})
	}
}

func TestTeamJoinsAcrossNATs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	alice, bob := w.host("alice", w.site(strictNAT)), w.host("bob", w.site(strictNAT))
	alice.Run("team", "create", "acme", "--as", "alice")
	alice.Run("team", "share", "acme")
	alice.Run("mailbox", "add", w.relay.Address, "--team", "acme")
	alice.Add("from alice")
	bob.Run("team", "join", alice.Ticket("acme", "bob"))
	bob.Add("from bob")
	w.Converge("acme", alice.Machine, bob.Machine)
	assert.Contains(t, alice.Run("list"), "from bob")
}

func TestRelayTakesManyConnectionsFromOneAddress(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.host("office", w.site(homeNAT))
	h.Env = append(h.Env, "ENGRIM_SERVICE=off", "ENGRIM_DISCOVERY=off")
	h.Run("mailbox", "add", w.relay.Address)
	for range 30 {
		h.Run("sync")
	}
}

func TestTicketWithoutARelaySaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, b := w.host("laptop", w.site(homeNAT)), w.host("desktop", w.site(homeNAT))
	invitation, _ := a.Invite()
	_, err := b.Try("pair", invitation.Ticket)
	assert.ErrorContains(t, err, "engrim mailbox add")
}

func TestReadOnlyFolderStillDelivers(t *testing.T) {
	t.Parallel()
	l := lab.New(t, bin)
	a, b, stick := l.Machine("a"), l.Machine("b"), t.TempDir()
	// Root ignores a folder's mode, so this takes a real mount.
	mount := func(args ...string) {
		out, err := exec.Command("mount", append(args, stick)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	mount("-t", "tmpfs", "-o", "size=64k", "stick")
	t.Cleanup(func() { _ = exec.Command("umount", stick).Run() })
	a.Run("mailbox", "add", stick)
	a.Pair(b)
	a.Run("add", "--global", "-t", "fact", "-s", "from a")
	a.Run("sync")

	mount("-o", "remount,ro")
	_, err := a.Try("mailbox", "add", stick)
	assert.ErrorContains(t, err, "read-only")
	b.Run("add", "--global", "-t", "fact", "-s", "from b")
	_, err = b.Try("sync")
	assert.ErrorContains(t, err, "read-only")
	assert.Regexp(t, `1 change could not be sent: .*read-only`, b.Run("status"))
	assert.Contains(t, b.Run("list"), "from a")

	mount("-o", "remount,rw")
	b.Fill("too much", 300)
	_, err = b.Try("sync")
	assert.ErrorContains(t, err, "is full")
	mount("-o", "remount,size=4m")
	b.Run("sync")
	a.Run("sync")
	assert.Equal(t, a.Status().Spaces[0].Digest, b.Status().Spaces[0].Digest)
}
