// Package history finds, in past conversations and commits, the passage that settled a matter.
//
// A writer calls [History.Digest], which divides the log into passages and picks the lines of each that may be
// quoted. [History.ForPrompt], [History.AtFile] and [History.Search] only read. None of them returns what a record has
// taken over or taken back, or what was forgotten.
package history

import (
	"context"
	"time"

	"engrim/node/bin"
	"engrim/node/internal/home"
	"engrim/node/project"
	"engrim/store"
)

// A History is what a machine's log has settled.
type History struct {
	home     *home.Home
	store    *store.Store
	projects *project.Registry
	bin      *bin.Bin
}

// New is for package node, which wires the parts.
func New(h *home.Home, projects *project.Registry, bin *bin.Bin) *History {
	return &History{h, h.Store, projects, bin}
}

// Who says a line.
const (
	User   = "user"
	Agent  = "agent"
	Commit = "commit"
)

const (
	// stretch is how many new events of a session are read at a time. One is always finished, so an agent waits for a short one, and no more.
	stretch, hurriedStretch = 400, 50
	// step is how long passages are made before they are stored, which bounds the time under the write lock too.
	step = 40 * time.Millisecond
)

// Digest brings the passages up to date, the latest conversations first, until ctx is done. It calls stored, if set, after each write.
func (hs *History) Digest(ctx context.Context, stored func()) error {
	events := stretch
	if hs.home.Hurried() {
		events = hurriedStretch
	}
	for first := true; first || ctx.Err() == nil; first = false {
		unread, err := hs.store.Unread(home.Batch)
		if len(unread) == 0 {
			return err
		}
		var stretches []store.Stretch
		var made [][]store.Passage
		for i, until := 0, time.Now().Add(step); i < len(unread) && (i == 0 || time.Now().Before(until) && ctx.Err() == nil); i++ {
			s, err := hs.store.Stretch(unread[i], openThreads, events)
			if err != nil {
				return err
			}
			stretches, made = append(stretches, s), append(made, passagesOf(s.Events))
		}
		if err := hs.store.Write(func(tx *store.Tx) (err error) {
			for i := 0; i < len(made) && err == nil; i++ {
				err = tx.SetPassages(stretches[i], made[i])
			}
			return err
		}); err != nil {
			return err
		}
		if stored != nil {
			stored()
		}
	}
	return ctx.Err()
}

// encoderPatience is how long [History.CatchUp] gives the encoder before it leaves the rest to the background.
const encoderPatience = 20 * time.Second

// CatchUp makes all of history ready to be found, and tells progress, if set, how many conversations and commits are left.
func (hs *History) CatchUp(ctx context.Context, progress func(left int)) error {
	if err := hs.Digest(ctx, func() {
		if progress != nil {
			left, _ := hs.store.CountUnread() // only a remark
			progress(left)
		}
	}); err != nil {
		return err
	}
	if encoder, _ := hs.home.EncoderSource().Load(); encoder != nil { // `engrim doctor` tells why there is none
		defer encoder.Close()
		soon, cancel := context.WithTimeout(ctx, encoderPatience)
		defer cancel()
		_, _ = hs.home.Drain(soon, encoder, true, nil) // what fails stays in the backlog
	}
	return ctx.Err()
}

// Refresh is for a command that is about to read. It gives what has been logged lately a moment.
func (hs *History) Refresh() {
	if !hs.home.Hurried() {
		hs.home.DigestFor(time.Second)
	}
}
