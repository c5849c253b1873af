package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/hosts/ingest"
	"engrim/node"
	"engrim/node/transfer"
)

func (a *app) exportCommand() *cobra.Command {
	export := &cobra.Command{
		Use:     "export",
		Short:   "Write the records out, as JSON Lines or Markdown",
		Long:    "Print this project's records, whatever their status, as JSON Lines. With --markdown, keep a file for each\nin a folder instead, to review in Git. import reads both back, with any edits made to the files.",
		Example: "  engrim export --all > memory.jsonl\n  engrim export --markdown docs/memory",
	}
	all := export.Flags().Bool("all", false, "every project's, and the global records")
	dir := export.Flags().String("markdown", "", "write a file for each record to this `folder`")
	return a.inProject(export, func(n *node.Node, p node.Project, _ []string) error {
		if *dir == "" {
			return n.Transfer.Export(a.stdout, namesOrAll(p, *all))
		}
		done, err := n.Transfer.ExportMarkdown(*dir, namesOrAll(p, *all))
		if err == nil || done != (transfer.Exported{}) {
			a.printf("wrote %s, left %d unchanged, removed %d -> %s\n", english.Plural(done.Written, "file", ""), done.Unchanged, done.Removed, *dir)
		}
		if done.Private > 0 {
			a.printf("left out %s that %s private, global or about you; `engrim export` prints %s too\n", english.Plural(done.Private, "record", ""), english.PluralWord(done.Private, "is", "are"), english.PluralWord(done.Private, "it", "them"))
		}
		return err
	})
}

func excludePattern(expr string) (*regexp.Regexp, error) {
	if expr == "" {
		return nil, nil
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	return re, nil
}

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH",
		Short: "Add records from documents, JSON Lines, Engram or CodeRouter",
		Long: `Add a record for each note or decision record in PATH (Markdown, reStructuredText, AsciiDoc), for each
section of a long rules file, or for each line of a JSON Lines file ("-" is standard input).
A line needs "summary" and may have type, detail, tags, status, ts, source and uid. With --log each line is a
turn of a conversation: id, session, ts, role, content. An Engram folder and CodeRouter's state folder are recognised
by their files. Importing again adds only what is new, and follows the edits and moves of documents.`,
		Example: "  engrim import docs/decisions\n  engrim import memory.jsonl\n  engrim import --log chat.jsonl\n  engrim import .agents/.engram\n  engrim import ~/.coderouter",
		Args:    cobra.ExactArgs(1),
	}
	exclude := cmd.Flags().String("exclude", "", "pass over documents whose name matches this `regexp`")
	verbose := cmd.Flags().Bool("verbose", false, "name every file that is passed over, however many")
	asLog := cmd.Flags().Bool("log", false, "read the turns of conversations instead of records")
	return a.inProject(cmd, func(n *node.Node, p node.Project, args []string) error {
		pattern, err := excludePattern(*exclude)
		if err != nil {
			return err
		}
		done, err := n.Transfer.ImportPath(p, args[0], a.stdin, transfer.ImportOptions{Exclude: pattern, Force: cmd.Flags().Changed("project"), Log: *asLog})
		what := english.Plural(done.Added, "record", "")
		if *asLog {
			what = english.Plural(done.Added, "turn", "")
		}
		if err == nil || done.Added+done.Skipped+done.Updated+done.Retired > 0 {
			if done.Turns > 0 {
				what += " and " + english.Plural(done.Turns, "turn", "")
			}
			if done.Updated > 0 {
				what += fmt.Sprintf(", updated %d", done.Updated)
			}
			if done.Retired > 0 {
				what += fmt.Sprintf(", retired %d", done.Retired)
			}
			a.printf("imported %s, skipped %d -> project=%s\n", what, done.Skipped, oneLine(cmp.Or(strings.Join(done.Projects, ", "), p.Name)))
			if done.Shared > 0 {
				a.printf("%d went to the project's team\n", done.Shared)
			}
			if done.Personal > 0 {
				a.printf("%s personal, not shared; `engrim share ID` gives one to the team, and `engrim team share TEAM --existing` all that may go\n", english.Plural(done.Personal, "stays", "stay"))
			}
			if done.Waiting > 0 {
				a.notef("%s for a person's approval: engrim inbox", english.Plural(done.Waiting, "waits", "wait"))
			}
			a.noteMasked(done.Masked)
		}
		a.noteAccount(done.Account, *verbose)
		return err
	})
}

