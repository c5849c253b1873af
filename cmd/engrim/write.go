package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/store"
)

func (a *app) writeCommands() []*cobra.Command {
	return []*cobra.Command{a.addCommand(), a.editCommand(), a.supersedeCommand(), a.archiveCommand(), a.retireCommand(), a.forgetCommand()}
}

// knownAgents lists what --origin-agent takes.
var knownAgents = []string{"antigravity", "claude-code", "cline", "codex", "copilot", "cursor", "gemini-cli", "hermes", "opencode", "windsurf", "cli", "user"}

// draftFlags adds the flags that describe a new record, and returns what reads them.
func (a *app) draftFlags(cmd *cobra.Command) func() (node.Draft, error) {
	var d node.Draft
	var tags, links, at, expires string
	f := cmd.Flags()
	f.StringVarP(&d.Type, "type", "t", "", strings.Join(node.Types(), ", "))
	f.StringVarP(&d.Summary, "summary", "s", "", "what to remember, in one line")
	f.StringVarP(&d.Detail, "detail", "d", "", "the reasons and particulars")
	f.StringVar(&d.Status, "status", store.Active, strings.Join(node.Statuses(), ", "))
	f.StringVar(&tags, "tags", "", "comma-separated `tags`")
	f.StringVar(&links, "links", "", "comma-separated `links`")
	f.StringVar(&d.Source, "source", "", "where it comes from")
	f.BoolVarP(&d.Global, "global", "g", false, "for every project")
	f.StringVar(&d.Agent, "origin-agent", "", "the `host` that writes it (default $ENGRIM_ORIGIN_AGENT, or cli)")
	f.StringVar(&d.Supersedes, "supersedes", "", "the `ID` of the record that this one replaces")
	f.StringVar(&at, "at", "", "the `time` when it became true (default now)")
	f.BoolVar(&d.Private, "private", false, "keep it out of the project's team")
	f.BoolVar(&d.Pin, "pin", false, "keep it in every start pack")
	f.StringVar(&d.Topic, "topic", "", "its `subject`; it replaces the project's earlier record on that subject")
	f.StringVar(&expires, "expires", "", "the `time` when it stops being true, such as 30d or friday")
	f.StringSliceVar(&d.Related, "relates", nil, "link it to a record: `ID`, or RELATION:ID such as depends-on:12")
	f.StringSliceVar(&d.Evidence, "evidence", nil, "the `events` that it came from, as logs --events names them")
	aliasFlag(cmd, "reason", "detail") // of a rejected approach
	aliasFlag(cmd, "agent", "origin-agent")
	complete(cmd, "type", node.Types())
	complete(cmd, "status", node.Statuses())
	complete(cmd, "origin-agent", knownAgents)
	_, _ = cmd.MarkFlagRequired("type"), cmd.MarkFlagRequired("summary")

	return func() (_ node.Draft, err error) {
		if d.Agent != "" && !slices.Contains(knownAgents, node.AgentName(d.Agent)) {
			return d, usage("unknown agent %q; use one of %s", d.Agent, strings.Join(knownAgents, ", "))
		}
		d.Agent = cmp.Or(d.Agent, os.Getenv("ENGRIM_ORIGIN_AGENT"), "cli")
		d.Tags, d.Links = node.SplitList(tags), node.SplitList(links)
		if at != "" {
			if d.At, err = parseAt(at); err != nil {
				return d, err
			}
		}
		if d.Evidence, err = a.node.Cite(d.Evidence); err != nil {
			return d, err
		}
		d.Expires, err = node.ParseExpiry(expires, time.Now())
		return d, err
	}
}

func parseAt(text string) (time.Time, error) {
	span, err := node.ParsePast(text, time.Now())
	return span.First, err
}

// unattended reports that no person is at the keyboard, as when an agent runs the command.
func (a *app) unattended() bool { return !isTerminal(a.stdin) && !isTerminal(a.stdout) }

func (a *app) addCommand() *cobra.Command {
	return a.draftCommand(&cobra.Command{
		Use:   "add -t TYPE -s SUMMARY",
		Short: "Remember a decision, fact or preference",
		Example: `  engrim add -t decision -s "Orders live in Postgres" -d "We need partial indexes." --tags db
  engrim add -t fact -s "CI runs on Buildkite" --supersedes 12
  engrim add -t fact -s "Staging is frozen" --topic staging --expires friday
  engrim add -t rejected -s "Caching sessions in Redis" -d "Failover lost logins."
  engrim add -t user -s "Prefers short commit messages" --global`,
	}, false)
}

