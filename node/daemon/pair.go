package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"engrim/node/control"
	"engrim/sync/lan"
	"engrim/sync/p2p"
	"engrim/sync/pairing"
)

const (
	// searchFor is how long a joiner looks for the inviter's beacon.
	searchFor = 8 * time.Second
	// firstSyncLimit only keeps an inviter from waiting for ever.
	firstSyncLimit = 6 * time.Hour
)

// invitation is an `engrim pair` that waits.
type invitation struct {
	taken atomic.Bool   // a joiner has been admitted
	done  chan struct{} // closed once outcome or err is set

	outcome control.Outcome
	err     error
}

func (d *daemon) invite(ctx context.Context, c *client) ([]control.Outcome, error) {
	inv := pairing.Invite(time.Now())
	waiting := &invitation{done: make(chan struct{})}
	d.mu.Lock()
	d.invitations[inv] = waiting
	d.advertise()
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.invitations, inv)
		d.advertise()
	}()
	if err := d.reachable(ctx); err != nil {
		return nil, err
	}
	ticket := pairing.Ticket{Kind: pairing.ForDevice, Payload: inv.Code[:], Peers: []pairing.Peer{d.state().Self}}
	c.send(control.Event{Invitation: &control.Invitation{Code: inv.Code.String(), Ticket: ticket.String()}})

	// A timer would stand still while the machine sleeps.
	clock := time.NewTicker(time.Second)
	defer clock.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-waiting.done:
			return []control.Outcome{waiting.outcome}, waiting.err
		case now := <-clock.C:
			if !waiting.taken.Load() && now.After(inv.Expires) {
				return nil, fmt.Errorf("no machine joined within %.0f minutes, and the code has expired; run `engrim pair` for a new one", pairing.Lifetime.Minutes())
			}
		}
	}
}

// answerJoiner admits a device that proves a code, then waits for its word that
// the first sync, which it drives, is over.
func (d *daemon) answerJoiner(stream *p2p.Stream) {
	d.mu.Lock()
	open := maps.Clone(d.invitations)
	d.mu.Unlock()
	ends := pairing.Ends{Inviter: stream.Local, Joiner: stream.Remote}
	inv, err := pairing.Accept(stream, ends, slices.Collect(maps.Keys(open)), time.Now(), func(request []byte) ([]byte, error) {
		return d.replica.Admit(stream.Device, request)
	})
	if inv == nil {
		d.Log.Debug("refused to pair", "device", stream.Device.Short(), "error", err)
		return
	}
	waiting := open[inv]
	defer close(waiting.done)
	if err != nil {
		waiting.err = fmt.Errorf("pairing failed: %w; run `engrim pair` for a new code", err)
		return
	}
	waiting.taken.Store(true)
	_ = d.refresh() // it keeps its error for status

	verdict, err := stream.ReceiveWithin(firstSyncLimit)
	d.mu.Lock()
	waiting.outcome = control.Outcome{Name: "the other machine", Reached: err == nil && len(verdict) == 0}
	if l := d.links[stream.Remote]; l != nil {
		waiting.outcome.Name, waiting.outcome.Sent, waiting.outcome.Received = l.name(), l.sent, l.received
		waiting.outcome.Equal = len(d.spacesFor(l, false)) == 0
	}
	d.mu.Unlock()
	switch {
	case err != nil:
		waiting.outcome.Error = "the connection broke during the first sync; nothing is lost, and `engrim sync` goes on from there"
	case len(verdict) > 0:
		waiting.outcome.Error = fmt.Sprintf("it reports %.300q; run `engrim status` there", verdict)
	}
}

