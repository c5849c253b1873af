package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The prefixes of the personal settings that join a project's names.
const (
	AliasPrefix = "project/alias/" // the name that a folder had, to the one it has now
	LinkPrefix  = "project/link/"  // the same, but chosen by the user; it wins
)

// renames leads from a project's name to its next one.
type renames map[string]string

func (v view) renames() (renames, error) {
	all, err := v.Settings(Personal, AliasPrefix)
	if err != nil {
		return nil, err
	}
	links, err := v.Settings(Personal, LinkPrefix)
	maps.Copy(all, links)
	return all, err
}

// key returns one string for all the names of a project.
func (m renames) key(name string) string {
	var path []string
	for m[name] != "" {
		if loop := slices.Index(path, name); loop >= 0 {
			return slices.Min(path[loop:])
		}
		path, name = append(path, name), m[name]
	}
	return name
}

func (m renames) same(a, b string) bool { return m.key(a) == m.key(b) }

// settingChanged derives again what depends on a setting.
func (tx *Tx) settingChanged(space Space, key string) error {
	if project, ok := strings.CutPrefix(key, ApprovalPrefix); ok && space == Personal {
		return tx.rejudge(project)
	}
	if space != Personal || !strings.HasPrefix(key, AliasPrefix) && !strings.HasPrefix(key, LinkPrefix) {
		return nil
	}
	if holds, err := tx.Settings(Personal, ApprovalPrefix); err != nil {
		return err
	} else if slices.Contains(slices.Collect(maps.Values(holds)), HoldTeammates) {
		if err := tx.rejudge(""); err != nil {
			return err
		}
	}
	if err := tx.joinAllTwins(); err != nil {
		return err
	}
	topics, err := column[string](tx.view, "SELECT topic FROM records WHERE topic != '' GROUP BY topic HAVING min(project) != max(project)")
	for _, topic := range topics {
		err = cmp.Or(err, tx.settle(topic))
	}
	return err
}

// Rivals reports whether records of these types replace each other when they share a topic. An
// open loop replaces only a loop, and a topic can have any number of rejected approaches.
func Rivals(a, b string) bool { return a != Rejected && b != Rejected && (a == Loop) == (b == Loop) }

// displace gives each of the records that a later one on its topic replaces the status
// Superseded. The result depends on the set alone, so replicas agree without exchanging
// anything more, in whatever order the records came.
func displace(records []Record, names renames) {
	type line struct {
		project, topic string
		loop           bool
	}
	lines := map[line][]*Record{}
	for i := range records {
		r := &records[i]
		if r.Displaced {
			r.Displaced, r.Status, r.SupersededBy, r.Until = false, Active, "", 0
		}
		if r.Topic != "" && r.Type != Rejected && r.Status != Pending && r.Status != Declined {
			key := line{names.key(r.Project), r.Topic, r.Type == Loop}
			lines[key] = append(lines[key], r)
		}
	}
	for _, members := range lines {
		slices.SortFunc(members, func(a, b *Record) int {
			return cmp.Or(cmp.Compare(b.At, a.At), slices.Compare(a.UID[:], b.UID[:]), strings.Compare(a.SpaceName, b.SpaceName))
		})
		place := make(map[string]int, len(members))
		for i, r := range members {
			place[r.UID.String()] = i
		}
		var next *Record
		for i, r := range members {
			if place[r.SupersededBy] > i {
				continue // corrected by a record that is dated earlier, so it replaces nothing
			}
			if next != nil && r.Status == Active {
				r.Displaced, r.Status, r.SupersededBy, r.Until = true, Superseded, next.UID.String(), next.At
			}
			next = r
		}
	}
}

// outlines returns records without their text, and with the status that they have apart from expiry.
func (v view) outlines(rest string, args ...any) ([]Record, error) {
	return collect(v, func(r *Record) []any {
		return []any{&r.ID, (*uidColumn)(&r.UID), &r.Space, &r.Project, &r.Type, &r.Status, &r.At, &r.Topic, &r.Displaced, &r.SupersededBy,
			&r.Until, &r.ExpiresAt, &r.Changed}
	}, "SELECT id, uid, space, project, type, status, at, topic, displaced, superseded_by, until, expires_at, changed FROM records r"+rest, args...)
}

