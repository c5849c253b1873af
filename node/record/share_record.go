package record

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"engrim/crdt"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/store"
)

// A Move says what giving one record to a team, or taking it back, does.
type Move struct {
	store.Record                // as it stands afterwards; for a plan, as it stands now
	Team         string         // empty if the record was or stays personal
	Replaces     []store.Record // the team's records that it takes the place of, or gives the place back to
}

// PlanShare returns what [Book.ShareRecord] would do, for a person to agree to.
func (bk *Book) PlanShare(id string) (plan Move, err error) {
	err = bk.store.Read(func(tx *store.Tx) error {
		plan, _, err = bk.planShare(tx, id)
		return err
	})
	return plan, err
}

func (bk *Book) planShare(tx *store.Tx, id string) (plan Move, to destination, err error) {
	r, err := Find(tx, id)
	if err != nil {
		return plan, to, err
	}
	switch {
	case r.Space != store.Personal:
		err = invalid.Errorf("#%d is with the team %s already", r.ID, r.SpaceName)
	case r.Type == "user" || r.Project == store.Global:
		err = invalid.Errorf("#%d is global or about you, and such records never enter a team; add one for the project instead", r.ID)
	case r.Waiting:
		err = invalid.Errorf("#%d, or a change to it, waits for approval; `engrim inbox` shows where it will go", r.ID)
	case r.Status != store.Active:
		err = invalid.Errorf("#%d is %s, and only an active record can be shared", r.ID, r.Status)
	default:
		err = bk.by.NeedPerson(tx, "sharing a record", r.Project)
	}
	if err != nil {
		return plan, to, err
	}
	name, err := project.SharedName(tx, r.Project)
	if err != nil {
		return plan, to, err
	}
	if to, err = bk.teamFor(tx, name); err != nil {
		return plan, to, err
	}
	if plan.Record = r; to.moves {
		plan.Team = to.name
		plan.Replaces, err = replacedInTeam(tx, r, to.space)
	}
	return plan, to, err
}

// ShareRecord carries out a plan, unless the record or its team has changed since. The record stops
// being private, and goes to its project's team if there is one.
func (bk *Book) ShareRecord(plan Move) (done Move, err error) {
	err = bk.home.Write(func(tx *store.Tx) error {
		var to destination
		if done, to, err = bk.planShare(tx, fmt.Sprint(plan.ID)); err != nil {
			return err
		} else if done.Changed != plan.Changed || done.Summary != plan.Summary || done.Detail != plan.Detail || done.Team != plan.Team {
			return fmt.Errorf("#%d has %w; run the command again", plan.ID, invalid.ErrChanged)
		}
		done.Record, err = bk.release(tx, done.Record, to)
		return err
	})
	return done, err
}

// release lets a personal record go where it belongs, and returns it as it stands there.
func (bk *Book) release(tx *store.Tx, r store.Record, to destination) (store.Record, error) {
	fields, err := tx.Fields(r.Space, r.UID)
	if err != nil {
		return r, err
	}
	if !to.moves {
		if fields[store.FieldPrivate] != "" && !to.private {
			err = tx.Change(r.Space, r.UID, map[string]string{store.FieldPrivate: ""}, bk.home.Now())
		}
		r, lookup := byID(tx, r.ID)
		return r, cmp.Or(err, lookup)
	}
	return bk.copyToTeam(tx, r, fields, to, true)
}

