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
	Topic   string   `json:"topic"` // its hash
	Project string   `json:"project"`
	Loop    bool     `json:"loop,omitempty"`
	Paths   []string `json:"paths,omitempty"` // their hashes
	Turn    int64    `json:"turn"`            // 0 if the record gave its topic back, which cancels its other vacancies
	Date    int64    `json:"date"`
	// Time, in Unix milliseconds, spares the records that were put on the topic, or brought back, later.
	Time int64 `json:"time"`

	uid   crdt.UID
	space Space // of the setting
}

// vacancyPrefix and the forgotten record's uid make the key of a vacancy.
const vacancyPrefix = "vacancy/"

func topicHash(topic string) string { return crdt.DeriveUID("topic", topic).String() }

func pathHashes(paths []string) (hashes []string) {
	for _, p := range paths {
		hashes = append(hashes, crdt.DeriveUID("path", p).String())
	}
	return hashes
}

// covers reports whether r was about the same files. Hashes can only tell that of the same glob.
func (spot vacancy) covers(r Record) bool {
	return len(spot.Paths) == 0 || len(r.Paths) == 0 || slices.ContainsFunc(pathHashes(r.Paths), func(hash string) bool { return slices.Contains(spot.Paths, hash) })
}

// holder returns as much of the forgotten record as spot has.
func (spot vacancy) holder() Record {
	return Record{UID: spot.uid, Project: spot.Project, Type: map[bool]string{true: Loop}[spot.Loop], Turn: spot.Turn, Date: spot.Date}
}

