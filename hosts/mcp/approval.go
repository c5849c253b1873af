package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"engrim/node"
	"engrim/node/inert"
	"engrim/node/record"
)

const askUser = "Show the user this exact text and its destination, and ask: yes, audit or cancel. Then pass their answer, with id and version, to engrim_decide."

const leaveToTeam = "A member of the team decides on it, in their inbox. There is nothing to ask the user."

// waiting gives a proposal whole or not at all: a version must stand for text that could be shown.
func waiting(w node.Waiting, budget int) (any, error) {
	shown, left := []record.Proposal{}, budget-300
	for _, p := range w.Proposals {
		if size(p) < left {
			shown, left = append(shown, p), left-size(p)-1
		}
	}
	out := object{"project": w.Project, "count": len(shown), "left_out": w.Total - len(shown), "proposals": shown}
	if len(shown) > 0 {
		out["next"] = askUser
		if !slices.ContainsFunc(shown, func(p record.Proposal) bool { return !p.ByToken }) {
			out["next"] = leaveToTeam
		}
	}
	return out, nil
}

// withProposal adds to an answer what of a write waits for approval, if anything does.
func withProposal(out object, p *record.Proposal) object {
	if p == nil {
		return out
	}
	if out["pending"], out["next"] = true, "It is too long to show here; the user can approve it with `engrim inbox`."; p.ByToken {
		out["next"] = leaveToTeam
	} else if size(p) < defaultBudget {
		out["version"], out["proposal"], out["next"] = p.Version, p, askUser
	}
	return out
}

// A decision is the user's answer, which picks the verb.
type decision struct {
	node.One
	Version string  `json:"version" required:"true" doc:"The version of the text that the user saw"`
	Answer  string  `json:"answer" required:"true" of:"yes,audit,cancel" doc:"yes approves it, audit revises it so that you can show it again, cancel drops it"`
	Summary *string `json:"summary" doc:"With audit: the revised summary"`
	Detail  *string `json:"detail" doc:"With audit: the revised detail"`
	Private bool    `json:"private" doc:"With yes: keep it out of the project's team"`
	node.Reading
}

func decide(n *node.Node, d decision) (object, error) {
	seen, edits := node.Reject{One: d.One, Version: d.Version, Reading: d.Reading}, node.Edits{Summary: d.Summary, Detail: d.Detail}
	answer := strings.ToLower(strings.TrimSpace(d.Answer))
	p, version, err := n.Proposal(seen)
	w := node.Written{Record: p.Object, Proposal: &p}
	switch {
	case err != nil:
	case version == "":
		err = errors.New("version is required; the inbox gives it")
	case answer != "audit" && edits != node.Edits{}:
		err = errors.New("new text needs the answer audit, and then a yes of its own")
	case answer == "yes":
		w, err = n.Approve(node.Approve{Reject: seen, Private: d.Private})
	case answer == "cancel":
		w, err = n.Reject(seen)
	case answer != "audit":
		err = fmt.Errorf("unknown answer %q; use yes, audit or cancel", d.Answer)
	case edits != node.Edits{}:
		w, err = n.Edit(node.Edit{One: d.One, Edits: edits, Propose: true, Writing: node.Writing(d.Reading)})
	}
	if answer == "audit" {
		return withProposal(object{"id": p.ID, "uid": p.UID}, w.Proposal), err
	}
	return object{"id": p.ID, "uid": w.Record.UID, "space": w.Record.Space, "status": w.Record.Status, "approved": answer == "yes"}, err
}

// confirm puts a proposal before the user directly, past the model, in a host that can do that.
func confirm(ctx context.Context, session *sdk.ServerSession, p *record.Proposal) (asked bool, err error) {
	if init := session.InitializeParams(); init == nil || init.Capabilities == nil || init.Capabilities.Elicitation == nil {
		return false, nil
	}
	text := fmt.Sprintf("Keep this in engrim's memory of %s?\n\n[%s] %s\n%s", p.Project, p.Type, p.Summary, p.DetailText())
	if p.Current != nil {
		text += fmt.Sprintf("\nIt changes %s of #%d; its status will be %s.", strings.Join(p.Changed, ", "), p.ID, p.Status)
	}
	for _, old := range p.Replaces {
		text += "\nIt replaces: " + old.Summary
	}
	text += "\nIt goes to " + p.Audience() + "."
	answer, err := session.Elicit(ctx, &sdk.ElicitParams{Message: inert.Text(text), RequestedSchema: approvalForm})
	if err != nil {
		return true, fmt.Errorf("the user could not be asked (%w); they can approve it with `engrim inbox`", err)
	} else if answer.Action != "accept" || answer.Content["approve"] != true {
		return true, errors.New("the user did not confirm it, or this host answered without asking them; it stays in the inbox, where they can approve it with `engrim inbox`")
	}
	return true, nil
}

// approvalForm has a required field without a default, because "accept" alone need not come from a
// person: Codex in full-access mode gives it for any form that asks for nothing.
var approvalForm = map[string]any{
	"type":       "object",
	"properties": map[string]any{"approve": map[string]any{"type": "boolean", "title": "Approve", "description": "Yes lets exactly this text take effect."}},
	"required":   []string{"approve"},
}
