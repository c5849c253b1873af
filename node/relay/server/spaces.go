package server

import (
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/sync/board"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/relay"
	"engrim/sync/p2p"
	"engrim/sync/reconcile"
)

// admitTimeout is short, because whoever asks is not known yet.
const admitTimeout = 10 * time.Second

var (
	errSecret  = unserved("the relay refused the address's secret, which is mistyped or has been replaced; ask its operator for the address that `engrim relay address` prints")
	errEvicted = unserved("the relay's operator has evicted this memory; ask them to readmit it, or drop the relay with `engrim mailbox remove`")
	errCrowded = unserved("the relay serves as many spaces as it may; ask its operator to raise --max-spaces")
)

func unserved(text string) error { return &reconcile.Refusal{Code: reconcile.CodeUnserved, Text: text} }

func short(space mailbox.ID) string { return hex.EncodeToString(space[:8]) }

// box returns a space that is served. It asks the database each time, since the
// operator's commands change that.
func (s *server) box(space mailbox.ID) (*relay.Box, error) {
	t, err := s.home.Tenant(space)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err != nil:
		return nil, err
	case t.Num == 0:
		return nil, relay.ErrUnserved
	case t.Evicted:
		delete(s.boxes, t.Num)
		return nil, errEvicted
	case s.boxes[t.Num] == nil:
		s.boxes[t.Num] = relay.NewBox(space, s.home.Shelf(t), s.Quota)
	}
	return s.boxes[t.Num], nil
}

func (s *server) answerAdmit(stream *p2p.Stream) {
	request, err := stream.ReceiveWithin(admitTimeout)
	if err != nil {
		return
	}
	_ = stream.Send(relay.AnswerAdmit(request, func(space mailbox.ID, secret string) error {
		err := s.admit(space, secret)
		s.metrics.admissions.WithLabelValues(outcome(err)).Inc()
		return err
	}))
}

func (s *server) admit(space mailbox.ID, offered string) error {
	secret, err := s.home.Secret()
	if err != nil {
		return err
	}
	// A wrong secret is refused even for a space that is served, or it would
	// replace the right one on the device.
	if offered != "" {
		if subtle.ConstantTimeCompare([]byte(offered), []byte(secret)) != 1 {
			return errSecret
		}
		if space == (mailbox.ID{}) {
			return nil
		}
		return s.serve(space, "secret")
	}
	_, err = s.box(space)
	return err
}

// serve admits a space if there is room.
func (s *server) serve(space mailbox.ID, reason string) error {
	t, err := s.home.Tenant(space)
	if err == nil && t.Num == 0 {
		err = s.home.Admit(space, s.MaxSpaces)
	}
	if err != nil {
		return err
	}
	switch _, err = s.box(space); {
	case err == relay.ErrUnserved: //nolint:errorlint // errors.Is goes by the code, which an eviction shares
		return errCrowded
	case err == nil && t.Num == 0:
		s.Log.Info("space admitted", "space", short(space), "by", reason)
	}
	return err
}

// respond answers one round.
func (s *server) respond(stream *p2p.Stream) {
	var space mailbox.ID
	var box *relay.Box
	changed := false
	result, err := stream.Respond(&reconcile.Responder{Open: func(id mailbox.ID) (_ reconcile.Store, _ reconcile.Gate, err error) {
		if box, err = s.box(id); err != nil {
			return nil, nil, err
		}
		space = id
		store, gate := box.Open(stream.Device, func() {
			changed = true
			// The device may come back for the successor as soon as it has its reply.
			s.follow(box)
		})
		return store, func() error {
			err := gate()
			if err == nil {
				s.meet(stream, id)
			}
			return err
		}, nil
	}})
	s.metrics.rounds.WithLabelValues(outcome(err)).Inc()
	s.metrics.moved.WithLabelValues("in").Add(float64(result.Received))
	s.metrics.moved.WithLabelValues("out").Add(float64(result.Sent))
	if outcome(err) == "failed" {
		s.Log.Error("round failed", "space", short(space), "error", err)
	}
	if changed {
		s.tell(space, stream.Remote)
	}
}

// answerBulletins answers one swap. It follows a round, so the peer is known.
func (s *server) answerBulletins(stream *p2p.Stream) {
	if !s.belongs(stream.Remote) {
		return
	}
	board.Answer(stream, stream.Device, func(space entry.SpaceID, use func(board.Board) error) error {
		box, err := s.box(space)
		if err != nil {
			return err
		}
		changed, err := box.WithBoard(use)
		if changed {
			s.tell(space, stream.Remote)
		}
		return err
	})
}

// follow admits the space that has taken a served one's place, as after the loss
// of its founding device. Its members need not hold the secret.
func (s *server) follow(box *relay.Box) {
	r, err := box.Roster()
	if err != nil {
		return
	}
	// A thief may have written a move of their own, so the first is not enough.
	const maxMoves = 4
	moves := slices.Compact(r.Moves())
	for _, to := range moves[:min(len(moves), maxMoves)] {
		if err := s.serve(to, "move"); err != nil {
			s.Log.Warn("cannot follow a space that has moved", "space", short(r.Space()), "error", err)
		}
	}
}

// outcome names how a request ended, for the metrics.
func outcome(err error) string {
	refusal, refused := errors.AsType[*reconcile.Refusal](err)
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, p2p.ErrBroken):
		return "broken"
	case !refused:
		return "failed"
	case refusal.Code == reconcile.CodeQuota:
		return "quota"
	}
	return "refused"
}