// draftCommand makes cmd write the record that its flags describe.
func (a *app) draftCommand(cmd *cobra.Command, propose bool) *cobra.Command {
	draft := a.draftFlags(cmd)
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) error {
		d, err := draft()
		if err != nil {
			return err
		}
		d.Pending, d.ByAgent = propose, a.unattended() && d.Agent != "user"
		w, err := n.Add(p, d)
		if err != nil {
			return err
		}
		a.noteMasked(w.Masked)
		// The record is stored, so a failure to advise must not look like a failure to add.
		hints, _ := n.Hints(p, w.Record)
		defer a.advise(n, w.Record, hints)
		if a.json {
			objects, err := n.Objects(w.Record)
			if err != nil {
				return err
			}
			return a.printJSON(struct {
				node.Object
				Hints []node.Hint `json:"hints,omitempty"`
			}{objects[0], hints})
		}
		where := p.Name
		if w.Project == store.Global {
			where = "global (every project)"
		}
		a.printf("+ #%d [%s] %s\n  %s\n", w.ID, w.Type, oneLine(where+destination(n, p, w.Record)), oneLine(w.Summary))
		return nil
	})
}

// advise tells the writer of r what became of it, and of the records around it.
func (a *app) advise(n *node.Node, r store.Record, hints []node.Hint) {
	for _, h := range hints {
		switch other := fmt.Sprintf("#%d (%s)", h.ID, clip(h.Summary, 100)); h.Kind {
		case node.Replaced:
			a.notef("it replaces %s", other)
		case node.Duplicate:
			a.notef("it looks like a duplicate of %s; if so: engrim forget %d", other, r.ID)
		case node.Replaces:
			a.notef("it seems to replace %s; if so: engrim supersede --id %d", other, h.ID)
		case node.Revives:
			a.notef("it seems to adopt the rejected approach %s; if that is meant: engrim supersede --id %d", other, h.ID)
		}
	}
	if r.Displaced {
		a.notef("a later record holds the topic %s, so this one is kept as history", oneLine(r.Topic))
	}
	if r.Type == store.Rejected && r.Detail == "" {
		a.notef("say why it was rejected, so that agents can tell when that no longer holds: engrim edit %d -d REASON", r.ID)
	}
	if p, err := n.Proposal(fmt.Sprint(r.ID)); err == nil {
		a.notef("it waits for a person's approval: engrim inbox")
		_ = n.MarkShown(p) // without the mark, approve takes the text as it then stands
	}
}

// printChanged prints a record after an edit.
func (a *app) printChanged(w node.Written) error {
	a.noteMasked(w.Masked)
	if w.Waiting {
		a.notef("a change to #%d waits for a person's approval: engrim inbox", w.ID)
	}
	if a.json {
		return a.printObject(w.Record)
	}
	a.printRecord(w.Record, false)
	return nil
}

func (a *app) archiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "archive ID --reason TEXT",
		Short:   "Take a record out of use, and say why",
		Long:    "Take a record out of use. It keeps its history and the reason; `supersede --id ID --status active` brings it back.",
		Example: `  engrim archive 12 --reason "The billing service was shut down"`,
		Args:    cobra.ExactArgs(1),
	}
	reason := cmd.Flags().String("reason", "", "why it no longer applies")
	_ = cmd.MarkFlagRequired("reason")
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, _ node.Project, args []string) error {
		w, err := n.Archive(args[0], *reason, a.unattended())
		if err != nil {
			return err
		}
		return a.printChanged(w)
	})
}

