package reconcile

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
)

// Exchange sends one frame to the peer's [Responder] and returns its reply.
type Exchange func(request []byte) (reply []byte, err error)

// Run does one round for a space: it fetches what the store lacks, then sends
// what the peer lacks. It offers each item once, so it ends even when a side
// drops what it is given. progress may be nil. After an error the Result still
// counts what was moved.
func Run(space ID, store Store, gate Gate, exchange Exchange, progress func(Progress)) (Result, error) {
	r := &round{store: store, gate: gate, exchange: exchange, progress: progress}
	err := r.run(space)
	return r.Result, err
}

type round struct {
	Result
	store    Store
	gate     Gate
	exchange Exchange
	progress func(Progress)
}

func (r *round) run(space ID) error {
	theirs, err := r.hello(space)
	if err != nil {
		return err
	}
	// A new roster can change either side's entries, so after one the digests
	// from the hello prove nothing.
	stale := false
	for _, kind := range []Kind{Roster, Entries} {
		if s, ok := r.store.(Picky); ok && kind == Entries && !s.TakesEntries() {
			break
		}
		set, err := r.store.Set(kind)
		if err != nil {
			return err
		}
		if digest := set.Digest(); stale || !bytes.Equal(digest[:], theirs[kind]) {
			stale = true
			if err := r.level(kind, set); err != nil {
				return err
			}
		}
	}

	mine, err := digests(r.store)
	if err != nil {
		return err
	}
	reply, err := r.ask(frame{verb: verbDone, parts: mine})
	r.Theirs = summarise(reply.parts)
	r.Equal = r.Theirs == summarise(mine)
	return err
}

// hello opens the round and returns the peer's digests. A member that has not
// yet heard of this device's admission is shown the roster and asked again.
func (r *round) hello(space ID) ([][]byte, error) {
	hello := frame{verb: verbHello, parts: [][]byte{space[:]}}
	reply, err := r.ask(hello)
	if Refused(err) != nil && Excluded(err) && r.gate() == nil {
		var roster Set
		if roster, err = r.store.Set(Roster); err != nil {
			return nil, err
		}
		if err := r.send(Roster, roster.IDs()); err != nil {
			return nil, err
		}
		reply, err = r.ask(hello)
	}
	if err == nil && len(reply.parts) < 2 {
		err = malformed("a hello without two digests")
	}
	return reply.parts, err
}

// level makes one of the two sets equal on both sides.
func (r *round) level(kind Kind, set Set) error {
	wanted, offered, err := r.diff(kind, set)
	if err != nil {
		return err
	}
	if kind == Entries {
		r.Left = len(wanted) + len(offered)
	}
	// Fetching comes first: it may bring the peer's admission or removal, or a
	// tombstone for something offered, and a full peer then still serves reads.
	err = r.fetch(kind, wanted)
	if err := cmp.Or(flush(r.store), err); err != nil {
		return err
	}
	if kind == Entries && len(wanted) > 0 {
		if err := r.countKept(wanted); err != nil {
			return err
		}
	}
	return r.send(kind, offered)
}

// countKept takes off the count what the store has dropped, such as the entries of a record that it has forgotten.
func (r *round) countKept(fetched []ID) error {
	held, err := r.store.Set(Entries)
	if err != nil {
		return err
	}
	kept := 0
	for _, id := range fetched {
		if held.Has(id) {
			kept++
		}
	}
	r.Received = min(r.Received, kept)
	return nil
}

// diff descends into the ranges whose fingerprints differ, and returns the ids
// that only the peer has and those that only set has.
func (r *round) diff(kind Kind, set Set) (wanted, offered []ID, err error) {
	// A peer's roster is read before the peer is known to be a member.
	mostRanges, mostWanted := maxRanges, maxWanted
	if kind == Roster {
		mostRanges, mostWanted = maxRecords, maxRecords
	}
	queue := [][]byte{{}}
	for queued := 1; len(queue) > 0; {
		batch := queue[:min(len(queue), maxBatch)]
		queue = queue[len(batch):]
		reply, err := r.ask(frame{verb: verbRanges, kind: kind, parts: batch})
		if err != nil {
			return nil, nil, err
		}
		if len(reply.parts) != len(batch) {
			return nil, nil, malformed("%d descriptions for %d ranges", len(reply.parts), len(batch))
		}
		for i, prefix := range batch {
			split, theirs, err := readRange(prefix, reply.parts[i])
			if err != nil {
				return nil, nil, err
			}
			mine := set.at(prefix)
			if !split {
				ids := mine.appendIDs(nil)
				wanted = append(wanted, missing(theirs, ids)...)
				offered = append(offered, missing(ids, theirs)...)
				continue
			}
			for d, fingerprint := range theirs {
				switch part := mine.part(len(prefix), byte(d)); fingerprint {
				case part.fingerprint():
				case ID{}:
					offered = part.appendIDs(offered)
				default:
					queue = append(queue, append(slices.Clip(prefix), byte(d)))
					queued++
				}
			}
		}
		if queued > mostRanges || len(wanted) > mostWanted {
			return nil, nil, malformed("the peer claims more than %d new items", mostWanted)
		}
	}
	return wanted, offered, nil
}

