package journal

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"engrim/node/internal/home"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/node/redact"
	"engrim/store"
)

// The kinds of event that hosts give. Other sources may name their own, in
// lower-case words joined by dots, such as "task.completed".
const (
	KindTurn       = store.KindTurn // a message of the user or the agent
	KindToolCall   = "tool.call"
	KindToolResult = "tool.result"
	KindFileEdit   = store.KindEdit
	// KindCommit is no part of a conversation, so no setting about conversations applies to it.
	KindCommit = store.KindCommit
)

// An Event is one thing that happened in a session, as its source reports it. Hooks queue it on disk as JSON.
type Event struct {
	ID      string          `json:"id,omitempty"`     // the source's id, the same each time; an event without one is never taken for a repeat
	Kind    string          `json:"kind,omitempty"`   // [KindTurn] if empty
	Source  string          `json:"source,omitempty"` // the host or program that reports it
	Session string          `json:"session,omitempty"`
	Role    string          `json:"role,omitempty"`    // "user" for a turn without one
	Content string          `json:"content,omitempty"` // what is searched and quoted
	Data    json.RawMessage `json:"data,omitempty"`    // anything else worth keeping
	TS      string          `json:"ts,omitempty"`      // RFC 3339; now if it is anything else
	// Outside marks text that neither the user nor the agent wrote, such as a web
	// page. Nothing is distilled from it. A [KindToolResult] always has the mark.
	Outside bool `json:"outside,omitempty"`
	// Early marks a turn from a hook's payload. When the session's transcript has
	// the same words, before or after, the log keeps them once.
	Early bool `json:"early,omitempty"`
}

// The limits of an event, in bytes.
const (
	// MaxToolText is how much is kept of the content of any event but a turn.
	MaxToolText = 8 << 10
	// MaxEventSize bounds the content, and the data, of an event given to [Journal.Append].
	MaxEventSize = 1 << 20

	maxLabel = 512
)

// Logged says what came of logging events.
type Logged struct {
	Added  int // new turns
	Others int // new events of other kinds
	Masked int // how many secrets were masked in both
}

// Appended says what came of [Journal.Append].
type Appended struct {
	Added, Duplicates int
	Masked            int
	UIDs              []string // of each event given, new or not, but for those left out: what [Draft.Evidence] takes
	LeftOut           []int    // the places of those that capture was off for, or that were deleted for good
}

// Log adds what a host's transcript holds to the project's events. It skips
// those that are blank, already there, deleted for good or said while capture was off, and a turn that comes again with more
// to say replaces its earlier copy.
func (jn *Journal) Log(p project.Project, events []Event) (Logged, error) {
	var total Logged
	events = jn.wanted(events)
	for batch := range store.Batches(events, home.Batch) {
		if err := redact.CheckList(); err != nil {
			return total, err
		}
		rows, masked := jn.eventRows(p, batch)
		sum := total
		err := jn.projects.Write(p, func(tx *store.Tx) error {
			gate, err := newAdmission(tx, p.Names)
			if err != nil {
				return err
			}
			for i, row := range rows {
				added, count := false, &sum.Added
				admitted, err := gate.admits(row)
				switch text := strings.TrimSpace(row.Content); {
				case err != nil, text == "", text == redact.Mask && redact.HasPrivate(batch[i].Content):
				case !admitted:
					err = gate.passOver(row, jn.home.Hurried())
				case row.Kind == KindTurn:
					added, err = tx.AddTurn(row, p.Names)
				default:
					count = &sum.Others
					_, added, err = tx.AddEvent(row, p.Names)
				}
				if err != nil {
					return err
				}
				if added {
					*count, sum.Masked = *count+1, sum.Masked+masked[i]
				}
			}
			return jn.noteConversations(tx, p, rows)
		})
		if err != nil {
			return total, err
		}
		if sum != total {
			jn.noteEchoes(p, rows)
		}
		total = sum
	}
	if total.Added > 0 && !jn.cfg.LateReview {
		jn.RefreshReview(p)
	}
	return total, nil
}

