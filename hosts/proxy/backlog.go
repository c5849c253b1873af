package proxy

import (
	"errors"
	"time"

	"engrim/hosts/hook"
	"engrim/node"
	"engrim/node/journal"
)

const (
	maxQueued = 4096
	// maxBacklog bounds the bytes of one project's events that wait for the store.
	maxBacklog = 64 << 20
	// lockWait is how long turns wait for the store in memory alone, where a kill would lose them.
	// With any less, the node would take the proxy for a hook.
	lockWait   = time.Second
	retryAfter = time.Second
	// reviewAfter spaces out the searches for unrecorded decisions, which would compete with the next request.
	reviewAfter = 10 * time.Second
)

// A capture is what is to be logged. One without events ends the queue, which a late request must not find closed.
type capture struct {
	project string
	events  []journal.Event
}

// A backlog is a project's events that neither the store nor the hooks' queue has taken yet.
type backlog struct {
	events []journal.Event
	bytes  int
	late   bool // both have failed, as on a full disk
}

func (m *memory) enqueue(x *exchange, events []journal.Event) {
	if len(events) == 0 || x.conversation.hooked {
		return
	}
	select {
	case m.queue <- capture{x.project, events}:
	default:
		m.Log.Warn("turns are not logged: the store has been busy for too long", "count", len(events))
	}
}

// logQueue writes off the requests' path, as much at a time as has piled up. What the store does not take
// waits in the hooks' queue on disk, where it outlasts this process, and goes first at the next try.
func (m *memory) logQueue() {
	defer close(m.logged)
	unreviewed := map[string]bool{}
	review := func() {
		for project := range unreviewed {
			_ = m.in(project, func(n *node.Node, p node.Project) error { n.Journal.RefreshReview(p); return nil }) // the last result stays
		}
		clear(unreviewed)
	}
	defer review()
	var due, retry <-chan time.Time
	logged := func(project string) {
		if len(unreviewed) == 0 {
			due = time.After(reviewAfter)
		}
		unreviewed[project] = true
	}
	hooks, kept := &hook.Driver{Config: m.Config}, map[string]bool{}
	if hooks.Queued() > 0 { // an earlier proxy may have left some
		kept[""], retry = true, time.After(0)
	}
	for backlogs, open := map[string]backlog{}, true; open; {
		select {
		case <-due:
			review()
		case <-retry:
		case c := <-m.queue:
			if open = c.events != nil; open {
				backlogs[c.project] = m.with(backlogs[c.project], c.events)
			}
		}
		if open && len(m.queue) > 0 {
			continue
		}
		var busy error
		if len(kept) > 0 {
			if busy = m.in("", func(n *node.Node, _ node.Project) error { _, err := hooks.FlushKept(n); return err }); busy == nil {
				for project := range kept {
					logged(project)
				}
				clear(kept)
			}
		}
		for project, b := range backlogs {
			err := busy
			if err == nil {
				err = m.in(project, func(n *node.Node, p node.Project) error { _, err := n.Journal.Log(p, b.events); return err })
			}
			if delete(backlogs, project); err == nil {
				logged(project)
			} else if m.captureIsOff(project) {
				continue
			} else if failed := hooks.Keep(project, b.events); failed == nil {
				if !kept[project] {
					m.Log.Warn("turns wait on disk until the store takes them", "error", err)
				}
				kept[project] = true
			} else {
				if !b.late || !open {
					m.Log.Warn("turns are not logged, and wait only for as long as the proxy runs", "count", len(b.events), "error", errors.Join(err, failed))
				}
				b.late = true
				backlogs[project] = b
			}
		}
		if len(kept)+len(backlogs) > 0 {
			retry = time.After(retryAfter)
		}
	}
}

// captureIsOff only reads, which a lock does not hinder. It keeps out of the queue what the log would pass over.
func (m *memory) captureIsOff(project string) (off bool) {
	err := m.in(project, func(n *node.Node, p node.Project) error {
		on, err := n.Journal.Capturing(p)
		off = !on
		return err
	})
	return off && err == nil
}

func (m *memory) with(b backlog, events []journal.Event) backlog {
	for _, e := range events {
		if b.bytes > maxBacklog {
			m.Log.Warn("a turn is not logged: the store has been busy for too long")
		} else {
			b.events, b.bytes = append(b.events, e), b.bytes+len(e.Content)+256
		}
	}
	return b
}
