package journal

import (
	"slices"

	"engrim/node/internal/prose"
	"engrim/node/record"
	"engrim/store"
)

// Cite turns what a person or an agent gave as evidence into the uids that
// [Draft.Evidence] takes. It refuses whatever names no event on this machine.
func (jn *Journal) Cite(refs []string) ([]string, error) {
	var uids []string
	for _, ref := range refs {
		e, err := jn.Event(ref)
		if err != nil {
			return nil, err
		}
		uids = append(uids, e.UID.String())
	}
	return uids, nil
}

// A Citation is one event that a record names as its source.
type Citation struct {
	UID   string       `json:"uid"`
	Event *EventObject `json:"event"` // nil if it is not on this machine
	// Quote is the passage of the event that comes closest to the record.
	Quote string `json:"quote"`
	// Supports says that the passage has the words of the record's summary, and does not negate them.
	Supports bool `json:"supports"`
}

// Evidence is what stands behind a record.
type Evidence struct {
	Verified  bool       `json:"verified"`
	Reason    string     `json:"reason,omitempty"` // why not
	Citations []Citation `json:"citations"`
}

// Evidence checks a record against the events that it cites, as both stand now.
func (jn *Journal) Evidence(r store.Record) (Evidence, error) {
	ev := Evidence{Citations: []Citation{}}
	if r.Space != store.Personal && r.Evidence == nil {
		// A team never gets the evidence of what it is given. That stays with the original.
		if err := jn.store.Read(func(tx *store.Tx) error {
			originals, err := record.CopiesOf(tx, r)
			for _, o := range originals {
				r.Evidence = append(r.Evidence, o.Evidence...)
			}
			return err
		}); err != nil {
			return Evidence{}, err
		}
	}
	for _, uid := range r.Evidence {
		c := Citation{UID: uid}
		found, err := jn.store.EventsByUID(uid)
		if err != nil {
			return Evidence{}, err
		}
		if len(found) == 1 && found[0].UID.String() == uid {
			c.Event = new(ObjectOfEvent(found[0]))
			c.Quote, c.Supports = prose.Passage(found[0].Content, r.Summary, r.Type == store.Rejected)
		}
		ev.Citations = append(ev.Citations, c)
	}
	switch {
	case len(ev.Citations) == 0:
		ev.Reason = "it cites nothing in the log"
	case slices.ContainsFunc(ev.Citations, func(c Citation) bool { return c.Supports }):
		ev.Verified = true
	case slices.ContainsFunc(ev.Citations, func(c Citation) bool { return c.Event == nil }):
		ev.Reason = "what it cites is not on this machine: pruned, or captured elsewhere"
	default:
		ev.Reason = "what it cites says something else"
	}
	return ev, nil
}
