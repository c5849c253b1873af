package node

import (
	"cmp"
	"context"
	"time"

	"engrim/store"
)

// Rebuild derives every row and index again from the ops, and returns the number of records.
func (n *Node) Rebuild() (count int, err error) {
	err = n.store.Write(func(tx *store.Tx) error {
		count, err = tx.Rebuild()
		return err
	})
	return count, err
}

// Vacuum clears what was deleted out of the files and gives the free space back. Other writers wait for
// the latter, so a large store keeps its space for new rows unless always is set. It reports whether it gave it back.
func (n *Node) Vacuum(always bool) (shrunk bool, err error) {
	if err := n.store.Scrub(); err != nil {
		return false, err
	} else if always {
		return true, n.store.Vacuum()
	}
	return n.store.VacuumIfQuick()
}

// Serving says that the node will answer many requests, which makes it worth keeping its statements prepared.
func (n *Node) Serving() { n.store.KeepStatements() }

// A Census counts all that a store holds.
type Census struct {
	Records, Active, Turns        int
	ByType, ByStatus, ActiveTypes map[string]int
}

// Census counts the records and turns of every project.
func (n *Node) Census() (c Census, err error) {
	c.ByType, c.ByStatus, c.ActiveTypes = map[string]int{}, map[string]int{}, map[string]int{}
	tallies, problem := n.store.Tallies(store.Filter{Stale: true})
	for _, t := range tallies {
		c.Records += t.Count
		c.ByType[t.Type] += t.Count
		if c.ByStatus[t.Status] += t.Count; t.Status == store.Active {
			c.Active += t.Count
			c.ActiveTypes[t.Type] += t.Count
		}
	}
	c.Turns, err = n.store.CountTurns(store.TurnFilter{})
	return c, cmp.Or(problem, err)
}

// Integrity reads the whole store, and returns "ok" or what is wrong with it, and its journal mode.
func (n *Node) Integrity() (integrity, journalMode string, err error) { return n.store.Check() }

// A Job is something that a running node does again and again. Each call says how long to wait before the next.
type Job func(context.Context, *Node) (time.Duration, error)

// Retention is the job that deletes the events that are older than the user keeps them, and what else the log should not hold.
func Retention(_ context.Context, n *Node) (time.Duration, error) {
	_, err := n.Journal.ExpireEvents()
	return time.Minute, cmp.Or(err, n.Journal.Enforce(), n.store.Scrub())
}

// Consolidator returns the job that consolidates as often as the settings say.
func Consolidator() Job {
	var failure error // of the last run; it stands until the next
	return func(ctx context.Context, n *Node) (time.Duration, error) {
		pause, waiting, err := n.Journal.ConsolidateIfDue(ctx)
		if !waiting {
			failure = err
		}
		return pause, cmp.Or(err, failure)
	}
}
