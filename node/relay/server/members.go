package server

import (
	"maps"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"
	circuit "github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	ma "github.com/multiformats/go-multiaddr"

	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/relay"
	"engrim/sync/p2p"
)

// A member is a peer that has passed the gate of some spaces. Whether it still
// belongs is for their rosters to say.
type member struct {
	device identity.ID
	spaces map[mailbox.ID]bool
}

func (s *server) meet(stream *p2p.Stream, space mailbox.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.members[stream.Remote]
	if m == nil || m.device != stream.Device {
		m = &member{stream.Device, map[mailbox.ID]bool{}}
		s.members[stream.Remote] = m
	}
	m.spaces[space] = true
}

func (s *server) forgetAbsent() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.members, func(id string, _ *member) bool {
		connected, _ := s.host.Connected(id)
		return !connected
	})
}

// belongs reports whether a peer is, right now, a member of a space that is served.
func (s *server) belongs(id string) bool {
	s.mu.Lock()
	m := s.members[id]
	var spaces []mailbox.ID
	if m != nil {
		spaces = slices.Collect(maps.Keys(m.spaces))
	}
	s.mu.Unlock()
	return slices.ContainsFunc(spaces, func(space mailbox.ID) bool {
		box, err := s.box(space)
		if err != nil {
			return false
		}
		r, err := box.Roster()
		return err == nil && r.Access(m.device) == roster.Member
	})
}

// tell lets the connected members of a space, but one, know that it has changed.
// One that misses this finds out at its next poll.
func (s *server) tell(space mailbox.ID, but string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, m := range s.members {
		if id == but || !m.spaces[space] {
			continue
		}
		go func() {
			if connected, _ := s.host.Connected(id); !connected || !s.belongs(id) {
				return
			}
			if stream, err := s.host.Open(s.ctx, id, relay.NewsProtocol); err == nil {
				_ = stream.Close()
			}
		}()
	}
}

func (s *server) relayCircuits() (*circuit.Relay, error) {
	return circuit.New(s.host.Libp2p(), circuit.WithResources(p2p.CircuitResources()), circuit.WithACL(s),
		circuit.WithMetricsTracer(circuit.NewMetricsTracer(circuit.WithRegisterer(s.metrics.registry))))
}

// AllowReserve lets only members be reached through the relay.
func (s *server) AllowReserve(id peer.ID, _ ma.Multiaddr) bool { return s.belongs(id.String()) }

// AllowConnect lets anyone who knows a member's id reach that member, who then
// decides: a device that comes to pair is a stranger until it has.
func (s *server) AllowConnect(_ peer.ID, _ ma.Multiaddr, to peer.ID) bool {
	return s.belongs(to.String())
}
