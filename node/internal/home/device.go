package home

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"engrim/crypto/identity"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/store"
	"engrim/sync/pairing"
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
	a, err := h.Acting()
	return a.Replica, err
}

// An Actor is who a home is to its peers: this device, or else the holder of the token that it was given.
type Actor struct {
	*replica.Replica
	Keys *identity.Device
	// Mailboxes are those that the token names, and Vouched those of them that its maker had agreed to.
	Mailboxes, Vouched []string
	// BadToken says why the token is not used.
	BadToken error
}

// Acting returns who the home is. The first call with a token makes an unpaired home a job's. The token is never stored.
func (h *Home) Acting() (Actor, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.actor.Replica != nil {
		return h.actor, nil
	}
	opts := replica.Options{Name: DeviceName(), Now: h.Config.Now}
	var bad error
	if h.Config.Token != "" {
		if h.actor, bad = h.visit(opts); bad == nil {
			return h.actor, nil
		} else if errors.Is(bad, store.ErrLocked) {
			return Actor{}, bad
		}
		bad = fmt.Errorf("ENGRIM_TOKEN is not used: %w", bad)
	}
	device, err := h.Device()
	if err == nil {
		h.actor = Actor{Replica: replica.New(h.Store, device, opts), Keys: device, BadToken: bad}
	}
	return h.actor, err
}

func (h *Home) visit(opts replica.Options) (Actor, error) {
	ticket, err := pairing.ParseTicket(h.Config.Token, pairing.ForJobs)
	if err != nil {
		return Actor{}, err
	}
	token, holder, err := replica.DecodeToken(ticket.Payload)
	if err != nil {
		return Actor{}, err
	}
	r := replica.New(h.Store, holder, opts)
	if err := r.Visit(token, ticket.Projects...); err != nil {
		return Actor{}, err
	}
	return Actor{Replica: r, Keys: holder, Mailboxes: ticket.Mailboxes, Vouched: ticket.Mailboxes[:min(max(token.Vouched, 0), len(ticket.Mailboxes))]}, nil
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
	book := mailboxes.Book{Store: h.Store, Home: h.Config.Home, UserHome: h.Config.UserHome}
	if h.Config.Token != "" {
		a, _ := h.Acting() // whoever has a space to ask about has seen that succeed
		book.Given, book.Vouched = a.Mailboxes, a.Vouched
	}
	return book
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
