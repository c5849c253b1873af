package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"engrim/node"
)

// maxProblemsShown keeps a flood of bad entries from hiding the rest.
const maxProblemsShown = 10

func (a *app) statusCommands() []*cobra.Command {
	report := func(use, short string, show func(node.SyncStatus) error) *cobra.Command {
		cmd := a.onNode(&cobra.Command{Use: use, Short: short, Example: "  engrim " + use + " --json"}, func(n *node.Node, _ []string) error {
			status, err := n.SyncStatus()
			if err != nil {
				return err
			}
			return show(status)
		})
		a.jsonFlag(cmd)
		return cmd
	}
	return []*cobra.Command{
		report("status", "Say whether this machine is in sync, and if not, why", a.printStatus),
		report("devices", "List your paired machines", a.printDevices),
	}
}

func (a *app) printStatus(s node.SyncStatus) error {
	if a.json {
		return a.printJSON(s)
	}
	switch {
	case !s.Paired:
		a.printf("%s Run `engrim pair` here and on another machine to share this memory.\n", a.paint(bold, "Not paired."))
	case s.InSync && !slices.ContainsFunc(s.Spaces, func(space node.SpaceStatus) bool { return len(space.Peers) > 0 }):
		a.printf("%s No other machine or mailbox shares this memory; add one with `engrim pair`, `team invite` or `mailbox add`.\n",
			a.paint(bold, "Nobody to sync with."))
	case s.InSync:
		a.printf("%s\n", a.paint(green, "In sync."))
	default:
		a.printf("%s\n", a.paint(yellow, "Not in sync."))
	}
	running := "the node is not running"
	if s.Node != nil {
		running = fmt.Sprintf("the node is running (process %d)", s.Node.PID)
		if len(s.Node.Addrs) > 0 {
			running += " at " + s.Node.Addrs[0]
		}
	}
	a.printf("This is %s (%.8s); %s.\n", s.Device, s.DeviceID, running)
	for _, problem := range s.Problems {
		a.printf("%s %s\n", a.paint(yellow, "!"), oneLine(problem))
	}
	if !s.Paired {
		return nil
	}

	for _, space := range s.Spaces {
		a.printf("\n%s: %d entries, digest %.12s\n", a.paint(bold, oneLine(space.Name)), space.Entries, space.Digest)
		if space.Trouble != "" {
			a.printf("  %s %s\n", a.paint(red, "!"), oneLine(space.Trouble))
		}
		width := 0
		for _, p := range space.Peers {
			width = max(width, len([]rune(p.Name)))
		}
		for _, p := range space.Peers {
			a.printf("  %-*s  %s\n", width, oneLine(p.Name), a.standing(p))
			if problem := cmp.Or(p.Error, p.Note); problem != "" {
				a.printf("  %-*s  %s\n", width, "", oneLine(problem))
			}
		}
		for _, p := range space.Problems[:min(len(space.Problems), maxProblemsShown)] {
			a.printf("  %s entry %s from %s is not applied: %s\n", a.paint(red, "!"), p.Entry, cmp.Or(p.Signer, "an unknown signer"), oneLine(p.Reason))
		}
		if more := len(space.Problems) - maxProblemsShown; more > 0 {
			a.printf("    and %d more, which `engrim status --json` lists\n", more)
		}
		if space.SetAside > 0 {
			a.printf("  %d entries from a removed device are set aside; `engrim aside` lists them\n", space.SetAside)
		}
	}
	return nil
}

func (a *app) standing(p node.PeerStatus) string {
	var parts []string
	switch {
	case p.InSync:
		parts = append(parts, a.paint(green, "in sync"))
	case p.LastSync != nil:
		parts = append(parts, a.paint(yellow, "differs"))
	}
	if parts = append(parts, lastSync(p)); p.Route != "" {
		parts = append(parts, p.Route)
	}
	return strings.Join(parts, ", ")
}

func lastSync(p node.PeerStatus) string {
	if p.LastSync == nil && p.Kind == node.PeerMailbox {
		return "not synced yet"
	} else if p.LastSync == nil {
		return "never synced directly"
	}
	switch age := time.Since(*p.LastSync); {
	case age < time.Minute:
		return "synced just now"
	case age < 2*time.Hour:
		return fmt.Sprintf("synced %d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("synced %d hours ago", age/time.Hour)
	default:
		return fmt.Sprintf("synced %d days ago", age/(24*time.Hour))
	}
}

func (a *app) printDevices(s node.SyncStatus) error {
	type device struct {
		Name     string     `json:"name"`
		ID       string     `json:"id"`
		Self     bool       `json:"self"`
		LastSync *time.Time `json:"last_sync"`
	}
	devices := []device{{Name: s.Device, ID: s.DeviceID, Self: true}}
	peers := slices.DeleteFunc(s.Spaces[0].Peers, func(p node.PeerStatus) bool { return p.Kind != node.PeerDevice })
	for _, p := range peers {
		devices = append(devices, device{Name: p.Name, ID: p.DeviceID, LastSync: p.LastSync})
	}
	if a.json {
		return a.printJSON(devices)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\t%.8s\tthis machine\n", s.Device, s.DeviceID)
	for _, p := range peers {
		fmt.Fprintf(table, "%s\t%.8s\t%s\n", p.Name, p.DeviceID, lastSync(p))
	}
	if err := table.Flush(); err != nil || len(peers) > 0 {
		return err
	}
	a.notef("no other machine is paired; `engrim pair` adds one")
	return nil
}
