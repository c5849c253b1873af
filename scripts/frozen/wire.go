package main

import (
	"crypto/ed25519"
	"path/filepath"
	"time"

	"engrim/crypto/identity"
	"engrim/node/replica"
	"engrim/scripts/internal/lab"
	"engrim/store"
	"engrim/sync/reconcile"
)

// A wire is what the kept homes sent to each other.
type wire struct {
	At time.Time `json:"at"`
	// The desktop's transport key, and the certificate with which it opened a stream.
	Transport   ed25519.PrivateKey `json:"transport"`
	Certificate []byte             `json:"certificate"`
	// Round is one round of the personal space, which the desktop started.
	Round []turn `json:"round"`
	// Greeting is what a new device sent to pair.
	Greeting []byte      `json:"greeting"`
	Greeter  identity.ID `json:"greeter"`
	// Ticket is an invitation to the team that was open at At.
	Ticket string `json:"ticket"`
}

type turn struct {
	Request []byte `json:"request"`
	Reply   []byte `json:"reply"`
}

// open returns the replica in a home folder, and the function that closes it.
func open(t lab.T, home string, now func() time.Time) (*replica.Replica, func()) {
	device, err := identity.Load(home)
	check(t, err)
	s, err := store.Open(filepath.Join(home, "memory.db"))
	check(t, err)
	return replica.New(s, device, replica.Options{Now: now}), func() { check(t, s.Close()) }
}

// replica opens a copy of a kept home, or with no name an empty one, with its clock stopped.
func (r release) replica(name string, at time.Time) *replica.Replica {
	dir := r.t.TempDir()
	if name != "" {
		dir = r.scratch(name)
	}
	opened, done := open(r.t, dir, func() time.Time { return at })
	r.t.Cleanup(done)
	return opened
}

// responder has holder answer one round of asker's.
func responder(holder, asker *replica.Replica) *reconcile.Responder {
	return &reconcile.Responder{Open: func(space reconcile.ID) (reconcile.Store, reconcile.Gate, error) {
		return holder.Open(space, asker.Device())
	}}
}

// round has asker run one round of a space with holder, who is behind exchange.
func (r release) round(asker, holder *replica.Replica, space reconcile.ID, exchange reconcile.Exchange) reconcile.Result {
	port, gate, err := asker.Open(space, holder.Device())
	check(r.t, err)
	result, err := reconcile.Run(space, port, gate, exchange, nil)
	check(r.t, err)
	return result
}

func (r release) personal(of *replica.Replica) reconcile.ID {
	spaces, err := of.Spaces()
	check(r.t, err)
	return spaces[0].ID
}

func (r release) record(ticket string) wire {
	w := wire{At: time.Now().UTC(), Ticket: ticket}
	device, err := identity.Load(r.path("desktop"))
	check(r.t, err)
	public, private, err := ed25519.GenerateKey(nil)
	check(r.t, err)
	w.Transport, w.Certificate = private, device.Certify(public)

	laptop, desktop := r.replica("laptop", w.At), r.replica("desktop", w.At)
	exchange := reconcile.Local(responder(laptop, desktop))
	r.round(desktop, laptop, r.personal(desktop), func(request []byte) ([]byte, error) {
		reply, err := exchange(request)
		w.Round = append(w.Round, turn{request, reply})
		return reply, err
	})

	newcomer := r.replica("", w.At)
	w.Greeter = newcomer.Device()
	w.Greeting, err = newcomer.JoinRequest()
	check(r.t, err)
	return w
}
