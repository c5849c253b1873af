package daemon

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"engrim/crypto/identity"
	"engrim/node/replica"
	"engrim/sync/lan"
	"engrim/sync/reconcile"
)

const (
	// fanout is how many LAN peers a write is pushed to. The rest get a hint and
	// fetch it, so that a large team needs no full mesh of connections.
	fanout = 3
	// recentSummaries is how many past states of a space are known for old news.
	recentSummaries = 64
	// manyWrites is the size from which sealing is a large job.
	manyWrites = 500
)

// space is the node's view of one space.
type space struct {
	replica.Space
	key       string // the id in hexadecimal
	summary   reconcile.ID
	bulletins string      // names those that are held
	gossip    *lan.Gossip // nil until a member is met on the LAN
	// past holds earlier summaries: a peer that announces one has no news.
	past []reconcile.ID
	// chased holds the summaries that a round has been started for, and when.
	chased map[reconcile.ID]time.Time
}

func (s *space) member(device identity.ID) (replica.Member, bool) {
	i := slices.IndexFunc(s.Members, func(m replica.Member) bool { return m.Device == device })
	if i < 0 {
		return replica.Member{}, false
	}
	return s.Members[i], true
}

func (d *daemon) hasSpaces() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.spaces) > 0
}

// refresh seals new writes, and tells the peers about whatever has changed.
func (d *daemon) refresh() error {
	d.refreshing.Lock()
	defer d.refreshing.Unlock()
	sealed, sealErr := d.replica.Seal()
	if sealed > manyWrites {
		d.appetite.work() // for the rounds that follow, and to tidy up after it
	}
	if sealErr != nil {
		sealErr = fmt.Errorf("new changes cannot be sent yet: %w", sealErr)
	}
	// Writes that cannot be sealed must not keep others' from arriving.
	d.problem("seal", sealErr)
	err := d.readSpaces(sealed > 0)
	d.problem("store", err)
	if err == nil {
		d.problem("mailboxes", d.readMailboxes())
	}
	return err
}

// readSpaces brings d.spaces up to date. local says that a change was made here.
func (d *daemon) readSpaces(local bool) error {
	current, err := d.replica.Spaces()
	if err != nil {
		return err
	}
	summaries := map[reconcile.ID]reconcile.ID{}
	for _, s := range current {
		store, err := d.replica.OpenMailbox(s.ID)
		if err == nil {
			summaries[s.ID], err = reconcile.Summary(store)
		}
		if err != nil {
			return err
		}
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	regrouped, tags := false, d.tags()
	for id, s := range d.spaces {
		if _, held := summaries[id]; !held {
			delete(d.spaces, id)
			d.dropGossip(s)
			regrouped = true
		}
	}
	for _, now := range current {
		s := d.spaces[now.ID]
		if s == nil {
			s = &space{key: now.ID.String(), chased: map[reconcile.ID]time.Time{}}
			d.spaces[now.ID] = s
		}
		if s.Secret != now.Secret || !slices.Equal(s.Members, now.Members) {
			regrouped = true
		}
		s.Space = now
		if summary := summaries[now.ID]; summary != s.summary {
			s.past = append(s.past[max(0, len(s.past)-recentSummaries):], s.summary)
			s.summary = summary
			d.spread(s, local)
		}
	}
	if regrouped {
		for _, l := range d.links {
			l.greeted = time.Time{}
			d.rename(l)
		}
	}
	if !slices.Equal(tags, d.tags()) {
		d.advertise()
	}
	return nil
}

// spread passes a change on: by a round to the peers that gossip does not
// reach and to a few that it does, and by a hint to the rest. It needs mu.
func (d *daemon) spread(s *space, local bool) {
	var gossiping map[string]bool
	if s.gossip != nil {
		gossiping = s.gossip.Peers()
	}
	pushed := map[string]bool{}
	for id, l := range d.links {
		if !l.shares(s) || l.dormant() {
			continue
		}
		if !gossiping[id] {
			l.stir()
		} else if (local || len(gossiping) <= fanout) && len(pushed) < fanout {
			pushed[id] = true
			signal(l.wake)
		}
	}
	if s.gossip != nil {
		// Under mu, so that announcements cannot overtake each other. UDP never waits.
		s.gossip.Announce(s.summary, pushed)
	}
}

// startGossip makes sure that a space has its gossip, on the local address ip,
// and returns it. A node that is soon gone has none.
func (d *daemon) startGossip(s *space, ip net.IP) *lan.Gossip {
	d.starting.Lock()
	defer d.starting.Unlock()
	d.mu.Lock()
	gossip, transient := s.gossip, s.Transient
	cfg := lan.GossipConfig{
		Secret: s.Secret, Peer: d.self.ID, IP: ip, Port: d.port, Digest: s.summary,
		OnHint:  func(hint lan.Hint) { d.hinted(s, hint) },
		OnLeave: func(peer string) { go d.left(peer) },
	}
	d.mu.Unlock()
	if gossip != nil || ip == nil || transient || d.temporary() {
		return gossip
	}
	gossip, err := lan.StartGossip(cfg)
	if err != nil {
		d.Log.Warn("syncing without gossip", "error", err)
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	s.gossip = gossip
	gossip.Announce(s.summary, nil)
	if d.spaces[s.ID] != s {
		d.dropGossip(s)
	}
	return s.gossip
}

// dropGossip needs mu, which memberlist's callbacks take, so it does not wait.
func (d *daemon) dropGossip(s *space) {
	if gossip := s.gossip; gossip != nil {
		go gossip.Close()
		s.gossip = nil
	}
}

func (d *daemon) stopGossip() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.spaces {
		d.dropGossip(s)
	}
}

// hinted starts a round with a peer whose summary is news.
func (d *daemon) hinted(s *space, hint lan.Hint) {
	d.mu.Lock()
	defer d.mu.Unlock()
	l := d.learn(hint.Peer, []string{hint.Addr})
	if l == nil {
		return
	}
	l.heard(s, hint.Digest)
	if l.Error != "" {
		l.hurry()
	}
	// The news comes from every peer that has it; one round will do.
	maps.DeleteFunc(s.chased, func(_ reconcile.ID, at time.Time) bool { return time.Since(at) > time.Second })
	_, chased := s.chased[hint.Digest]
	if hint.Digest != s.summary && !chased && !slices.Contains(s.past, hint.Digest) {
		s.chased[hint.Digest] = time.Now()
		signal(l.wake)
	}
}

// left checks on a peer that gossip has given up for dead.
func (d *daemon) left(peer string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if l := d.links[peer]; l != nil {
		l.greeted = time.Time{}
		l.hurry()
	}
}
