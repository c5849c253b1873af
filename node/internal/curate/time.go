package curate

import (
	"fmt"
	"slices"
	"strings"

	"engrim/crdt"
	"engrim/store"
)

// News is what has happened to a project's memory away from this machine.
type News struct {
	Written []crdt.UID // the active records that other devices added or edited, latest first
	Retired int        // how many they took out of use
	More    bool       // there were too many to count
	By      []string   // people and devices
	Waiting int        // proposals in the inbox
}

const newsStart = "↻ "

// line words the news in as much detail as fits, or returns "". It quotes no record, so it cannot bring back a stale one.
func (n News) line(left room) string {
	total := fmt.Sprint(len(n.Written) + n.Retired)
	if n.More {
		total += "+"
	}
	return left.fit(0, 6, func(detail int) string {
		var parts []string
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
			part := "since you last looked, " + strings.Join(by, ", ") + " changed " + total + " record(s)"
			if n.Retired > 0 && detail > 1 {
				part += fmt.Sprintf(", %d now retired", n.Retired)
			}
			for i, uid := range n.Written[:min(len(n.Written), detail-1)] {
				part += map[bool]string{true: "; see"}[i == 0] + " #" + uid.Short()
			}
			parts = append(parts, part)
		}
		if n.Waiting > 0 && (detail > 1 || parts == nil) {
			parts = append(parts, fmt.Sprintf("%d await approval: `engrim inbox`", n.Waiting))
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
	Kind string
}

// Changes answers a prompt that asks what changed. A record that is no longer true is named by
// its receipt and never quoted; an open loop that was closed is.
func Changes(since string, changes []Change, more bool, budget Budget) Pack {
	since = Quote(since, 40)
	if len(changes) == 0 {
		return list(titleStart+"no stored note has changed since "+since+".", nil, nil, "", budget)
	}
	var records []store.Record
	var lines []func(int) string
	for _, c := range changes {
		if slices.ContainsFunc(changes, func(next Change) bool { return next.UID.String() == c.SupersededBy }) {
			continue // its successor's line says so
		}
		replaces := ""
		if i := slices.IndexFunc(changes, func(old Change) bool { return old.SupersededBy == c.UID.String() }); i >= 0 {
			replaces = ", replaces #" + changes[i].UID.Short()
		}
		records = append(records, c.Record)
		lines = append(lines, func(width int) string {
			start := receipt(c.Record) + "[" + label(c.Record) + "] (" + name(c.Kind) + replaces + ")"
			if c.Status == store.Active || c.Status == "done" && c.Type == store.Loop {
				return start + " " + Quote(c.Summary, width)
			}
			return strings.TrimSpace(start + " " + Quote(c.Topic, width))
		})
	}
	rest := "(more: engrim since " + since + ")"
	if !more && list(titleStart+"changed since "+since+":", records, lines, "", budget).LeftOut == 0 {
		rest = ""
	}
	return list(titleStart+"changed since "+since+":", records, lines, rest, budget)
}

// LeftOff answers a prompt that asks where the work stopped.
func LeftOff(records []store.Record, budget Budget) Pack {
	lines := make([]func(int) string, len(records))
	for i, r := range records {
		kind := label(r)
		if slices.Contains(r.Tags, ResumeTag) {
			kind = "resume here"
		}
		lines[i] = func(width int) string { return receipt(r) + "[" + kind + "] " + Quote(r.Summary, width) }
	}
	return list(titleStart+"where the work stopped:", records, lines, "", budget)
}

// list puts as many of the records' lines as fit between a heading and a footer.
func list(heading string, records []store.Record, lines []func(width int) string, footer string, budget Budget) (p Pack) {
	left := budget.room()
	if !left.take(heading) {
		return Pack{LeftOut: len(records)}
	}
	if footer != "" && !left.take(footer) {
		footer = ""
	}
	text := []string{heading}
	for i, r := range records {
		line := left.fit(leastSummary, maxSummary, lines[i])
		choice := Choice{Record: r, Shown: line != "" && left.take(line), Cost: sizeOf(line).chars, Reason: "no room"}
		if choice.Shown {
			text, choice.Reason = append(text, line), "answers the prompt"
			if r.Status == store.Active {
				p.Records = append(p.Records, r)
			}
		} else {
			p.LeftOut++
		}
		p.Choices = append(p.Choices, choice)
	}
	p.Text = strings.TrimSuffix(strings.Join(append(text, footer), "\n"), "\n")
	return p
}
