package daemon

import (
	"cmp"
	"encoding/hex"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"engrim/crypto/identity"
	"engrim/node/control"
	"engrim/node/replica"
	"engrim/sync/mailbox"
	"engrim/sync/p2p"
	"engrim/sync/reconcile"
)

const (
	// pollEvery is the pause between rounds with a peer that has no news. It keeps
	// NAT mappings and relay reservations alive, and repairs lost hints.
	pollEvery = 30 * time.Second
	maxLinks  = 1024
	// forgetAfter is how long a silent peer is kept once its device has a newer one.
	forgetAfter = 30 * 24 * time.Hour
)

// A link is this node's side of its dealings with one peer or mailbox.
type link struct {
	control.Peer
	device identity.ID // zero until the peer has proven it

	wake chan struct{} // there may be something to do
	gone chan struct{}
	turn chan struct{} // held for the length of a contact

	urgent         bool // the next contact covers every space, news or not
	failures       int  // contacts that failed in a row
	inbound        int  // rounds that the peer is running with us
	sent, received int
	bulletins      string    // those that were held at the last swap
	greeted        time.Time // when cards were last swapped
	dialed         []string  // the addresses of the last contact
	unanswered     time.Time // when one last ended with no answer
	// tried holds both summaries from before a space's last round, if that left
	// them unequal. Another round would end the same way.
	tried map[reconcile.ID][2]string

	punches  int       // fresh tries at a direct connection since there last was one
	punched  time.Time // the last of them
	borrowed int       // requests that are using a mailbox which may not be listed
	lent     string    // the secret of the address that they gave
	// For a mailbox: by space key, those that list it, each with its
	// secret if there is one here; those that a relay has taken this device into;
	// and what has been read of it.
	secrets map[string]string
	served  map[reconcile.ID]bool
	opened  map[opening]mailbox.Mailbox
	erased  map[reconcile.ID]int64 // by replaced space: the Seq up to which it has obeyed tombstones

	stirred time.Time // when something last happened, here or there
	next    time.Time // when the next poll is due
}

// All that follows needs the daemon's mu, but for tend and prune.

func (d *daemon) addLink(peer control.Peer) *link {
	l := &link{
		Peer:  peer,
		wake:  make(chan struct{}, 1),
		gone:  make(chan struct{}),
		turn:  make(chan struct{}, 1),
		tried: map[reconcile.ID][2]string{},

		secrets: map[string]string{},
		served:  map[reconcile.ID]bool{},
		opened:  map[opening]mailbox.Mailbox{},
		erased:  map[reconcile.ID]int64{},
		stirred: time.Now(),
		next:    time.Now().Add(pollEvery),
	}
	if l.Spaces == nil {
		l.Spaces = map[string]control.Standing{}
	}
	_ = l.device.UnmarshalText([]byte(peer.Device)) // if there is none, the peer will say
	d.links[l.ID] = l
	if !d.temporary() {
		d.spawnLocked(func() { d.tend(l) })
	}
	return l
}

func (d *daemon) dropLink(l *link) {
	if d.links[l.ID] == l {
		delete(d.links, l.ID)
		close(l.gone)
		d.unsaved = true
	}
}

// learn returns the link to a peer, new if need be, with addrs among its
// addresses. It returns nil for this node itself and for nonsense.
func (d *daemon) learn(id string, addrs []string) *link {
	l := d.links[id]
	if l == nil {
		if id == d.self.ID || len(d.links) >= maxLinks || !p2p.ValidID(id) {
			return nil
		}
		peer := control.Peer{Seen: time.Now()}
		peer.ID = id
		l = d.addLink(peer)
	}
	news := slices.DeleteFunc(slices.Clone(addrs), func(addr string) bool { return slices.Contains(l.Addrs, addr) })
	if len(news) > 0 {
		d.setAddrs(l, slices.Concat(news, l.Addrs))
	}
	return l
}

