package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/journal"
)

func (a *app) printTurn(ts, role, text string) {
	a.printf("  %s [%-9s] %s\n", a.paint(dim, minute(ts)), oneLine(role), text)
}

func (a *app) logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs",
		Short:   "Read or search the log of conversations",
		Example: "  engrim logs -k 5\n  engrim logs -q \"why did we drop redis\" --rank\n  engrim logs --events --exact -q \"connection refused\"",
	}
	query := cmd.Flags().StringP("query", "q", "", "only turns that hold any of these `words`")
	limit := cmd.Flags().IntP("limit", "k", 20, "at most `N` turns or events")
	rank := cmd.Flags().Bool("rank", false, "the best matches for -q, instead of the newest")
	exact := cmd.Flags().Bool("exact", false, "take -q as one phrase, word for word")
	events := cmd.Flags().Bool("events", false, "also tool calls, edits, results and other events, with the ids that records cite")
	ids := cmd.Flags().Bool("ids", false, "with the ids of the turns and their conversations, which prune takes")
	kinds := cmd.Flags().StringSlice("kind", nil, "only events of these `kinds`")
	session := cmd.Flags().String("session", "", "only the conversation with this `id`")
	complete(cmd, "kind", []string{journal.KindTurn, journal.KindToolCall, journal.KindFileEdit, journal.KindToolResult, journal.KindCommit})
	for _, name := range []string{"exact", "kind", "session"} {
		cmd.MarkFlagsMutuallyExclusive("rank", name)
	}
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) error {
		filter := journal.Filter{Projects: p.Names, AnyOf: strings.Fields(*query), Session: *session, Kinds: *kinds, AnyKind: *events && *kinds == nil, NoCommits: *kinds == nil}
		if *exact {
			filter.AnyOf, filter.AllOf = nil, []string{*query}
		}
		var turns []journal.EventObject
		var err error
		ranked := *rank && len(filter.AnyOf) > 0
		if ranked {
			turns, err = n.Journal.Rank(p, *query, *limit)
		} else {
			turns, err = n.Journal.Search(filter, *limit)
		}
		total, problem := n.Journal.Count(filter)
		if err = cmp.Or(err, problem); err != nil {
			return err
		}
		if *events || *ids || *kinds != nil {
			return a.printEvents(p, turns, total, filter, ranked, *ids)
		}
		if a.json {
			return a.printTurnsJSON(turns, *rank)
		}
		a.printf("== %d of %s · project=%s ==\n", len(turns), english.Plural(total, "logged turn", ""), oneLine(p.Name))
		if !ranked {
			slices.Reverse(turns)
		}
		for _, t := range turns {
			a.printTurn(t.TS, t.Role, gist(t.Content, 100))
		}
		return nil
	})
}

func (a *app) printTurnsJSON(turns []journal.EventObject, withIDs bool) error {
	objects := make([]map[string]string, len(turns))
	for i, t := range turns {
		objects[i] = map[string]string{"ts": t.TS, "role": t.Role, "content": t.Content}
		if withIDs {
			objects[i]["id"], objects[i]["session"] = t.ID, t.Session
		}
	}
	return a.printJSON(objects)
}

func (a *app) reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "review",
		Short:   "Find decisions in the latest turns that no record holds",
		Example: "  engrim review            before you clear a conversation",
	}
	strict := cmd.Flags().Bool("strict", false, "exit with 2 if there are any (default $ENGRIM_STRICT)")
	aliasFlag(cmd, "gate", "strict")
	return verb(a, cmd, node.Review{Turns: journal.DefaultReviewed}, "", (*node.Node).Review, func(_ node.Review, r journal.Review) (err error) {
		if a.json {
			err = a.printJSON(r)
		} else {
			a.printf("review · project=%s\n", oneLine(r.Project))
			a.printf("  %d of %s read, %s\n  %s\n", r.Scanned, english.Plural(r.Turns, "logged turn", ""), english.Plural(r.Active, "active record", ""), r.Message)
			for _, m := range r.Uncaptured {
				a.printf("  · [%s] %s\n", minute(m.TS), oneLine(m.Text))
			}
		}
		if r.Count > 0 && (*strict || strictByEnv()) {
			return exitError{2, errors.New(r.Message)}
		}
		return err
	})
}

// printEvents is `logs` for every kind of event. Each line starts with the id that a record can cite.
func (a *app) printEvents(p node.Project, events []journal.EventObject, total int, filter journal.Filter, ranked, sessions bool) error {
	if a.json {
		return a.printJSON(events)
	}
	a.printf("== %d of %s · project=%s ==\n", len(events), english.Plural(total, "event", ""), oneLine(p.Name))
	if !ranked {
		slices.Reverse(events)
	}
	for i, e := range events {
		if sessions && (i == 0 || e.Session != events[i-1].Session) {
			a.printf("conversation %s\n", oneLine(cmp.Or(e.Session, "(none)")))
		}
		a.printf("  %s %s [%s] %s\n", e.UID[:12], a.paint(dim, minute(e.TS)), eventLabel(e),
			clip(around(e.Content, slices.Concat(filter.AllOf, filter.AnyOf)), 100))
	}
	return nil
}

func eventLabel(e journal.EventObject) string {
	label := e.Kind
	if e.Kind == journal.KindTurn {
		label = e.Role
	}
	if e.Outside {
		label += ", outside"
	}
	return oneLine(label)
}

// around returns text from a little before the first of the words that it holds.
func around(text string, words []string) string {
	const lead = 30
	for _, word := range words {
		if at := strings.Index(strings.ToLower(text), strings.ToLower(word)); at > 2*lead && at < len(text) {
			return "…" + strings.ToValidUTF8(text[at-lead:], "")
		} else if at >= 0 {
			break
		}
	}
	return text
}
