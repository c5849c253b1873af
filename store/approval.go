package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
)

// It is ops that wait for approval, not records. A verdict names an op by its hash, so it covers
// those very bytes: a concurrent edit is another op, and waits for a verdict of its own.
const (
	// FieldProposed marks an op that counts only once a person has approved it.
	FieldProposed = "proposed"

	// VerdictPrefix and an op's id make the field that approves or declines it.
	VerdictPrefix = "verdict:"
	yes, no       = "yes", "no"
)

// ApprovalPrefix and a project's name make the key of the personal setting that says which writes wait.
const ApprovalPrefix = "approval/"

// The values of that setting.
const (
	HoldNone      = "none"
	HoldAgents    = "agents"
	HoldTeammates = "teammates" // and agents
)

// Hold returns which writes wait in a project: the strictest setting of any of its names.
func (v View) Hold(project string) (string, error) {
	holds, err := v.Settings(Personal, ApprovalPrefix)
	if len(holds) == 0 {
		return HoldNone, err
	}
	names, err := v.renames()
	hold := HoldNone
	for name, value := range holds {
		if names.Same(name, project) && hold != HoldTeammates {
			hold = value
		}
	}
	return hold, err
}

// holdsTeammates looks at every project that an op names, so that moving a record is no way around.
func (v View) holdsTeammates(ops []StoredOp) (bool, error) {
	if !slices.ContainsFunc(ops, func(op StoredOp) bool { return op.Author != "" }) {
		return false, nil
	}
	asked := map[string]bool{"": true}
	for i := range ops {
		if project := ops[i].Set[FieldProject]; !asked[project] {
			asked[project] = true
			if hold, err := v.Hold(project); err != nil || hold == HoldTeammates {
				return true, err
			}
		}
	}
	return false, nil
}

// judged is the ops of a record with their verdicts.
type judged struct {
	ops []StoredOp
	// held has the ops that do not count: "" for one that waits, and no for one that was declined.
	held map[crdt.OpID]string
}

func judge(ops []StoredOp, holdTeammates bool) judged {
	j := judged{ops: ops}
	var mine, anyones map[string]string // verdicts, by field
	for _, v := range verdicts(ops) {
		if mine == nil {
			mine, anyones = map[string]string{}, map[string]string{}
		}
		if anyones[v.field] = v.by.Set[v.field]; v.by.Author == "" {
			mine[v.field] = v.by.Set[v.field]
		}
	}
	for i := range ops {
		op := &ops[i]
		proposed := op.Set[FieldProposed] != ""
		waits := proposed || holdTeammates && op.Author != ""
		if !waits && mine == nil {
			continue
		}
		// A proposal is put to the whole space. What I say of a teammate's plain write holds for me alone.
		counted := mine
		if proposed && !holdTeammates {
			counted = anyones
		}
		verdict := counted[VerdictPrefix+op.ID.String()]
		if verdict == no || waits && verdict != yes {
			if j.held == nil {
				j.held = map[crdt.OpID]string{}
			}
			j.held[op.ID] = map[bool]string{true: no}[verdict == no]
		}
	}
	return j
}

// A ruling is one verdict: a field, and the op that sets it.
type ruling struct {
	field string
	by    *StoredOp
}

// verdicts returns those that ops pass, the one that counts last.
func verdicts(ops []StoredOp) (all []ruling) {
	for i := range ops {
		for field := range ops[i].Set {
			if strings.HasPrefix(field, VerdictPrefix) {
				all = append(all, ruling{field, &ops[i]})
			}
		}
	}
	slices.SortFunc(all, func(a, b ruling) int { return byStamp(*a.by, *b.by) })
	return all
}

func byStamp(a, b StoredOp) int {
	return cmp.Or(cmp.Compare(a.Stamp, b.Stamp), slices.Compare(a.ID[:], b.ID[:]))
}

// merge merges the ops that count, and the held ones with these verdicts. The others stay in
// the graph, emptied, so that the ops on either side of them do not look concurrent.
func (j judged) merge(also ...string) crdt.Record {
	ops := Bare(j.ops)
	for i := range ops {
		if verdict, held := j.held[ops[i].ID]; held && !slices.Contains(also, verdict) {
			ops[i].Set = nil
		}
	}
	merged := crdt.Merge(ops)
	maps.DeleteFunc(merged.Fields, func(field, _ string) bool { return isMark(field) })
	return merged
}

func isMark(field string) bool {
	return field == FieldProposed || strings.HasPrefix(field, VerdictPrefix)
}

// exists reports whether fields hold a record's first op.
func exists(fields map[string]string) bool {
	return fields[FieldProject] != "" && fields[FieldType] != ""
}

// outcome returns what stands of the record. If that is nothing, it returns what was asked for,
// with the status Pending or Declined.
func (j judged) outcome() (merged crdt.Record, waiting bool) {
	merged = j.merge()
	if j.held == nil || merged.Forgotten {
		return merged, false
	}
	proposed := j.merge("")
	switch {
	case exists(merged.Fields):
		return merged, !maps.Equal(merged.Fields, proposed.Fields)
	case exists(proposed.Fields):
		proposed.Fields[FieldStatus] = Pending
		return proposed, true
	case merged.Fields[fieldKind] != "":
		return merged, false
	}
	merged = j.merge("", no)
	merged.Fields[FieldStatus] = Declined
	return merged, false
}

