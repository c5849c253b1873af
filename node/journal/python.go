package journal

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"engrim/crdt"
	"engrim/node/internal/home"
	"engrim/node/internal/prose"
	"engrim/node/project"
	"engrim/store"
)

// TakeTurns reads up to limit queued rows of the Python log, newest first.
func (jn *Journal) TakeTurns(limit int) (taken int, err error) {
	tags := map[string]bool{}
	err = jn.store.Write(func(tx *store.Tx) error {
		turns, err := tx.PythonTurns(math.MaxInt64, limit)
		if err != nil || len(turns) == 0 {
			return cmp.Or(err, tx.ClaimPythonTurns(math.MinInt64))
		}
		taken = len(turns)
		for _, t := range turns {
			tags[t.Project] = true
		}
		if err := errors.Join(jn.projects.AdoptTags(tx, tags), tx.ClaimPythonTurns(turns[taken-1].ID)); err != nil {
			return err
		}
		_, err = jn.CopyTurns(tx, turns)
		return err
	})
	for tag := range tags {
		if p, failed := jn.projects.Resolve(tag, ""); err == nil && failed == nil && limit == prose.MaxTurns {
			jn.RefreshReview(p)
		}
	}
	return taken, err
}

// CopyTurns adds another log's turns, given newest first, and returns how many were new.
func (jn *Journal) CopyTurns(tx *store.Tx, turns []store.Event) (count int, err error) {
	m, err := project.NamingIn(tx)
	if err != nil {
		return 0, err
	}
	names, gates := map[string][]string{}, map[string]admission{}
	for _, t := range slices.Backward(turns) {
		if names[t.Project] == nil {
			names[t.Project] = m.All().Names(t.Project)
			if gates[t.Project], err = newAdmission(tx, names[t.Project]); err != nil {
				return 0, err
			}
		}
		byText := crdt.DeriveUID(t.TS, t.Role, t.Content).String()
		row, _ := jn.turnRow(t.Project, Event{
			ID: cmp.Or(t.Key, byText), Source: t.Source, Session: t.Session, Role: t.Role, Content: t.Content, Data: []byte(t.Data), TS: t.TS, Outside: t.Outside,
		})
		if admitted, err := gates[t.Project].admits(row.AsGiven()); err != nil {
			return 0, err
		} else if !admitted {
			continue
		}
		if row.Key == byText { // logged by hand, perhaps here, and then it has no key to go by
			if had, err := tx.HasTurnLike(row, names[t.Project]); err != nil {
				return 0, err
			} else if had {
				continue
			}
		}
		if added, err := tx.AddTurn(row, names[t.Project]); err != nil {
			return 0, err
		} else if added {
			count++
		}
	}
	return count, nil
}

// CatchUp reads what is still unread of the Python engrim's log. Whoever needs the whole log calls it.
func (jn *Journal) CatchUp() error {
	if queued, _ := jn.store.CountPythonTurns(); queued > 4*home.Batch {
		jn.home.Notify("reading %s from the Python engrim's log; this happens once", english.Plural(queued, "turn", ""))
	}
	for {
		if state, err := jn.store.Python(); err != nil || !state.Turns {
			return err
		}
		if taken, err := jn.TakeTurns(4 * home.Batch); err != nil || taken == 0 {
			return err
		}
		store.LetOthersWrite()
	}
}
