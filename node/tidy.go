package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"engrim/node/code"
	"engrim/node/excerpt"
	"engrim/node/record"
	"engrim/node/tidy"
	"engrim/store"
)

// Tidy asks what is amiss among a project's records.
type Tidy struct {
	Reading
	// Options are what the remedies' commands need to reach this store.
	Options []string `json:"-"`
}

// Findings is the duplicates, the contradictions and the doubtful records, in that order.
type Findings struct {
	Findings []Finding `json:"findings"`
}

// A Finding is something amiss with some records, and what to do about it.
type Finding struct {
	Kind         string          `json:"kind" doc:"duplicate, contradiction or doubtful"`
	Cause        string          `json:"cause" doc:"repeats; replaces, revives or conflict; changed or gone"`
	UIDs         []string        `json:"uids" doc:"Of several records, the remedy keeps the first"`
	Note         string          `json:"note"`
	Remedy       string          `json:"remedy" doc:"A command for a shell on this machine"`
	Alternatives []string        `json:"alternatives" doc:"Other commands that end it"`
	Records      []record.Object `json:"records"`
	Remedies     []Remedy        `json:"remedies" doc:"The remedy and then the alternatives, in words"`
}

// A Remedy is one way to end a finding.
type Remedy struct {
	ID      string `json:"id" doc:"Stands for this remedy, with the finding's records just as they are"`
	Does    string `json:"does"`
	Command string `json:"-"`

	steps []tidy.Step
	seen  []store.Record
}

// Tidy lists what is amiss in a project and the global layer. It changes nothing.
func (n *Node) Tidy(req Tidy) (out Findings, err error) {
	names, _, err := n.scope(req.Reading, Everywhere{})
	if err != nil {
		return out, err
	}
	checked, err := n.Check(Check{req.Reading}) // first, since it may find that a branch has landed
	if err != nil {
		return out, err
	}
	if req.Project != "" {
		req.Options = append(slices.Clip(req.Options), "--project", req.Project)
	}
	found, err1 := n.guesses(names)
	disputed, err2 := n.disputed(names)
	doubted, err3 := n.doubted(checked, found)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return out, err
	}
	found = slices.Concat(found, disputed, doubted)
	var records []store.Record
	for _, f := range found {
		records = append(records, f.Records...)
	}
	objects, err := n.records.Objects(records...)
	if err != nil {
		return out, err
	}
	out.Findings = []Finding{}
	for _, f := range found {
		item := Finding{Kind: f.Kind, Cause: f.Cause, Note: f.Note}
		item.Records, objects = objects[:len(f.Records)], objects[len(f.Records):]
		for _, r := range item.Records {
			item.UIDs = append(item.UIDs, r.UID)
		}
		var commands []string
		shown, _ := json.Marshal(item) // plain data always marshals
		for _, r := range f.Remedies {
			commands = append(commands, r.Command(req.Options...))
			id := store.VersionOf(nil, string(shown), r.Command())
			item.Remedies = append(item.Remedies, Remedy{id, r.Does, commands[len(commands)-1], r.Steps, f.Records})
		}
		item.Remedy, item.Alternatives = commands[0], commands[1:]
		out.Findings = append(out.Findings, item)
	}
	return out, nil
}

func (n *Node) guesses(names []string) ([]tidy.Finding, error) {
	active, err := n.store.List(store.Filter{Projects: names}, -1)
	if err != nil {
		return nil, err
	}
	var named []string
	for _, r := range active {
		if r.Supersedes != "" {
			named = append(named, r.Supersedes)
		}
	}
	replaced, err := n.store.Among(store.Filter{Stale: true}, named)
	overlaid := map[string]bool{}
	for _, r := range replaced {
		overlaid[r.UID.String()] = r.Displaced && r.Space != store.Personal
	}
	return tidy.Find(active, overlaid), err
}

func (n *Node) disputed(names []string) (found []tidy.Finding, _ error) {
	records, err := n.store.List(store.Filter{Projects: names, Stale: true, Conflicted: true}, -1)
	for _, r := range records {
		c, err := n.conflict(r)
		if err != nil {
			return nil, err
		}
		var lost [][2]string
		for _, s := range c.Sides {
			var says []string
			for _, f := range s.Fields {
				says = append(says, fmt.Sprintf("the %s %q", f.Field, excerpt.Clip(f.Text, 200)))
			}
			if !s.InUse {
				lost = append(lost, [2]string{s.Op, strings.Join(says, " and ")})
			}
		}
		found = append(found, tidy.Disputed(r, lost))
	}
	return found, err
}

// doubted leaves out the records that the remedy of a guess retires anyway.
func (n *Node) doubted(checked []Checked, guesses []tidy.Finding) (found []tidy.Finding, _ error) {
	retired := map[int64]bool{}
	for _, f := range guesses {
		for _, r := range f.Records[1:] {
			retired[r.ID] = true
		}
	}
	for _, c := range checked {
		if c.State == code.Moved || retired[c.Record.ID] {
			continue
		}
		r, err := n.records.Get(fmt.Sprint(c.Record.ID))
		if err != nil {
			return nil, err
		}
		found = append(found, tidy.Doubted(r, c.State, c.Note))
	}
	return found, nil
}
