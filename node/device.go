package node

import (
	"cmp"
	"os"
	"strings"

	"engrim/crypto/identity"
	"engrim/node/replica"
)

// DeviceName returns what the user's other devices call this one: ENGRIM_DEVICE,
// or else the host name.
func DeviceName() string {
	host, _ := os.Hostname() // a device with no name goes by its id
	return cmp.Or(os.Getenv("ENGRIM_DEVICE"), strings.TrimSuffix(host, ".local"))
}

// Device returns this device's keys, and creates them on first use.
func (n *Node) Device() (*identity.Device, error) { return identity.Load(n.cfg.Home) }

// Replica returns the node's store as a replica of its spaces.
func (n *Node) Replica() (*replica.Replica, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.replica == nil {
		device, err := n.Device()
		if err != nil {
			return nil, err
		}
		n.replica = replica.New(n.store, device, replica.Options{Name: DeviceName(), Now: n.cfg.Now})
	}
	return n.replica, nil
}
