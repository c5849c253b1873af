package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/agent"
	"engrim/node/project"
	"engrim/node/record"
)

func (a *app) addCommand() *cobra.Command {
	return a.adding(&cobra.Command{
		Use:   "add -t TYPE -s SUMMARY",
		Short: "Remember a decision, fact or preference",
		Long: `Add a record to this project's memory: a summary of one line, and its reasons as detail. The types are:

  decision   what was chosen
  fact       what is so
  reference  where to look
  feedback   how you want agents to work
  user       who you are; it never goes to a team
  rejected   an approach that was turned down
  state      where the work stands
  loop       work that is left open`,
		Example: `  engrim add -t decision -s "Orders live in Postgres" -d "We need partial indexes." --tags db
  engrim add -t fact -s "CI runs on Buildkite" --supersedes 12
  engrim add -t fact -s "Staging is frozen" --topic staging --expires friday
  engrim add -t feedback -s "Never edit a migration that has shipped" --path 'db/migrations/**'
  engrim add -t rejected -s "Caching sessions in Redis" -d "Failover lost logins."
  engrim add --from c41e07b2
  engrim add -t user -s "Prefers short commit messages" --global`,
	}, (*node.Node).Add)
}

func (a *app) proposeCommand() *cobra.Command {
	return a.adding(&cobra.Command{
		Use:     "propose -t TYPE -s SUMMARY",
		Short:   "Propose a record, for a person to approve",
		Long:    "Propose a record. It syncs, but no agent is told of it and it replaces nothing until it is approved.",
		Example: `  engrim propose -t decision -s "Retry with exponential backoff" --topic retries`,
	}, (*node.Node).Propose)
}

func (a *app) adding(cmd *cobra.Command, do func(*node.Node, node.Add) (node.Written, error)) *cobra.Command {
	defer complete(cmd, "origin-agent", agent.Writers())
	return verb(a, cmd, node.Add{}, "", func(n *node.Node, req node.Add) (node.Written, error) {
		// The Python engrim's flag takes only these, where its variable and its tools take any name.
		if req.Agent != "" && !slices.Contains(agent.Writers(), agent.Stored(req.Agent)) {
			return node.Written{}, usage("unknown agent %q; use one of %s", req.Agent, strings.Join(agent.Writers(), ", "))
		}
		return do(n, req)
	}, a.printAdded)
}

func (a *app) printAdded(_ node.Add, w node.Written) error {
	a.noteMasked(w.Masked)
	defer a.advise(w)
	r := w.Record
	if a.json {
		return a.printJSON(struct {
			record.Object
			Hints []node.Hint `json:"hints,omitempty"`
		}{r, w.Hints})
	}
	where := r.Project
	if where == project.Global {
		where = "global (every project)"
	}
	if w.Proposal != nil && w.Proposal.ByToken {
		where += " · proposed to team " + r.Space
	} else if r.InTeam {
		where += " · shared with team " + r.Space
	} else if w.Withheld {
		where += " · personal, not shared"
	}
	if r.Branch != "" {
		where += " · on branch " + r.Branch
	}
	a.printf("+ #%d [%s] %s\n  %s\n", r.ID, r.Type, oneLine(where), oneLine(r.Summary))
	return nil
}

// advise tells the writer of a record what became of it, and of the records around it.
func (a *app) advise(w node.Written) {
	r := w.Record
	for _, h := range w.Hints {
		switch other := fmt.Sprintf("#%d (%s)", h.ID, oneLine(h.Summary)); h.Kind {
		case node.Replaced:
			a.notef("it replaces %s%s", other, map[bool]string{true: " on this branch"}[r.Branch != ""])
			if h.Team != "" {
				a.notef("the replacement holds for you alone: the team %s keeps #%d and does not see this one", oneLine(h.Team), h.ID)
			}

		case node.Duplicate:
			a.notef("it looks like a duplicate of %s; if so: engrim forget %d", other, r.ID)
		case node.Replaces:
			a.notef("it seems to replace %s; if so: %s", other, howToRetire(h))
		case node.Revives:
			a.notef("it seems to adopt the rejected approach %s; if that is meant: %s", other, howToRetire(h))
		}
	}
	if r.Displaced {
		a.notef("a later record holds the topic %s, so this one is kept as history", oneLine(r.Topic))
	}
	if r.Type == record.Rejected && r.DetailText() == "" {
		a.notef("say why it was rejected, so that agents can tell when that no longer holds: engrim edit %d -d REASON", r.ID)
	}
	if w.Proposal != nil {
		a.notef("it waits for a person's approval: engrim inbox")
		_ = a.node.MarkShown(*w.Proposal) // without the mark, approve takes the text as it then stands
	}
}

func howToRetire(h node.Hint) string {
	how := fmt.Sprint("engrim supersede --id ", h.ID)
	if h.Team != "" {
		how += fmt.Sprintf(" retires it for the whole team %s, and adding this one with --supersedes %d for you alone", oneLine(h.Team), h.ID)
	}
	return how
}
