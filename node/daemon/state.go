package daemon

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"engrim/node/control"
	"engrim/node/version"
	"engrim/sync/p2p"
)

// restore reads what the last node saved.
func (d *daemon) restore() {
	state, err := control.LoadState(d.Node.Home)
	if err != nil {
		d.Log.Warn("starting without remembered peers", "error", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.self, d.port = state.Self, state.Port
	for _, peer := range state.Peers {
		if peer.Address == "" && p2p.ValidID(peer.ID) || peer.Address != "" && peer.At().Kind != nil {
			d.addLink(peer)
		}
	}
}

func (d *daemon) save() {
	d.saving.Lock()
	defer d.saving.Unlock()
	d.mu.Lock()
	d.unsaved = false
	d.mu.Unlock()
	err := d.state().Save(d.Node.Home)
	if err != nil {
		err = fmt.Errorf("cannot remember peers' addresses: %w; check that the disk has room", err)
	}
	d.problem("save", err)
}

func (d *daemon) state() control.State {
	host := d.listening()
	var addrs []string
	if host != nil {
		addrs = host.Addrs()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if host != nil {
		d.self.Addrs = addrs
	}
	state := control.State{Version: control.Version, Self: d.self, Port: d.port, Node: &control.Node{
		PID:       os.Getpid(),
		Release:   version.String(),
		Store:     d.home.Store.Path(),
		Device:    d.device.ID().String(),
		Temporary: d.temporary(),
		Listening: host != nil,
		Problems:  slices.Sorted(maps.Values(d.problems)),
	}}
	for _, id := range slices.Sorted(maps.Keys(d.links)) {
		peer := d.links[id].Peer
		peer.Spaces = maps.Clone(peer.Spaces)
		if host != nil {
			if connected, direct := host.Connected(id); direct {
				peer.Route = "direct"
			} else if connected {
				peer.Route = "relayed"
			}
		}
		state.Peers = append(state.Peers, peer)
	}
	return state
}
