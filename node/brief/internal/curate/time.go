package curate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/crdt"
	"engrim/node/excerpt"
	"engrim/node/handover"
	"engrim/node/spoken"
	"engrim/store"
)

// News is what has happened to a project's memory away from this machine.
type News struct {
	Written []crdt.UID // the active records that other devices added or edited, latest first
	Retired int        // how many they took out of use
	More    bool       // there were too many to count
	By      []string   // people and devices
	Waiting int        // proposals in the inbox

	Conflicted []crdt.UID // the records in which an edit lost, however long ago, latest first

	Forgotten     []Forgetting // latest first
	MoreForgotten bool         // there were too many to count
}

const newsStart = "↻ "

// counted words a number of records. More says that there were too many to count.
func counted(count int, more bool) string {
	if more {
		return fmt.Sprintf("%d+ records", count)
	}
	return english.Plural(count, "record", "")
}

// line words the news in as much detail as fits, or returns "". It quotes no record, so it cannot bring back a stale one.
func (n News) line(left room) string {
	total := fmt.Sprint(len(n.Written) + n.Retired)
	if n.More {
		total += "+"
	}
	return left.fit(0, 6, func(detail int) string {
		var parts []string
		if len(n.Forgotten) > 0 {
			parts = append(parts, n.forgotten(detail))
		}
		if total != "0" && detail == 0 {
			parts = append(parts, total+" changed elsewhere")
		} else if total != "0" {
			by := make([]string, min(len(n.By), detail))
			for i := range by {
				by[i] = name(n.By[i])
			}
			if len(by) < len(n.By) {
				by = append(by, "…")
			}
			part := "since you last looked, " + strings.Join(by, ", ") + " changed " + counted(len(n.Written)+n.Retired, n.More)
			if n.Retired > 0 && detail > 1 {
				part += fmt.Sprintf(", %d now retired", n.Retired)
			}
			for i, uid := range n.Written[:min(len(n.Written), detail-1)] {
				part += map[bool]string{true: "; see"}[i == 0] + " #" + uid.Short()
			}
			parts = append(parts, part)
		}
		if n.Conflicted != nil {
			part := fmt.Sprintf("%d in conflict", len(n.Conflicted))
			for _, uid := range n.Conflicted[:min(len(n.Conflicted), detail, 3)] {
				part += " #" + uid.Short()
			}
			parts = append(parts, part+map[bool]string{true: ": `engrim conflicts`"}[detail > 1])
		}
		if n.Waiting > 0 && (detail > 0 || parts == nil) {
			parts = append(parts, fmt.Sprintf("%s approval: `engrim inbox`", english.Plural(n.Waiting, "awaits", "await")))
		}
		if parts == nil {
			return ""
		}
		return newsStart + strings.Join(parts, " · ")
	})
}

// A Change is what became of a record: "added", "edited", or the status that it took.
type Change struct {
	store.Record
	Kind       string
	Forgetting *Forgetting // set if it was forgotten, and the record then has no text
}

// Changes answers a prompt that asks what changed. A record that is no longer true is named by
// its receipt and never quoted; an open loop that was closed is.
func Changes(since string, changes []Change, more bool, budget Budget) Pack {
	since = excerpt.Clip(Quote(since, 1000), 40)
	if len(changes) == 0 {
		return list(spoken.Title+"no stored note has changed since "+since+".", nil, nil, "", budget)
	}
	var records []store.Record
	var lines []string
	for _, c := range changes {
		if slices.ContainsFunc(changes, func(next Change) bool { return next.UID.String() == c.SupersededBy }) {
			continue // its successor's line says so
		}
		replaces := ""
		if i := slices.IndexFunc(changes, func(old Change) bool { return old.SupersededBy == c.UID.String() }); i >= 0 {
			replaces = ", replaces #" + changes[i].UID.Short()
		}
		records = append(records, c.Record)
		if c.Forgetting != nil {
			lines = append(lines, receipt(c.Record)+"["+label(c.Record)+"] "+c.Forgetting.line())
			continue
		}
		text := Quote(c.Topic, maxDetail)
		if c.Status == store.Active || c.Status == "done" && c.Type == store.Loop {
			text = summary(c.Record, budget.Chars)
		}
		lines = append(lines, strings.TrimSpace(receipt(c.Record)+"["+label(c.Record)+"] ("+name(c.Kind)+replaces+") "+text))
	}
	rest := "(more: engrim since " + since + ")"
	if !more && list(spoken.Title+"changed since "+since+":", records, lines, "", budget).LeftOut == 0 {
		rest = ""
	}
	return list(spoken.Title+"changed since "+since+":", records, lines, rest, budget)
}

