package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/crdt"
	"engrim/node"
	"engrim/node/status"
)

// maxProblemsShown keeps a flood of bad entries from hiding the rest.
const maxProblemsShown = 10

// statusCommand is one view of the status.
func (a *app) statusCommand(use, short string, show func(status.Report) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Example: "  engrim " + use + " --json"}
	a.jsonFlag(cmd)
	return a.onNode(cmd, func(n *node.Node, _ []string) error {
		status, err := n.SyncStatus()
		if err != nil {
			return err
		}
		off, err := n.Journal.NotCapturing()
		if len(off) > 0 && use == "status" {
			defer a.notef("capture is off for %s", oneLine(strings.Join(off, ", ")))
		}
		return cmp.Or(err, show(status))
	})
}

func (a *app) printStatus(s status.Report) error {
	if a.json {
		return a.printJSON(s)
	}
	a.printf("%s\n", a.headline(s))
	running := "the node, which syncs in the background, is not running"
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
	if s.Conflicts != nil {
		var ids []string
		for _, c := range s.Conflicts[:min(len(s.Conflicts), maxProblemsShown)] {
			ids = append(ids, fmt.Sprintf("#%d (%s)", c.ID, crdt.Short(c.UID)))
		}
		if len(ids) < len(s.Conflicts) {
			ids = append(ids, "…")
		}
		a.printf("%s %s lost an edit to one made elsewhere at the same time: %s; `engrim conflicts` shows both sides\n", a.paint(yellow, "!"), english.Plural(len(s.Conflicts), "record", ""), strings.Join(ids, ", "))
	}
	if !s.Paired {
		return nil
	}

	for _, space := range s.Spaces {
		a.printf("\n%s: %s, fingerprint %.12s\n", a.paint(bold, oneLine(space.Name)), english.Plural(space.Entries, "change", ""), space.Digest)
		if space.Trouble != "" {
			a.printf("  %s %s\n", a.paint(red, "!"), oneLine(space.Trouble))
		}
		peers := folded(space.Peers)
		width := 0
		for _, p := range peers {
			width = max(width, len([]rune(p.Name)))
		}
		for _, p := range peers {
			a.printf("  %-*s  %s\n", width, oneLine(p.Name), a.standing(p))
			if problem := cmp.Or(p.Error, p.Note); problem != "" {
				a.printf("  %-*s  %s\n", width, "", oneLine(problem))
			}
		}
		for _, p := range space.Problems[:min(len(space.Problems), maxProblemsShown)] {
			a.printf("  %s change %s from %s is not applied: %s\n", a.paint(red, "!"), p.Entry, cmp.Or(p.Signer, "an unknown signer"), oneLine(p.Reason))
		}
		if more := len(space.Problems) - maxProblemsShown; more > 0 {
			a.printf("    and %d more, which `engrim status --json` lists\n", more)
		}
		if space.SetAside > 0 {
			a.printf("  %s from a removed machine %s set aside; `engrim aside` lists %s\n", english.Plural(space.SetAside, "change", ""), english.PluralWord(space.SetAside, "is", "are"), english.PluralWord(space.SetAside, "it", "them"))
		}
	}
	return nil
}

// folded makes one row of those that would read alike, as a teammate's machines do until they are met.
func folded(peers []status.Peer) (rows []status.Peer) {
	counts := map[status.Peer]int{}
	for _, p := range peers {
		p.DeviceID = ""
		if counts[p]++; counts[p] == 1 {
			rows = append(rows, p)
		}
	}
	for i, p := range rows {
		if counts[p] > 1 {
			rows[i].Name += fmt.Sprintf(" (%d machines)", counts[p])
		}
	}
	return rows
}

// memoryOf words the name of a space.
func memoryOf(space string) string {
	if space == "personal" {
		return "your personal memory"
	}
	return "the team " + space
}

func (a *app) headline(s status.Report) string {
	verdict, who := s.Verdict()
	switch names := clip(english.WordSeries(who, "and"), 80); {
	case verdict == status.Unpaired:
		return a.paint(bold, "Not paired.") + " Run `engrim pair` here and on another machine to share this memory."
	case verdict == status.Alone:
		return a.paint(bold, "Nobody to sync with.") + " No other machine or mailbox shares this memory; add one with `engrim pair`, `team invite` or `mailbox add`."
	case verdict == status.InSync && len(who) > 0:
		return a.paint(green, "In sync, as far as is known.") + " Never synced directly with " + names + "."
	case verdict == status.Posted:
		return a.paint(green, "In sync with the mailbox.") + " Whether " + names + " fetched your changes from it is not known here."
	case verdict == status.InSync:
		return a.paint(green, "In sync.")
	case verdict == status.PassedOn:
		return a.paint(bold, "Your changes have been passed on.") + " Whether they have reached " + names + " is not known here; `engrim status` there shows the same fingerprint once they have."
	case verdict == status.Partly:
		return a.paint(yellow, "Partly in sync.") + " Your changes have been passed on, but " + names + " " + english.PluralWord(len(who), "differs", "differ") + " from this machine; run `engrim sync`."
	}
	line := a.paint(yellow, "Not in sync.")
	for _, why := range s.Why[:min(len(s.Why), maxProblemsShown)] {
		line += "\n- " + oneLine(why)
	}
	return line
}

func (a *app) standing(p status.Peer) string {
	var parts []string
	switch {
	case p.InSync:
		parts = append(parts, a.paint(green, "in sync"))
	case p.ViaMailbox:
		parts = append(parts, "through the mailbox")
	case p.Differs() && p.Kind == status.PeerMailbox:
		parts = append(parts, a.paint(yellow, "not in sync"))
	case p.OutOfTouch():
		parts = append(parts, "out of touch")
	case p.Differs():
		parts = append(parts, a.paint(yellow, "differs"))
	}
	if parts = append(parts, lastSync(p)); p.Route != "" {
		parts = append(parts, p.Route)
	}
	return strings.Join(parts, ", ")
}

func lastSync(p status.Peer) string {
	if p.LastSync == nil && p.Kind == status.PeerMailbox {
		return "not synced yet"
	} else if p.LastSync == nil {
		return "never synced directly"
	}
	synced := "synced"
	if p.ViaMailbox {
		synced = "synced directly"
	} else if p.Unsent > 0 {
		synced = "read"
	}
	switch age := time.Since(*p.LastSync); {
	case age < time.Minute:
		return synced + " just now"
	case age < 2*time.Hour:
		return fmt.Sprintf("%s %d min ago", synced, age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%s %d hours ago", synced, age/time.Hour)
	default:
		return fmt.Sprintf("%s %d days ago", synced, age/(24*time.Hour))
	}
}

func (a *app) printDevices(s status.Report) error {
	devices := s.Devices()
	if a.json {
		return a.printJSON(devices)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\t%.8s\tthis machine\n", oneLine(s.Device), s.DeviceID)
	for _, d := range devices[1:] {
		fmt.Fprintf(table, "%s\t%.8s\t%s\n", oneLine(d.Name), d.ID, lastSync(status.Peer{LastSync: d.LastSync}))
	}
	if err := table.Flush(); err != nil || len(devices) > 1 {
		return err
	}
	a.notef("no other machine is paired; `engrim pair` adds one")
	return nil
}
