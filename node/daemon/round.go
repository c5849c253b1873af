package daemon

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/crypto/identity"
	"engrim/node/control"
	"engrim/node/replica"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/relay"
	"engrim/sync/p2p"
	"engrim/sync/reconcile"
)

// greetEvery is how often cards are swapped when nothing calls for it.
const greetEvery = 5 * time.Minute

// contact reaches a peer and runs a round for each shared space, or for each
// that is due.
func (d *daemon) contact(ctx context.Context, l *link, everything bool) control.Outcome {
	var outcome control.Outcome
	asked := time.Now()
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return outcome
	}
	d.mu.Lock()
	if l.Error != "" && l.unanswered.After(asked) && slices.Equal(l.dialed, l.Addrs) {
		// The contact that this one has waited for was the very try that it would make.
		defer d.mu.Unlock()
		return control.Outcome{Name: l.name(), Error: l.Error}
	}
	l.dialed = l.Addrs
	d.mu.Unlock()
	host := d.listening()
	wasConnected, _ := host.Connected(l.ID)
	began := time.Now()
	err := d.visit(ctx, host, l, everything, &outcome)
	if errors.Is(err, p2p.ErrBroken) && ctx.Err() == nil {
		// The peer may have restarted or moved without the connection noticing.
		if host.DropSuspects(l.ID, began) || wasConnected {
			err = d.visit(ctx, host, l, everything, &outcome)
		}
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if outcome.Name = l.name(); ctx.Err() != nil {
		return outcome
	}
	if err != nil {
		outcome.Equal, outcome.Error = false, d.explain(l, err)
		if l.Error == "" {
			d.Log.Info("peer lost", "peer", l.name(), "error", err)
		}
		l.Error, l.greeted = outcome.Error, time.Time{}
	}
	if l.failures++; outcome.Error == "" || err == nil && l.onlyReadOnly() {
		l.failures = 0
	}
	if l.metered() { // a command's visit stands for a poll
		l.next = time.Now().Add(d.pause(l))
		signal(l.wake)
	}
	if errors.Is(err, p2p.ErrUnreachable) {
		if l.unanswered = time.Now(); l.failures > 1 && d.rumour(l) {
			d.dropLink(l)
		}
	}
	return outcome
}

// visit returns an error if the peer could not be reached or was lost. The
// failure of one space's round goes into the outcome, and the others go on.
func (d *daemon) visit(ctx context.Context, host *p2p.Host, l *link, everything bool, outcome *control.Outcome) error {
	d.mu.Lock()
	peer := l.Peer
	for _, s := range d.spaces {
		// A device that was removed is not sought out. It is told if it calls.
		if !l.Spaces[s.key].LastSync.IsZero() && !l.belongs(s) {
			delete(l.Spaces, s.key)
		}
	}
	if peer.Device != "" && len(d.spacesFor(l, true)) == 0 {
		d.dropLink(l)
		d.mu.Unlock()
		return nil
	}
	d.mu.Unlock()

	if err := d.reach(ctx, host, l, peer); err != nil {
		return err
	}
	outcome.Equal = true
	// A round can bring word of another space that the two share.
	for done := map[*space]bool{}; ; {
		d.mu.Lock()
		spaces := slices.DeleteFunc(d.spacesFor(l, everything), func(s *space) bool { return done[s] })
		d.mu.Unlock()
		if len(spaces) == 0 {
			break
		}
		done[spaces[0]] = true
		if err := d.round(ctx, host, l, spaces[0], everything, outcome); err != nil {
			return err
		}
	}
	d.mu.Lock()
	if peer.Mailbox() {
		l.greeted = time.Now() // it has no card
	}
	stale := time.Since(l.greeted) > greetEvery
	d.mu.Unlock()
	switch {
	case peer.Relay:
		return d.reserve(ctx, host, l, peer.Addrs)
	case stale:
		return d.greet(ctx, host, l)
	}
	return nil
}

// reach connects to a peer on the network, and finds out which device it is. peer is a copy of the link's.
func (d *daemon) reach(ctx context.Context, host *p2p.Host, l *link, peer control.Peer) error {
	if peer.Relay {
		return connectRelay(ctx, host, peer.ID, peer.Addrs...)
	} else if peer.Mailbox() {
		return nil
	}
	switch answered, err := host.Connect(ctx, peer.ID, peer.Addrs); {
	case err != nil:
		return err
	case answered != peer.ID:
		return d.replaced(ctx, host, l, answered, peer.Addrs)
	case peer.Device == "":
		return d.greet(ctx, host, l)
	}
	return nil
}

