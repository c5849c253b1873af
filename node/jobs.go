package node

import (
	"cmp"
	"context"
	"errors"
	"time"

	"engrim/store"
)

// A Job is something that a running node does again and again. Each call says how long to wait before the next.
type Job func(context.Context, *Node) (time.Duration, error)

// settingsPause is how soon a job notices that its settings have changed.
const settingsPause = 10 * time.Second

// Retention is the job that applies [Node.ExpireEvents].
func Retention(_ context.Context, n *Node) (time.Duration, error) {
	_, err := n.ExpireEvents()
	return 10 * time.Minute, err
}

// Consolidator returns the job that consolidates every project as often as the settings say. It only proposes.
func Consolidator() Job {
	const lastRun = "consolidated"
	var failure error // of the last run; it stands until the next
	return func(ctx context.Context, n *Node) (time.Duration, error) {
		s, err := n.ConsolidateSettings()
		every, invalid := s.interval()
		if err = cmp.Or(err, invalid); err != nil || every == 0 {
			return settingsPause, err
		}
		text, err := n.store.Local(lastRun)
		if last, _ := time.Parse(time.RFC3339Nano, text); err != nil || n.now().Sub(last).Abs() < every {
			return min(every, settingsPause), cmp.Or(err, failure)
		}
		failure = n.consolidateAll(ctx, s)
		err = n.store.Write(func(tx *store.Tx) error { return tx.SetLocal(lastRun, n.now().Format(time.RFC3339Nano)) })
		return min(every, settingsPause), cmp.Or(failure, err)
	}
}

func (n *Node) consolidateAll(ctx context.Context, s ConsolidateSettings) error {
	if err := s.Check(); err != nil {
		return err
	}
	projects, err := n.LoggedProjects()
	if err != nil {
		return err
	}
	c := Consolidation{Settings: s}
	if s.namesModel() {
		c.Limit = 500 // a long history must not keep a model busy for days on end
	}
	var failure error
	for _, p := range projects {
		_, err := n.Consolidate(ctx, p, c)
		if errors.Is(err, ErrBusy) {
			return nil
		} else if failure = cmp.Or(failure, err); err != nil && !errors.Is(err, ErrBadAnswer) {
			break
		}
	}
	return failure
}