// readRange returns a range's ids, sorted, or the fingerprints of its parts.
func readRange(prefix, description []byte) (split bool, ids []ID, err error) {
	if len(description) == 0 || description[0] > rangeSplit {
		return false, nil, malformed("a range of unknown form")
	}
	if ids, err = unpackIDs(description[1:], leafSize); err != nil {
		return false, nil, err
	}
	if description[0] == rangeListed {
		return false, sorted(ids), nil
	}
	if len(ids) != fanout || len(prefix) >= maxDepth {
		return false, nil, malformed("a range is split wrongly")
	}
	return true, ids, nil
}

// fetch reorders ids in place, since a first sync has megabytes of them.
func (r *round) fetch(kind Kind, ids []ID) error {
	var roster heldRoster
	// Other rounds may be bringing the same entries, as on a first sync with several
	// peers. So each starts somewhere else, and passes over what has come meanwhile.
	long := kind == Entries && len(ids) > maxBatch
	if long {
		start := rand.N(len(ids))
		slices.Reverse(ids[:start])
		slices.Reverse(ids[start:])
		slices.Reverse(ids)
	}
	for len(ids) > 0 {
		batch := ids[:min(len(ids), maxBatch)]
		if long {
			held, err := r.store.Set(Entries)
			if err != nil {
				return err
			}
			if come := toFront(batch, held); come > 0 {
				ids = ids[come:]
				r.advance(come)
				continue
			}
		}
		reply, err := r.ask(frame{verb: verbGet, kind: kind, n: r.Left, parts: [][]byte{packIDs(nil, batch)}})
		if err != nil {
			return err
		}
		if reply.n < 1 || reply.n > len(batch) || len(reply.parts) > reply.n {
			return malformed("items that were not asked for")
		}
		ids = ids[reply.n:]
		if kind == Roster {
			if err := roster.add(reply.parts, maxFetched); err != nil {
				return err
			}
			continue
		}
		if err := queue(r.store, reply.parts); err != nil {
			return err
		}
		r.Received += len(reply.parts)
		r.advance(reply.n)
	}
	return roster.release(r.store)
}

// toFront moves the ids that are in set to the front, and counts them.
func toFront(ids []ID, set Set) (n int) {
	for i, id := range ids {
		if set.Has(id) {
			ids[i], ids[n] = ids[n], id
			n++
		}
	}
	return n
}

func (r *round) send(kind Kind, ids []ID) error {
	for len(ids) > 0 {
		items, used, err := load(r.store, kind, ids)
		if err != nil {
			return err
		}
		ids = ids[used:]
		if _, err := r.ask(frame{verb: verbPut, kind: kind, n: len(ids), parts: items}); err != nil {
			return err
		}
		if kind == Entries {
			r.Sent += len(items)
			r.advance(used)
		}
	}
	return nil
}

func (r *round) advance(n int) {
	r.Left -= n
	if r.progress != nil {
		r.progress(r.Progress)
	}
}

// ask does one exchange. Only what it takes to read the peer's roster goes to
// a peer that fails the gate.
func (r *round) ask(request frame) (frame, error) {
	if request.kind != Roster || request.verb == verbPut || request.verb == verbDone {
		if err := r.gate(); err != nil {
			return frame{}, err
		}
	}
	data, err := r.exchange(request.encode())
	if err != nil {
		return frame{}, err
	}
	reply, err := decode(data)
	switch {
	case err != nil:
		return frame{}, err
	case reply.verb == verbRefuse:
		return frame{}, reply.refusal()
	case reply.verb != request.verb || reply.kind != request.kind:
		return frame{}, malformed("a reply to another request")
	}
	return reply, nil
}

func put(s Store, kind Kind, items [][]byte) error {
	if len(items) == 0 {
		return nil
	}
	return s.Put(kind, items)
}

func queue(s Store, entries [][]byte) error {
	if q, ok := s.(Queuer); ok {
		return q.Queue(entries)
	}
	return put(s, Entries, entries)
}

func flush(s Store) error {
	if q, ok := s.(Queuer); ok {
		return q.Flush()
	}
	return nil
}
