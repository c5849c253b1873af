package daemon

import (
	"context"
	"maps"
	"slices"
	"time"

	"engrim/node/control"
)

// A peer that sleeps gives no answer at all, which takes a dial 5 to 10 s to find out. Where a
// mailbox has done the work, a command waits only as long as one that is awake takes to answer.

const (
	// answerWithin is that time, beyond what the mailbox took, which is a measure of the network and the load.
	answerWithin = 500 * time.Millisecond
	// slowestMailbox bounds that measure: more is the size of its sync.
	slowestMailbox = 1500 * time.Millisecond
)

// served notes how a contact with a mailbox went. It needs mu.
func (t *tour) served(l *link, v *visit, took time.Duration) {
	if !l.Mailbox() || !v.Reached {
		return
	}
	for _, s := range t.spacesFor(l, true) {
		if _, before := t.carried[s]; !before {
			t.carried[s] = min(took, slowestMailbox)
		}
	}
	for _, v := range t.visits {
		signal(v.carried)
	}
}

// patience returns how long a peer has to answer, or false if no mailbox has stood in for it. It needs mu.
func (t *tour) patience(l *link) (time.Duration, bool) {
	spaces := t.spacesFor(l, true)
	i := slices.IndexFunc(spaces, func(s *space) bool { _, ok := t.carried[s]; return ok })
	switch {
	case i < 0:
		return 0, false
	case t.again && l.Error != "":
		return t.carried[spaces[i]], true
	}
	return t.carried[spaces[i]] + answerWithin, true
}

// call is [daemon.contact], but gives up on a sleeper.
func (t *tour) call(ctx context.Context, l *link, v *visit) control.Outcome {
	t.mu.Lock()
	peer := l.Peer
	optional := !l.Mailbox() && !v.Reached && slices.ContainsFunc(slices.Collect(maps.Keys(t.visits)), (*link).Mailbox)
	t.mu.Unlock()
	if !optional {
		return t.contact(ctx, l, true)
	}

	// The probe needs no turn, which the link's own goroutine may hold in a long round or a vain dial.
	began, ended, probed := time.Now(), make(chan control.Outcome, 1), make(chan error, 1)
	calling, hangUp := context.WithCancel(ctx)
	defer hangUp()
	probing, giveUp := context.WithCancel(calling)
	defer giveUp()
	go func() { ended <- t.contact(calling, l, true) }()
	go func() { probed <- t.listening().Probe(probing, peer.ID, peer.Addrs) }()
	for {
		t.mu.Lock()
		var expired <-chan time.Time
		if patience, ok := t.patience(l); ok {
			expired = time.After(patience - time.Since(began))
		}
		t.mu.Unlock()
		select {
		case outcome := <-ended:
			return outcome
		case <-v.carried:
			continue
		case <-expired:
		}
		giveUp()
		silence := <-probed
		if silence == nil {
			return <-ended
		}
		hangUp()
		outcome := <-ended
		t.mu.Lock()
		defer t.mu.Unlock()
		if !outcome.Reached {
			outcome = control.Outcome{Error: t.explain(l, silence)}
			l.Error = outcome.Error
			l.hurry() // a lasting node has the time to make sure
		}
		return outcome
	}
}