func (d *daemon) setAddrs(l *link, addrs []string) {
	var valid []string
	for _, addr := range addrs {
		if len(valid) < 2*p2p.MaxAddrs && p2p.ValidAddr(addr) && !slices.Contains(valid, addr) {
			valid = append(valid, addr)
		}
	}
	if !slices.Equal(valid, l.Addrs) {
		l.Addrs, d.unsaved = valid, true
	}
}

// identify records which device a peer has proven to be.
func (d *daemon) identify(l *link, device identity.ID) {
	if l.device != device {
		l.device, l.Device, d.unsaved = device, device.String(), true
	}
	d.rename(l)
}

// rename prefers the personal space's name for a device: a team knows only its person.
func (d *daemon) rename(l *link) {
	spaces := slices.SortedFunc(maps.Values(d.spaces), func(a, b *space) int { return cmp.Compare(b.Local, a.Local) })
	for _, s := range spaces {
		if m, ok := s.member(l.device); ok && m.Name != "" {
			if l.Name = m.Name; m.Device == d.device.ID() {
				l.Name += " (copy)"
			}
		}
	}
}

// name is what a person is told the peer is.
func (l *link) name() string {
	if l.Name == "" && l.Mailbox() && len(l.Addrs) > 0 {
		return l.Addrs[0]
	}
	return cmp.Or(l.Name, "a machine not met yet")
}

// shares reports whether the peer is in a space by the roster, or is said to be.
func (l *link) shares(s *space) bool {
	_, member := s.member(l.device)
	_, said := l.Spaces[s.key]
	return member || said
}

// belongs reports whether the roster, as far as it is known, lets the peer hold a space.
func (l *link) belongs(s *space) bool {
	_, member := s.member(l.device)
	return member || l.Mailbox() || s.Transient
}

// suggest notes that the peer is said to be in a space. A round will tell.
func (l *link) suggest(s *space) {
	if _, said := l.Spaces[s.key]; !said {
		l.Spaces[s.key] = control.Standing{}
	}
}

// heard notes the peer's summary of a space.
func (l *link) heard(s *space, summary reconcile.ID) {
	standing := l.Spaces[s.key]
	standing.Summary = hex.EncodeToString(summary[:])
	l.Spaces[s.key] = standing
}

func (l *link) summaries(s *space) [2]string {
	return [2]string{hex.EncodeToString(s.summary[:]), l.Spaces[s.key].Summary}
}

// due reports whether a round for the space could move anything.
func (l *link) due(s *space) bool {
	both := l.summaries(s)
	return both[0] != both[1] && both != l.tried[s.ID] || s.hasBulletins() && s.bulletins != l.bulletins
}

// dormant reports a peer so long away that a write is no reason to dial it.
func (l *link) dormant() bool { return l.failures > 0 && time.Since(l.Seen) > time.Hour }

// rumour reports a peer that was only ever heard of, while every member is known
// elsewhere. Most likely it is a removed device, named by someone who had not
// heard of the removal yet. If not, it is named again.
func (d *daemon) rumour(l *link) bool {
	if l.Device != "" || l.Mailbox() {
		return false
	}
	known := map[identity.ID]bool{d.device.ID(): true}
	for _, other := range d.links {
		known[other.device] = true
	}
	return !slices.ContainsFunc(d.spacesFor(l, true), func(s *space) bool {
		return s.Transient || slices.ContainsFunc(s.Members, func(m replica.Member) bool { return !known[m.Device] })
	})
}

// hurry has the peer contacted now, about every space.
func (l *link) hurry() {
	l.urgent = true
	signal(l.wake)
}

// metered reports a mailbox whose visits cost someone something.
func (l *link) metered() bool { return l.Mailbox() && l.At().Kind.Traits().Metered() }

// onlyReadOnly reports a mailbox whose only failure is that it takes no writes. It has news as often as any other.
func (l *link) onlyReadOnly() (only bool) {
	for _, standing := range l.Spaces {
		if standing.Error != "" && !standing.ReadOnly {
			return false
		}
		only = only || standing.ReadOnly
	}
	return only
}

