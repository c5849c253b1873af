package main

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
)

func (a *app) contextCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "context", Short: "Print the pack: what an agent is told at its start", Example: "  engrim context -b 2000\n  engrim context -b 0 --prompt \"how do we store orders?\""}
	cmd.Long = cmd.Short + ".\n\nWith --json it prints the pack's records instead, with their details. The budget does not count those:\neach detail is cut to half the budget, and all of them together to four times the budget."
	explain := cmd.Flags().Bool("explain", false, "show why each record was picked or left out")
	return verb(a, cmd, node.UsualContext(), "", func(n *node.Node, req node.Context) (node.Pack, error) {
		req.Preview = req.Preview || *explain || a.json
		return n.Context(req)
	}, func(_ node.Context, pack node.Pack) error {
		switch {
		case *explain:
			return a.explainPack(pack)
		case a.json:
			return a.printJSON(append(pack.Start.Records, pack.Prompt.Records...))
		case pack.Text != "":
			a.printf("%s\n", pack.Text)
		}
		return nil
	})
}

func (a *app) explainPack(pack node.Pack) error {
	choices := slices.Concat(pack.Start.Choices, pack.Prompt.Choices, pack.Files.Choices)
	if a.json {
		all := []explained{}
		for _, c := range choices {
			c.Record.Detail = nil
			all = append(all, explained{c.Record, map[string]any{"shown": c.Shown, "score": c.Score, "cost": c.Cost, "reason": c.Reason}})
		}
		return a.printJSON(all)
	}
	a.printf("%s\n", pack.Text)
	for _, part := range []struct {
		name string
		node.PackPart
	}{{"at a start", pack.Start}, {"for the prompt", pack.Prompt}, {"for the files", pack.Files}} {
		if part.Chars > 0 || len(part.Choices) > 0 {
			a.printf("\n== %d of %d characters used %s ==\n", part.Chars, part.Budget, part.name)
		}
		for _, c := range part.Choices {
			verdict, score := a.paint(green, "shown   "), ""
			if !c.Shown {
				verdict = a.paint(yellow, "left out")
			}
			if c.Score > 0 { // only a start has scores
				score = fmt.Sprintf("score %.2f  ", c.Score)
			}
			a.printf("%s #%s %s%3d chars  %s: %s\n", verdict, c.Record.Short(), score, c.Cost, oneLine(c.Reason), clip(c.Record.Summary, 50))
		}
	}
	if unread := pack.Start.Active - len(pack.Start.Choices); unread > 0 && pack.Start.Budget > 0 {
		a.printf("%s %s, which %s not read\n", a.paint(yellow, "left out"), english.Plural(unread, "older record", ""), english.PluralWord(unread, "was", "were"))
	}
	return nil
}
