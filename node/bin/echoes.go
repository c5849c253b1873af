package bin

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"engrim/crdt"
	"engrim/node/internal/home"
	"engrim/node/internal/prose"
	"engrim/node/project"
	"engrim/store"
)

// What a forgotten record said is often in the log too, and must not come back from there. A machine
// that held the record notes which sentences echo it, just after it has erased it, and again when
// older turns are logged. For those that come once the text has left the bin, it keeps a [prose.Sketch].

// maxVersions bounds how many of a record's summaries and details are looked for.
const maxVersions = 12

// WordingOf returns what a record has said in any of its versions.
func WordingOf(r store.Remnant) *prose.Wording {
	texts := []string{r.Summary, r.Detail}
	for _, op := range slices.Backward(r.Ops) {
		for _, text := range []string{op.Set[store.FieldSummary], op.Set[store.FieldDetail]} {
			if text != "" && len(texts) < maxVersions && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return prose.NewWording(texts...)
}

// A finding is the result of searching the log, up to the event logged, for the text of the grave seq.
type finding struct {
	uid         crdt.UID
	seq, logged int64
	echoes      map[int64]echo // by event
	sketch      prose.Sketch   // if it is to be noted
}

type echo struct {
	store.Event
	starts []int
}

// findEchoes only reads.
func findEchoes(tx *store.Tx, r store.Remnant, seq int64) (f finding, err error) {
	wording := WordingOf(r)
	f = finding{uid: r.UID, seq: seq, echoes: map[int64]echo{}, sketch: wording.Sketch()}
	if f.logged, err = tx.LastEventID(); f.logged == 0 || len(r.Ops) == 0 {
		return f, err
	}
	m, err := project.NamingIn(tx)
	if err != nil {
		return f, err
	}
	names := m.Project(r.Project, "").Names
	if r.Project == store.Global {
		names = nil // it may have been said in any project
	}
	queries := wording.Telling(4)
	if !slices.Contains(queries, r.Summary) {
		queries = append(queries, r.Summary+" "+strings.Join(wording.Telling(20), " "))
	}
	for _, query := range queries {
		// The search widens for as long as it keeps finding echoes among its last hits.
		for limit, more := 16, true; more; limit *= 8 {
			turns, err := tx.TurnsLike(query, names, limit)
			if more = false; err != nil {
				return f, err
			}
			for i, t := range turns {
				if starts := wording.Echoes(prose.Hear(t.Content)); len(starts) > 0 {
					more, f.echoes[t.ID] = len(turns) == limit && i >= limit/2, echo{t, starts}
				}
			}
		}
	}
	return f, nil
}

func (f finding) noteEchoes(tx *store.Tx) error {
	for _, e := range f.echoes {
		if err := tx.AddEcho(e.Event, f.uid, e.starts); err != nil {
			return err
		}
	}
	return nil
}

func (f finding) note(tx *store.Tx) error {
	if err := f.noteEchoes(tx); err != nil {
		return err
	}
	if f.sketch != nil {
		if err := tx.SetSketch(f.seq, f.sketch); err != nil {
			return err
		}
	}
	return tx.Sought(f.seq, f.logged)
}

// SeekEchoes searches the log for the records that have been buried since the last time. It does so as
// a reader, since a sync can bring hundreds at once. Until it is done, [Bin.Hush] stands in.
func (bn *Bin) SeekEchoes() error {
	graves, err := bn.store.Unsought()
	const gravesPerWrite = 32
	for batch := range slices.Chunk(graves, gravesPerWrite) {
		records, found := make([]store.Remnant, len(batch)), make([]finding, len(batch))
		for i, g := range batch {
			if records[i], err = bn.exhume(g); err != nil {
				return err
			}
		}
		if err := bn.store.Read(func(tx *store.Tx) (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				found[i], err = findEchoes(tx, records[i], batch[i].Seq)
			}
			return err
		}); err != nil {
			return err
		}
		if err := bn.store.Write(func(tx *store.Tx) (err error) {
			for i, f := range found {
				err = cmp.Or(err, f.note(tx), noteOrigin(tx, records[i], f, bn.home.Now()))
			}
			return err
		}); err != nil {
			return err
		}
	}
	return err
}

// sketchRest is for the records that an earlier engrim put into the bin.
func (bn *Bin) sketchRest() error {
	graves, err := bn.store.Unsketched()
	if len(graves) == 0 {
		return err
	}
	sketches := make([]prose.Sketch, len(graves))
	for i, g := range graves {
		r, err := bn.exhume(g)
		if err != nil {
			return err
		}
		sketches[i] = WordingOf(r).Sketch()
	}
	return bn.store.Write(func(tx *store.Tx) (err error) {
		for i, g := range graves {
			err = cmp.Or(err, tx.SetSketch(g.Seq, sketches[i]))
		}
		return err
	})
}

// NoteLate follows the logging of events. If they were said before a record in the bin was forgotten,
// it searches what has been logged since the last search, so that [Bin.Hush] need not open the bin.
func (bn *Bin) NoteLate(p project.Project, logged []store.Event) error {
	graves, err := bn.store.GravesFor(withGlobal(p), earliest(logged)/1000)
	if graves = slices.DeleteFunc(graves, func(g store.Grave) bool { return !g.Binned || g.Logged < 0 }); len(graves) == 0 {
		return err
	}
	last, err := bn.store.LastEventID()
	found, wordings, after, f := make([]finding, len(graves)), make([]*prose.Wording, len(graves)), last, store.TurnFilter{}
	for i, g := range graves {
		r, problem := bn.exhume(g)
		found[i], wordings[i] = finding{uid: g.UID, seq: g.Seq, logged: last, echoes: map[int64]echo{}}, WordingOf(r)
		after, f.Before, err = min(after, g.Logged), max(f.Before, g.At*1000), cmp.Or(err, problem)
	}
	for more := true; more && err == nil; {
		var turns []store.Event
		err = bn.store.Read(func(tx *store.Tx) (err error) { turns, err = tx.EventsAfter(after, f, home.Batch); return err })
		for _, t := range turns {
			heard := sync.OnceValue(func() prose.Heard { return prose.Hear(t.Content) })
			for i, g := range graves {
				if !late(g, t) || g.Project != store.Global && !slices.Contains(p.Names, t.Project) {
					continue
				}
				if starts := wordings[i].Echoes(heard()); len(starts) > 0 {
					found[i].echoes[t.ID] = echo{t, starts}
				}
			}
			after = t.ID
		}
		more = len(turns) == home.Batch
	}
	if err != nil {
		return err
	}
	return bn.store.Write(func(tx *store.Tx) (err error) {
		for _, f := range found {
			err = cmp.Or(err, f.note(tx))
		}
		return err
	})
}

// Echoing returns the filter for the events that say what a forgotten record said. id is its number or its uid, or the start of that.
func (bn *Bin) Echoing(id string) (store.TurnFilter, error) {
	graves, err := bn.store.Graves(store.GraveFilter{}, -1)
	if err = cmp.Or(err, bn.SeekEchoes()); err != nil {
		return store.TurnFilter{}, err
	}
	all := make([]binned, len(graves))
	for i, g := range graves {
		all[i].Grave = g
	}
	b, err := bn.pick(all, id)
	return store.TurnFilter{AnyKind: true, Echoing: b.UID}, err
}