// stir notes that something has happened, and has what is due done. A mailbox that was idle is polled at its first pace again.
func (l *link) stir() {
	if l.stirred = time.Now(); l.metered() && l.failures == 0 && time.Until(l.next) > l.At().Kind.Traits().Poll {
		l.next = l.stirred
	}
	signal(l.wake)
}

// pause returns how long to leave the peer alone.
func (d *daemon) pause(l *link) time.Duration {
	pause := pollEvery
	switch away := time.Since(l.Seen); {
	case l.Mailbox() && l.Error == "":
		return l.At().Kind.Traits().Pause(time.Since(l.stirred), l.failures) // also after a refusal, which will not mend in seconds
	case l.failures > 0 && away > 24*time.Hour:
		pause = 5 * time.Minute
	case l.failures > 0 && away > 10*time.Minute:
		pause = time.Minute
	case l.failures > 0:
		pause = time.Second << min(l.failures-1, 3)
	default:
		// In a gossiping group each member polls about as often as in a pair.
		for _, s := range d.spaces {
			if s.gossip != nil && l.shares(s) {
				if peers := s.gossip.Peers(); peers[l.ID] {
					pause = max(pause, pollEvery*time.Duration(len(peers)))
				}
			}
		}
	}
	return pause/2 + rand.N(pause/2)
}

// tend contacts the peer whenever there is reason to.
func (d *daemon) tend(l *link) {
	for {
		d.mu.Lock()
		wait := time.Until(l.next)
		d.mu.Unlock()
		select {
		case <-d.ctx.Done():
			return
		case <-l.gone:
			return
		case <-l.wake:
		case <-time.After(wait):
		}
		d.mu.Lock()
		polled := !time.Now().Before(l.next)
		everything := polled || l.urgent
		// A server that fails or throttles is not asked again at each write.
		held := l.metered() && l.failures > 0
		// The peer's own round does the same work, and wakes this link at its end.
		skip := l.inbound > 0 || d.host == nil || !everything && (held || len(d.spacesFor(l, false)) == 0)
		if l.urgent = false; everything {
			l.next = time.Now().Add(d.pause(l))
		}
		d.mu.Unlock()
		if skip {
			continue
		}
		if polled {
			d.repunch(l)
		}
		d.contact(d.ctx, l, everything)
		d.mu.Lock()
		l.next = time.Now().Add(d.pause(l))
		d.mu.Unlock()
	}
}

// stirMailboxes has news fetched promptly, because someone is at work on this machine.
func (d *daemon) stirMailboxes() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.links {
		if l.metered() {
			l.stir()
		}
	}
}

// spacesFor returns the spaces to run rounds for: all shared ones, or those due.
func (d *daemon) spacesFor(l *link, everything bool) []*space {
	spaces := slices.DeleteFunc(slices.Collect(maps.Values(d.spaces)), func(s *space) bool {
		return !l.shares(s) || !everything && !l.due(s)
	})
	// The personal space, whose local number is lowest, may bring news of the others.
	slices.SortFunc(spaces, func(a, b *space) int { return cmp.Compare(a.Local, b.Local) })
	return spaces
}

// prune forgets the peers that never answered, and a device's old homes.
func (d *daemon) prune() {
	d.mu.Lock()
	defer d.mu.Unlock()
	latest := map[identity.ID]time.Time{d.device.ID(): time.Now()}
	for _, l := range d.links {
		if l.Seen.After(latest[l.device]) {
			latest[l.device] = l.Seen
		}
	}
	for _, l := range d.links {
		if !l.Mailbox() && (latest[l.device].Sub(l.Seen) > forgetAfter || l.Device == "" && time.Since(l.Seen) > forgetAfter) {
			d.dropLink(l)
		}
	}
}
