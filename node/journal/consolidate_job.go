package journal

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// settingsPause is how soon a job notices that its settings have changed.
const settingsPause = 10 * time.Second

// ConsolidateIfDue consolidates every project if the settings' interval has passed, and only proposes.
// It returns how long to wait before asking again, and waiting while the last run's result stands.
func (jn *Journal) ConsolidateIfDue(ctx context.Context) (pause time.Duration, waiting bool, err error) {
	const lastRun = "consolidated"
	s, err := jn.ConsolidateSettings()
	every, unusable := s.interval()
	if err = cmp.Or(err, unusable); err != nil || every == 0 {
		return settingsPause, false, err
	}
	text, err := jn.store.Local(lastRun)
	if last, _ := time.Parse(time.RFC3339Nano, text); err != nil || jn.home.Now().Sub(last).Abs() < every {
		return min(every, settingsPause), true, err
	}
	failure := jn.consolidateUnasked(ctx, s)
	err = jn.store.SetLocal(lastRun, jn.home.Now().Format(time.RFC3339Nano))
	return min(every, settingsPause), false, cmp.Or(failure, err)
}

func (jn *Journal) consolidateUnasked(ctx context.Context, s ConsolidateSettings) error {
	if err := s.Check(); err != nil {
		return err
	}
	c := Consolidation{Settings: s}
	if s.namesModel() {
		c.Limit = 500 // a long history must not keep a model busy for days on end
	}
	if _, err := jn.ConsolidateAll(ctx, c); !errors.Is(err, ErrBusy) {
		return err
	}
	return nil
}

// ConsolidateAll consolidates every project that has events, and sums the results up. Only a bad answer lets it go on.
func (jn *Journal) ConsolidateAll(ctx context.Context, c Consolidation) (sum Consolidated, failure error) {
	sum.Findings = []Distilled{}
	projects, failure := jn.LoggedProjects()
	if progress := c.Progress; progress != nil {
		c.Progress = func(r Consolidated) { progress(Consolidated{Read: sum.Read + r.Read}) }
	}
	for _, p := range projects {
		r, err := jn.Consolidate(ctx, p, c)
		sum = Consolidated{sum.Read + r.Read, sum.Unread + r.Unread, append(sum.Findings, r.Findings...), sum.Withheld + r.Withheld}
		if failure = cmp.Or(err, failure); err != nil && !errors.Is(err, ErrBadAnswer) {
			break
		}
	}
	return sum, failure
}