// vacancies returns the vacancies of all spaces by their Topic, whether they count or not.
func (v View) vacancies() (map[string][]vacancy, error) {
	type row struct {
		space      Space
		key, value string
	}
	rows, err := Collect(v, func(r *row) []any { return []any{&r.space, &r.key, &r.value} },
		"SELECT s.space, s.key, s.value FROM spaces CROSS JOIN settings s ON s.space = spaces.id AND s.key >= ? AND s.key < ?", vacancyPrefix, vacancyPrefix+"\xff")
	vacancies := map[string][]vacancy{}
	for _, r := range rows {
		uid, ok := crdt.ParseUID(strings.TrimPrefix(r.key, vacancyPrefix))
		if spot := (vacancy{uid: uid, space: r.space}); ok && json.Unmarshal([]byte(r.value), &spot) == nil {
			vacancies[spot.Topic] = append(vacancies[spot.Topic], spot)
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
	if err := tx.settleAll(); err != nil { // it goes by the others on the topic
		return err
	}
	r := rows[0].own()
	if !r.approved() || r.Type == Rejected || r.ExpiresAt > 0 || r.IsPointer() || r.Branch != "" {
		return nil
	}
	if told, err := tx.Setting(space, vacancyPrefix+uid.String()); err != nil || told != "" && from.Device == "" {
		return err
	}
	others, err := tx.outlines(" WHERE topic = ? AND topic != '' AND id != ?", r.Topic, r.ID)
	if err != nil || slices.ContainsFunc(others, func(o Record) bool { return o.UID.String() == r.SupersededBy && o.Turn < r.Turn }) {
		return err // corrected by a record that is dated earlier, it replaced nothing
	}
	spot := vacancy{Topic: topicHash(r.Topic), Project: r.Project, Loop: r.Type == Loop, Paths: pathHashes(r.Paths), Turn: r.Turn, Date: r.Date}
	for _, o := range others {
		if o.own().Status == Active && o.Turn < r.Turn {
			placed, _, err := tx.placed(o)
			if err != nil {
				return err
			}
			spot.Time = max(spot.Time, placed, r.Date/1000)
		}
	}
	now := time.Now()
	if from.Device == "" {
		spot.Time = max(spot.Time, now.UnixMilli(), r.Turn/1000)
	} else if space = Personal; spot.Time == 0 {
		return nil
	}
	return tx.setVacancy(space, uid, spot, now)
}

// GiveTopicBack lets what a team's record has replaced by its topic return once the record is forgotten.
func (tx *Tx) GiveTopicBack(r Record, now time.Time) error {
	if r.Topic == "" {
		return nil
	}
	return tx.setVacancy(r.Space, r.UID, vacancy{Topic: topicHash(r.Topic), Project: r.Project}, now)
}

func (tx *Tx) setVacancy(space Space, uid crdt.UID, spot vacancy, now time.Time) error {
	value, _ := json.Marshal(spot) // plain data always marshals
	return tx.Set(space, vacancyPrefix+uid.String(), string(value), now)
}

// placed returns when r was last given its topic or its date, and when the status Active, by its authors' clocks.
func (v View) placed(r Record) (placed, revived int64, err error) {
	j, err := v.judgedRecord(r.Space, r.UID)
	for _, op := range j.ops {
		if _, held := j.held[op.ID]; held {
			continue
		}
		if cmp.Or(op.Set[FieldTopic], op.Set[FieldTS]) != "" {
			placed = max(placed, op.Time)
		}
		if op.Set[FieldStatus] == Active {
			revived = max(revived, op.Time)
		}
	}
	return placed, revived, err
}

// bars reports whether spot keeps r out of use. all are the vacancies on r's topic.
func (v View) bars(spot vacancy, all []vacancy, r Record, names Renames) (bool, error) {
	if spot.Turn <= max(r.Turn, 0) || !Rivals(spot.holder().Type, r.Type) || r.Branch != "" || !spot.covers(r) || r.IsPointer() || !names.Same(spot.Project, r.Project) {
		return false, nil
	}
	ops, err := v.storedOps("WHERE uid = ? AND space != ?", spot.uid[:], Personal)
	i := slices.IndexFunc(ops, func(op StoredOp) bool {
		return op.Forget && (spot.space == Personal || spot.space == op.Space) && (r.Space == Personal || r.Space == op.Space)
	})
	if i < 0 {
		return false, err
	}
	tombstone := ops[i]
	if bound, err := v.bound(tombstone.Space, spot.Project); !bound {
		return false, err
	}
	hold, err := v.Hold(spot.Project)
	if err != nil {
		return false, err
	}
	if hold == HoldTeammates && tombstone.Author != "" {
		if spot.space != Personal { // the record may have waited for an approval that it never got
			return false, nil
		}
	} else if spot.space == Personal && r.Space != Personal || // members must agree on a team's record
		slices.ContainsFunc(all, func(o vacancy) bool { return o.uid == spot.uid && o.space == tombstone.Space && o.Turn == 0 }) {
		return false, nil
	}
	placed, revived, err := v.placed(r)
	return max(placed, revived) <= spot.Time, err
}

// displace is [displace] with this store's names, and with those of its vacancies that date from before a time.
func (v View) displace(rows []Record, before int64) error {
	names, err := v.renames()
	if err != nil {
		return err
	}
	vacancies, err := v.vacancies()
	displace(rows, names, func(r Record) (c claim) {
		if len(vacancies) == 0 || r.Topic == "" {
			return c
		}
		all := vacancies[topicHash(r.Topic)]
		for _, spot := range all {
			bars, failed := v.bars(spot, all, r, names)
			if err = cmp.Or(err, failed); bars && spot.Date <= before {
				c = c.or(claim{new(spot.holder()), forever})
			}
		}
		return c
	})
	return err
}

// vacatedTopics returns the topics on which the records with these uids left a vacancy, or all that have one if uids is nil.
func (v View) vacatedTopics(uids map[string]bool) ([]string, error) {
	vacancies, err := v.vacancies()
	for hash, some := range vacancies {
		if uids != nil && !slices.ContainsFunc(some, func(spot vacancy) bool { return uids[spot.uid.String()] }) {
			delete(vacancies, hash)
		}
	}
	if len(vacancies) == 0 {
		return nil, err
	}
	topics, err := column[string](v, "SELECT DISTINCT topic FROM records INDEXED BY records_topic WHERE topic != ''")
	return slices.DeleteFunc(topics, func(topic string) bool { return vacancies[topicHash(topic)] == nil }), err
}
