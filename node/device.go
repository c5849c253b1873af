package node

import (
	"cmp"
	"os"
	"strings"

	"engrim/crypto/identity"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/store"
)

// deviceName returns what the user's other devices call this one: ENGRIM_DEVICE,
// or else the host name.
func deviceName() string {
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
		n.replica = replica.New(n.store, device, replica.Options{Name: deviceName(), Now: n.cfg.Now})
	}
	return n.replica, nil
}

// deviceNames returns the names of the user's devices by their keys. Where it
// cannot, they go by their keys.
func (n *Node) deviceNames() map[string]string {
	names := map[string]string{}
	if r, err := n.Replica(); err == nil {
		spaces, _ := r.Spaces()
		for _, s := range spaces {
			for _, m := range s.Members {
				if s.Local == store.Personal && !s.Transient {
					names[m.Device.String()] = m.Name
				}
			}
		}
	}
	return names
}

// Mailboxes returns the list of each space's folders and relays.
func (n *Node) Mailboxes() mailboxes.Book {
	return mailboxes.Book{Store: n.store, UserHome: n.cfg.UserHome}
}