// LeftOff answers a prompt that asks where the work stopped. A [Quoted] hand-over, which may be nil,
// comes before any record but a resume pointer, with which it shares the room.
func LeftOff(h *handover.Handover, zone *time.Location, records []store.Record, budget Budget) Pack {
	const heading = spoken.Title + "where the work stopped:"
	lines := make([]string, len(records))
	for i, r := range records {
		kind := label(r)
		if r.Resumes() {
			kind = "resume here"
		}
		lines[i] = receipt(r) + "[" + kind + "] " + summary(r, budget.Chars)
	}
	left := budget.room().minus(sizeOf(heading))
	if len(records) > 0 && records[0].Resumes() {
		pointer := sizeOf(lines[0])
		left = left.minus(room{min(pointer.chars, left.chars/2), min(pointer.bytes, left.bytes/2)})
	}
	return list(joinLines([]string{heading, handoverText(h, zone, left)}), records, lines, "", budget)
}

// list puts as many of the records' lines as fit between a heading and a footer.
func list(heading string, records []store.Record, lines []string, footer string, budget Budget) (p Pack) {
	left := budget.room()
	if !left.take(heading) {
		return Pack{LeftOut: len(records)}
	}
	if footer != "" && !left.take(footer) {
		footer = ""
	}
	lines, names := p.fill(&left, records, lines, "answers the prompt")
	p.Records = slices.DeleteFunc(p.Records, func(r store.Record) bool { return r.Status != store.Active })
	p.Text = joinLines(slices.Concat([]string{heading}, lines, []string{names, footer}))
	return p
}

// A Forgetting is a record that was forgotten elsewhere. Its text is never told.
type Forgetting struct {
	UID        crdt.UID
	By         string // a person or a device
	Restorable bool
}

// RestoreCommand returns what brings a forgotten record back.
func RestoreCommand(uid crdt.UID) string { return "engrim bin restore " + uid.Short() }

func (f Forgetting) line() string {
	if !f.Restorable {
		return "(forgotten by " + name(f.By) + ")"
	}
	return "(forgotten by " + name(f.By) + "; the user can undo that: `" + RestoreCommand(f.UID) + "`)"
}

// forgotten says who forgot and how to undo it at any detail, since nothing else shows that a record has gone.
func (n News) forgotten(detail int) string {
	var by []string
	for _, f := range n.Forgotten {
		if !slices.Contains(by, name(f.By)) {
			by = append(by, name(f.By))
		}
	}
	if shown := max(detail, 1); len(by) > shown {
		by = append(by[:shown], "…")
	}
	text := strings.Join(by, ", ") + " forgot " + counted(len(n.Forgotten), n.MoreForgotten)
	switch i := slices.IndexFunc(n.Forgotten, func(f Forgetting) bool { return f.Restorable }); {
	case i < 0:
		return text
	case detail < 2:
		return text + ": `engrim bin`"
	case len(n.Forgotten) == 1:
		return text + "; the user can undo that: `" + RestoreCommand(n.Forgotten[i].UID) + "`"
	}
	return text + "; the user can undo that: `engrim bin`, `engrim bin restore ID`"
}
