package paper

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"engrim/node/redact"
	"engrim/node/transfer/internal/markdown"
)

const (
	minSplit   = 1000 // the size of a rules file, in bytes, from which each section is a record
	minHubText = 140  // what a hub's section must say of its own, in characters
)

var rulesPath = pattern(`(?i)/((claude|agents?|gemini)(\.local|\.override)?\.md|\.\w+rules|[^/]*(\.|copilot-)instructions\.md|[^/]*\.mdc|\.(\w+/rules|clinerules|kiro/steering)/.*)$`)

// isRules reports whether a file is one that some agent loads as its rules.
func isRules(file string) bool { return rulesPath().MatchString("/" + file) }

// RulesItsFolder reports whether agents apply a file only to the folder that it is in.
func RulesItsFolder(file string) bool {
	first, _, _ := strings.Cut(path.Base(file), ".")
	return slices.Contains([]string{"CLAUDE", "AGENTS", "GEMINI"}, first) && isRules(file)
}

// globsOf returns the files that rules are for, as Cursor, Claude Code and Copilot give them, or none for all files.
func globsOf(meta front) []string {
	globs := meta.list("globs", "paths", "applyto", "filematchpattern")
	if strings.EqualFold(meta.text("alwaysapply"), "true") || meta.text("trigger") == "always_on" || slices.Contains(globs, "**") || slices.Contains(globs, "**/*") {
		return nil
	}
	for i, glob := range globs {
		globs[i] = strings.TrimPrefix(glob, "/") // it is from the project's root
	}
	return globs
}

// split returns a note for the text under each heading of a long rules file, named by the headings above it.
func (p *Paper) split(doc outline) (notes []Note) {
	if len(doc.text) < minSplit || len(doc.headings) < 2 {
		return nil
	}
	add := func(title, slug, text string) {
		if outlineOf(text).states() {
			w := Wording{"reference", summary(title), text}
			notes = append(notes, Note{Wording: w, Plain: w, Slug: slug, Paths: p.Paths, Tags: p.Tags})
		}
	}
	// What comes before the first section goes by the file's own title.
	headings, opening := doc.headings, doc.text[:doc.headings[0].start]
	if h := headings[0]; !slices.ContainsFunc(headings[1:], func(other heading) bool { return other.level <= h.level }) {
		headings, opening = headings[1:], opening+doc.text[h.body:h.end]
	}
	add(p.Summary, "top", strings.TrimSpace(strings.TrimSuffix(p.Detail, doc.text)+opening))
	var above []heading
	for _, h := range headings {
		above = append(slices.DeleteFunc(above, func(outer heading) bool { return outer.level >= h.level }), h)
		var titles []string
		for _, outer := range above {
			titles = append(titles, outer.title)
		}
		title := redact.Masked(strings.Join(titles, " › "))
		add(title, cmp.Or(markdown.Slug(title, 100), "section"), strings.TrimSpace(doc.text[h.body:h.end]))
	}
	if len(notes) < 2 {
		return nil
	}
	return notes
}

// Hub reads a note from each "## " section of a folder's index. It also returns the titles of the
// sections that have too little text besides their links to other files. With all, which is for an agent's own index, any such
// text will do, and each item of a list above the first section is a note too.
func Hub(text string, all bool) (notes []Note, slight []string) {
	_, body := frontMatter(prepare(text))
	doc := outlineOf(body)
	sections := slices.DeleteFunc(doc.headings, func(h heading) bool { return h.level != 2 })
	if top := append(sections, heading{start: len(body)})[0].start; all {
		for _, item := range listItems(body[:top]) {
			w := Wording{"fact", summary(item), item}
			notes = append(notes, Note{Wording: w, Plain: w, Slug: markdown.Slug(w.Summary, maxSummary)})
		}
	}
	for i, h := range sections {
		if h.end = len(body); i+1 < len(sections) {
			h.end = sections[i+1].start
		}
		detail := strings.TrimSpace(body[h.body:h.end])
		own := strings.TrimSpace(strings.Join(slices.DeleteFunc(strings.Split(detail, "\n"), isLink), "\n"))
		title, _, _ := strings.Cut(body[h.start:h.body], "\n")
		title = redact.Masked(strings.TrimSpace(strings.TrimPrefix(title, "##")))
		if open := strings.LastIndex(title, "("); open > 0 && strings.HasSuffix(title, ")") {
			title = strings.TrimSpace(title[:open])
		}
		w := Wording{"state", summary(title), detail}
		if lower := strings.ToLower(title); strings.Contains(lower, "feedback") || strings.Contains(lower, "rule") {
			w.Type = "feedback"
		} else if strings.HasPrefix(lower, "user") {
			w.Type = "user"
		}
		short := utf8.RuneCountInString(own) < minHubText
		if short && all && own != "" {
			w.Summary, short = summary(title+": "+oneLine(strings.TrimLeft(own, "-* "))), false
		}
		if title == "" || short {
			slight = append(slight, w.Summary)
		} else {
			notes = append(notes, Note{Wording: w, Plain: w, Slug: markdown.Slug(title, maxSummary)})
		}
	}
	return notes, slight
}

func isLink(line string) bool {
	line = strings.TrimSpace(line)
	return (strings.HasPrefix(line, "- [") || strings.HasPrefix(line, "* [")) && strings.Contains(line, "](")
}

// listItems returns those that are more than a link, each with the lines that are indented under it.
func listItems(text string) (items []string) {
	within := false
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "- "), strings.HasPrefix(line, "* "):
			if within = !isLink(line); within {
				items = append(items, strings.TrimSpace(line[2:]))
			}
		case within && strings.HasPrefix(line, " "):
			items[len(items)-1] += " " + strings.TrimSpace(line)
		default:
			within = false
		}
	}
	return items
}