// Append adds events to the project's, all or none. Within a project, the first
// event with a given Source and ID stays as it is, and later ones count as
// duplicates. An event that fails [Event.Check] refuses the call.
func (jn *Journal) Append(p project.Project, events ...Event) (Appended, error) {
	for _, e := range events {
		if err := e.Check(); err != nil {
			return Appended{}, err
		}
	}
	if err := redact.CheckList(); err != nil {
		return Appended{}, err
	}
	rows, masked := jn.eventRows(p, events)
	var a Appended
	turns := false
	err := jn.projects.Write(p, func(tx *store.Tx) error {
		gate, err := newAdmission(tx, p.Names)
		if err != nil {
			return err
		}
		for i, row := range rows {
			if admitted, err := gate.admits(row); err != nil {
				return err
			} else if !admitted {
				a.LeftOut = append(a.LeftOut, i)
				continue
			}
			uid, added, err := tx.AddEvent(row, p.Names)
			if err != nil {
				return err
			}
			if a.UIDs = append(a.UIDs, uid.String()); added {
				a.Added, a.Masked, turns = a.Added+1, a.Masked+masked[i], turns || row.Kind == KindTurn
			} else {
				a.Duplicates++
			}
		}
		return jn.noteConversations(tx, p, rows)
	})
	if err != nil {
		return Appended{}, err
	}
	if a.Added > 0 {
		jn.noteEchoes(p, rows)
	}
	if turns {
		jn.RefreshReview(p)
	}
	return a, nil
}

// noteEchoes only saves later readers work, so it must not fail the write that it follows.
func (jn *Journal) noteEchoes(p project.Project, rows []store.Event) { _ = jn.bin.NoteLate(p, rows) }

// Check returns why [Journal.Append] would refuse e, if it would.
func (e Event) Check() error {
	switch {
	case strings.TrimSpace(e.Source) == "":
		return invalid.Errorf("the event has no source; name the program that reports it")
	case strings.Trim(e.Kind, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "":
		return invalid.Errorf("%.64q is no kind of event; use lower-case words joined by dots, such as task.completed", e.Kind)
	case max(len(e.ID), len(e.Kind), len(e.Source), len(e.Session), len(e.Role)) > maxLabel:
		return invalid.Errorf("an event's id, kind, source, session and role take at most %d bytes each", maxLabel)
	case max(len(e.Content), len(e.Data)) > MaxEventSize:
		return invalid.Errorf("the event is over the limit of %d KiB; send less of it", MaxEventSize>>10)
	case len(e.Data) > 0 && !json.Valid(e.Data):
		return invalid.Errorf("the event's data is not JSON")
	case cmp.Or(e.Kind, KindTurn) == KindTurn && strings.TrimSpace(e.Content) == "":
		return invalid.Errorf("the turn has no text")
	}
	return nil
}

// eventRows masks before the write lock is taken.
func (jn *Journal) eventRows(p project.Project, events []Event) (rows []store.Event, masked []int) {
	rows, masked = make([]store.Event, len(events)), make([]int, len(events))
	for i, e := range events {
		rows[i], masked[i] = jn.turnRow(p.Name, e)
	}
	return rows, masked
}

func (jn *Journal) turnRow(project string, e Event) (row store.Event, masked int) {
	at, err := time.Parse(time.RFC3339, e.TS)
	if err != nil {
		at = jn.home.Now()
		e.TS = at.Format(store.TimestampLayout)
	}
	e, masked = e.Masked()
	row = store.Event{
		Project: project, Session: e.Session, Key: e.ID, Kind: cmp.Or(e.Kind, KindTurn), Source: e.Source, Role: e.Role, Content: e.Content,
		Data: string(e.Data), Outside: e.Outside || e.Kind == KindToolResult, TS: e.TS, At: at.UnixMicro(), Early: e.Early,
	}
	if row.Kind == KindTurn {
		row.Role = cmp.Or(row.Role, "user")
	}
	return row, masked
}

// Masked returns e with its content and data as they would be stored, and how many secrets they held.
func (e Event) Masked() (Event, int) {
	var inText, inData int
	if text := strings.ToValidUTF8(strings.ReplaceAll(e.Content, "\x00", ""), "\uFFFD"); cmp.Or(e.Kind, KindTurn) == KindTurn {
		e.Content, inText = redact.Text(text)
	} else {
		e.Content, inText = redact.Head(text, MaxToolText)
	}
	e.Data, inData = redact.JSON(e.Data)
	return e, inText + inData
}

// FitEvent cuts text to [MaxEventSize], and leaves no half of a secret at the cut.
func FitEvent(text string) string {
	if len(text) > MaxEventSize {
		text, _ = redact.Head(text, MaxEventSize-len("…"))
	}
	return text
}
