package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/journal"
	"engrim/node/project"
)

func (a *app) consolidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "consolidate",
		Short: "Propose records from the logged conversations",
		Long: "Read the log's new turns, and propose records that cite them. Without a model it goes by how things are said,\n" +
			"as in \"remember that\" or \"we decided\". A model only proposes: what the turns do not bear out is refused.",
		Example: `  engrim consolidate --dry-run
  engrim consolidate --all --model qwen3:8b                on Ollama
  engrim consolidate --url http://127.0.0.1:8080/v1        on any OpenAI-compatible server`,
	}
	var c journal.Consolidation
	var given journal.ConsolidateSettings
	f := cmd.Flags()
	f.BoolVar(&c.DryRun, "dry-run", false, "only show what it finds")
	f.BoolVar(&c.Approve, "approve", false, "write records at once, instead of proposals")
	f.BoolVar(&c.Share, "share", false, "with --approve: give them to the project's team unread; otherwise they are private")
	f.BoolVar(&c.Again, "again", false, "also the turns that were read before")
	f.IntVarP(&c.Limit, "limit", "k", 0, "at most `N` turns of a project")
	every := f.Bool("all", false, "in every project")
	cues := f.Bool("cues", false, "use no model, even if one is configured")
	f.StringVar(&given.Model, "model", "", "the model's `name` (default: the setting consolidate.model)")
	f.StringVar(&given.URL, "url", "", "its `address` (default: the setting consolidate.url, or Ollama on this machine)")
	f.StringVar(&given.API, "api", "", "ollama or openai (default: by the address)")
	complete(cmd, "api", []string{"ollama", "openai"})
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) (err error) {
		if c.Limit < 0 {
			return usage("--limit cannot be negative")
		}
		if !*cues {
			if c.Settings, err = n.Journal.ChooseModel(given); err != nil {
				return err
			}
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
		defer stop()
		meter := a.newMeter()
		c.Progress = func(r journal.Consolidated) { meter.show("read %s", english.Plural(r.Read, "turn", "")) }
		var sum journal.Consolidated
		if *every = *every || a.projectName == "all"; *every {
			sum, err = n.Journal.ConsolidateAll(ctx, c)
		} else {
			sum, err = n.Journal.Consolidate(ctx, p, c)
		}
		if meter.end(); a.json {
			return cmp.Or(a.printJSON(sum), err)
		}
		if err == nil || sum.Read+len(sum.Findings) > 0 {
			a.printConsolidated(sum, c, projectLabel(p, *every), *every)
		}
		return err
	})
}

func (a *app) printConsolidated(r journal.Consolidated, c journal.Consolidation, where string, every bool) {
	count := map[string]int{}
	for _, f := range r.Findings {
		switch count[f.Verdict]++; f.Verdict {
		case journal.Known:
			if f.ID != 0 {
				a.printf("  #%d seems to be done; to close it: engrim supersede --id %[1]d --status done\n", f.ID)
			}
		case journal.Refused:
			a.printf("%s\n", a.paint(dim, fmt.Sprintf("  refused: %s (%s)", clip(f.Summary, 80), oneLine(f.Why))))
		default:
			line := fmt.Sprintf("[%s] %s", f.Op, oneLine(f.Summary))
			if f.ID != 0 {
				line = fmt.Sprintf("#%d %s", f.ID, line)
			}
			if f.Detail != "" {
				line += ": " + clip(f.Detail, 160)
			}
			if f.Replaces != "" {
				line += " · ends #" + f.Replaces
			}
			if f.Project == project.Global {
				line += " · global"
			} else if every {
				line += " · " + oneLine(f.Project)
			}
			if f.Private {
				line += " · private"
			} else if f.Destination != "" && f.Destination != "personal" {
				line += " · " + did(f.Verdict == journal.Proposed, "went", "go") + " to team " + oneLine(f.Destination)
			}
			a.printf("+ %s\n", line)
		}
	}
	a.printf("read %s · %s %d", english.Plural(r.Read, "turn", ""), did(c.DryRun, "proposed", "propose"), count[journal.Proposed])
	if c.Approve {
		a.printf(" · %s %d", did(c.DryRun, "approved", "approve"), count[journal.Approved])
	}
	a.printf(" · %d known · %d refused · project=%s\n", count[journal.Known], count[journal.Refused], where)
	if !c.DryRun && !c.Share && count[journal.Approved] > 0 {
		a.printf("Nobody has read what --approve wrote, so it is private; `engrim share ID` gives one to the project's team.\n")
	}
	if r.Withheld > 0 {
		a.printf("%s passed over, as another machine forgot a record that may have come from %s; --again reads %s.\n", english.Plural(r.Withheld, "turn was", "turns were"), english.PluralWord(r.Withheld, "it", "them"), english.PluralWord(r.Withheld, "it", "them"))
	}
	if !c.DryRun && (count[journal.Proposed] > 0 || c.Approve && r.Read == 0) {
		a.printf("`engrim inbox` has what waits for your approval.\n")
	}
}
