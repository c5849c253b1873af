package store

import (
	"maps"
	"slices"
)

// disturbed is where a transaction may have changed what replaces what. But for topics, it holds uids.
type disturbed struct {
	topics    map[string]bool
	records   map[string]bool // their own standing
	named     map[string]bool // that of the records which name them
	vacancies map[string]bool // that of the records on the topic where they left a vacancy
}

func note(set *map[string]bool, key string) {
	if key == "" {
		return
	} else if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[key] = true
}

func keys(set map[string]bool) string { return list(slices.Collect(maps.Keys(set))).text() }

// around notes what may depend on a row that has been inserted or deleted. For a personal record
// without a topic, an expiry or a successor, which is most, that is nothing.
func (u *disturbed) around(r Record) {
	note(&u.topics, r.Topic)
	note(&u.records, r.Supersedes)
	if r.SupersededBy != "" {
		note(&u.records, r.UID.String())
	}
	if r.Space > Personal || r.ExpiresAt > 0 {
		note(&u.named, r.UID.String())
	}
}

// InBulk leaves it to the transaction's end to work out which records replace which, so that a long
// topic is read once and not for each record. Until then, reads may show a replaced record as active.
func (tx *Tx) InBulk() { tx.bulk = true }

// Stand works that out now, for what the transaction has done so far.
func (tx *Tx) Stand() error {
	defer func(bulk bool) { tx.bulk = bulk }(tx.bulk)
	tx.bulk = false
	return tx.deriveStandings()
}

// atOnce is [Tx.InBulk] for as long as change takes.
func (tx *Tx) atOnce(change func() error) error {
	bulk := tx.bulk
	tx.bulk = true
	err := change()
	if tx.bulk = bulk; err != nil {
		return err
	}
	return tx.deriveStandings()
}

// deriveStandings brings the disturbed rows into line with [displace].
func (tx *Tx) deriveStandings() error {
	if tx.bulk {
		return nil
	}
	u := tx.disturbed
	tx.disturbed = disturbed{}
	before, err := tx.kindred(u)
	if len(before) == 0 || err != nil {
		return err
	}
	after := slices.Clone(before)
	if err := tx.displace(after, forever); err != nil {
		return err
	}
	for i, r := range after {
		was := before[i]
		if r.Status == was.Status && r.SupersededBy == was.SupersededBy && r.Until == was.Until && r.ReturnsAt == was.ReturnsAt {
			continue
		}
		tx.do("UPDATE records SET status = ?, displaced = ?, superseded_by = ?, until = ?, returns_at = ? WHERE id = ?",
			r.Status, r.Displaced, r.SupersededBy, r.Until, r.ReturnsAt, r.ID)
		if r.Status != was.Status {
			if err := tx.reshelve(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// tiedSQL selects the records that bear on those with some ids, or the reverse, apart from topics:
// a team's record and one that names it from elsewhere, and a record and its successor if that expires.
const tiedSQL = `WITH f AS (SELECT space, lower(hex(uid)) AS uid, supersedes, superseded_by, expires_at FROM records WHERE id IN (SELECT value FROM json_each(?1)))
	SELECT i.id FROM f CROSS JOIN record_ids i ON i.uid = unhex(f.supersedes) WHERE f.supersedes != '' AND i.space NOT IN (f.space, ?2)
	UNION ALL SELECT o.id FROM f CROSS JOIN records o INDEXED BY records_replacing ON o.supersedes = f.uid AND o.supersedes != '' WHERE f.space NOT IN (o.space, ?2)
	UNION ALL SELECT o.id FROM f CROSS JOIN record_ids i ON i.uid = unhex(f.superseded_by) CROSS JOIN records o ON o.id = i.id WHERE f.superseded_by != '' AND o.expires_at > 0
	UNION ALL SELECT o.id FROM f CROSS JOIN records o INDEXED BY records_pointing ON o.superseded_by = f.uid AND o.superseded_by != '' WHERE f.expires_at > 0`

// kindred returns the outlines of the disturbed records, and of all that their standing depends on or decides.
func (v View) kindred(u disturbed) (all []Record, err error) {
	var found []Record
	read := func(rest string, args ...any) {
		if err == nil {
			var more []Record
			more, err = v.outlines(rest, args...)
			found = append(found, more...)
		}
	}
	var topics []string
	if u.vacancies != nil {
		topics, err = v.vacatedTopics(u.vacancies)
	}
	for _, topic := range topics {
		note(&u.topics, topic)
	}
	if u.records != nil {
		read(" WHERE id IN (SELECT i.id FROM json_each(?) j CROSS JOIN record_ids i ON i.uid = unhex(j.value))", keys(u.records))
	}
	if u.named != nil {
		read(` WHERE id IN (SELECT o.id FROM json_each(?1) j CROSS JOIN records o INDEXED BY records_replacing ON o.supersedes = j.value AND o.supersedes != ''
			UNION ALL SELECT o.id FROM json_each(?1) j CROSS JOIN records o INDEXED BY records_pointing ON o.superseded_by = j.value AND o.superseded_by != '')`, keys(u.named))
	}
	seen, done := map[int64]bool{}, map[string]bool{}
	for (u.topics != nil || found != nil) && err == nil {
		if u.topics != nil {
			read(" WHERE topic IN (SELECT value FROM json_each(?)) AND topic != ''", keys(u.topics))
			maps.Copy(done, u.topics)
		}
		var tied []int64
		u.topics = nil
		for _, r := range found {
			if seen[r.ID] {
				continue
			}
			if seen[r.ID], all = true, append(all, r); !done[r.Topic] {
				note(&u.topics, r.Topic)
			}
			if r.Space != Personal || r.Supersedes != "" || r.own().SupersededBy != "" || r.ExpiresAt > 0 {
				tied = append(tied, r.ID)
			}
		}
		if found = nil; tied != nil {
			read(" WHERE id IN ("+tiedSQL+")", idArray(tied), Personal)
		}
	}
	return all, err
}

func (tx *Tx) reshelve(outline Record) error {
	whole, err := tx.Records(outline.ID)
	if err != nil {
		return err
	}
	if err := tx.removeDoc(outline.ID); err != nil {
		return err
	}
	whole[0].Status = outline.Status
	return tx.indexRecord(whole[0])
}