// noteAccount names what was passed over, by reason, and what was not understood.
func (a *app) noteAccount(account transfer.Account, all bool) {
	const most = 20
	names := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(account.PassedOver)) {
		names[account.PassedOver[name]] = append(names[account.PassedOver[name]], name)
	}
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		shown, more := names[reason], ""
		if !all && len(shown) > most {
			shown, more = shown[:most], fmt.Sprintf(" and %d more (--verbose names them)", len(shown)-most)
		}
		a.notef("passed over %d (%s): %s%s", len(names[reason]), oneLine(reason), oneLine(strings.Join(shown, ", ")), more)
	}
	for _, remark := range account.Remarks {
		a.notef("%s", oneLine(remark))
	}
}

// mirrorOptions holds the flags of sync's other job, mirroring Markdown.
type mirrorOptions struct {
	transfer.MarkdownOptions
	claude, force, verbose bool
	exclude                string
}

func (a *app) mirrorFlags(cmd *cobra.Command) *mirrorOptions {
	m := new(mirrorOptions)
	f := cmd.Flags()
	f.BoolVar(&m.claude, "claude", false, "mirror Claude Code's memory folder for this project, as its hooks do")
	f.BoolVar(&m.force, "force", false, "with --claude: also if it is unchanged, or may be another folder's")
	f.StringVar(&m.Hub, "hub", "MEMORY.md", "the `file` whose sections become records")
	f.StringVar(&m.exclude, "exclude", "", "pass over files whose name matches this `regexp`")
	f.BoolVar(&m.DryRun, "dry-run", false, "only count what mirroring would do")
	f.BoolVar(&m.NoPrune, "no-prune", false, "keep the records of files that are gone")
	f.BoolVar(&m.verbose, "verbose", false, "list each change, and every file that is passed over")
	a.projectFlag(cmd)
	return m
}

// wanted reports whether the command line is about Markdown rather than machines.
func (m *mirrorOptions) wanted(args []string) bool {
	return len(args) > 0 || m.claude || m.DryRun || m.NoPrune || m.exclude != ""
}

func (a *app) mirror(m *mirrorOptions, args []string) error {
	if m.claude { // older settings run this as a hook
		a.wait = 300 * time.Millisecond
	}
	n, p, err := a.project()
	if err != nil {
		return err
	}
	if m.Exclude, err = excludePattern(m.exclude); err != nil {
		return err
	}
	var done transfer.Mirrored
	switch {
	case len(args) > 0:
		done, err = n.Transfer.MirrorMarkdown(p, args[0], m.MarkdownOptions)
	case m.claude:
		var ran bool
		cwd, _ := os.Getwd()

		if done, ran, err = ingest.ClaudeNotes(n, p, cwd, m.MarkdownOptions, m.force); err == nil && !ran {
			a.printf("nothing to mirror: there is no memory folder, it has not changed, or another folder's notes may be in it (--force reads it anyway)\n")
			return nil
		}
	default:
		return errors.New("that flag is for mirroring Markdown; give a folder, or --claude")
	}
	defer a.noteAccount(done.Account, m.verbose)
	if err != nil && len(done.Added)+len(done.Updated)+done.Skipped == 0 {
		return err
	}
	a.printf("%s: +%d add, ~%d update, %d retire, %d skip -> project=%s\n",
		did(m.DryRun, "synced", "sync"), len(done.Added), len(done.Updated), len(done.Retired), done.Skipped, oneLine(p.Name))
	if m.verbose {
		a.printChanges(done.Added, done.Updated, done.Retired)
	}
	if done.Waiting > 0 {
		a.notef("%s for a person's approval: engrim inbox", english.Plural(done.Waiting, "waits", "wait"))
	}
	a.noteMasked(done.Masked)
	return err
}

// printChanges lists the summaries of what was added, changed and retired, in that order.
func (a *app) printChanges(kinds ...[]string) {
	for i, summaries := range kinds {
		for _, summary := range summaries {
			a.printf("  %c %s\n", "+~-"[i], clip(summary, 100))
		}
	}
}
