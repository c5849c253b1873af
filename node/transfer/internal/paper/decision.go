package paper

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"engrim/node/record"
)

const decision = "decision"

// A field is a labelled value of a document, in any of the ways that templates have to write one.
type field struct{ label, value string }

func isStatus(label string) bool {
	return among("status|current status|decision status|adr status|status history|status and date|status date|state|statut|estado", label)
}

func among(list, item string) bool { return item != "" && strings.Contains("|"+list+"|", "|"+item+"|") }

// The labels of a decision's date, the best first.
const dateLabels = "decision date|date decided|date of decision|decided|decided on|date|datum|fecha|revdate|date accepted|accepted|accepted on|created|created at|created on|date created|last updated|updated"

var (
	labelled   = pattern(`^[^\pL\pN|]*(\pL[\pL _-]{1,24}?)[*_\x60 ]*(?:[:：]+[*_]*|\*\*\s|\s[-–—]\s)\s*(.*)$`)
	badge      = pattern(`(?i)shields\.io/badge/status-([a-z_]+)`)
	notice     = pattern(`(?i)^\W*(?:\.\. )?(?:(?:note|warning|important|update|caution)\W+)?(?:this (?:adr|decision|record|document|proposal|rfc)(?: record)? (?:is|was|has been) (?:now )?((?:super[sc]eded|deprecated|rejected|replaced|withdrawn|obsolete|reverted).*)|((?:super[sc]eded by|super[sc]edes\b).*))`)
	alarm      = pattern(`(?i)^[\W_]*(?:(?:note|warning|danger|caution|important)\W+)?((?:deprecated|rejected|obsolete|withdrawn|super[sc]eded)(?:[\W_]*$|[*_]*[:.!].*| in favou?r.*|[*_]* on \d.*))`)
	turnedDown = pattern(`(?i)^[\W_]*(?:rejected|declined|withdrawn|deferred|postponed)[*_]*(?:\.|[ \t]*(?:\n|$))`)
	revision   = pattern(`^v\d[\w.]*, (.*\d{4}.*)`) // of an AsciiDoc header
	titleMark  = pattern(`(?i)[\[(](proposed|draft|rejected|deprecated|super[sc]eded[^\])]*|obsolete|withdrawn)[\])]|^(rejected|deprecated|superseded|withdrawn):|\s[-–—]\s(rejected|deprecated|superseded|withdrawn)$`)
	adrName    = pattern(`(?i)(^|[^a-z])m?adr[-_ :#]*\d`)
	numbered   = pattern(`^\d{3,}[-_ ]`)
	indexName  = pattern(`(?i)^_?(readme|index|toc|contributing)\.`)
	adrFolder  = pattern(`(?i)^\.?(m?adrs?|((architect(ure|ural)|design|tech|technical)[-_ ]?)?decision(s|s?[-_ ]?(records?|logs?)))$`)
)

// IsDecisionFolder reports whether a folder is named for decision records.
func IsDecisionFolder(name string) bool { return adrFolder().MatchString(name) }

