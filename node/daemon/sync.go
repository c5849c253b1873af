package daemon

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"engrim/node/control"
	"engrim/sync/mailbox/kinds"
)

const (
	// maxPasses bounds `engrim sync` while others keep writing. A second pass gives
	// each peer what the first fetched from the rest.
	maxPasses = 4
	// browseFor is how long beacons take to come in after browsing has begun.
	browseFor = 1500 * time.Millisecond
	// startingFor is how long a peer whose node was just started may need to listen.
	startingFor = time.Second
	// relayWait bounds how long a ticket waits for its relay addresses.
	relayWait = 3 * time.Second
)

// syncAll brings every peer level with this node, and says how that went.
func (d *daemon) syncAll(ctx context.Context, request control.Request) ([]control.Outcome, error) {
	if !d.hasSpaces() {
		return nil, nil
	}
	if _, err := d.online(); err != nil {
		return nil, err
	}
	wanted := func(l *link) bool { return request.Only == "" || l.ID == request.Only }
	d.mu.Lock()
	if s := d.spaces[request.Space]; s != nil {
		wanted = func(l *link) bool { return l.shares(s) }
		if a, err := kinds.Parse(request.Mailbox); request.Mailbox != "" && err == nil {
			defer d.borrow(a, s)()
		}
		for _, peer := range request.Peers {
			if peer.Relay {
				d.relayLink(peer.ID)
			}
			if l := d.learn(peer.ID, peer.Addrs); l != nil {
				l.suggest(s)
			}
		}
	}
	browsed := d.browsing.Add(browseFor)
	d.mu.Unlock()

	t := d.newTour()
	t.again = request.Again
	started := time.Now()
	t.run(ctx, wanted)
	var wait time.Duration
	switch anyone, everyone := t.met(); {
	case !anyone:
		wait = max(time.Until(browsed), time.Until(started.Add(startingFor)))
		for _, v := range t.visits {
			v.addrs = nil
		}
	case !everyone && len(t.carried) == 0:
		wait = time.Until(browsed)
	case !everyone && !t.again:
		wait = min(time.Until(browsed), time.Until(started.Add(answerWithin)))
	}
	if wait > 0 && request.Only == "" {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
			t.run(ctx, wanted)
		}
	}
	return t.outcomes(), ctx.Err()
}

// reachable makes sure that the node listens, and can be reached through its relays.
func (d *daemon) reachable(ctx context.Context) error {
	if _, err := d.online(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, relayWait)
	defer cancel()
	d.newTour().run(ctx, func(l *link) bool { return l.Relay })
	return nil
}

// A tour is one command's contacts with its peers.
type tour struct {
	*daemon
	visits map[*link]*visit
	// carried has the spaces that a mailbox has synced, with how long that took.
	carried map[*space]time.Duration
	again   bool // see [control.Request]
}

func (d *daemon) newTour() *tour {
	return &tour{daemon: d, visits: map[*link]*visit{}, carried: map[*space]time.Duration{}}
}

type visit struct {
	control.Outcome
	addrs          []string      // that were tried
	sent, received int           // the link's counts before the tour
	carried        chan struct{} // the tour's has grown
}

// run contacts the wanted peers, all at once, and again those with whom there
// is then more to do. wanted is called with mu held.
func (t *tour) run(ctx context.Context, wanted func(*link) bool) {
	host := t.listening()
	var before []string
	for pass := 0; pass < maxPasses && ctx.Err() == nil; pass++ {
		var contacts sync.WaitGroup
		ways := host.Addrs()
		t.mu.Lock()
		// A relay that has just come into use is a new way to every peer.
		relayed := func(peer *link) bool {
			return pass > 0 && !peer.Mailbox() && slices.ContainsFunc(ways, func(way string) bool {
				return !slices.Contains(before, way) && !slices.Contains(peer.Addrs, way)
			})
		}
		for _, l := range t.links {
			v, again := t.visits[l]
			switch {
			case !wanted(l):
				continue
			case !again:
				v = &visit{sent: l.sent, received: l.received, carried: make(chan struct{}, 1)}
				t.visits[l], l.greeted, l.stirred = v, time.Time{}, time.Now()
			case l.Error != "" && slices.Equal(v.addrs, l.Addrs) && !relayed(l):
				continue
			case l.Error == "" && len(t.spacesFor(l, false)) == 0 && !l.greeted.IsZero():
				continue
			}
			v.addrs = l.Addrs
			contacts.Go(func() {
				began := time.Now()
				outcome := t.call(ctx, l, v)
				t.mu.Lock()
				defer t.mu.Unlock()
				outcome.Reached = outcome.Reached || v.Reached
				v.Outcome = outcome
				t.served(l, v, time.Since(began))
			})
		}
		t.mu.Unlock()
		contacts.Wait()
		before = ways
	}
}

// met reports whether anyone has been reached, and whether every member has.
func (t *tour) met() (anyone, everyone bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	met := map[[32]byte]bool{t.device.ID(): true}
	for l, v := range t.visits {
		met[l.device] = met[l.device] || v.Reached
		anyone = anyone || v.Reached
	}
	for _, s := range t.spaces {
		for _, m := range s.Members {
			if !met[m.Device] {
				return anyone, false
			}
		}
	}
	return anyone, true
}

func (t *tour) outcomes() (outcomes []control.Outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	answered := map[[32]byte]bool{}
	for l, v := range t.visits {
		if v.Reached && l.Device != "" {
			answered[l.device], answered[t.device.ID()] = true, true
		}
	}
	for l, v := range t.visits {
		if l.Error != "" && !v.Reached && answered[l.device] {
			continue // most likely where a home was before it moved
		}
		// The link's own goroutine, or the peer, may have done part of the work.
		v.Name, v.Mailbox, v.Sent, v.Received = l.name(), l.Mailbox(), l.sent-v.sent, l.received-v.received
		if v.Reached || v.Refusal != "" || v.Error != "" && t.links[l.ID] == l {
			outcomes = append(outcomes, v.Outcome)
		}
	}
	slices.SortFunc(outcomes, func(a, b control.Outcome) int { return cmp.Compare(a.Name, b.Name) })
	return outcomes
}