// copyToTeam gives a team a copy that supersedes r, and returns it. The history and the evidence stay with r.
func (bk *Book) copyToTeam(tx *store.Tx, r store.Record, fields map[string]string, to destination, passID bool) (store.Record, error) {
	replaced, err := replacedInTeam(tx, r, to.space)
	if err != nil {
		return r, err
	}
	set := teamCopy(r, fields, to.project)
	if status := fields[store.FieldStatus]; status != "" { // it can be approved and archived in one go
		set[store.FieldStatus] = status
	}
	for _, old := range replaced {
		set[store.FieldSupersedes] = old.UID.String()
	}
	uid, err := unusedUID(tx, "shared", r.UID)
	if err == nil && passID {
		err = tx.PassID(r, to.space, uid)
	}
	if err != nil {
		return r, err
	}
	if err := tx.Change(to.space, uid, set, bk.home.Now()); err != nil {
		return r, err
	}
	// From now on it is the copy that replaces others, and the original was never true beside it.
	if err := tx.Change(r.Space, r.UID, map[string]string{
		store.FieldStatus: Superseded, store.FieldSupersededBy: uid.String(), store.FieldUntil: r.TS, store.FieldSupersedes: "", store.FieldTopic: "",
	}, bk.home.Now()); err != nil {
		return r, err
	}
	shared, err := Find(tx, uid.String())
	if err != nil {
		return r, err
	}
	if err := Supersede(tx, shared, bk.home.Now()); err != nil {
		return r, err
	}
	return byID(tx, shared.ID)
}

// unusedUID returns the first of a series of uids that has not been forgotten. Two devices that do
// the same to one record therefore write one record.
func unusedUID(tx *store.Tx, act string, uid crdt.UID) (crdt.UID, error) {
	for {
		uid = crdt.DeriveUID(act, uid.String())
		if gone, err := tx.Forgotten(uid); err != nil || !gone {
			return uid, err
		}
	}
}

// sharedAs returns the record with this uid, or its copy if it has been given to a team since.
func sharedAs(tx *store.Tx, uid string) ([]store.Record, error) {
	found, err := tx.RecordsByUID(uid)
	if len(found) == 0 || found[0].Space != store.Personal {
		return found, err
	}
	if copies, err := CopiesOf(tx, found[0]); len(copies) > 0 || err != nil {
		return copies, err
	}
	return found, nil
}

// replacedInTeam returns the team's record that r has replaced for its author, directly or by way of
// other personal records, unless the team has retired it for a reason of its own.
func replacedInTeam(tx *store.Tx, r store.Record, team store.Space) ([]store.Record, error) {
	for seen := map[string]bool{}; !seen[r.UID.String()]; {
		seen[r.UID.String()] = true
		found, err := sharedAs(tx, r.Supersedes)
		if len(found) == 0 {
			return nil, err
		}
		if r = found[0]; r.Space == team {
			theirs, err := tx.Fields(team, r.UID)
			if cmp.Or(theirs[store.FieldStatus], store.Active) != store.Active && !seen[theirs[store.FieldSupersededBy]] {
				return nil, err
			}
			return found[:1], err
		}
	}
	return nil, nil
}

// PlanUnshare returns what [Book.UnshareRecord] would do, for a person to agree to.
func (bk *Book) PlanUnshare(id string) (plan Move, err error) {
	err = bk.store.Read(func(tx *store.Tx) error {
		plan, err = bk.planUnshare(tx, id)
		return err
	})
	if err != nil || plan.Team == "" {
		return plan, err
	}
	return plan, bk.canReach(plan.Record)
}

// canReach refuses to take a record back from a team that would never hear of it.
func (bk *Book) canReach(r store.Record) error {
	replica, err := bk.home.Replica()
	if err != nil {
		return err
	}
	teams, err := replica.Teams()
	for _, t := range teams {
		if t.Local == r.Space && t.Trouble != "" {
			return invalid.Errorf("#%d cannot be taken from %s now: %s", r.ID, t.Name, t.Trouble)
		}
	}
	return err
}

