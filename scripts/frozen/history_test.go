//go:build history && linux

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

func run(t *testing.T, dir string, argv ...string) string {
	var stderr strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s: %s", argv, &stderr)
	return strings.TrimSpace(string(out))
}

// checkout returns the source of a release: that of the commit which kept its folder.
func checkout(t *testing.T, dir string) string {
	commit := run(t, dir, "git", "log", "-1", "--format=%H", "--", ".")
	require.NotEmpty(t, commit, "%s is not committed", dir)
	source := t.TempDir()
	run(t, source, "git", "clone", "--quiet", "--shared", "--no-checkout", run(t, dir, "git", "rev-parse", "--show-toplevel"), ".")
	run(t, source, "git", "checkout", "--quiet", commit)
	return source
}

// Each version takes each part in turn: inviter or joiner, admin or member, relay or client.
func TestReleasedBinariesSyncWithThese(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		old := t.TempDir()
		run(t, checkout(t, dir), "go", "build", "-o", old+string(filepath.Separator), "./cmd/...")
		t.Run("released first", func(t *testing.T) { meet(t, lab.New(t, old), lab.New(t, bin)) })
		t.Run("current first", func(t *testing.T) { meet(t, lab.New(t, bin), lab.New(t, old)) })
		if filepath.Base(dir) != "2.0.0" {
			t.Run("hand-overs", func(t *testing.T) { handOver(t, lab.New(t, old), lab.New(t, bin)) })
		} else {
			t.Run("clients", func(t *testing.T) { // later releases have these in their answers.json
				for name, use := range map[string]func(release) any{"tools": tools, "routes": routes} {
					want := decoded(t, use(release{t, lab.New(t, old), dir}))
					require.NotEmpty(t, want)
					holds(t, name, want, decoded(t, use(opened(t, dir))))
				}
			})
			t.Run("tokens", func(t *testing.T) { tokensWaitForAnUpgrade(t, lab.New(t, old), lab.New(t, bin)) })
			t.Run("upgraded agents", func(t *testing.T) { agentsUpgrade(t, old) })
			t.Run("upgraded team", func(t *testing.T) { teamUpgrades(t, old) })
		}
	})
}

func meet(t *testing.T, first, second *lab.Lab) {
	laptop, server := release{t: t, lab: first}.blank("laptop"), first.Machine("server")
	desktop, teammate := release{t: t, lab: second}.blank("desktop"), release{t: t, lab: second}.blank("teammate")

	forgotten := laptop.Add(doomed)
	desktop.Add(onWire)
	node := laptop.Node()
	laptop.Pair(desktop)
	desktop.Run("forget", forgotten)
	desktop.Run("sync")
	require.Contains(t, laptop.Run("list"), onWire)
	require.NotContains(t, laptop.Run("list"), doomed)

	laptop.Run("team", "create", team, "--as", "admin")
	laptop.Run("team", "share", team)
	laptop.Add(onLaptop)
	laptop.Run("mailbox", "add", server.Relay().Address, "--team", team)
	ticket := laptop.Ticket(team, "teammate")
	laptop.Run("sync")
	node.Stop()
	teammate.Run("team", "join", ticket)
	require.Contains(t, teammate.Run("list"), onLaptop)
	teammate.Add(onRelay)
	teammate.Run("sync")
	laptop.Run("sync")
	require.Contains(t, laptop.Run("list"), onRelay)
}

// Each version's hand-over reaches the other, over the wire.
func handOver(t *testing.T, old, current *lab.Lab) {
	laptop, desktop := release{t: t, lab: old}.blank("laptop"), release{t: t, lab: current}.blank("desktop")
	laptop.Node()
	desktop.Node()
	laptop.Pair(desktop)
	for _, pair := range [][2]*lab.Machine{{laptop, desktop}, {desktop, laptop}} {
		asked := "Move the cart to the " + pair[0].Name
		converse(pair[0], pair[0].Name, asked)
		pair[0].Run("sync")
		current.Await(pair[1].Name+" has the hand-over", func() bool { return strings.Contains(pair[1].Run("resume"), asked) })
	}
}

func tokensWaitForAnUpgrade(t *testing.T, old, current *lab.Lab) {
	blank := func(l *lab.Lab, name string) *lab.Machine { return release{t: t, lab: l}.blank(name) }
	admin, behind, late, job := blank(current, "admin"), blank(old, "behind"), blank(old, "late"), blank(current, "job")
	box := t.TempDir()
	admin.Run("team", "create", team, "--as", "admin")
	admin.Run("team", "share", team)
	admin.Run("mailbox", "add", box, "--team", team)
	behind.Run("team", "join", admin.Ticket(team, "behind"), "--mailbox", box)
	_, err := admin.Try("team", "token", team, "ci", "--can", "propose")
	require.ErrorContains(t, err, "may still run for behind.")

	upgraded := current.Machine("upgraded")
	upgraded.Env, upgraded.Dir = append(upgraded.Env, "HOME="+behind.Home, "USERPROFILE="+behind.Home), behind.Dir
	upgraded.Run("upgrade")
	job.Env = append(job.Env, "ENGRIM_TOKEN="+admin.Token(team, "ci", "propose"))

	// Someone who joins later with the release gets the job's proposal, and keeps its later records from a withdrawn token.
	late.Run("team", "join", admin.Ticket(team, "late"), "--mailbox", box)
	job.Add(onWire)
	for _, m := range []*lab.Machine{admin, job, late, admin, late} {
		m.Run("sync")
	}
	require.Contains(t, late.Run("inbox"), onWire)
	require.Contains(t, admin.Run("team", "remove", team, "ci", "--yes"), "may still run for late")
	late.Run("sync")
	late.Add(onRelay)
	late.Run("sync")
	admin.Run("sync")
	require.Contains(t, admin.Run("list"), onRelay)
	_, err = job.Try("sync")
	require.ErrorContains(t, err, "withdrawn")
	require.Empty(t, current.Grep(job.Home, onRelay))
}