// pair joins the device that shows the code or ticket.
func (d *daemon) pair(ctx context.Context, secret string) ([]control.Outcome, error) {
	code, peers, err := pairing.Parse(secret)
	if err != nil {
		return nil, err
	}
	if peers == nil && !d.Discovery {
		return nil, errors.New("a code needs discovery to find the other machine, and ENGRIM_DISCOVERY is off; run `engrim pair TICKET` with the ticket that it shows")
	}
	host, err := d.online()
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	own := slices.ContainsFunc(slices.Collect(maps.Keys(d.invitations)), func(inv *pairing.Invitation) bool { return inv.Code == code })
	d.mu.Unlock()
	if own {
		return nil, errors.New("this machine made that code; type it on the other one")
	}
	request, err := d.replica.JoinRequest()
	if err != nil {
		return nil, err
	}

	j := joiner{host: host, key: code.Key(), request: request}
	var in *admission
	if peers == nil {
		in, err = j.search(ctx)
	} else if in, err = j.knock(ctx, peers[0]); errors.Is(err, p2p.ErrUnreachable) {
		err = fmt.Errorf("%w; the ticket works only while `engrim pair` waits on the other machine, and its port must be open to this one, or it must use a relay (`engrim mailbox add ADDRESS` there, before `engrim pair`)", err)
	}
	if err != nil {
		return nil, err
	}
	defer in.stream.Close()
	outcome, err := d.firstSync(ctx, in)
	verdict := outcome.Error
	if err != nil {
		verdict = err.Error()
	}
	// The inviter hangs up once it has this; until then it must not be cut off.
	if in.stream.Send([]byte(verdict)) == nil {
		_, _ = in.stream.ReceiveWithin(10 * time.Second)
	}
	return []control.Outcome{outcome}, err
}

func (d *daemon) firstSync(ctx context.Context, in *admission) (control.Outcome, error) {
	if err := d.replica.Adopt(in.stream.Device, in.welcome); err != nil {
		return control.Outcome{}, err
	}
	if err := d.refresh(); err != nil {
		return control.Outcome{}, err
	}
	d.mu.Lock()
	inviter := d.learn(in.stream.Remote, in.addrs)
	if inviter != nil {
		d.identify(inviter, in.stream.Device)
	}
	d.mu.Unlock()
	t := d.newTour()
	t.run(ctx, func(l *link) bool { return l == inviter })
	if outcomes := t.outcomes(); len(outcomes) > 0 {
		return outcomes[0], ctx.Err()
	}
	return control.Outcome{}, errors.New("the other machine did not admit this one; run `engrim pair` there for a new code")
}

// joiner is one attempt to be admitted.
type joiner struct {
	host    *p2p.Host
	key     pairing.Key
	request []byte
}

type admission struct {
	stream  *p2p.Stream
	addrs   []string
	welcome []byte
}

func (j joiner) knock(ctx context.Context, peer pairing.Peer) (*admission, error) {
	if peer.ID == j.host.ID() {
		return nil, errors.New("this machine made that ticket; use it on the other one")
	}
	// A connection from before may be dead, and a code is good for one try.
	j.host.Disconnect(peer.ID)
	id, err := j.host.Connect(ctx, peer.ID, peer.Addrs)
	if err != nil {
		return nil, err
	}
	stream, err := j.host.Open(ctx, id, pairing.Protocol)
	if err != nil {
		return nil, fmt.Errorf("%w; run `engrim pair` on the other machine for a new code", err)
	}
	welcome, err := pairing.Join(stream, pairing.Ends{Inviter: stream.Remote, Joiner: stream.Local}, j.key, j.request)
	if err != nil {
		_ = stream.Close()
		return nil, err
	}
	return &admission{stream, peer.Addrs, welcome}, nil
}

// search tries the code on each machine of the LAN that is waiting for one.
func (j joiner) search(ctx context.Context) (*admission, error) {
	searching, cancel := context.WithTimeout(ctx, searchFor)
	defer cancel()
	beacons, failed := make(chan lan.Beacon, 16), make(chan error, 1)
	go func() {
		failed <- lan.Browse(searching, func(b lan.Beacon) {
			if b.Pairing && b.Peer != j.host.ID() && len(beacons) < cap(beacons) {
				beacons <- b
			}
		})
	}()

	const useTicket = "or, if the network blocks multicast or the two are on different ones, use its ticket: `engrim pair TICKET`"
	failure := errors.New("found no machine that is waiting for a code; run `engrim pair` on the other one (a code works once, for 10 minutes) " + useTicket)
	for {
		select {
		case b := <-beacons:
			in, err := j.knock(ctx, pairing.Peer{ID: b.Peer, Addrs: b.Addrs()})
			if err == nil {
				return in, nil
			}
			if failure = err; errors.Is(err, p2p.ErrUnreachable) {
				failure = fmt.Errorf("found a machine that is waiting, but got %w; let engrimd through its firewall", err)
			}
		case err := <-failed:
			if err != nil {
				return nil, fmt.Errorf("cannot search this network (%w); use the other machine's ticket: `engrim pair TICKET`", err)
			}
			return nil, errors.Join(ctx.Err(), failure)
		}
	}
}
