package ingest

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/transcript"
	"engrim/node"
	"engrim/node/journal"
	"engrim/node/spoken"
)

// Ingested says what came of reading a conversation.
type Ingested struct {
	journal.Logged
	Read       int  // turns, new or not
	Unreadable int  // lines
	Unfinished bool // the last line is not whole yet

	Session   string // of the last turn
	Answered  bool   // the last turn was the agent's final word
	Compacted bool   // the host summed up the conversation
	Untimed   bool   // the last turn had no time, and so was given the present
	More      bool   // time ran out
}

// Problem reports the unreadable lines of the file at path, if there were any.
func (in Ingested) Problem(path string) error {
	if in.Unreadable == 0 {
		return nil
	}
	return fmt.Errorf("%s: passed over %s in a form that engrim does not read, or longer than 64 MiB", path, english.Plural(in.Unreadable, "line", ""))
}

// A sourceError is the file's fault, not the store's: trying again won't help.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

// FilesFault reports whether an error of reading a conversation is the file's, not the store's.
func FilesFault(err error) bool { return errors.As(err, new(sourceError)) }

// A batch gathers the events of one conversation, as many at a time as one short transaction should take.
type batch struct {
	Ingested
	node   *node.Node
	into   node.Project
	spine  Spine
	events []journal.Event
	places map[string]int // of the events, by session and id
	size   int
	fixes  []journal.Correction // for what is in the log already
}

func newBatch(n *node.Node, p node.Project, host string, thinking bool) *batch {
	return &batch{node: n, into: p, spine: NewSpine(host, thinking), places: map[string]int{}}
}

func (b *batch) add(t transcript.Turn) {
	if b.correct(t); t.Void != "" {
		return
	}
	if !t.Amended && (t.Text != "" || t.Calls != nil) {
		b.Answered = t.Role == transcript.Assistant && t.Calls == nil
	}
	events := b.spine.Of(t)
	if at, held := b.places[t.Session+"\n"+t.ID]; held && t.Amended {
		b.events[at].Content = "" // unless the turn still has something to say
	}
	for _, e := range events {
		if b.keep(e) && e.Kind == journal.KindTurn && !t.Amended {
			b.Read, b.Untimed = b.Read+1, t.Time.IsZero()
		}
	}
}

// keep takes an event in place of an earlier copy, and reports whether there was none.
func (b *batch) keep(e journal.Event) bool {
	b.size += len(e.Content)
	at, held := b.places[e.Session+"\n"+e.ID]
	if held && e.ID != "" {
		e.TS = b.events[at].TS
		b.events[at] = e
		return false
	}
	b.places[e.Session+"\n"+e.ID], b.events = len(b.events), append(b.events, e)
	return true
}

// correct notes what t shows to be wrong with an earlier reading of it.
func (b *batch) correct(t transcript.Turn) {
	fix := journal.Correction{Session: t.Session, ID: t.ID, Why: t.Void}
	if t.FormerID != "" {
		former := journal.Correction{Session: t.Former, ID: t.FormerID, At: t.Time, Why: t.Void}
		if t.Early {
			former.Why = journal.Repeated
		} else if t.Void == "" {
			former.ToSession, former.ToID = t.Session, t.ID
		}
		b.fixes = append(b.fixes, former)
	}
	t = t.Settled()
	for i, c := range t.Calls {
		if c.Undone != "" {
			if fix.Calls == nil {
				fix.Calls, fix.Blank = map[string]string{}, t.Content(b.spine.thinking) == ""
			}
			fix.Calls[t.ID+callSuffix(c.ID, i)] = c.Undone
		}
	}
	if t.ID != "" && (fix.Why != "" || fix.Calls != nil) {
		b.fixes = append(b.fixes, fix)
	}
}

func (b *batch) full() bool { return len(b.events)+len(b.fixes) >= 500 || b.size >= 512<<10 }

func (b *batch) flush() error {
	if err := b.node.Journal.Correct(b.into, b.fixes); err != nil {
		return err
	}
	l, err := b.node.Journal.Log(b.into, b.events)
	b.Added, b.Others, b.Masked = b.Added+l.Added, b.Others+l.Others, b.Masked+l.Masked
	b.events, b.fixes, b.size = nil, nil, 0
	clear(b.places)
	return err
}

// rewind applies what the user took back to all that has been read.
func (b *batch) rewind(rewinds ...journal.Rewind) error {
	err := b.flush()
	for i := 0; i < len(rewinds) && err == nil; i++ {
		err = b.node.Journal.Rewind(b.into, b.spine.source, rewinds[i])
	}
	return err
}

// Conversation logs the turns of c that are not older than since, and returns the newest one's time.
func Conversation(n *node.Node, p node.Project, host string, c adapter.Conversation, since time.Time) (in Ingested, newest time.Time, err error) {
	b := newBatch(n, p, host, false)
	var stored error
	err = c.Turns(func(t transcript.Turn) error {
		if t.Rewind != nil {
			stored = b.rewind(*t.Rewind)
			return stored
		}
		if t.Time.After(newest) {
			newest = t.Time
		}
		if t.Time.IsZero() || !t.Time.Before(since) {
			t.Session, t.Text = c.ID, spoken.By(t.Role, t.Text)
			if t.Role == transcript.User && t.Text == "" {
				t.Void = journal.NotSpoken
			}
			b.add(t)
		}
		if b.full() {
			stored = b.flush()
		}
		return stored
	})
	if err == nil {
		err = b.flush()
	} else if stored == nil {
		err = sourceError{err}
	}
	return b.Ingested, newest, err
}

// Past reports whether a deadline has come. The zero time never does.
func Past(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }
