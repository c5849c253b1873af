package journal

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"engrim/node/internal/home"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/store"
)

// Why an event of a host's does not count. One that is in the log gets the mark of outside text, and its data gives this as "withdrawn".
const (
	Rewound   = "rewound"    // the user went back to before it
	Reverted  = "reverted"   // the same, and the conversation went on in another file, from which there is no way back
	NotRun    = "refused"    // the tool was not let run
	NotMade   = "failed"     // the edit was not made
	NotSpoken = "not spoken" // a host or another agent wrote it in the user's name
	Repeated  = "repeated"   // it is a copy of another conversation's, and is deleted
)

// A Rewind says which messages of a session the user has taken back. Hooks queue it on disk as JSON.
type Rewind struct {
	Session string          `json:"session"`
	Gone    map[string]bool `json:"gone"` // by id; false for a message that holds; nil if it is [Reverted]
	// Any other message is gone if it was said from the one time until the other.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Rewind withdraws the events of the messages that are gone, and brings back those that hold again.
func (jn *Journal) Rewind(p project.Project, source string, r Rewind) error {
	events, err := jn.store.SessionMarks(p.Names, source, r.Session)
	var changes []change
	gone, reason := false, map[bool]string{false: Rewound, true: Reverted}[r.Gone == nil]
	for _, e := range events {
		message, _, _ := strings.Cut(e.Key, "#")
		said := time.UnixMicro(e.At)
		early, within := strings.HasPrefix(e.Key, "early:"), !said.Before(r.From) && said.Before(r.Until)
		switch verdict, known := r.Gone[message]; {
		case known:
			gone = verdict
		case early && r.Gone != nil && e.Role != "user": // no transcript lists it, so it goes with what it answers
		case within && e.Key != "" && (!early || r.Gone == nil):
			gone = true
		default:
			gone = false
			continue
		}
		if why := e.Withdrawn(); gone && (why == "" || why == Rewound && reason == Reverted) {
			changes = append(changes, withdrawal(e, reason))
		} else if !gone && why == Rewound {
			changes = append(changes, withdrawal(e, ""))
		}
	}
	if err != nil {
		return err
	}
	return jn.change(p, changes)
}

// A Correction is what a transcript shows to be wrong with a message that the log may have.
type Correction struct {
	Session, ID string
	At          time.Time // if set, the message is the one of that time

	Why             string // it counts for nothing; or else
	ToSession, ToID string // it belongs elsewhere; or else
	// Calls says why some of its calls came to nothing, by the ids of their events. Blank says that it holds nothing else.
	Calls map[string]string
	Blank bool
}

// Correct applies corrections to the events that the log has.
func (jn *Journal) Correct(p project.Project, corrections []Correction) error {
	var changes []change
	for _, c := range corrections {
		events, err := jn.store.MessageMarks(p.Names, c.Session, c.ID)
		if err != nil {
			return err
		}
		for _, e := range events {
			switch why := c.Why + c.Calls[e.Key]; {
			case !c.At.IsZero() && e.At != c.At.UnixMilli()*1000:
			case why == Repeated, c.Blank && e.Key == c.ID:
				changes = append(changes, change{e, func(tx *store.Tx) error { return tx.DropEvent(e) }, false})
			case c.ToID != "":
				changes = append(changes, change{e, func(tx *store.Tx) error { return tx.RefileEvent(e.ID, c.ToSession, c.ToID+e.Key[len(c.ID):]) }, false})
			case why != "" && e.Withdrawn() != why:
				changes = append(changes, withdrawal(e, why))
			}
		}
	}
	return jn.change(p, changes)
}

// Has reports whether the log has the turn of a message.
func (jn *Journal) Has(p project.Project, session, id string) (bool, error) {
	events, err := jn.store.MessageMarks(p.Names, session, id)
	return slices.ContainsFunc(events, func(e store.Event) bool { return e.Key == id }), err
}

type change struct {
	event     store.Event
	apply     func(*store.Tx) error
	withdraws bool
}

func withdrawal(e store.Event, why string) change {
	return change{e, func(tx *store.Tx) error { return tx.WithdrawEvent(e.ID, why, e.Kind == KindToolResult) }, why != ""}
}

func (jn *Journal) change(p project.Project, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	if err := store.InBatches(jn.store, changes, home.Batch, func(tx *store.Tx, changes []change) (err error) {
		for _, c := range changes {
			err = cmp.Or(err, c.apply(tx))
		}
		return err
	}); err != nil {
		return err
	}
	jn.RefreshReview(p)
	return jn.dropProposals(p, changes)
}

// dropProposals takes out of the inbox what was distilled from withdrawn events alone.
func (jn *Journal) dropProposals(p project.Project, changes []change) error {
	withdrawn := map[string]bool{}
	for _, c := range changes {
		withdrawn[c.event.UID.String()] = c.withdraws
	}
	waiting, err := jn.store.Waiting(jn.projects.Scope(p))
	for _, r := range waiting {
		distilled := r.Status == store.Pending && strings.HasPrefix(r.Source, record.DistilledSource) && len(r.Evidence) > 0
		if err == nil && distilled && !slices.ContainsFunc(r.Evidence, func(uid string) bool { return !withdrawn[uid] }) {
			_, err = jn.records.Reject(r.UID.String(), "")
		}
	}
	return err
}