func (a *app) editCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit ID",
		Short:   "Change some fields of a record",
		Long:    "Change the given fields of a record and leave the others. Earlier versions stay in its history.",
		Example: "  engrim edit 12 -s \"Orders live in Postgres 17\"\n  engrim edit c41e07b2 --tags db,orders --pin=false",
		Args:    cobra.ExactArgs(1),
	}
	f := cmd.Flags()
	summary, detail := f.StringP("summary", "s", "", "the new summary"), f.StringP("detail", "d", "", "the new detail")
	kind := f.StringP("type", "t", "", strings.Join(node.Types(), ", "))
	status := f.String("status", "", strings.Join(node.Statuses(), ", "))
	tags, links := f.String("tags", "", "the whole new list of `tags`"), f.String("links", "", "the whole new list of `links`")
	pin := f.Bool("pin", false, "keep it in every start pack")
	topic := f.String("topic", "", "its new `subject`; empty for none")
	at, expires := f.String("at", "", "the `time` when it became true"), f.String("expires", "", "the `time` when it stops being true, or never")
	related := f.StringSlice("relates", nil, "add a link to a record: `ID`, or RELATION:ID")
	complete(cmd, "type", node.Types())
	complete(cmd, "status", node.Statuses())
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, _ node.Project, args []string) error {
		c := node.Change{
			Summary: given(cmd, "summary", *summary), Detail: given(cmd, "detail", *detail),
			Type: given(cmd, "type", *kind), Status: given(cmd, "status", *status), Pin: given(cmd, "pin", *pin),
			Tags: given(cmd, "tags", node.SplitList(*tags)), Links: given(cmd, "links", node.SplitList(*links)),
			Topic: given(cmd, "topic", *topic), Related: given(cmd, "relates", *related),
			At: given(cmd, "at", time.Time{}), Expires: given(cmd, "expires", time.Time{}),
		}
		var err error
		if c.At != nil {
			*c.At, err = parseAt(*at)
		}
		if c.Expires != nil && err == nil {
			*c.Expires, err = node.ParseExpiry(*expires, time.Now())
		}
		if err != nil {
			return err
		}
		if c == (node.Change{}) {
			return usage("nothing to change; give -s, -d, -t, --tags, --links, --status, --pin, --topic, --at, --expires or --relates")
		}
		c.ByAgent = a.unattended()
		w, err := n.Edit(args[0], c)
		if err != nil {
			return err
		}
		return a.printChanged(w)
	})
}

func (a *app) supersedeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "supersede --id ID",
		Short:   "Mark a record as no longer true, or as done",
		Example: "  engrim supersede --id 12\n  engrim supersede --id 12 --status active    bring it back",
		Args:    cobra.MaximumNArgs(1),
	}
	id := cmd.Flags().String("id", "", "the record's `ID`")
	status := cmd.Flags().String("status", node.Superseded, strings.Join(node.Statuses(), ", "))
	complete(cmd, "status", node.Statuses())
	return a.onNode(cmd, func(n *node.Node, args []string) error {
		if (*id == "") == (len(args) == 0) {
			return usage("name one record, with --id")
		}
		w, err := n.Edit(*id+strings.Join(args, ""), node.Change{Status: status, ByAgent: a.unattended()})
		if err == nil && w.Waiting && !strings.EqualFold(w.Status, *status) {
			return a.printChanged(w)
		} else if err == nil {
			a.printf("updated 1 row(s): #%d -> %s\n", w.ID, w.Status)
		}
		return err
	})
}

func (a *app) retireCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "retire", Short: "Mark the active resume pointers as done", Example: "  engrim retire --dry-run"}
	all := cmd.Flags().Bool("all", false, "in every project")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show them")
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) error {
		pointers, err := n.Retire(namesOrAll(p, *all), *dryRun)
		if err != nil {
			return err
		}
		var project *string
		if !*all {
			project = &p.Name
		}
		if a.json {
			objects, err := n.Objects(pointers...)
			if err != nil {
				return err
			}
			return a.printJSON(map[string]any{"retired": len(pointers), "dry_run": *dryRun, "project": project, "pointers": objects})
		}
		a.printf("%s %d resume-pointer(s) · project=%s\n", did(*dryRun, "retired", "retire"), len(pointers), projectLabel(p, *all))
		for _, r := range pointers {
			a.printRecord(r, false)
		}
		return nil
	})
}

// did words a result for a real run or a dry one.
func did(dryRun bool, past, verb string) string {
	if dryRun {
		return "would " + verb
	}
	return past
}

func projectLabel(p node.Project, all bool) string {
	if all {
		return "all"
	}
	return oneLine(p.Name)
}

func (a *app) forgetCommand() *cobra.Command {
	return a.inProject(&cobra.Command{
		Use:     "forget ID",
		Short:   "Erase a record for good, on every machine",
		Long:    "Erase a record and its history, here and on every machine that has it. This cannot be undone.\nFor a record that is merely out of date, use supersede.",
		Example: "  engrim forget 12",
		Args:    cobra.ExactArgs(1),
	}, func(n *node.Node, _ node.Project, args []string) error {
		f, err := n.Forget(args[0])
		if err != nil {
			return err
		}
		a.printf("forgot #%d (%s)\n", f.ID, f.UID.Short())
		if f.Unscrubbed {
			a.notef("another program is reading the store, so the text stays in its files until the next write")
		}
		if f.Turns > 0 {
			a.notef("%d turn(s) of the transcript log quote it; `engrim prune` deletes turns", f.Turns)
		}
		for _, backup := range f.Backups {
			a.notef("the backup %s still holds it; delete that file when you no longer need it", backup)
		}
		return nil
	})
}