// readDecision finds a document's date, whether it is a decision record, and how that stands.
func (p *Paper) readDecision(file string, meta front, doc outline, now time.Time) {
	fields := fieldsOf(meta, doc)
	var status verdict
	if i := slices.IndexFunc(fields, func(f field) bool {
		return isStatus(f.label) && (f.label != "state" || judge(f.value, now).standing != Unstated)
	}); i >= 0 {
		status = judge(fields[i].value, now)
	}
	for _, f := range fields {
		switch {
		case status.words == "" && among("decision|decision outcome|outcome|resolution|verdict", f.label) && turnedDown().MatchString(f.value):
			status.add(judge(turnedDown().FindString(f.value), now))
		case among("superseded by|supersededby|superceded by|replaced by|obsoleted by", f.label):
			status.add(judge("superseded by "+f.value, now))
		case among("supersedes|supercedes|replaces|obsoletes", f.label):
			status.add(judge("supersedes "+f.value, now))
		case f.label == "notice":
			status.add(judge(f.value, now))
		}
	}
	if m := titleMark().FindStringSubmatch(p.Summary); m != nil {
		status.add(judge(m[1]+m[2]+m[3], now))
	}
	if !slices.Contains(record.Types(), p.Type) && p.looksDecided(file, doc, status) {
		p.Type = decision
	}
	if folder := path.Dir(file); status.words == "" && (p.Type == decision || IsDecisionFolder(path.Base(path.Dir(folder))) && !indexName().MatchString(path.Base(file))) &&
		among("proposed|draft|drafts|rejected|withdrawn|deprecated|obsolete|superseded", label(path.Base(folder))) { // a log that files its records by status
		p.Type = decision
		status.add(judge(strings.TrimSuffix(label(path.Base(folder)), "s"), now))
	}
	// Any other note may well speak of something that is pending, or was rejected.
	if p.Type == decision || status.standing == Superseded || status.standing >= Rejected && meta.text("status") != "" {
		p.Standing, p.Status, p.Supersedes, p.SupersededBy = status.standing, status.words, status.supersedes, status.by
	}
	if p.Type != decision {
		p.readDate(slices.DeleteFunc(fields, func(f field) bool { return f.label != "date" || f.value != meta.text("date") }), now)
		return
	}
	if status.standing == Unstated && status.words != "" {
		p.Remarks = append(p.Remarks, fmt.Sprintf("its status %q is not understood, so it counts as accepted", status.words))
	}
	if p.readDate(fields, now) {
		return
	}
	if p.At = status.at; p.At.IsZero() {
		p.At = firstChange(fields, now)
	}
	if p.At.IsZero() {
		p.At, _ = dateIn(datedName().FindString(path.Base(file)), now)
	}
}

func (p *Paper) looksDecided(file string, doc outline, status verdict) bool {
	name, folder := path.Base(file), path.Dir(file)
	if indexName().MatchString(name) {
		if name, folder = path.Base(folder), path.Dir(folder); !numbered().MatchString(name) && !adrName().MatchString(name) {
			return false
		}
	}
	has := func(labels string) bool {
		return slices.ContainsFunc(doc.headings, func(h heading) bool { return among(labels, label(h.title)) })
	}
	return IsDecisionFolder(path.Base(folder)) || IsDecisionFolder(path.Base(path.Dir(folder))) && status.words != "" ||
		adrName().MatchString(name) || strings.HasPrefix(p.Summary, "ADR") && adrName().MatchString(p.Summary) || status.formal ||
		status.standing != Unstated && numbered().MatchString(name) || has("decision outcome") ||
		has("decision|decisions|the decision") && (status.words != "" || has("context|consequences|context and problem statement"))
}

// readDate reports whether the document gives its date, be that readable or not.
func (p *Paper) readDate(fields []field, now time.Time) bool {
	fields = slices.Compact(slices.Clone(fields)) // a line is there whole and in parts, and gets one remark
	for want := range strings.SplitSeq(dateLabels, "|") {
		for _, f := range fields {
			if f.label != want {
				continue
			}
			at, ambiguous := dateIn(f.value, now)
			if ambiguous != "" {
				p.Remarks = append(p.Remarks, fmt.Sprintf("its date %s can be read in two ways, so it has none; write the year first", ambiguous))
			} else if at.IsZero() && want == "date" && strings.ContainsAny(f.value, "0123456789") {
				p.Remarks = append(p.Remarks, fmt.Sprintf("its date %q is not understood; write it as 2026-03-04", cut(oneLine(f.value), 40)))
			}
			if p.At = at; !at.IsZero() || ambiguous != "" {
				return true
			}
		}
	}
	return false
}