func (v View) judged(ops []StoredOp) (judged, error) {
	hold, err := v.holdsTeammates(ops)
	return judge(ops, hold), err
}

func (v View) judgedRecord(space Space, uid crdt.UID) (judged, error) {
	ops, err := v.Ops(space, uid)
	if err != nil {
		return judged{}, err
	}
	return v.judged(ops)
}

// Held returns those of a record's ops that do not count, each as Pending or Declined.
func (v View) Held(ops []StoredOp) (map[crdt.OpID]string, error) {
	j, err := v.judged(ops)
	for id, verdict := range j.held {
		j.held[id] = map[string]string{"": Pending, no: Declined}[verdict]
	}
	return j.held, err
}

// Fields returns the fields that a record's row is derived from: without the changes that wait or were declined.
func (v View) Fields(space Space, uid crdt.UID) (map[string]string, error) {
	j, err := v.judgedRecord(space, uid)
	merged, _ := j.outcome()
	return merged.Fields, err
}

// A Proposal is a new record, or a change to one, that waits for approval.
type Proposal struct {
	Record          // as it would be once approved
	Current *Record // as it stands; nil for a new record
	Ops     []StoredOp
	// Version changes with any op of the record, so it stands for the exact text.
	Version string
}

// Proposal returns what waits of a record. Its Ops are empty if nothing does.
func (v View) Proposal(r Record) (Proposal, error) {
	j, err := v.judgedRecord(r.Space, r.UID)
	p := Proposal{Record: r.version(j.merge(""), j.ops)}
	if _, p.Waiting = j.outcome(); exists(j.merge().Fields) {
		p.Current = &r
	} else {
		p.Status = Pending
	}
	for _, op := range slices.SortedFunc(slices.Values(j.ops), byStamp) {
		if verdict, held := j.held[op.ID]; held && verdict == "" && p.Waiting {
			p.Ops = append(p.Ops, op)
		}
	}
	p.Version = VersionOf(j.ops)
	return p, err
}

// VersionOf returns a short text that stands for exactly these ops, and for more if given.
func VersionOf(ops []StoredOp, more ...string) string {
	version := sha256.New()
	for _, op := range slices.SortedFunc(slices.Values(ops), byStamp) {
		version.Write(op.ID[:])
	}
	version.Write([]byte(strings.Join(more, "\x00")))
	return hex.EncodeToString(version.Sum(nil)[:8])
}

// Waiting returns the records of these projects that wait for approval, or have a change that does, oldest first.
func (v View) Waiting(projects []string) ([]Record, error) {
	w := whereIn("+r.project", projects)
	return v.records(w.String()+" AND r.waiting ORDER BY r.changed, r.at, r.uid", w.args...)
}

// CountWaiting counts the records that [Store.Waiting] would return.
func (v View) CountWaiting(projects []string) (int, error) {
	w := whereIn("+project", projects)
	return scalar[int](v, "SELECT count(*) FROM records INDEXED BY records_waiting"+w.String()+" AND waiting", w.args...)
}

// Judge approves or declines ops of one record.
func (tx *Tx) Judge(r Record, ops []StoredOp, approve bool, now time.Time) error {
	set := map[string]string{}
	for _, op := range ops {
		set[VerdictPrefix+op.ID.String()] = map[bool]string{true: yes, false: no}[approve]
	}
	if len(set) == 0 {
		return nil
	}
	return tx.Change(r.Space, r.UID, set, now)
}

// ApproveTeammates approves what teammates have written to these projects and counts now, so
// that it still counts once their writes are held.
func (tx *Tx) ApproveTeammates(projects []string, now time.Time) error {
	w := whereIn("r.project", projects)
	records, err := tx.records(w.String()+" AND r.space != ?", append(w.args, Personal)...)
	if err != nil {
		return err
	}
	for _, r := range records {
		ops, err := tx.Ops(r.Space, r.UID)
		if err != nil {
			return err
		}
		counts, wouldWait := judge(ops, false), judge(ops, true)
		ops = slices.DeleteFunc(slices.Clone(ops), func(op StoredOp) bool {
			_, held := counts.held[op.ID]
			_, waits := wouldWait.held[op.ID]
			return held || !waits
		})
		if err := tx.Judge(r, ops, true, now); err != nil {
			return err
		}
	}
	return nil
}

// rejudge derives what teammates have written to a project again, after its setting or its names have changed.
func (tx *Tx) rejudge(project string) error {
	names, err := tx.renames()
	if err != nil {
		return err
	}
	records, err := Collect(tx.View, func(r *Record) []any { return []any{&r.Space, fixed(r.UID[:]), &r.Project} },
		`SELECT r.space, r.uid, r.project FROM records r WHERE EXISTS (SELECT 1 FROM spaces WHERE id != ?1) AND r.space != ?1
		AND EXISTS (SELECT 1 FROM ops INDEXED BY ops_record WHERE uid = r.uid AND space = r.space AND author != '')`, Personal)
	return tx.atOnce(func() error {
		for _, r := range records {
			if err == nil && (project == "" || names.Same(r.Project, project)) {
				err = tx.rederive(r.Space, r.UID)
			}
		}
		return err
	})
}
