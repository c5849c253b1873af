// Package brief decides what an agent is told, and remembers what it was told already. Hooks, the proxy,
// delegation and the verb context all call [Briefer.Tell], and so give the same bytes.
package brief

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"engrim/node/bin"
	"engrim/node/brief/internal/curate"
	"engrim/node/brief/internal/told"
	"engrim/node/code"
	"engrim/node/config"
	"engrim/node/history"
	"engrim/node/internal/home"
	"engrim/node/journal"
	"engrim/node/project"
	"engrim/node/spoken"
	"engrim/store"
	"engrim/store/search"
)

// A Briefer tells agents from a machine's memory.
type Briefer struct {
	home     *home.Home
	cfg      *config.Config
	store    *store.Store
	projects *project.Registry
	bin      *bin.Bin
	journal  *journal.Journal
	code     *code.Surveyor
	history  *history.History
	from     func() (*code.Vantage, error) // of the project that is being told of
	loaded   Loaded
}

// New is for package node, which wires the parts.
func New(h *home.Home, projects *project.Registry, bin *bin.Bin, journal *journal.Journal, code *code.Surveyor, history *history.History) *Briefer {
	return &Briefer{h, &h.Config, h.Store, projects, bin, journal, code, history, nil, Loaded{}}
}

// at returns the briefer for one answer about p. Its checkout is looked at once, and only if that is needed.
func (br Briefer) at(p project.Project) *Briefer {
	br.from = sync.OnceValues(func() (*code.Vantage, error) { return br.code.From(p) })
	return &br
}

// HostBytes is the most UTF-8 bytes that every host passes on uncut.
const HostBytes = 10_000

// An Ask is what any door asks for an agent. Start from [Usual].
type Ask struct {
	Budget       int    `json:"budget" short:"b" doc:"Characters for the start pack; 0 leaves it out"`
	Prompt       string `json:"prompt" doc:"Also give the records that bear on this prompt"`
	PromptBudget int    `json:"prompt_budget" doc:"Characters for those records"`
	Limit        int    `json:"k" also:"limit" short:"k" doc:"At most this many of them"`
	MaxBytes     int    `json:"max_bytes" doc:"A bound on the whole text. By default each part has the 10,000 that agents take, unless its budget is larger"`
	Session      string `json:"session" max:"512" doc:"The conversation, in which a record is offered for a prompt once"`
	Preview      bool   `json:"preview" doc:"For a person to look at: news stays news for the next agent"`

	// HistoryBudget bounds a prompt's and its files' text as far as passages add to it.
	HistoryBudget int `json:"history_budget" doc:"Past conversations and commits are quoted while the prompt and its files have had fewer characters than this; 0 leaves them out"`

	// Files are those that the agent is reading or editing: absolute, or from the project's root.
	Files []string `json:"files" max:"100" doc:"Also give the records of these files"`
	// Subagent cuts the start pack down to the rules.
	Subagent bool `json:"subagent" doc:"For a subagent: of the start pack, only the rules"`
	// Hook is set by a host's hook. The model behind another door may have no tools, so it is not asked to record anything.
	Hook bool `json:"hook" note:"As a host's hook gives it: with the line that asks the agent to record what the prompt lays down"`

	To     string `json:"-"` // who is told, for [Briefer.Lately]; empty if no agent is
	Place  string `json:"-"` // stands for the conversation in a host that gives no session
	When   When   `json:"-"`
	Loaded Loaded `json:"-"`

	sense func() *search.Sense
}

// Ahead returns ask with the encoder at work on its prompt, for a caller that has yet to open the store.
func (ask Ask) Ahead(cfg config.Config) Ask {
	ask.sense = home.ReadAhead(cfg, spoken.By("user", ask.Prompt))
	return ask
}

// Usual returns the budgets that hold unless the user sets others.
func Usual() Ask { return Ask{Budget: 4000, PromptBudget: 600, Limit: 5, HistoryBudget: 4000} }

// When says when an [Ask] with a budget gets the start pack.
type When int

const (
	// Afresh is always: the agent's context holds nothing of what it was told.
	Afresh When = iota
	// IfChanged is unless the context still holds a pack of the same records.
	IfChanged
	// IfOwed is the same, and only after [Owe].
	IfOwed
	// IfNone is unless the context holds any pack.
	IfNone
)

// gap parts the texts of an answer.
const gap = "\n\n"

// A Pack is one part of what is told, and how it came about.
type Pack = curate.Pack

// Told is the answer to an [Ask].
type Told struct {
	Text                 string // all parts, ready to inject
	Start, Prompt, Files Pack
	History              string // the passages for the prompt and the files

	quoted []store.Passage // with the lines that History has
}

// Owe has a conversation's next prompt bring the start pack. emptied says that the agent's context has
// lost what it was told. It needs no store, so it works while that is locked or damaged. It reports whether it could be noted.
func Owe(home string, ask Ask, emptied bool) bool {
	c := told.Of(home, ask.Session, ask.Place)
	if emptied {
		c.Empty()
	}
	return c.Owe()
}

