package reconcile

import (
	"errors"
	"slices"
)

// Responder answers the frames of one peer's [Run]. Set Open, and use it for
// one round, from one goroutine; then call Close.
type Responder struct {
	// Open finds the space that the peer names. For one that is not held here
	// it returns [ErrStranger], which tells the peer nothing.
	Open func(space ID) (Store, Gate, error)
	// OnProgress, if set, is called as entries move.
	OnProgress func(Progress)

	store      Store
	gate       Gate
	roster     heldRoster
	result     Result
	done       bool
	introduced bool // the peer has had its one chance to prove that it belongs
}

// Handle returns the reply to a request. There is always one to send; with an
// error it is a refusal, and the round is over. The Responder may keep request.
func (r *Responder) Handle(request []byte) (reply []byte, err error) {
	in, err := decode(request)
	if err != nil {
		return refusalFrame(err).encode(), err
	}
	out, err := r.answer(in)
	if err == nil {
		out.verb, out.kind = in.verb, in.kind
		return out.encode(), nil
	}
	reply = refusalFrame(err).encode()
	if in.verb == verbHello && r.store != nil && !r.introduced && Excluded(err) {
		r.introduced, err = true, nil
	}
	return reply, err
}

// Result returns what the round has moved, and whether it has run to its end.
func (r *Responder) Result() (result Result, done bool) { return r.result, r.done }

// Close stores what a round that was cut has brought.
func (r *Responder) Close() error { return flush(r.store) }

func (r *Responder) answer(in frame) (frame, error) {
	if in.verb != verbPut || in.kind != Entries {
		if err := flush(r.store); err != nil {
			return frame{}, err
		}
	}
	switch {
	case in.verb == verbHello:
		if len(in.parts) == 0 || len(in.parts[0]) != len(ID{}) {
			return frame{}, malformed("a hello without a space")
		}
		if r.store == nil {
			store, gate, err := r.Open(ID(in.parts[0]))
			if errors.Is(err, ErrStranger) {
				// The peer must not be able to tell this from a space that is held.
				store, gate = nowhere{}, func() error { return err }
			} else if err != nil {
				return frame{}, err
			}
			r.store, r.gate = store, gate
		}
	case r.store == nil:
		return frame{}, malformed("a request before the hello")
	case in.verb == verbPut && in.kind == Roster:
		// Roster records prove themselves, whoever brings them.
		if err := r.roster.add(in.parts, maxRoster); err != nil || in.n > 0 {
			return frame{}, err
		}
		return frame{}, r.roster.release(r.store)
	}
	if err := r.gate(); err != nil {
		return frame{}, err
	}

	switch in.verb {
	case verbHello:
		mine, err := digests(r.store)
		return frame{parts: mine}, err
	case verbRanges:
		return r.describe(in)
	case verbGet:
		return r.get(in)
	case verbPut:
		if err := queue(r.store, in.parts); err != nil {
			return frame{}, err
		}
		if in.n == 0 {
			if err := flush(r.store); err != nil {
				return frame{}, err
			}
		}
		r.result.Received += len(in.parts)
		r.advance(in.n)
		return frame{}, nil
	case verbDone:
		mine, err := digests(r.store)
		r.done, r.result.Theirs = err == nil, summarise(in.parts)
		r.result.Equal = r.result.Theirs == summarise(mine)
		return frame{parts: mine}, err
	}
	return frame{}, malformed("unknown request %d", in.verb)
}

func (r *Responder) describe(in frame) (frame, error) {
	set, err := r.store.Set(in.kind)
	if err != nil {
		return frame{}, err
	}
	var out frame
	for _, prefix := range in.parts {
		if len(prefix) > maxDepth || slices.ContainsFunc(prefix, func(d byte) bool { return d >= fanout }) {
			return frame{}, malformed("a range that is no prefix of an id")
		}
		n := set.at(prefix)
		if n.len() <= leafSize {
			out.parts = append(out.parts, packIDs([]byte{rangeListed}, n.appendIDs(nil)))
			continue
		}
		fingerprints := make([]ID, fanout)
		for d, part := range n.parts {
			fingerprints[d] = part.fingerprint()
		}
		out.parts = append(out.parts, packIDs([]byte{rangeSplit}, fingerprints))
	}
	return out, nil
}

func (r *Responder) get(in frame) (frame, error) {
	if len(in.parts) != 1 {
		return frame{}, malformed("a request for items without ids")
	}
	ids, err := unpackIDs(in.parts[0], maxBatch)
	if err != nil {
		return frame{}, err
	}
	items, used, err := load(r.store, in.kind, ids)
	if err == nil && in.kind == Entries {
		r.result.Sent += len(items)
		r.advance(max(in.n-used, 0))
	}
	return frame{n: used, parts: items}, err
}

func (r *Responder) advance(left int) {
	r.result.Left = left
	if r.OnProgress != nil {
		r.OnProgress(r.result.Progress)
	}
}

// nowhere stands in for a space that is not held. Its gate lets nothing read it.
type nowhere struct{ Store }

func (nowhere) Put(Kind, [][]byte) error { return nil }

// Local returns an Exchange that talks to a responder in this process. As over
// a stream, a refusal reaches the caller as the peer's reply.
func Local(r *Responder) Exchange {
	return func(request []byte) ([]byte, error) {
		reply, _ := r.Handle(request)
		return reply, nil
	}
}