// firstChange returns the earliest date of a record's own changelog.
func firstChange(fields []field, now time.Time) (first time.Time) {
	for _, f := range fields {
		if !among("changelog|change log|change history|history|revision history", f.label) {
			continue
		}
		for line := range strings.Lines(f.value) {
			if at, _ := dateIn(line, now); !at.IsZero() && (first.IsZero() || at.Before(first)) {
				first = at
			}
		}
	}
	return first
}

// fieldsOf returns the fields of the front matter, and then those of the text: sections, by their headings,
// and the labelled lines and tables at its head and its foot. A line further down may be about something else, such as an option.
func fieldsOf(meta front, doc outline) (fields []field) {
	for key := range meta {
		if value := meta.text(key); value != "" {
			fields = append(fields, field{key, value})
		}
	}
	slices.SortFunc(fields, func(a, b field) int { return cmp.Or(len(a.label)-len(b.label), strings.Compare(a.label, b.label)) })
	fields = append(fields, labelledIn(doc.lead(), true)...)
	amongOptions := false
	for i, h := range doc.headings {
		name, text := label(h.title), doc.prose[h.body:h.end]
		if m := labelled().FindStringSubmatch(h.title); m != nil && (i > 0 || h.level > 1) && h.level <= 3 { // "## Status: Accepted"
			name, text = label(m[1]), m[2]+"\n"+text
		} else if isStatus(name) && strings.TrimSpace(text) == "" && i+1 < len(doc.headings) && doc.headings[i+1].level > h.level {
			text = doc.headings[i+1].title
		}
		if h.level <= 2 {
			amongOptions = i > 0 && (strings.Contains(name, "option") || strings.Contains(name, "alternative"))
		}
		if amongOptions {
			continue
		} else if strings.TrimSpace(text) != "" {
			fields = append(fields, field{name, text})
		}
		head := i == 0 || i == 1 && strings.TrimSpace(doc.prose[doc.headings[0].body:h.start]) == "" && name != "context" ||
			i == 1 && opensWithStatus().MatchString(text) ||
			isStatus(name) || among("metadata|meta|header|details|information|decision record|document control", name)
		if i == 0 && strings.TrimSpace(text) == "" && opensWithStatus().MatchString(doc.text[h.body:h.end]) { // fields that are set as code
			text = doc.text[h.body:h.end]
		}
		fields = append(fields, labelledIn(text, head)...)
	}
	if m := hiddenStatus().FindStringSubmatch(doc.text[:min(len(doc.text), 500)]); m != nil && !doc.hasCode {
		fields = append(fields, field{"status", m[1]})
	}
	if m := footer().FindStringSubmatch(doc.prose[max(0, len(doc.prose)-500):]); m != nil && !amongOptions {
		fields = append(fields, slices.DeleteFunc(labelledIn(m[1], true), func(f field) bool { return f.label == "notice" })...)
	}
	return fields
}

