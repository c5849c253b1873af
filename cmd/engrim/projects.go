package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/brief"
	"engrim/node/config"
	"engrim/node/inert"
	"engrim/node/journal"
	"engrim/node/project"
)

func (a *app) projectsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "projects", Short: "List every project", Example: "  engrim projects"}
	a.jsonFlag(cmd)
	return a.onNode(cmd, func(n *node.Node, _ []string) error { return a.printProjects(n, nil) })
}

func (a *app) printProjects(n *node.Node, names []string) error {
	infos, err := n.Projects.List(names)
	if err != nil || a.json {
		return a.sayJSON(err, infos)
	}
	if len(infos) == 0 && names != nil {
		a.printf("(no records for project=%s)\n", oneLine(names[0]))
	} else if len(infos) == 0 {
		a.printf("(no projects yet)\n")
	}
	for _, p := range infos {
		a.printf("%4d (%d active)  last %s  %s\n", p.Records, p.Active, minute(p.Last), oneLine(p.Project))
	}
	return nil
}

func (a *app) projectCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "project", Short: "Show this folder's project, or link it to another", Example: "  engrim project\n  engrim project link shop"}
	global := cmd.Flags().BoolP("global", "g", false, "the global records")
	all := cmd.Flags().Bool("all", false, "every project")
	a.jsonFlag(cmd)
	a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) error {
		if *global {
			return a.printProjects(n, []string{project.Global})
		}
		if err := a.printProjects(n, namesOrAll(p, *all)); err != nil || *all {
			return err
		}
		return a.noteCapture(n, p)
	})
	cmd.MarkFlagsMutuallyExclusive("project", "global", "all")

	cmd.AddCommand(a.linkCommand(), a.unlinkCommand(), a.captureCommand())
	return cmd
}

func (a *app) captureCommand() *cobra.Command {
	return a.inProject(&cobra.Command{
		Use:   "capture [on|off]",
		Short: "Stop logging this project's conversations, or start again",
		Long: `While capture is off, nothing of this project's conversations is logged, on any of your machines,
and what was said meanwhile stays out afterwards. Records and commits are kept and told as before.`,
		Example:   "  engrim project capture off",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: []string{"on", "off"},
	}, func(n *node.Node, p node.Project, args []string) error {
		for _, arg := range args {
			on, err := config.ParseSwitch(arg)
			if err != nil {
				return usage("%v", err)
			}
			// The queue is emptied while capture is off.
			if on {
				a.flushQueue(n)
			}
			if err := n.Journal.SetCapture(p, on); err != nil {
				return err
			}
			a.flushQueue(n)
		}
		on, err := n.Journal.Capturing(p)
		logged, problem := n.Journal.Count(journal.Filter{Projects: p.Names})
		if err = cmp.Or(err, problem); err != nil {
			return err
		}
		a.printf("capture is %s · project=%s\n", onOff(on), oneLine(p.Name))
		if !on && logged > 0 {
			a.notef("the log keeps %s; `engrim prune --keep-days 0` deletes %s", english.Plural(logged, "earlier turn", ""), english.PluralWord(logged, "it", "them"))
		}
		return nil
	})
}

func onOff(on bool) string { return map[bool]string{true: "on", false: "off"}[on] }

// noteCapture says so if the conversations of p are not logged.
func (a *app) noteCapture(n *node.Node, p node.Project) error {
	on, err := n.Journal.Capturing(p)
	if !on && err == nil {
		a.notef("capture is off, so this project's conversations are not logged; `engrim project capture on` changes that")
	}
	return err
}

func (a *app) linkCommand() *cobra.Command {
	return a.onNode(&cobra.Command{
		Use:     "link NAME",
		Short:   "Tie this folder to a project",
		Long:    "Tie this folder, with the memory that it has, to the project NAME. The link also holds for\nyour other clones of the same repository, on all your machines.",
		Example: "  engrim project link github.com/acme/shop    in a fork of that repository",
		Args:    cobra.ExactArgs(1),
	}, func(n *node.Node, args []string) error {
		if strings.TrimSpace(args[0]) == "" {
			return usage("the project's name is empty")
		}
		p, err := n.Projects.Link("", args[0])
		if err != nil {
			return err
		}
		a.printf("%s is now project %s\n", oneLine(p.Folder), oneLine(p.Name))
		team, err := n.Projects.TeamOf(p)
		if team != "" {
			a.printf("Its new records go to the team %s; `engrim project unlink` undoes that.\n", team)
		}
		return err
	})
}

func (a *app) unlinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unlink",
		Short:   "Separate this folder from the project that it was linked to",
		Long:    "Undo this folder's link, or else separate it from the projects that a change of remote has joined it to,\non all your machines. Each record stays with the project that it was written for.",
		Example: "  engrim project unlink",
	}
	a.jsonFlag(cmd)
	return a.onNode(cmd, func(n *node.Node, _ []string) error {
		sides, err := n.Projects.Unlink("")
		if err != nil || a.json {
			return a.sayJSON(err, sides)
		} else if len(sides) == 1 {
			a.printf("This folder is project %s, and was joined to no other.\n", oneLine(sides[0].Project))
			return nil
		}
		a.printf("This folder is now project %s, on all your machines.\n", oneLine(sides[0].Project))
		for _, s := range sides {
			goes := "are personal"
			if s.Team != "" {
				goes = "go to the team " + s.Team
			}
			a.printf("  %s keeps %s; its new ones %s\n", oneLine(s.Project), english.Plural(s.Records, "active record", ""), goes)
		}
		if also := sides[0].Also; len(also) > 0 {
			a.printf("It still shares its memory with %s; run this again to separate them too.\n", oneLine(strings.Join(also, ", ")))
		}
		a.printf("To join them again: engrim project link %s\n", oneLine(inert.Word(sides[1].Project)))
		return nil
	})
}

func (a *app) statsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stats", Short: "Count the records, and what the pack saves", Example: "  engrim stats"}
	budget := cmd.Flags().IntP("budget", "b", brief.Usual().Budget, "the pack's size in `characters`")
	return a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) error {
		c, err := n.Census()
		if err != nil {
			return err
		}
		a.printf("total: %d\nby type:   %s\nby status: %s\n", c.Records, counts(c.ByType), counts(c.ByStatus))
		ask := node.UsualContext()
		ask.Project, ask.Budget, ask.Preview = a.projectName, *budget, true
		active, err1 := n.Recall(node.Recall{Limit: c.Records, Reading: ask.Reading})
		pack, err2 := n.Context(ask)
		if err := cmp.Or(err1, err2); err != nil || len(active.Records) == 0 {
			return err
		}
		characters := 0
		for _, r := range active.Records {
			characters += utf8.RuneCountInString(r.Summary + r.DetailText())
		}
		a.printf("project=%s\n  %s, in full: about %d tokens\n  the start pack, with %s: about %d tokens\n",
			oneLine(p.Name), english.Plural(len(active.Records), "active record", ""), characters/4, english.Plural(len(pack.Start.Records), "record", ""), pack.Start.Chars/4)
		return nil
	})
}

func counts(by map[string]int) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(by)) {
		parts = append(parts, fmt.Sprintf("%s=%d", oneLine(key), by[key]))
	}
	return strings.Join(parts, ", ")
}
