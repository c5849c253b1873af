package home

import (
	"cmp"
	"os"
	"strings"

	"engrim/crypto/identity"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/store"
)

// DeviceName returns what the user's other devices call this one: ENGRIM_DEVICE,
// or else the host name.
func DeviceName() string {
	host, _ := os.Hostname() // a device with no name goes by its id
	return cmp.Or(os.Getenv("ENGRIM_DEVICE"), strings.TrimSuffix(host, ".local"))
}

// Device returns this device's keys, and creates them on first use.
func (h *Home) Device() (*identity.Device, error) { return identity.Load(h.Config.Home) }

// Replica returns the node's store as a replica of its spaces.
func (h *Home) Replica() (*replica.Replica, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.replica == nil {
		device, err := h.Device()
		if err != nil {
			return nil, err
		}
		h.replica = replica.New(h.Store, device, replica.Options{Name: DeviceName(), Now: h.Config.Now})
	}
	return h.replica, nil
}

// DeviceNames returns the names of the user's devices by their keys. Where it
// cannot, they go by their keys.
func (h *Home) DeviceNames() map[string]string {
	names := map[string]string{}
	if r, err := h.Replica(); err == nil {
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
func (h *Home) Mailboxes() mailboxes.Book {
	return mailboxes.Book{Store: h.Store, Home: h.Config.Home, UserHome: h.Config.UserHome}
}

// MyNames returns the name that the user's records carry in each space.
func (h *Home) MyNames() (map[store.Space]string, error) {
	spaces, err := h.Store.Spaces()
	names := map[store.Space]string{}
	for _, s := range spaces {
		names[s.ID] = cmp.Or(s.Me, h.Config.User, "me")
	}
	return names, err
}
