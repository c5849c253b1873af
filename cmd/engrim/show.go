package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/excerpt"
	"engrim/node/history"
	"engrim/node/journal"
	"engrim/node/record"
)

func (a *app) showCommand() *cobra.Command {
	return verb(a, &cobra.Command{
		Use:     "show ID",
		Short:   "Show one record, or a quoted passage, in full",
		Long:    "Show one record, whatever its status. ID is its number on this machine, or the start of its uid.\nThe id of a passage that was quoted from a conversation or a commit opens that passage.",
		Example: "  engrim show 12\n  engrim show c41e07b2 --json",
		Args:    cobra.ExactArgs(1),
	}, node.Show{}, "id", (*node.Node).Show, a.printDossier)
}

func (a *app) printDossier(_ node.Show, d node.Dossier) error {
	r := d.Record
	switch {
	case d.Passage != nil && a.json:
		return a.printJSON(d.Passage)
	case d.Passage != nil:
		a.printPassage(*d.Passage, d.Passage.Turns)
		return nil
	case a.json:
		out := struct {
			record.Object
			Receipts *journal.Evidence `json:"receipts,omitempty"`
			History  []record.Version  `json:"history,omitempty"`
		}{Object: r, History: d.History}
		if len(r.Evidence) > 0 {
			out.Receipts = &d.Evidence
		}
		return a.printJSON(out)
	}
	a.printRecord(r, true)
	a.printf("\n")
	fields := slices.Concat([][2]string{{"uid", r.UID}, {"team", map[bool]string{true: r.Space}[r.InTeam]}, {"author", r.Author}}, facts(r), [][2]string{{"true until", minute(r.Until)}, {"true again", minute(r.Returns)}})
	for _, e := range d.Edges {
		fields = append(fields, [2]string{edgeLabel(e), fmt.Sprintf("#%d (%s) %s", e.Record.ID, e.Record.Short(), excerpt.Whole(e.Record.Summary, 1000))})
	}
	if r.Pending {
		fields = append(fields, [2]string{"approval", "it, or a change to it, waits; see `engrim inbox`"})
	}
	if d.Conflicted {
		fields = append(fields, [2]string{"conflict", "changed in two places at once; see `engrim conflicts`"})
	}
	for _, f := range fields {
		if f[1] != "" {
			a.printf("%s %s\n", a.paint(dim, fmt.Sprintf("%-13s", f[0])), oneLine(f[1]))
		}
	}
	a.printEvidence(d.Evidence)
	a.printVersions(d.History)
	return nil
}

func edgeLabel(e node.Edge) string {
	if !e.Incoming {
		return oneLine(e.Relation)
	}
	return cmp.Or(map[string]string{"supersedes": "superseded by", "overrides": "overridden by"}[e.Relation], "← "+oneLine(e.Relation))
}

// printEvidence says what stands behind a record, as it is now.
func (a *app) printEvidence(ev journal.Evidence) {
	verdict := "verified"
	if !ev.Verified {
		verdict = "unverified: " + ev.Reason
	}
	a.printf("%s %s\n", a.paint(dim, "evidence     "), verdict)
	for _, c := range ev.Citations {
		if e := c.Event; e != nil {
			a.printf("  %s %s [%s] via %s\n    %s\n", c.UID[:12], a.paint(dim, minute(e.TS)), eventLabel(*e), oneLine(cmp.Or(e.Source, "log")), gist(c.Quote, 400))
		} else {
			a.printf("  %s is not on this machine\n", clip(c.UID, 40))
		}
	}
}

func (a *app) printPassage(p history.Passage, said []history.Saying) {
	from := "conversation " + oneLine(p.Session) + " in " + oneLine(cmp.Or(p.Source, "the log"))
	if p.Source == "git" {
		from = fmt.Sprintf("commit %.8s", oneLine(p.Session))
	}
	if p.Branch != "" {
		from += " on " + oneLine(p.Branch)
	}
	a.printf("#%s %s  %s\n", p.Receipt, a.paint(dim, minute(p.Date)), from)
	for _, s := range said {
		a.printf("    %s %s\n", a.paint(dim, strings.TrimSpace(s.Event+" "+oneLine(s.By))+":"), strings.ReplaceAll(s.Text, "\n", "\n      "))
	}
}
