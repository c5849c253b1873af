package mailbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"engrim/sync/mailbox"
)

// idleVisits counts the visits in a span after the last thing that happened.
func idleVisits(t mailbox.Traits, span time.Duration) (visits int) {
	for quiet := t.Pause(0, 0); quiet < span; quiet += t.Pause(quiet, 0) {
		visits++
	}
	return visits
}

func TestPausesGrowWhileIdleOrFailing(t *testing.T) {
	const day = 24 * time.Hour
	metered, free := mailbox.Traits{Poll: 30 * time.Second, IdlePoll: 10 * time.Minute}, mailbox.Traits{Poll: 5 * time.Second}
	assert.InDelta(t, 205, idleVisits(metered, day), 25)
	assert.InDelta(t, 23040, idleVisits(free, day), 500)
	for _, c := range []struct {
		traits   mailbox.Traits
		quiet    time.Duration
		failures int
		longest  time.Duration
	}{
		{metered, 0, 0, 30 * time.Second},
		{metered, 0, 1, 30 * time.Second},
		{metered, 0, 3, 2 * time.Minute},
		{metered, 0, 1000, 10 * time.Minute},
		{metered, 20 * time.Minute, 0, 5 * time.Minute},
		{metered, 400 * day, 0, 10 * time.Minute},
		{free, day, 1000, 5 * time.Second},
	} {
		pause := c.traits.Pause(c.quiet, c.failures)
		assert.True(t, c.longest/2 <= pause && pause < c.longest, "%+v: %v", c, pause)
	}
}
