package store

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
)

// A vacancy is what a team's record leaves on its topic when it is forgotten, so that what it replaced
// stays retired. Whoever forgets it cannot write to those records: they may be a teammate's personal
// ones. A vacancy is a setting that holds none of the record's text, and counts only while the
// record has a tombstone, so undoing the forget undoes it too.
type vacancy struct {
	Topic   string `json:"topic"` // its hash
	Project string `json:"project"`
	Loop    bool   `json:"loop,omitempty"`
	Turn    int64  `json:"turn"`
	Date    int64  `json:"date"`
	// Time, in Unix milliseconds, spares the records that were put on the topic, or brought back, later.
	Time int64 `json:"time"`

	uid   crdt.UID
	space Space // of the setting
}

// vacancyPrefix and the forgotten record's uid make the key of a vacancy.
const vacancyPrefix = "vacancy/"

func topicHash(topic string) string { return crdt.DeriveUID("topic", topic).String() }

// holder returns as much of the forgotten record as g has.
func (g vacancy) holder() Record {
	return Record{UID: g.uid, Project: g.Project, Type: map[bool]string{true: Loop}[g.Loop], Turn: g.Turn, Date: g.Date}
}

// vacancies returns the vacancies of all spaces by their Topic, whether they count or not.
func (v view) vacancies() (map[string][]vacancy, error) {
	type row struct {
		space      Space
		key, value string
	}
	rows, err := collect(v, func(r *row) []any { return []any{&r.space, &r.key, &r.value} },
		"SELECT s.space, s.key, s.value FROM spaces CROSS JOIN settings s ON s.space = spaces.id AND s.key >= ? AND s.key < ?", vacancyPrefix, vacancyPrefix+"\xff")
	vacancies := map[string][]vacancy{}
	for _, r := range rows {
		uid, ok := crdt.ParseUID(strings.TrimPrefix(r.key, vacancyPrefix))
		if g := (vacancy{uid: uid, space: r.space}); ok && json.Unmarshal([]byte(r.value), &g) == nil {
			vacancies[g.Topic] = append(vacancies[g.Topic], g)
		}
	}
	return vacancies, err
}

// leaveVacancy notes the vacancy of a team's record whose tombstone is about to be stored. Whoever forgets it
// tells the team. Anyone else who sees it go tells their own devices, since the one who forgot may
// run a release that leaves no vacancy, and under [HoldTeammates] a teammate's vacancy does not count.
func (tx *Tx) leaveVacancy(space Space, uid crdt.UID, from Origin) error {
	rows, err := tx.outlines(" WHERE id = (SELECT id FROM record_ids WHERE uid = ? AND space = ?) AND topic != ''", uid[:], space)
	if len(rows) == 0 || space == Personal {
		return err
	}
	r := rows[0].own()
	if !r.approved() || r.Type == Rejected || r.ExpiresAt > 0 || r.IsPointer() {
		return nil
	}
	others, err := tx.outlines(" WHERE topic = ? AND topic != '' AND id != ?", r.Topic, r.ID)
	if err != nil || slices.ContainsFunc(others, func(o Record) bool { return o.UID.String() == r.SupersededBy && o.Turn < r.Turn }) {
		return err // corrected by a record that is dated earlier, it replaced nothing
	}
	g := vacancy{Topic: topicHash(r.Topic), Project: r.Project, Loop: r.Type == Loop, Turn: r.Turn, Date: r.Date}
	for _, o := range others {
		if o.own().Status == Active && o.Turn < r.Turn {
			placed, err := tx.placed(o)
			if err != nil {
				return err
			}
			g.Time = max(g.Time, placed)
		}
	}
	now := time.Now()
	if from.Device == "" {
		g.Time = max(g.Time, now.UnixMilli(), r.Turn/1000)
	} else if space = Personal; g.Time == 0 {
		return nil
	}
	value, _ := json.Marshal(g) // plain data always marshals
	return tx.Set(space, vacancyPrefix+uid.String(), string(value), now)
}

// placed returns when r was last given its topic, its date or the status Active, by its authors' clocks.
func (v view) placed(r Record) (at int64, err error) {
	ops, err := v.Ops(r.Space, r.UID)
	if err != nil {
		return 0, err
	}
	j, err := v.judged(ops)
	for _, op := range ops {
		if _, held := j.held[op.ID]; !held && (cmp.Or(op.Set[FieldTopic], op.Set[FieldTS]) != "" || op.Set[FieldStatus] == Active) {
			at = max(at, op.Time)
		}
	}
	return at, err
}

// bars reports whether g keeps r, which has its topic, out of use.
func (v view) bars(g vacancy, r Record, names renames) (bool, error) {
	if g.Turn <= r.Turn || !Rivals(g.holder().Type, r.Type) || r.IsPointer() || !names.same(g.Project, r.Project) {
		return false, nil
	}
	ops, err := v.storedOps("WHERE uid = ? AND space != ?", g.uid[:], Personal)
	i := slices.IndexFunc(ops, func(op StoredOp) bool {
		return op.Forget && (g.space == Personal || g.space == op.Space) && (r.Space == Personal || r.Space == op.Space)
	})
	if i < 0 {
		return false, err
	}
	if bound, err := v.bound(ops[i].Space, g.Project); !bound {
		return false, err
	}
	if g.space != Personal && ops[i].Author != "" {
		// The record may have waited for an approval that it never got.
		if hold, err := v.Hold(g.Project); err != nil || hold == HoldTeammates {
			return false, err
		}
	}
	placed, err := v.placed(r)
	return placed <= g.Time, err
}

// displace is [displace] with this store's names, and with those of its vacancies that date from before a time.
func (v view) displace(rows []Record, before int64) error {
	names, err := v.renames()
	if err != nil {
		return err
	}
	vacancies, err := v.vacancies()
	displace(rows, names, func(r Record) (c claim) {
		if len(vacancies) == 0 || r.Topic == "" {
			return c
		}
		for _, g := range vacancies[topicHash(r.Topic)] {
			bars, failed := v.bars(g, r, names)
			if err = cmp.Or(err, failed); bars && g.Date <= before {
				c = c.or(claim{new(g.holder()), forever})
			}
		}
		return c
	})
	return err
}

// vacatedTopics returns the topics on which the records with these uids left a vacancy, or all that have one if uids is nil.
func (v view) vacatedTopics(uids map[string]bool) ([]string, error) {
	vacancies, err := v.vacancies()
	for hash, some := range vacancies {
		if uids != nil && !slices.ContainsFunc(some, func(g vacancy) bool { return uids[g.uid.String()] }) {
			delete(vacancies, hash)
		}
	}
	if len(vacancies) == 0 {
		return nil, err
	}
	topics, err := column[string](v, "SELECT DISTINCT topic FROM records INDEXED BY records_topic WHERE topic != ''")
	return slices.DeleteFunc(topics, func(topic string) bool { return vacancies[topicHash(topic)] == nil }), err
}
