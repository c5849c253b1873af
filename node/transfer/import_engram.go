package transfer

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/crdt"
	"engrim/node/journal"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/transfer/internal/engram"
	"engrim/store"
)

func (pt *Porter) importEngram(p project.Project, root string) (Imported, error) {
	memories, leftOut, passedOver, err := engram.Read(root, pt.home.Now())
	if err != nil {
		return Imported{}, err
	}
	if waiting := engram.Unreviewed(root); waiting != nil {
		pt.home.Notify("passed over %s that %s for review in Engram: %s", english.Plural(len(waiting), "file", ""), english.PluralWord(len(waiting), "waits", "wait"), strings.Join(waiting, ", "))
	}
	var arrivals []arrival
	for _, m := range memories {
		if a, err := pt.engramArrival(p, m); err != nil {
			leftOut[m.File] = err
		} else {
			arrivals = append(arrivals, a)
		}
	}
	done, err := pt.importAll(p, arrivals)
	for name, reason := range passedOver {
		done.passOver(name, reason)
	}
	return done, cmp.Or(err, leftOut.Err())
}

// engramArrival also logs the memory's traces, for it to cite.
func (pt *Porter) engramArrival(p project.Project, m engram.Memory) (arrival, error) {
	uids := map[string]crdt.UID{}
	for _, id := range append([]string{m.ID, m.Supersedes, m.SupersededBy}, m.DependsOn...) {
		var err error
		if uids[id], err = pt.uidUnder(p, func(name string) crdt.UID { return crdt.DeriveUID("engram", name, id) }); err != nil {
			return arrival{}, err
		}
	}
	d := record.Draft{Type: m.Type, Summary: m.Summary, Detail: m.Detail, Tags: m.Tags, Status: m.Status, Reason: m.Reason, At: m.From, Source: "engram:" + m.File}
	if m.Status == "" {
		d.Expires = m.Until
	}
	for _, other := range m.DependsOn {
		d.Links = append(d.Links, "depends-on:#"+uids[other].Short())
	}
	// A memory that was imported before may have been forgotten since, and its traces pruned.
	if known, err := pt.store.Known(uids[m.ID]); err != nil {
		return arrival{}, err
	} else if known {
		m.Traces = nil
	}
	if m.LostTraces != nil {
		pt.home.Notify("%s: passed over %s that %s hash: %s", m.File, english.Plural(len(m.LostTraces), "trace", ""), english.PluralWord(len(m.LostTraces), "is missing or does not match its", "are missing or do not match their"), strings.Join(m.LostTraces, ", "))
	}
	for _, t := range m.Traces {
		logged, err := pt.journal.Append(p, journal.Event{ID: t.ID, Source: "engram", Session: t.Session, Role: t.Speaker, Content: t.Text, TS: t.TS, Outside: t.Outside})
		if err != nil {
			return arrival{}, fmt.Errorf("trace %s: %w", t.ID, err)
		}
		d.Evidence = append(d.Evidence, logged.UIDs...)
	}

	f := record.NewFields()
	f.Draft(p.Name, d, pt.home.Now())
	if m.Status != "" && !m.Until.IsZero() {
		f.Set[store.FieldUntil] = m.Until.Format(time.RFC3339)
	}
	for field, id := range map[string]string{store.FieldSupersedes: m.Supersedes, store.FieldSupersededBy: m.SupersededBy} {
		if id != "" {
			f.Set[field] = uids[id].String()
		}
	}
	return arrival{project: p, uid: uids[m.ID], Fields: f}, f.Done()
}
