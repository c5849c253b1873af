package record

import (
	"cmp"
	"slices"

	"engrim/node/agent"
	"engrim/node/internal/invalid"
	"engrim/store"
)

// Who says how far a caller is taken for a person.
type Who int

const (
	Person     Who = iota // at a terminal, or a script or client that says it speaks for the user
	Unattended            // a command without a terminal: an agent's, or the user's own script
	Agent                 // it says so, or is an HTTP client that does not say otherwise
	Model                 // it calls tools directly, so it is an agent whatever it says
)

// A Caller is who uses a node, as far as its door can tell. The zero Caller is a person.
type Caller struct {
	Who  Who
	Name string // that its new records carry
	Dir  string // where it works; empty for the working directory
	In   string // the project that it works in
	// Ask, if set, puts a question to the person behind the door. It reports false if there is
	// nobody to ask, and returns an error for a no.
	Ask func(Question) (asked bool, err error)
}

// A Question asks a person to agree to a proposal, or to a change in who can read some records.
type Question struct {
	Text     string
	Proposal *Proposal
	More     []Proposal // that the same answer decides
	Records  []Object
	Notes    []string // what else follows from a yes
}

// Named returns the caller once it has said who it is. The name "user" speaks for a person, and
// "cli" for nobody in particular.
func (c Caller) Named(name string) Caller {
	name = agent.Stored(name)
	switch c.Name = cmp.Or(name, c.Name); {
	case c.Who == Model, name == "", name == "cli":
	case name == "user":
		c.Who = Person
	default:
		c.Who = Agent
	}
	return c
}

// Certain gives a caller that may be a person the benefit of the doubt. It is for the acts that cannot
// wait and that show nobody anything new, where a refusal would stop the user's own scripts.
func (c Caller) Certain() Caller {
	if c.Who == Unattended {
		c.Who = Person
	}
	return c
}

// Confirm has a person agree to a change in who can read records.
func (c Caller) Confirm(q Question) error {
	const rule = "only a person changes who can read a record"
	if c.Certain().Who != Person || c.Ask == nil {
		return invalid.Errorf("%s; ask the user to do it with `engrim share` or `engrim unshare`", rule)
	}
	asked, err := c.Ask(q)
	if !asked {
		return invalid.Errorf("%s, and there is no terminal to ask at. An agent must ask the user to run this command; a script of the user's own can pass --yes", rule)
	}
	return err
}

// A holder is a Store or a Tx.
type holder interface {
	Hold(project string) (string, error)
	Settings(space store.Space, prefix string) (map[string]string, error)
}

// Held reports whether a person must approve what the caller writes to these projects. An agent is
// held wherever it writes if the project that it works in holds it. A global record is told in every
// project, so any project's setting covers it.
func (c Caller) Held(in holder, projects ...string) (bool, error) {
	if c.Who == Person {
		return false, nil
	}
	if slices.Contains(projects, store.Global) {
		holds, err := in.Settings(store.Personal, store.ApprovalPrefix)
		return len(holds) > 0, err
	}
	for _, project := range append([]string{c.In}, projects...) {
		if hold, err := in.Hold(project); err != nil || hold != store.HoldNone {
			return true, err
		}
	}
	return false, nil
}

// Hold makes an op wait if the caller is held.
func (c Caller) Hold(in holder, set map[string]string, projects ...string) error {
	held, err := c.Held(in, projects...)
	if held {
		set[store.FieldProposed] = "1"
	}
	return err
}

// NeedPerson refuses a held caller an act that has no way to wait.
func (c Caller) NeedPerson(in holder, act string, projects ...string) error {
	held, err := c.Held(in, projects...)
	if held {
		return cmp.Or(err, invalid.Errorf("agents' writes are held for approval, and %s cannot wait for it; nothing was changed, so ask the user to do it at a terminal", act))
	}
	return err
}

// Apply sets fields of a record in the caller's name. A change to a pending record waits along with it.
func (bk *Book) Apply(tx *store.Tx, r store.Record, set map[string]string) error {
	if r.Status == store.Pending && r.Waiting {
		set[store.FieldProposed] = "1"
	}
	if err := cmp.Or(NeedMember(tx, r.Space, "change"), bk.by.Hold(tx, set, r.Project)); err != nil {
		return err
	}
	if err := checkGrowth(tx, r, set); err != nil {
		return err
	}
	return tx.Change(r.Space, r.UID, set, bk.home.Now())
}
