package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"engrim/crdt"
	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/store"
	"engrim/store/durable"
)

// An Action is something that an agent or a tool is about to do, held until a
// person says yes. It stays on this machine, and its id is never used again.
type Action struct {
	ID      string    `json:"id"`
	Project string    `json:"project"`
	Session string    `json:"session"`
	Source  string    `json:"source"`  // who wants to do it
	Summary string    `json:"summary"` // what, in a line
	Detail  string    `json:"detail"`  // exactly what
	Expires time.Time `json:"expires"` // when silence becomes a no

	// waiter is locked by the process that waits for the answer. The system unlocks it if that one dies.
	waiter *flock.Flock
}

// The answers to an action.
const (
	Allowed = "allowed"
	Denied  = "denied"
)

const (
	actionIDPrefix = "act-"
	actionPrefix   = "action/"
	answerPrefix   = "answer/"
)

// IsAction reports whether id is an action's rather than a record's.
func IsAction(id string) bool { return strings.HasPrefix(id, actionIDPrefix) }

// HoldAction puts an action in the inbox, and returns it with its id and with its secrets masked.
// It waits there until that result is given to [Node.ReleaseAction], or this process ends.
func (n *Node) HoldAction(p Project, a Action) (Action, error) {
	f := record.NewFields()
	a.ID, a.Project, a.Summary, a.Detail = actionIDPrefix+crdt.NewUID().Short(), p.Name, f.Clean(a.Summary), f.Clean(a.Detail)
	if len(a.Summary)+len(a.Detail) > record.MaxSize {
		return a, invalid.Errorf("the action is over %d KiB, too long for anyone to review", record.MaxSize>>10)
	}
	text, err := json.Marshal(a)
	if err != nil {
		return a, err
	}
	all, err := n.heldActions()
	if err != nil {
		return a, err
	}
	a.waiter = n.waiterOf(a.ID)
	if locked, err := a.waiter.TryLock(); !locked {
		return a, fmt.Errorf("the action cannot be held: %w", err)
	}
	return a, n.Projects.Write(p, func(tx *store.Tx) (err error) {
		for _, old := range all {
			if !n.awaited(old.ID) {
				err = cmp.Or(err, n.dropAction(tx, old.ID))
			}
		}
		return cmp.Or(err, tx.SetLocal(actionPrefix+a.ID, string(text)))
	})
}

func (n *Node) waiterOf(id string) *flock.Flock { return durable.NewLock(n.store.Path() + "." + id) }

// awaited reports whether a process is there to take an action's answer.
func (n *Node) awaited(id string) bool {
	probe := flock.New(n.waiterOf(id).Path(), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

// waits reports whether an answer to a held action would still be acted on.
func (n *Node) waits(a Action, answer string) bool {
	return answer == "" && !n.home.Now().After(a.Expires) && n.awaited(a.ID)
}

func (n *Node) heldActions() ([]Action, error) {
	held, err := n.store.Locals(actionPrefix)
	actions := []Action{}
	for _, text := range held {
		var a Action
		err = cmp.Or(err, json.Unmarshal([]byte(text), &a))
		actions = append(actions, a)
	}
	return actions, err
}

// Actions returns what waits for an answer, in any project, the most urgent first.
func (n *Node) Actions() ([]Action, error) {
	actions, err := n.heldActions()
	if err != nil {
		return nil, err
	}
	answers, err := n.store.Locals(answerPrefix)
	actions = slices.DeleteFunc(actions, func(a Action) bool { return !n.waits(a, answers[a.ID]) })
	slices.SortFunc(actions, func(a, b Action) int { return a.Expires.Compare(b.Expires) })
	return actions, err
}

// AnswerAction allows or denies an action that waits. The first answer stands.
func (n *Node) AnswerAction(id string, allow bool) (Action, error) {
	all, err := n.AnswerActions([]string{id}, allow)
	if err != nil {
		return Action{}, err
	}
	return all[0], nil
}

// AnswerActions answers all of some actions, or none.
func (n *Node) AnswerActions(ids []string, allow bool) (all []Action, err error) {
	err = n.store.Write(func(tx *store.Tx) error {
		for i, id := range ids {
			if slices.Contains(ids[:i], id) {
				continue
			}
			text, err1 := tx.Local(actionPrefix + id)
			answer, err2 := tx.Local(answerPrefix + id)
			if err := cmp.Or(err1, err2); err != nil {
				return err
			}
			var a Action
			if json.Unmarshal([]byte(text), &a) != nil || !n.waits(a, answer) {
				return invalid.Missing("the action %s no longer waits: it has been answered, its time is up, or its caller has ended", id)
			}
			if err := tx.SetLocal(answerPrefix+id, map[bool]string{true: Allowed, false: Denied}[allow]); err != nil {
				return err
			}
			all = append(all, a)
		}
		return nil
	})
	return all, err
}

// ActionAnswered reports whether [Node.ReleaseAction] has an answer to give. It takes no lock.
func (n *Node) ActionAnswered(id string) (bool, error) {
	answer, err := n.store.Local(answerPrefix + id)
	return answer != "", err
}

// ReleaseAction takes an action out of the inbox and returns its answer, or "" if it had none. So a yes is given out once.
func (n *Node) ReleaseAction(a *Action) (answer string, err error) {
	err = n.store.Write(func(tx *store.Tx) (err error) {
		answer, err = tx.Local(answerPrefix + a.ID)
		return cmp.Or(err, a.waiter.Close(), n.dropAction(tx, a.ID))
	})
	if err != nil {
		return "", err
	}
	return answer, nil
}

func (n *Node) dropAction(tx *store.Tx, id string) error {
	_ = os.Remove(n.waiterOf(id).Path()) // it is empty
	return cmp.Or(tx.SetLocal(actionPrefix+id, ""), tx.SetLocal(answerPrefix+id, ""))
}