func (bk *Book) planUnshare(tx *store.Tx, id string) (plan Move, err error) {
	if plan.Record, err = Find(tx, id); err != nil {
		return plan, err
	}
	if plan.Space == store.Personal { // the id of an original stands for its copy
		copies, err := CopiesOf(tx, plan.Record)
		if len(copies) == 0 {
			return plan, err
		}
		plan.Record = copies[0]
	}
	ops, err := tx.Ops(plan.Space, plan.UID)
	if err := cmp.Or(err, NeedMember(tx, plan.Space, "take back")); err != nil {
		return plan, err
	}
	if i := slices.IndexFunc(ops, func(op store.StoredOp) bool { return op.Author != "" && op.Set[store.FieldProject] != "" }); i >= 0 {
		return plan, invalid.Errorf("#%d was added by %s, so it is not yours to take back; `engrim add --private --supersedes %[1]d` replaces it for you alone", plan.ID, ops[i].Author)
	}
	if plan.Waiting || plan.Status == store.Declined {
		return plan, invalid.Errorf("#%d has not been approved as it stands; decide on it with `engrim inbox`, or forget it", plan.ID)
	}
	if err := bk.by.NeedPerson(tx, "taking a record back from a team", plan.Project); err != nil {
		return plan, err
	}
	plan.Team = plan.SpaceName
	plan.Replaces, err = tx.RecordsByUID(plan.Supersedes)
	plan.Replaces = slices.DeleteFunc(plan.Replaces, func(o store.Record) bool {
		return plan.Status != store.Active || o.Space != plan.Space || o.SupersededBy != plan.UID.String()
	})
	return plan, err
}

// UnshareRecord makes a record private. A team's is forgotten in the team, which gets back what it
// had replaced, and lives on as a personal record with the same integer id.
func (bk *Book) UnshareRecord(id string) (done Move, err error) {
	err = bk.home.Write(func(tx *store.Tx) error {
		if done, err = bk.planUnshare(tx, id); err != nil {
			return err
		}
		if done.Team == "" {
			err = bk.Apply(tx, done.Record, map[string]string{store.FieldPrivate: keptPrivate})
		} else {
			err = bk.takeBack(tx, done)
		}
		if err == nil {
			done.Record, err = byID(tx, done.ID)
		}
		return err
	})
	return done, err
}

// TakenBackPrefix and a uid make the key of a personal setting, which says that the user's forget of
// that record was an unsharing. The bin must not undo what only a person may.
const TakenBackPrefix = "unshared/"

func (bk *Book) takeBack(tx *store.Tx, plan Move) error {
	r := plan.Record
	set, err := tx.Fields(r.Space, r.UID)
	if err != nil {
		return err
	}
	// The original that it was copied from, if there is one, has the earlier history and the evidence.
	originals, err := CopiesOf(tx, r)
	if err != nil {
		return err
	}
	uid, err := unusedUID(tx, "unshared", r.UID)
	if err != nil {
		return err
	}
	if len(originals) > 0 {
		old := originals[0]
		uid = old.UID
		was, err := tx.Fields(old.Space, uid)
		if err != nil {
			return err
		}
		for _, field := range append([]string{store.FieldStatus, store.FieldSupersededBy}, contentFields...) {
			set[field] += "" // so that what the team's record lacks is cleared
		}
		for _, name := range contentSets {
			crdt.SetElements(set, name, crdt.Elements(was, name), crdt.Elements(set, name))
		}
		maps.DeleteFunc(set, func(field, value string) bool { return was[field] == value || field == store.FieldProject })
	}
	set[store.FieldPrivate] = keptPrivate
	if err := tx.Set(store.Personal, TakenBackPrefix+r.UID.String(), "1", bk.home.Now()); err != nil {
		return err
	}
	if r.ExpiresAt > 0 {
		err = KeepReplaced(tx, r, bk.home.Now())
	}
	if err := cmp.Or(err, tx.GiveTopicBack(r, bk.home.Now()), tx.ForgetTwins(r), tx.PassID(r, store.Personal, uid)); err != nil {
		return err
	}
	if err := tx.Change(store.Personal, uid, set, bk.home.Now()); err != nil {
		return err
	}
	for _, old := range plan.Replaces {
		if err := tx.Change(old.Space, old.UID, map[string]string{store.FieldStatus: store.Active, store.FieldSupersededBy: ""}, bk.home.Now()); err != nil {
			return err
		}
	}
	return tx.Forget(r.Space, r.UID)
}
