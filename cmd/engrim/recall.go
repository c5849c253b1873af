package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/record"
)

func (a *app) recallCommand() *cobra.Command {
	return a.recalling(&cobra.Command{
		Use:     "recall [-q] QUERY",
		Short:   "Find records, and what past conversations and commits settled",
		Example: "  engrim recall -q \"which database\"\n  engrim recall retries --include-stale --detail",
		Args:    cobra.ArbitraryArgs,
	}, node.UsualRecall(8))
}

func (a *app) listCommand() *cobra.Command {
	return a.recalling(&cobra.Command{Use: "list", Short: "List the newest records", Example: "  engrim list -t decision --detail"}, node.Recall{Limit: 20, Unapproved: true})
}

// runnersUp is how many of the matches past -k are shown as left out.
const runnersUp = 5

func (a *app) recalling(cmd *cobra.Command, defaults node.Recall) *cobra.Command {
	detail := cmd.Flags().Bool("detail", false, "print details too")
	withLog := cmd.Flags().Bool("log", false, "also search the log of conversations")
	explain := cmd.Flags().Bool("explain", false, "show each record's score, and the next best that were left out")
	return verb(a, cmd, defaults, "query", func(n *node.Node, req node.Recall) (node.Recalled, error) {
		if *explain = *explain && strings.TrimSpace(req.Query) != ""; *explain {
			req.Limit += runnersUp
		}
		return n.Recall(req)
	}, func(req node.Recall, found node.Recalled) error {
		about := "project=" + oneLine(found.Project)
		if req.Query = strings.TrimSpace(req.Query); req.Query != "" {
			about += " · q='" + oneLine(req.Query) + "'"
		}
		switch {
		case *explain:
			return a.explainRecall(found.Records, req.Limit, about, *detail)
		case a.json && cmd.Flags().Changed("history"):
			return a.printJSON(map[string]any{"records": found.Objects(), "history": found.History})
		case a.json:
			return a.printJSON(found.Objects())
		case len(found.Records) == 0 && len(found.History) > 0:
		case len(found.Records) == 0:
			a.printf("(no records for %s)\n", about)
			a.noteWhyEmpty(req)
		default:
			a.printf("== %s · %s ==\n", english.Plural(len(found.Records), "record", ""), about)
		}
		a.noteUnknownProject(req)
		for _, m := range found.Records {
			a.printRecord(m.Object, *detail)
		}
		if len(found.History) > 0 {
			a.printf("== history · %s · `engrim show ID` opens one, and `engrim add --from ID` keeps it ==\n", about)
		}
		for _, p := range found.History {
			a.printPassage(p, p.Quotes)
		}
		if *withLog && req.Query != "" {
			return a.printMentions(req)
		}
		return nil
	})
}

func (a *app) printMentions(req node.Recall) error {
	n, p, err := a.node.In(node.Writing(req.Reading))
	if err != nil {
		return err
	}
	turns, err := n.Journal.Mentioning(p, req.Query, req.Limit)
	if len(turns) > 0 {
		a.printf("== log · %s ==\n", english.Plural(len(turns), "turn", ""))
	}
	for _, t := range turns {
		a.printTurn(t.TS, t.Role, gist(t.Content, 180))
	}
	return err
}

// noteWhyEmpty names what a person may not know kept a search from finding anything.
func (a *app) noteWhyEmpty(q node.Recall) {
	if q.Type != "" && !slices.Contains(record.Types(), strings.ToLower(q.Type)) {
		a.notef("the types are %s", strings.Join(record.Types(), ", "))
	} else if q.Query != "" && isTerminal(a.stderr) { // an agent should not be sent to download a model
		models, err := a.node.Models()
		if why, meaning := models.Searching(); err == nil && !meaning && !models.Static.Off {
			a.notef("searched by keyword alone: %s", oneLine(why))
		}
	}
}

// noteUnknownProject explains what a mistyped -p finds: nothing, or the global records alone.
func (a *app) noteUnknownProject(q node.Recall) {
	if q.Project == "" {
		return
	}
	n, p, err := a.node.In(node.Writing(q.Reading))
	if err != nil {
		return
	}
	if known, err := n.Projects.List(namesOrAll(p, false)); err == nil && len(known) == 0 {
		a.notef("the project %s has no records; `engrim projects` lists those that have", oneLine(p.Name))
	}
}

// An explained is a record in JSON, with why it was shown or left out.
type explained struct {
	record.Object
	Explain any `json:"explain"`
}

func (a *app) explainRecall(matches []node.Match, shown int, about string, detail bool) error {
	if a.json {
		all := []explained{}
		for i, m := range matches {
			all = append(all, explained{m.Object, struct {
				Shown bool    `json:"shown"`
				Score float64 `json:"score"`
				node.Parts
			}{i < shown, m.Score, m.Parts}})
		}
		return a.printJSON(all)
	}
	models, err := a.node.Models()
	if err != nil {
		return err
	}
	a.printf("== %s · %s ==\n", english.Plural(min(shown, len(matches)), "record", ""), about)
	for i, m := range matches {
		if i == shown {
			a.printf("-- left out by -k %d --\n", shown)
		}
		a.printRecord(m.Object, detail)
		p := m.Parts
		line := fmt.Sprintf("score %.2f = keyword %.2f + near %.2f + meaning %.2f · relevance %.1f", m.Score, p.Keyword, p.Near, p.Meaning, p.Relevance)
		if len(p.Words) > 0 {
			line += " · words: " + strings.Join(p.Words, " ")
		}
		a.printf("    %s\n", a.paint(dim, line))
	}
	if len(matches) <= shown {
		a.printf("-- left out: every other record, for sharing neither words nor meaning, or by a filter --\n")
	}
	if by, meaning := models.Searching(); meaning {
		a.printf("searched by keyword and by meaning (%s); assist offers a record from relevance 1 up\n", oneLine(by))
	} else {
		a.printf("searched by keyword alone: %s\n", oneLine(by))
	}
	return nil
}
