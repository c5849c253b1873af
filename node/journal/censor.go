package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"engrim/node/internal/home"
	"engrim/node/redact"
	"engrim/store"
)

// wordsKey is kept in a file of its own: see [redact.ListPath].
const wordsKey = "mask.words"

// Words are those that are always masked.
type Words []string

func (w Words) String() string { return strings.Join(w, ", ") }

// setWords masks the words from now on and, once confirm has allowed it, in what is stored.
func (jn *Journal) setWords(words []string, confirm func(question string) error) error {
	if err := jn.CatchUp(); err != nil {
		return err
	}
	list, events := redact.NewList(words), 0
	var records []store.Record
	if list != nil {
		var err error
		if records, err = jn.records.Exposed(list.Text); err == nil {
			err = jn.eachExposed(store.TurnFilter{AnyKind: true}, list, func(ids []int64) error { events += len(ids); return nil })
		}
		if err == nil && events+len(records) > 0 {
			err = confirm(fmt.Sprintf("That masks them for good in %s and in %s, which %s history. Go ahead?", english.Plural(events, "logged event", ""), english.Plural(len(records), "personal record", ""), english.PluralWord(len(records), "loses its", "lose their")))
		}
		if err != nil {
			return err
		}
	}
	if err := redact.WriteList(jn.cfg.Home, words); err != nil {
		return err
	}
	defer jn.home.Erasing(events + len(records))()
	return cmp.Or(jn.records.Remask(records), jn.Enforce(), jn.store.Scrub())
}

// eachExposed visits, some at a time, the ids of the events that pass f and have private parts or words of the list.
func (jn *Journal) eachExposed(f store.TurnFilter, list *redact.List, visit func(ids []int64) error) error {
	exposed := func(text string) bool { return redact.HasPrivate(text) || list.In(text) }
	for after, more := int64(0), true; more; {
		var events []store.Event
		// Only a transaction sees what is stored.
		if err := jn.store.Read(func(tx *store.Tx) (err error) { events, err = tx.EventsAfter(after, f, home.Batch); return err }); err != nil {
			return err
		}
		var ids []int64
		for _, e := range events {
			if after = e.ID; exposed(e.Content) || exposed(e.Data) {
				ids = append(ids, e.ID)
			}
		}
		if more = len(events) == home.Batch; ids != nil {
			if err := visit(ids); err != nil {
				return err
			}
		}
	}
	return nil
}

func (jn *Journal) censor(ids []int64) error {
	defer store.LetOthersWrite()
	return jn.store.Write(func(tx *store.Tx) error {
		events, err := tx.Events(ids...)
		for _, e := range events {
			content, inText := redact.Text(e.Content)
			data, inData := redact.JSON([]byte(e.Data))
			if inText+inData > 0 {
				e.Content, e.Data = content, string(data)
				err = cmp.Or(err, tx.CensorEvent(e))
			}
		}
		return cmp.Or(err, dropReviews(tx))
	})
}

// enforcedKey holds an [enforced].
const enforcedKey = "events/enforced"

// enforced says that the log has been checked under one state of the list of words, and up to one op.
type enforced struct {
	List string
	Seq  int64
}

// Enforce erases from the log what it should not hold: the private parts that an earlier release kept,
// words that are new on the list, and what another device has sent unmasked or has deleted. It costs a few
// look-ups when there is nothing to do. Follow it with [store.Store.Scrub].
func (jn *Journal) Enforce() error {
	var last enforced
	text, err1 := jn.store.Local(enforcedKey)
	_ = json.Unmarshal([]byte(text), &last) // checking it all again is always safe
	seq, err2 := jn.store.LastSeq()
	received, err3 := jn.store.ReceivedAfter(last.Seq)
	now, f := enforced{redact.ListState(jn.cfg.Home), seq}, store.TurnFilter{AnyKind: true}
	if err := cmp.Or(err1, err2, err3, jn.finishDeletions()); err != nil {
		return err
	}
	if now.List == last.List {
		if f.ReceivedAfter = &last.Seq; !received && seq-last.Seq < home.Batch {
			return nil
		}
	}
	words, err := redact.ReadList(jn.cfg.Home)
	if err != nil {
		return err
	} else if now.List != last.List && len(words) > 0 {
		redact.AwaitList()
	}
	if err := cmp.Or(jn.followDeletions(), jn.eachExposed(f, redact.NewList(words), jn.censor)); err != nil {
		return err
	}
	state, _ := json.Marshal(now) // plain data always marshals
	return jn.store.SetLocal(enforcedKey, string(state))
}
