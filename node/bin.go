package node

import (
	"cmp"
	"math"
	"os"

	"engrim/node/bin"
	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/journal"
	"engrim/node/transfer"
)

// Bin asks what was forgotten and can be restored.
type Bin struct {
	Everywhere
	Reading
}

// Binned is what the bin holds, latest first.
type Binned struct {
	Records []bin.Item `json:"records"`
}

// Bin lists what can be restored in a project.
func (n *Node) Bin(req Bin) (b Binned, err error) {
	var p Project
	if !req.covers(req.Project) {
		if _, p, err = n.In(Writing(req.Reading)); err != nil {
			return b, err
		}
	}
	b.Records, err = n.bin.List(p.Names)
	return b, err
}

// Echoing returns the filter for the events that say what a forgotten record said.
func (n *Node) Echoing(id string) (journal.Filter, error) { return n.bin.Echoing(id) }

// Restore asks for a forgotten record back, by the number or the uid that it had.
type Restore struct {
	One
	Writing
}

// Restore writes a forgotten record anew, in its space and as it last stood.
func (n *Node) Restore(req Restore) (Written, error) {
	n, _, err := n.In(req.Writing)
	if err != nil {
		return Written{}, err
	}
	return n.written(n.bin.Restore(string(req.ID)))
}

// Purge empties the bin now, and returns how many records and how many entries were in it.
func (n *Node) Purge() (records, entries int, err error) {
	r, err := n.home.Replica()
	if err != nil {
		return 0, 0, err
	}
	all, err := n.bin.List(nil)
	defer n.home.Erasing(len(all))()
	if err = cmp.Or(err, n.store.Write(transfer.BarPages), n.store.EmptyGraves(math.MaxInt64)); err != nil {
		return 0, 0, err
	}
	defer control.Wake(n.home.Config.Home)
	entries, err = r.Purge()
	if len(all) > 0 { // nothing tells which of its conversations were given those
		err = cmp.Or(err, os.RemoveAll(config.ProxyDir(n.home.Config.Home)))
	}
	if len(all) > 0 || entries > 0 { // a mailbox that could not be written since still holds them
		err = cmp.Or(err, os.RemoveAll(config.MailboxCaches(n.home.Config.Home)))
	}
	return len(all), entries, err
}