// replaced deals with another node that answered at a peer's address. A home
// that is moved, restored or copied has a new peer id but the same device.
func (d *daemon) replaced(ctx context.Context, host *p2p.Host, l *link, answered string, addrs []string) error {
	failure := fmt.Errorf("%w: another node has its address now", p2p.ErrUnreachable)
	d.mu.Lock()
	_, known := d.links[answered]
	other := d.learn(answered, nil)
	if other != nil && !known {
		d.setAddrs(other, addrs)
	}
	d.mu.Unlock()
	if other == nil {
		return failure
	}
	err := d.greet(ctx, host, other)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil || len(d.spacesFor(other, true)) == 0 {
		if !known {
			d.dropLink(other)
		}
		return failure
	}
	other.hurry()
	if other.device == l.device {
		// If it lives on elsewhere, it will say so.
		d.dropLink(l)
	}
	return failure
}

// round runs one round, and swaps bulletins if there is a new one or it is thorough. It returns an error only if the connection failed.
func (d *daemon) round(ctx context.Context, host *p2p.Host, l *link, s *space, thorough bool, outcome *control.Outcome) error {
	d.mu.Lock()
	swap := s.hasBulletins() && (thorough || s.bulletins != l.bulletins)
	if swap {
		l.bulletins = s.bulletins
	}
	id, isMailbox, mine := s.ID, l.Mailbox(), l.summaries(s)[0]
	d.mu.Unlock()

	var result reconcile.Result
	var err error
	round := d.replica.Begin(id)
	if isMailbox {
		result, err = d.roundWithMailbox(ctx, l, s)
	} else {
		result, err = d.roundWithDevice(ctx, host, l, id)
	}
	d.recordRound(l, s, round, result, err)
	if errors.Is(err, p2p.ErrBroken) {
		return err
	}
	// A mailbox that is full or read-only still gives what it has. A full one takes back what was deleted.
	unwritten, fetched := errors.AsType[mailbox.Unwritten](err)
	served := err == nil || fetched || errors.Is(err, relay.ErrQuota)
	if swap && served {
		d.swapBulletins(ctx, host, l, s)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	l.served[id] = served
	refusal := reconcile.Refused(err)
	if refusal != nil {
		outcome.Refusal = refusal.Text
	}
	if delete(l.tried, id); !result.Equal {
		l.tried[id] = [2]string{mine, l.Spaces[s.key].Summary}
	}
	switch {
	case refusal == nil && (reconcile.Excluded(err) || !l.belongs(s)):
		// What was said of the peer was wrong, or is no longer true.
		delete(l.Spaces, s.key)
	case err == nil:
		outcome.Reached, outcome.Equal = true, outcome.Equal && (result.Equal || s.Transient)
	case !s.Transient || l.borrowed > 0: // whoever joins through a mailbox waits for this
		outcome.Reached, outcome.Equal, outcome.Unsent = outcome.Reached || fetched, false, outcome.Unsent+unwritten.Unsent
		outcome.Error = withUnsent(outcome.Unsent, d.explain(l, err))
	}
	return nil
}

func (d *daemon) roundWithDevice(ctx context.Context, host *p2p.Host, l *link, space reconcile.ID) (reconcile.Result, error) {
	stream, err := host.Open(ctx, l.ID, reconcile.Protocol)
	if err != nil {
		return reconcile.Result{}, err
	}
	defer stream.Close()
	d.mu.Lock()
	d.identify(l, stream.Device)
	d.mu.Unlock()
	store, gate, err := d.replica.Open(space, stream.Device)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Run(space, store, gate, stream.Exchange, func(p reconcile.Progress) { d.progress(l, p) })
}

// respond answers a round that a peer has started.
func (d *daemon) respond(stream *p2p.Stream) {
	var l *link
	var s *space
	var round replica.Round
	// A peer gets a link, and this node does work for it, only once it has passed the gate.
	admitted := func(id reconcile.ID) {
		_ = d.refresh() // it keeps its error for status
		round = d.replica.Begin(id)
		d.mu.Lock()
		defer d.mu.Unlock()
		if s = d.spaces[id]; s == nil {
			return
		}
		if _, member := s.member(stream.Device); member {
			if l = d.learn(stream.Remote, nil); l != nil {
				l.inbound++
				d.identify(l, stream.Device)
			}
		}
	}
	result, err := stream.Respond(&reconcile.Responder{
		Open: func(id reconcile.ID) (reconcile.Store, reconcile.Gate, error) {
			store, gate, err := d.replica.Open(id, stream.Device)
			return store, func() error {
				err := gate()
				if err == nil && s == nil {
					admitted(id)
				}
				return err
			}, err
		},
		OnProgress: func(p reconcile.Progress) {
			if l != nil {
				d.progress(l, p)
			}
		},
	})
	if l == nil {
		// A stranger may have brought roster records.
		signal(d.written)
		d.Log.Debug("refused a peer", "device", stream.Device.Short(), "error", err)
		return
	}
	d.recordRound(l, s, round, result, err)
	d.mu.Lock()
	defer d.mu.Unlock()
	// This side may have written meanwhile, and held its own round back.
	l.inbound--
	signal(l.wake)
}

// recordRound notes how a round ended, whichever side started it.
func (d *daemon) recordRound(l *link, s *space, round replica.Round, result reconcile.Result, err error) {
	unwritten, fetched := errors.AsType[mailbox.Unwritten](err)
	d.mu.Lock()
	peer := l.device
	if l.Mailbox() {
		peer = identity.ID{}
	}
	l.sent += result.Sent
	l.received += result.Received
	if !errors.Is(err, p2p.ErrBroken) {
		if l.Error != "" {
			d.Log.Info("peer is back", "peer", l.name())
		}
		l.Seen, l.Error = time.Now(), ""
		standing := l.Spaces[s.key]
		standing.Unsent, standing.ReadOnly = unwritten.Unsent, fetched && errors.Is(err, mailbox.ErrReadOnly)
		if err == nil {
			if standing.Error = ""; !l.Mailbox() { // another space's part of a mailbox may be failing
				l.failures = 0
			}
		} else if text := withUnsent(unwritten.Unsent, d.explain(l, err)); text != standing.Error {
			standing.Error = text
			d.Log.Warn("round failed", "peer", l.name(), "space", s.Name, "error", err)
		}
		if err == nil || fetched {
			d.unsaved = d.unsaved || standing.LastSync.IsZero()
			standing.LastSync, standing.Unequal, standing.Summary = time.Now(), !result.Equal, hex.EncodeToString(result.Theirs[:])
		}
		l.Spaces[s.key] = standing
	}
	d.mu.Unlock()

	if err == nil {
		d.problem("synced", round.End(peer))
	} else if fetched {
		d.problem("synced", round.Fetched())
	}
	_ = d.refresh() // it keeps its error for status
}

// withUnsent says what a mailbox's failure has left behind.
func withUnsent(unsent int, failure string) string {
	if unsent == 0 {
		return failure
	}
	return fmt.Sprintf("it was read, but %s could not be sent: %s", english.Plural(unsent, "change", ""), failure)
}

// explain gives a failure with a peer as its cause and the next step. It needs mu.
func (d *daemon) explain(l *link, err error) string {
	refused := reconcile.Refused(err) != nil
	switch {
	case errors.Is(err, p2p.ErrUnreachable) && l.Mailbox():
		// The error gives the next step.
	case errors.Is(err, p2p.ErrUnreachable) && d.hasMailboxFor(l):
		return fmt.Sprintf("%v; changes wait for it in the mailbox, and if it is awake, `engrim node start` there fetches them", err)
	case errors.Is(err, p2p.ErrUnreachable):
		return fmt.Sprintf("%v; check that it is awake and run `engrim node start` there, or `engrim mailbox add` to sync while it is away", err)
	case errors.Is(err, p2p.ErrBroken):
		return "the connection broke; nothing is lost, and `engrim sync` goes on from there"
	case refused && errors.Is(err, reconcile.ErrRemoved):
		return "it says that this machine was removed; pair again, or ask for a new invitation"
	case refused && errors.Is(err, reconcile.ErrStranger) && l.Relay:
		return "the relay does not know this machine as a member; run `engrim sync` on the machine that admitted this one, or pair again"
	case refused && (errors.Is(err, relay.ErrUnserved) || errors.Is(err, relay.ErrQuota)):
		return reconcile.Refused(err).Text
	case refused && errors.Is(err, reconcile.ErrStranger):
		return "it does not know this machine as a member; let it sync with the machine that admitted this one, or pair again"
	case errors.Is(err, reconcile.ErrMalformed):
		return fmt.Sprintf("%v; upgrade engrim on both sides", err)
	}
	return err.Error()
}