// InBulk leaves it to the transaction's end to work out which records replace which by their
// topic, so that a long topic is read once and not for each record. Until then, reads may show a
// replaced record as active.
func (tx *Tx) InBulk() {
	if tx.topics == nil {
		tx.topics = map[string]bool{}
	}
}

func (tx *Tx) settleDeferred() error {
	topics := slices.Sorted(maps.Keys(tx.topics))
	tx.topics = nil
	for _, topic := range topics {
		if err := tx.settle(topic); err != nil {
			return err
		}
	}
	return nil
}

// settle brings the rows of a topic's records into line with [displace].
func (tx *Tx) settle(topic string) error {
	if topic == "" {
		return nil
	}
	if tx.topics != nil {
		tx.topics[topic] = true
		return nil
	}
	before, err := tx.outlines(" WHERE topic = ? AND topic != ''", topic)
	if err != nil || len(before) == 0 || len(before) == 1 && !before[0].Displaced {
		return err
	}
	names, err := tx.renames()
	if err != nil {
		return err
	}
	after := slices.Clone(before)
	displace(after, names)
	for i, r := range after {
		if r.SupersededBy == before[i].SupersededBy && r.Until == before[i].Until {
			continue
		}
		if err := tx.run("UPDATE records SET status = ?, displaced = ?, superseded_by = ?, until = ? WHERE id = ?",
			r.Status, r.Displaced, r.SupersededBy, r.Until, r.ID); err != nil {
			return err
		}
		if r.Status != before[i].Status {
			if err := tx.reshelve(r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) reshelve(outline Record) error {
	whole, err := tx.Records(outline.ID)
	if err != nil {
		return err
	}
	if err := tx.unindexRecord(outline.ID); err != nil {
		return err
	}
	whole[0].Status = outline.Status
	return tx.indexRecord(whole[0])
}

// OnTopic returns the records of these projects that have a topic, whatever their status, newest first.
func (v view) OnTopic(projects []string, topic string) ([]Record, error) {
	w := new(where)
	w.add("r.topic = ? AND r.topic != ''", topic)
	w.in("+r.project", projects)
	return v.records(w.String()+" ORDER BY r.at DESC, r.uid", w.args...)
}

// DisplacedBy returns the records that r has replaced by its topic.
func (v view) DisplacedBy(r Record) ([]Record, error) {
	if r.Topic == "" {
		return nil, nil
	}
	return v.records("WHERE r.topic = ? AND r.topic != '' AND r.displaced AND r.superseded_by = ?", r.Topic, r.UID.String())
}

// Two things take an active record out of a read without any write: its expiry, and for a global
// record, a record on its topic in the project that is being read.

// nowSQL is the time in Unix microseconds.
const nowSQL = "unixepoch('subsec') * 1e6"

// lapsedSQL returns a query for the ids of those records. Each half reads a partial index, so it
// costs what it finds, not what the store holds.
func lapsedSQL(projects []string) (string, []any) {
	w := new(where)
	w.in("project", projects)
	query := "SELECT id FROM records INDEXED BY records_expiring" + w.String() + " AND status = 'active' AND expires_at > 0 AND expires_at <= " + nowSQL
	if len(projects) < 2 || !slices.Contains(projects, Global) {
		return query, w.args
	}
	own := new(where)
	own.in("+o.project", slices.DeleteFunc(slices.Clone(projects), func(name string) bool { return name == Global }))
	return query + ` UNION SELECT id FROM records g INDEXED BY records_global_topic
		WHERE project = '` + Global + `' AND topic != '' AND status = 'active' AND type != 'rejected' AND EXISTS (
		SELECT 1 FROM records o` + own.String() + ` AND o.topic = g.topic AND o.topic != '' AND +o.status = 'active' AND o.type != 'rejected'
		AND (o.type = 'loop') = (g.type = 'loop') AND o.expires_at NOT BETWEEN 1 AND ` + nowSQL + ")", append(w.args, own.args...)
}

// lapsed returns the ids of the active records that a read of these projects leaves out.
func (v view) lapsed(projects []string) ([]int64, error) {
	query, args := lapsedSQL(projects)
	text, err := scalar[string](v, "SELECT ifnull(group_concat(id), '') FROM ("+query+")", args...)
	return idLists([]string{text}, 0)[0], err
}
