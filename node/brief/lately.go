package brief

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"engrim/node/brief/internal/told"
	"engrim/node/history"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/store"
)

// note logs what an agent was told, unless that was no record and no passage.
func (br *Briefer) note(p project.Project, ask Ask, t Told) {
	e := told.Entry{At: br.home.Now().UnixMilli(), Project: p.Name, To: ask.To, Session: ask.Session, Subagent: ask.Subagent, Start: t.Start.Text != ""}
	for _, passage := range t.quoted {
		lines := map[int64][]string{}
		for _, l := range passage.Lines {
			lines[l.Event] = append(lines[l.Event], told.TextHash(l.Text))
		}
		e.Passages = append(e.Passages, told.Passage{Receipt: passage.Receipt, Lines: lines})
	}
	for _, c := range slices.Concat(t.Prompt.Choices, t.Files.Choices, t.Start.Choices) {
		if uid := c.Record.UID.String(); c.Shown && !slices.ContainsFunc(e.Records, func(g told.Given) bool { return g.UID == uid }) {
			e.Records = append(e.Records, told.Given{UID: uid, Summary: told.TextHash(c.Record.Summary), Reason: c.Reason})
		}
	}
	if len(e.Records)+len(e.Passages) == 0 {
		return
	}
	if ask.Prompt != "" {
		e.Prompt = told.PromptHash(ask.Prompt)
	}
	for _, file := range ask.Files[:min(len(ask.Files), maxFiles)] {
		if v, err := br.from(); err == nil {
			e.Files = append(e.Files, told.LookedAt(v.Within(file)))
		}
	}
	told.LogOf(br.cfg.Home, br.store.Path()).Add(e)
}

// The occasions on which an agent is told something.
const (
	AtStart  = "start"
	AtPrompt = "prompt"
	AtFile   = "file"
)

// A Telling is one answer that an agent has had, as far as the store still knows what it was about.
type Telling struct {
	At                         time.Time
	Project, To, Session, When string
	Subagent                   bool
	Prompt                     store.Event // zero if it is not in the log
	Files                      []string
	Records                    []Given
	Passages                   []history.Passage
	Erased                     int // how many more records and passages it had
}

// Given is a record that an agent was told.
type Given struct {
	store.Record
	Reason string
	// Said reports whether the summary that was told was this one.
	Said func(summary string) bool
}

// Lately returns the latest limit answers to agents in the projects with these names, or in all if names is nil.
func (br *Briefer) Lately(names []string, limit int) (all []Telling, _ error) {
	m, err := br.projects.Naming()
	if err != nil {
		return nil, err
	}
	for e := range told.LogOf(br.cfg.Home, br.store.Path()).Entries(br.home.Now()) {
		if len(all) >= limit {
			break
		} else if names != nil && !slices.Contains(names, e.Project) {
			continue
		}
		t, err := br.telling(m.Project(e.Project, ""), e)
		if err != nil {
			return nil, err
		}
		all = append(all, t)
	}
	return all, nil
}

func (br *Briefer) telling(p project.Project, e told.Entry) (t Telling, err error) {
	t = Telling{At: time.UnixMilli(e.At), Project: p.Name, To: e.To, Session: e.Session, When: AtPrompt, Subagent: e.Subagent}
	if e.Start {
		t.When = AtStart
	} else if e.Prompt == "" {
		t.When = AtFile
	}
	var uids []string
	for _, g := range e.Records {
		uids = append(uids, g.UID)
	}
	records, err := br.store.Among(store.Filter{Stale: true}, uids)
	if err != nil {
		return t, err
	}
	var ids []int64
	for _, g := range e.Records {
		if i := slices.IndexFunc(records, func(r store.Record) bool { return r.UID.String() == g.UID }); i >= 0 {
			said := func(summary string) bool { return told.TextHash(summary) == g.Summary }
			t.Records, ids = append(t.Records, Given{records[i], g.Reason, said}), append(ids, records[i].ID)
		}
	}
	for _, q := range e.Passages {
		passage, err := br.history.Quoted(q.Receipt, slices.Collect(maps.Keys(q.Lines)), func(l store.Line) bool {
			return slices.Contains(q.Lines[l.Event], told.TextHash(l.Text))
		})
		if err != nil && !errors.Is(err, invalid.ErrNotFound) {
			return t, err
		} else if len(passage.Quotes) > 0 {
			t.Passages = append(t.Passages, passage)
		}
	}
	t.Erased = len(e.Records) + len(e.Passages) - len(t.Records) - len(t.Passages)
	if e.Files != nil {
		if t.Files, err = br.store.PlacesOf(ids); err != nil {
			return t, err
		}
		t.Files = slices.DeleteFunc(t.Files, func(file string) bool { return !slices.Contains(e.Files, told.LookedAt(file)) })
	}
	t.Prompt, err = br.promptOf(p, e)
	return t, err
}

// promptOf finds an entry's prompt among the turns that were logged of its conversation about then.
func (br *Briefer) promptOf(p project.Project, e told.Entry) (store.Event, error) {
	if e.Prompt == "" || e.Session == "" {
		return store.Event{}, nil
	}
	const late, most = 15 * time.Minute, 100 // a host may date a turn by its end
	at := time.UnixMilli(e.At)
	turns, err := br.store.Turns(store.TurnFilter{Projects: p.Names, Session: e.Session, Before: at.Add(late).UnixMicro()}, most)
	turns = slices.DeleteFunc(turns, func(t store.Event) bool {
		return t.Role != history.User || told.PromptHash(strings.TrimSpace(t.Content)) != e.Prompt
	})
	if len(turns) == 0 {
		return store.Event{}, err
	}
	off := func(t store.Event) time.Duration { return time.UnixMicro(t.At).Sub(at).Abs() }
	nearest := []store.Event{slices.MinFunc(turns, func(a, b store.Event) int { return cmp.Compare(off(a), off(b)) })}
	_, err = br.bin.Hush(p, nearest, true)
	return nearest[0], err
}
