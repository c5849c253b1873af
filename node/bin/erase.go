package bin

import (
	"cmp"
	"slices"

	"engrim/node/record"
	"engrim/node/redact"
	"engrim/store"
)

// Erase writes r's tombstone, and returns what r was.
func (bn *Bin) Erase(tx *store.Tx, r store.Record) (store.Remnant, error) {
	ops, err := tx.Ops(r.Space, r.UID)
	if err != nil {
		return store.Remnant{}, err
	}
	was, _, err := tx.Remnant(r.Space, ops)
	if err = cmp.Or(err, record.KeepReplaced(tx, r, bn.home.Now()), noteSaid(tx, was, bn.home.Now()), tx.ForgetTwins(r)); err == nil {
		err = tx.Forget(r.Space, r.UID)
	}
	return was, err
}

// OriginalsOf returns the personal records that a team's record was copied from, also by way of the
// bin. One that merely gave way to it never had its words.
func OriginalsOf(tx *store.Tx, r store.Record) (originals []store.Record, err error) {
	if r.Space == store.Personal {
		return nil, nil
	}
	var graves []store.Grave
	ops, err := tx.Ops(r.Space, r.UID)
	if slices.ContainsFunc(ops, func(op store.StoredOp) bool { return op.Set[store.FieldRestoredFrom] != "" }) {
		graves, err = tx.Graves(store.GraveFilter{Projects: []string{r.Project}}, -1)
	}
	if err != nil {
		return nil, err
	}
	said := func(field, text string) bool {
		return text == "" || slices.ContainsFunc(ops, func(op store.StoredOp) bool { return op.Set[field] == text || op.Set[field] == redact.Masked(text) })
	}
	for uid := r.UID; ; {
		others, err := tx.SupersededBy(uid)
		if err != nil {
			return nil, err
		}
		for _, o := range others {
			replaced := o.Space == store.Personal && !o.Displaced
			if replaced && said(store.FieldSummary, o.Summary) && said(store.FieldDetail, o.Detail) {
				originals = append(originals, o)
			}
		}
		i := slices.IndexFunc(graves, func(g store.Grave) bool { return store.RestoredUID(g.UID) == uid })
		if i < 0 {
			return originals, nil
		}
		uid = graves[i].UID
	}
}