// Tell returns the start pack if that is due, and then what bears on the prompt, and notes that the
// conversation has them. It never writes to the store.
func (br *Briefer) Tell(p project.Project, ask Ask) (t Told, err error) {
	if ask.Prompt = spoken.By("user", ask.Prompt); ask.Preview {
		ask.Session, ask.Place = "", ""
	}
	br, ask.Limit = br.at(p), max(ask.Limit, 0)
	br.loaded = ask.Loaded.once()
	conversation := told.Of(br.cfg.Home, ask.Session, ask.Place)
	var given told.Marks
	if ask.Budget > 0 && ask.When == Afresh {
		conversation.Empty()
	} else {
		given = conversation.Marks()
	}
	held, owed := given.Pack()
	due := owed || ask.When != IfOwed && (ask.When != IfNone || held == "")
	withStart, withPrompt := ask.Budget > 0 && due, ask.Prompt != "" && ask.PromptBudget > 0

	// Neither part depends on the other, so each is the same alone, unless they must share MaxBytes.
	startRoom, promptRoom := room(ask.Budget, ask.MaxBytes), room(ask.PromptBudget, ask.MaxBytes)
	if withStart && withPrompt && ask.MaxBytes > 0 {
		promptRoom.Bytes = max(1, ask.MaxBytes/4-len(gap))
		startRoom.Bytes = max(1, ask.MaxBytes-ask.MaxBytes/4)
	}
	if withStart && ask.When != IfOwed && !ask.Subagent {
		br.code.Await(p)
	}
	// Read first, so that an op which comes meanwhile is held against what is told now.
	var seq int64
	if withStart || withPrompt {
		if seq, err = br.store.LastSeq(); err != nil {
			return Told{}, err
		}
	}
	var s start
	var shown []string
	makeStart := func() (err error) { s, err = br.start(p, startRoom, ask); return err }
	var past history.Found
	makePrompt := func() error {
		line, marks, err := br.nudge(p, ask, promptRoom, given)
		if line != "" {
			promptRoom = promptRoom.Less("\n" + line)
		}
		if err == nil {
			t.Prompt, past, shown, err = br.assist(p, ask, promptRoom, given, seq)
		}
		t.Prompt.Text, shown = strings.TrimSpace(t.Prompt.Text+"\n"+line), append(shown, marks...)
		return err
	}
	switch {
	case withStart && withPrompt:
		err = both(makeStart, makePrompt)
	case withStart:
		err = makeStart()
	case withPrompt:
		err = makePrompt()
	}
	if err != nil {
		return Told{}, err
	}

	if withStart {
		digest := s.digest()
		if conversation.Holds(digest); digest != held {
			if t.Start = s.Pack; !ask.Preview && !ask.Subagent {
				s.handedOver()
			}
			for _, r := range s.Records {
				shown = append(shown, told.Packed(r).Mark())
			}
			if given == nil {
				shown = append(shown, told.Check(seq, holdsUntil(slices.Concat(s.Records, t.Prompt.Records), br.home.Now())))
			}
		}
	}
	t.Text = strings.TrimSpace(t.Start.Text + gap + t.Prompt.Text)
	tell := func(text string, marks []string) {
		if shown = append(shown, marks...); text != "" {
			t.Text, shown = strings.TrimSpace(t.Text+gap+text), append(shown, told.Spent(utf8.RuneCountInString(gap+text)))
		}
	}
	if withPrompt {
		shown = append(shown, told.Prompt(past.Near), told.Spent(utf8.RuneCountInString(t.Prompt.Text)))
		tell(br.quote(&t, past.Passages, ask, promptShare(ask, t.Prompt.Text)))
	}
	if ask.Files != nil {
		var marks []string
		if t.Files, past, marks, err = br.atFiles(p, ask, t.Text+gap, slices.Concat(given, shown)); err != nil {
			return Told{}, err
		}
		tell(t.Files.Text, marks)
		_, _, spent := slices.Concat(given, shown).SincePrompt()
		tell(br.quote(&t, past.Passages, ask, min(promptShare(ask, ""), ask.HistoryBudget-spent-len(gap))))
	}
	if conversation.Add(shown...); ask.To != "" {
		br.note(p, ask, t)
	}
	return t, nil
}

// room is a part's budget. Whoever asks for more characters than a host takes bytes is no such host.
func room(chars, maxBytes int) curate.Budget {
	if maxBytes == 0 && chars <= HostBytes {
		maxBytes = HostBytes
	}
	return curate.Budget{Chars: chars, Bytes: maxBytes}
}

// both runs two reads side by side. The caller's goroutine is the one that its door guards, so a fault in the other becomes an error.
func both(aside, here func() error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("a bug in engrim: %v\n%s", cause, debug.Stack())
			}
		}()
		debug.SetPanicOnFault(true) // a mapped file that was cut short
		done <- aside()
	}()
	return cmp.Or(here(), <-done)
}

// bytesLeft is the room for what follows a text.
func bytesLeft(ask Ask, before string) int {
	return max(1, cmp.Or(ask.MaxBytes, HostBytes+len(before))-len(before))
}
