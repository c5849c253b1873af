package mailbox

import (
	"math/rand/v2"
	"time"
)

// Pause returns how long to leave a mailbox alone, when nothing has happened for the time quiet
// and the last visits, as many as failures, have failed. The jitter keeps a team out of step.
func (t Traits) Pause(quiet time.Duration, failures int) time.Duration {
	pause := min(max(t.Poll<<min(max(failures-1, 0), 16), quiet/4), max(t.Poll, t.IdlePoll))
	return pause/2 + rand.N(pause/2)
}

// Metered reports whether visits cost someone something, and so grow rare.
func (t Traits) Metered() bool { return t.IdlePoll > t.Poll }
