package store

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"engrim/crdt"
)

// A Guest says that this home has a team's memory by a token, and not as a member.
type Guest struct {
	Space    Space  `json:"space"` // 0 in any other home
	Team     string `json:"team"`
	Proposes bool   `json:"proposes"`
	// Fetched is when a round last brought all that a mailbox had, in Unix milliseconds.
	Fetched int64 `json:"fetched"`
	// Delivered is the Seq up to which a mailbox has taken this token's entries.
	Delivered int64 `json:"delivered"`
}

const localGuest = "guest"

// Guest returns what [Tx.SetGuest] stored.
func (v View) Guest() (g Guest, err error) {
	text, err := v.Local(localGuest)
	if text != "" {
		err = json.Unmarshal([]byte(text), &g)
	}
	return g, err
}

// Used reports whether the store has a record or a turn of a conversation, and so is no job's.
func (v View) Used() (bool, error) {
	return scalar[bool](v, "SELECT EXISTS (SELECT 1 FROM records) OR EXISTS (SELECT 1 FROM turns WHERE kind = ?)", KindTurn)
}

// SetGuest marks the home as a token's.
func (tx *Tx) SetGuest(g Guest) error {
	text, _ := json.Marshal(g) // plain data always marshals
	return tx.SetLocal(localGuest, string(text))
}

// Submission returns the only kind of op that members take from a token: a new record that waits for approval,
// with those of the fields that say something of that record alone. Its uid is the hash of the rest, so
// it can change no record, not even one that the token proposed before. at is in Unix milliseconds.
func Submission(fields map[string]string, at int64) crdt.Op {
	op := crdt.Op{Time: at, Stamp: crdt.Stamp(max(at, 0)), Set: maps.Clone(fields)}
	maps.DeleteFunc(op.Set, func(field, _ string) bool {
		if set, _, ok := strings.Cut(field, ":"); ok {
			return !slices.Contains([]string{SetTags, SetLinks, SetPaths, SetAbsent}, set)
		}
		return !slices.Contains([]string{FieldProject, FieldType, FieldSummary, FieldDetail, FieldTS, FieldTick, FieldSource, FieldAgent,
			FieldStatus, FieldReason, FieldPinned, FieldSupersedes, FieldTopic, FieldExpires, FieldBranch, FieldFork, FieldHead}, field)
	})
	op.Set[FieldProposed] = "1"
	op.UID = crdt.DeriveUID("submission", string(op.Encode()))
	return op
}

// IsSubmission reports whether [Submission] gives the very bytes that op was decoded from.
func IsSubmission(op crdt.Op, body []byte) bool {
	return op.Set[FieldProposed] != "" && slices.Equal(Submission(op.Set, op.Time).Encode(), body)
}
