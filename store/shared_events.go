package store

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"engrim/crdt"
)

// An event that is shared with one's other devices is also a record of a hidden
// kind in the personal space, under the event's uid. No other space takes one.
const kindEvent = "event"

const (
	// sharingKey is set on a device whose user has opted in.
	sharingKey = "events/share"
	// maxShared bounds the text that travels, so that an op always fits.
	maxShared = 512 << 10
)

// SharingEvents reports whether this device sends its events to the user's others.
func (v View) SharingEvents() (bool, error) {
	on, err := v.Local(sharingKey)
	return on != "", err
}

// SetSharingEvents decides whether the events added from now on are shared.
func (tx *Tx) SetSharingEvents(on bool) error {
	return tx.SetLocal(sharingKey, map[bool]string{true: "1"}[on])
}

// ShareEvents shares up to limit events whose ID is above after and that no op
// holds yet. It returns their number and the last one's ID.
func (tx *Tx) ShareEvents(after int64, limit int) (count int, last int64, err error) {
	events, err := tx.turns(" WHERE id > ? AND kind != ? AND NOT EXISTS (SELECT 1 FROM ops WHERE ops.uid = turns.uid) ORDER BY id LIMIT ?", after, KindCommit, limit)
	for _, e := range events {
		if err := tx.share(e); err != nil {
			return 0, 0, err
		}
		last = e.ID
	}
	return len(events), last, err
}

// shareIfAsked leaves commits out: each device reads its own checkout.
func (tx *Tx) shareIfAsked(e Event) error {
	if e.Kind == KindCommit {
		return nil
	}
	if on, err := tx.SharingEvents(); !on {
		return err
	}
	return tx.share(e)
}

// share skips an event that is too large for an op, or that was pruned on another device.
func (tx *Tx) share(e Event) error {
	// The names differ from a record's, so that no version can take an event for one.
	set := map[string]string{
		fieldKind: kindEvent, "in": e.Project, "session": e.Session, "key": e.Key, "event": e.Kind, "from": e.Source, "role": e.Role,
		"outside": strconv.FormatBool(e.Outside), "at": strconv.FormatInt(e.At, 10), "time": e.TS, "data": e.Data, "content": e.Content,
	}
	size := 0
	for _, value := range set {
		size += len(value)
	}
	if size > maxShared {
		return nil
	}
	if err := tx.Change(Personal, e.UID, set, time.Now()); !errors.Is(err, ErrForgotten) {
		return err
	}
	return nil
}

func (tx *Tx) unshare(uid crdt.UID) error {
	ops, err := tx.Ops(Personal, uid)
	if len(ops) == 0 || forgotten(ops) {
		return err
	}
	return tx.Forget(Personal, uid)
}

func (tx *Tx) deriveEvent(space Space, uid crdt.UID, f map[string]string) error {
	if space != Personal || strings.TrimSpace(f["in"]) == "" {
		return nil
	}
	e := Event{
		UID: uid, Project: f["in"], Session: f["session"], Key: f["key"], Kind: f["event"], Source: f["from"], Role: f["role"],
		Outside: f["outside"] != "false", TS: f["time"], Data: f["data"], Content: f["content"],
	}
	e.At, _ = strconv.ParseInt(f["at"], 10, 64)
	held, err := tx.turns(" WHERE uid = ?", uid[:])
	switch {
	case err != nil:
		return err
	case len(held) == 0:
		_, err = tx.insertEvent(e)
		return err
	case held[0].Session != e.Session:
		if err := tx.relabel(held[0], e); err != nil {
			return err
		}
		held[0].Session, held[0].Key = e.Session, e.Key
	case held[0].Content == e.Content && held[0].Data == e.Data && held[0].Outside == e.Outside:
		return nil
	}
	held[0].Content, held[0].Data, held[0].Outside = e.Content, e.Data, e.Outside
	return tx.rewriteEvent(held[0])
}
