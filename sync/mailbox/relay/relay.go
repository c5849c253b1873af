// Package relay is the mailbox that `engrim relay` serves. [Kind] is the devices' side, and a [Box]
// is one space on the server. The caller brings the streams, so it links no network stack.
package relay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"engrim/crypto/entry"
	"engrim/sync/board"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/ledger"
	"engrim/sync/reconcile"
)

// The streams that a relay has beside those for rounds.
const (
	// AdmitProtocol carries one request to serve a space, and its answer.
	AdmitProtocol = "/engrim/admit/1"
	// NewsProtocol is a stream with no frames, by which a relay tells a member
	// that one of its spaces has changed.
	NewsProtocol = "/engrim/news/1"
)

// The refusals that only a relay gives.
var (
	ErrUnserved error = &reconcile.Refusal{Code: reconcile.CodeUnserved,
		Text: "the relay does not serve this memory; run `engrim mailbox add` with the whole address that `engrim relay` prints, or ask its operator for it"}
	ErrQuota error = &reconcile.Refusal{Code: reconcile.CodeQuota, Text: "the quota is full"}
)

// Kind implements [mailbox.Kind]. Its addresses are engrim://SECRET@HOST:PORT/ID, where
// the secret lets its holder have spaces admitted.
type Kind struct{}

func (Kind) Traits() mailbox.Traits {
	return mailbox.Traits{Name: "relay", SharesSecret: true, Poll: 30 * time.Second}
}

func (Kind) Open(a mailbox.Address, v mailbox.Visitor) mailbox.Mailbox { return visit{a, v} }

// A visit is one device's business with a relay about one space.
type visit struct {
	at mailbox.Address
	mailbox.Visitor
}

// A relay tells what it holds only in a round, and only its operator can erase a space.

func (visit) Holds(context.Context) (bool, error) { return false, nil }

func (visit) Stamp(context.Context) (string, error) { return "", nil }

func (visit) Erase(context.Context, reconcile.Store, []entry.Tag) error { return errors.ErrUnsupported }

// Prepare has the space admitted.
func (v visit) Prepare(ctx context.Context) error {
	err := v.admit(ctx)
	if refusal := reconcile.Refused(err); refusal != nil {
		return errors.New(refusal.Text)
	} else if err != nil {
		return fmt.Errorf("%s does not answer as a relay (%w); copy the line that `engrim relay` prints", v.at.Place, err)
	}
	return nil
}

// Sync has the space admitted if the relay does not serve it and the address has its secret.
func (v visit) Sync(ctx context.Context, local reconcile.Store, progress func(reconcile.Progress)) (total mailbox.Result, err error) {
	round := func(local reconcile.Store) (sent int, err error) {
		exchange, done, err := v.Dial(ctx, reconcile.Protocol)
		if err != nil {
			return 0, err
		}
		defer done()
		result, err := reconcile.Run(v.Space, local, ledger.NoGate, exchange, progress)
		sent = result.Sent
		result.Sent, result.Received = total.Sent+sent, total.Received+result.Received
		total.Result = result
		return sent, err
	}
	_, err = round(local)
	if errors.Is(err, ErrUnserved) && v.at.Secret != "" {
		if err = v.admit(ctx); err == nil {
			_, err = round(local)
		}
	}
	unsent := total.Left
	if errors.Is(err, ErrQuota) {
		// The round ended before it came to the tombstones, which may make room.
		if sent, failed := round(tombstonesOnly{local}); failed == nil && sent > 0 {
			_, err = round(local)
			unsent = total.Left
		}
	}
	if errors.Is(err, ErrQuota) && unsent > 0 { // entries are sent last
		total.Equal, total.Theirs, err = false, mailbox.ID{}, mailbox.Unwritten{Err: err, Unsent: unsent}
	}
	return total, err
}

func (v visit) Swap(ctx context.Context, local board.Board) error {
	exchange, done, err := v.Dial(ctx, board.Protocol)
	if err != nil {
		return err
	}
	defer done()
	return local.Swap(exchange)
}

// tombstonesOnly is a replica that gives away no other entries.
type tombstonesOnly struct{ reconcile.Store }

func (t tombstonesOnly) Get(kind reconcile.Kind, ids []mailbox.ID) ([][]byte, error) {
	items, err := t.Store.Get(kind, ids)
	for i, item := range items {
		if h, _ := entry.Peek(item); kind == reconcile.Entries && !h.Tombstone {
			items[i] = nil
		}
	}
	return items, err
}

// admit asks the relay to serve the space. That succeeds without a secret if it does so
// already, and with the zero space only tries the secret. The stream must be to the relay
// that the secret's address names, as the secret is sent as it is.
func (v visit) admit(ctx context.Context) error {
	exchange, done, err := v.Dial(ctx, AdmitProtocol)
	if err != nil {
		return err
	}
	defer done()
	reply, err := exchange(append(v.Space[:], v.at.Secret...))
	if err != nil || len(reply) == 0 {
		return err
	}
	return reconcile.ReadRefusal(reply)
}

// AnswerAdmit returns the reply to a request, by what decide says.
func AnswerAdmit(request []byte, decide func(space mailbox.ID, secret string) error) []byte {
	err := reconcile.ErrMalformed
	if n := len(mailbox.ID{}); len(request) >= n {
		err = decide(mailbox.ID(request), string(request[n:]))
	}
	if err == nil {
		return nil
	}
	return reconcile.WriteRefusal(err)
}
