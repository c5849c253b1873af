// Package board keeps the latest bulletin of each device of a space, and levels two holders of them.
//
// Bulletins travel beside the entries and count in no digest, so a holder that knows nothing of them
// is in sync all the same. One side calls [Board.Swap] and the other [Answer]. docs/reference/protocol.md gives the frames.
package board

import (
	"encoding/json"
	"fmt"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/sync/reconcile"
)

// Protocol names the stream on which two holders swap bulletins.
const Protocol = "/engrim/bulletins/1"

const (
	// maxDevices bounds what a holder keeps of one space.
	maxDevices = 64
	// perFrame of the largest bulletins fit into a frame.
	perFrame  = 8
	maxFrames = 2 + maxDevices/perFrame
)

// A Shelf is where a holder keeps one space's bulletins.
type Shelf interface {
	Bulletins() ([][]byte, error)
	// SetBulletin replaces a device's. A nil body deletes it.
	SetBulletin(signer [32]byte, body []byte) error
}

// A Board is one holder's bulletins of one space. Whoever shares its Shelf must take turns at it.
type Board struct {
	Roster *roster.Roster
	Shelf  Shelf
}

// Keeps reports whether a bulletin is a member's, for this space.
func (b Board) Keeps(bulletin entry.Bulletin) bool {
	return bulletin.Space == b.Roster.Space() && b.Roster.Access(bulletin.Signer) == roster.Member
}

// Held returns the members' bulletins, and deletes any other.
func (b Board) Held() (held []entry.Bulletin, err error) {
	bodies, err := b.Shelf.Bulletins()
	for _, body := range bodies {
		if bulletin, damage := entry.PeekBulletin(body); damage == nil && b.Keeps(bulletin) {
			held = append(held, bulletin)
		} else if damage == nil && err == nil {
			err = b.Shelf.SetBulletin(bulletin.Signer, nil)
		}
	}
	return held, err
}

// Take keeps those of some untrusted items that are a member's latest bulletin, and returns what is then held.
func (b Board) Take(items ...[]byte) ([]entry.Bulletin, error) {
	held, err := b.Held()
	for _, item := range items {
		bulletin, damage := entry.ParseBulletin(item)
		if err != nil || damage != nil || !b.Keeps(bulletin) {
			continue
		}
		switch i := slices.IndexFunc(held, func(h entry.Bulletin) bool { return h.Signer == bulletin.Signer }); {
		case i < 0 && len(held) < maxDevices:
			held, err = append(held, bulletin), b.Shelf.SetBulletin(bulletin.Signer, item)
		case i >= 0 && held[i].Serial < bulletin.Serial:
			held[i], err = bulletin, b.Shelf.SetBulletin(bulletin.Signer, item)
		}
	}
	return held, err
}

// A frame says which bulletins its sender holds, and brings some that the other side lacks.
type frame struct {
	Space     entry.SpaceID          `json:"space"`
	Serials   map[identity.ID]uint64 `json:"serials"`
	Bulletins [][]byte               `json:"bulletins,omitempty"`
}

// reply takes in a frame, and returns the answer to it.
func (b Board) reply(in frame) (frame, error) {
	held, err := b.Take(in.Bulletins[:min(len(in.Bulletins), perFrame)]...)
	out := frame{Space: b.Roster.Space(), Serials: map[identity.ID]uint64{}}
	for _, h := range held {
		if out.Serials[h.Signer] = h.Serial; in.Serials != nil && in.Serials[h.Signer] < h.Serial && len(out.Bulletins) < perFrame {
			out.Bulletins = append(out.Bulletins, h.Bytes)
		}
	}
	return out, err
}

func decode(data []byte) (f frame, err error) {
	if json.Unmarshal(data, &f) != nil {
		return f, fmt.Errorf("%w: an unreadable list of bulletins", reconcile.ErrMalformed)
	}
	return f, nil
}

// Swap gives the other side, which must be a member or a mailbox, what it lacks, and takes what it has.
func (b Board) Swap(exchange reconcile.Exchange) error {
	var in frame
	for sent := range maxFrames {
		out, err := b.reply(in)
		if err != nil || sent > 0 && out.Bulletins == nil && len(in.Bulletins) < perFrame {
			return err
		}
		data, _ := json.Marshal(out) // plain data always marshals
		if data, err = exchange(data); err != nil {
			return err
		}
		if in, err = decode(data); err != nil {
			return err
		}
	}
	return nil
}

// A Finder calls use with the board of a space, if that is held.
type Finder func(space entry.SpaceID, use func(Board) error) error

// Reply answers one frame of a device's [Board.Swap]. A stranger is answered as if the space were not held.
func (with Finder) Reply(request []byte, from identity.ID) ([]byte, error) {
	in, err := decode(request)
	if err != nil {
		return nil, err
	}
	var out frame
	if err := with(in.Space, func(b Board) (err error) {
		if b.Roster.Access(from) == roster.Member {
			out, err = b.reply(in)
		}
		return err
	}); err != nil {
		return nil, err
	}
	return json.Marshal(out)
}

// A Stream carries frames.
type Stream interface {
	Receive() ([]byte, error)
	Send([]byte) error
}

// Answer replies until the stream ends or anything fails. The device then tries again.
func Answer(stream Stream, from identity.ID, with Finder) {
	for range maxFrames {
		data, err := stream.Receive()
		if err == nil {
			data, err = with.Reply(data, from)
		}
		if err != nil || stream.Send(data) != nil {
			return
		}
	}
}