// labelledIn returns the fields of some lines. Away from the head, only a line that opens by telling of a succession is one.
func labelledIn(text string, head bool) (fields []field) {
	if head && strings.Contains(text, "</") {
		text = rowEnd().ReplaceAllString(cellEnd().ReplaceAllString(text, "|"), "\n")
		text = styling().ReplaceAllString(text, "")
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(strings.Trim(line, " \t|:+=-")) == "" })
	for i, line := range lines {
		if !head && !strings.Contains(line, "uper") && !strings.Contains(line, "This ") {
			continue
		}
		next := ""
		if line = strings.TrimSpace(line); i+1 < len(lines) {
			next = strings.TrimSpace(lines[i+1])
		}
		if m := notice().FindStringSubmatch(line); m != nil && (head || !strings.Contains(strings.ToLower(line), "this proposal")) {
			fields = append(fields, field{"notice", m[1] + m[2]})
		} else if !head {
			continue
		} else if m := badge().FindStringSubmatch(line); m != nil {
			fields = append(fields, field{"status", m[1]})
		} else if m := aligned().FindStringSubmatch(line); m != nil {
			fields = append(fields, field{label(m[1]), m[2]})
		} else if m := revision().FindStringSubmatch(line); m != nil {
			fields = append(fields, field{"revdate", m[1]})
		} else if strings.Contains(line, "|") && (line[0] == '|' || !labelled().MatchString(line)) {
			fields = append(fields, cells(line, next)...)
		} else if m := labelled().FindStringSubmatch(line); m != nil && m[2] == "" { // the value is below, and may be a list
			end := i + 2
			for end < len(lines) && strings.ContainsAny(strings.TrimSpace(lines[end])[:1], "-*") && !labelled().MatchString(lines[end]) {
				end++
			}
			if !labelled().MatchString(next) {
				fields = append(fields, field{label(m[1]), strings.Join(lines[i+1:min(end, len(lines))], "\n")})
			}
		} else if i < 2 && alarm().MatchString(line) && !strings.ContainsAny(line[:1], "-+") && !strings.HasPrefix(line, "* ") {
			fields = append(fields, field{"notice", alarm().FindStringSubmatch(line)[1]})
		} else if m != nil {
			for _, part := range nextLabel().Split(ownLabel().ReplaceAllString(line, "$1 · $2"), 8) {
				if m := labelled().FindStringSubmatch(part); m != nil {
					fields = append(fields, field{label(m[1]), m[2]})
				}
			}
			fields = append(fields, field{label(m[1]), m[2]})
		} else if name := label(line); (isStatus(name) || name == "date") && next != "" {
			fields = append(fields, field{name, next})
		}
	}
	return fields
}

var (
	// What parts several fields on one line.
	nextLabel = pattern(`\s[|·•]\s+(?:\*\*|__)|\s[·•]\s|<br\s*/?>`)
	ownLabel  = pattern(`(?:(\S)\s*[|,;–—]\s*|(?:\s\s|\t)\s*|\s(?:\*\*|__))((?i:status|date)[*_]*:)`)

	aligned         = pattern(`(?i)^(status|date)(?:\s*=\s*|\s\s+|\t)([\pL\pN"].*)`) // as in a plain table
	opensWithStatus = pattern("(?i)^\\s*(?:```\\w*\\s+)?(?:[-*]? ?\\**(?:date|authors?|deciders|id)\\b.*\\s+)*[-*]? ?\\**status\\**:")
	hiddenStatus    = pattern(`(?im)^<!--\s*status:\s*(\pL+)\s*-->`)
	footer          = pattern(`\n\n(?:-{3,}|\*{3,}|_{3,})\n((?:\n*[^\n#]+){1,6})\s*$`)

	cellEnd = pattern(`(?i)</t[dh]>\s*<t[dh]\b[^<>]*>\s*`)
	rowEnd  = pattern(`(?i)</(?:tr|p|li|div)>`)
	styling = pattern(`(?i)</?(?:table|thead|tbody|t[rdh]|p|ul|li|div|span|font|b|i|em|strong|mark|code|kbd|sub|small)(?:\s[^<>]*)?>`)
)

// cells reads a table's row as a label and its value, or as the labels of the row below.
func cells(row, below string) (fields []field) {
	split := func(row string) []string { return strings.Split(strings.Trim(row, "| "), "|") }
	names, values := split(row), split(below)
	known := func(cell string) bool {
		return isStatus(label(cell)) || label(cell) == "date" || among("author|authors|deciders|owner", label(cell))
	}
	switch {
	case len(names) == len(values) && len(names) > 1 && slices.ContainsFunc(names[1:], known):
		for i, name := range names {
			fields = append(fields, field{label(name), values[i]})
		}
	case len(names) == 1 && len(values) == 1: // a cell a line
		fields = append(fields, field{label(names[0]), values[0]})
	case len(names) > 1:
		fields = append(fields, field{label(names[0]), strings.Join(names[1:], "|")})
	}
	return fields
}
