package node

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"engrim/node/control"
	"engrim/node/note"
	"engrim/node/service"
)

const (
	// FetchLimit is the longest that a hook or a command waits for the memory that a token gives.
	FetchLimit = 10 * time.Second
	// refreshLimit takes its place once the home has that memory.
	refreshLimit = 3 * time.Second
	// fetchGrace is how long the other mailboxes have, once one has delivered.
	fetchGrace = time.Second
	// fetchRest is how long nobody waits again after a wait in vain.
	fetchRest = time.Minute
)

// Fetch brings a job's memory up to date, and does nothing without a token. The sync is a process of its own,
// which goes on when [FetchLimit] has passed. dir is where the job works.
func (n *Node) Fetch(dir string) error {
	cfg, began := n.home.Config, time.Now()
	if cfg.Token == "" || cfg.Program == nil {
		return nil
	}
	if err := n.BadToken(); err != nil {
		return err
	}
	limit := refreshLimit
	if n.Unfetched() {
		limit = FetchLimit
	}
	slow := fmt.Errorf("no mailbox delivered the team's memory within %s; `engrim sync` waits for it, or says why it fails", limit)
	gaveUp := note.File(filepath.Join(cfg.Home, "fetch.attempt"))
	if gaveUp.NewerThan(fetchRest) {
		return slow
	}
	program, err1 := cfg.Program()
	store, err2 := filepath.Abs(n.store.Path())
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	done, err := control.Errand(program, cfg.Home, dir, "sync", "--db", store)
	if err != nil {
		return err
	}
	for tick := time.Tick(25 * time.Millisecond); ; {
		ended := false
		select {
		case err = <-done:
			ended = true
		case <-tick:
		}
		guest, _ := n.store.Guest() // one that cannot be read has not arrived
		at, late := time.UnixMilli(guest.Fetched), time.Since(began) > limit
		switch arrived := guest.Fetched >= began.UnixMilli(); {
		case arrived && (ended || late || time.Since(at) > fetchGrace):
			return nil
		case ended:
			return err
		case late:
			return errors.Join(slow, gaveUp.Set("\n"))
		}
	}
}

// Unfetched reports a job whose first fetch has not ended. Part of a memory may show what has been replaced as true.
func (n *Node) Unfetched() bool {
	guest, _ := n.store.Guest() // the next read reports a store that fails
	return guest.Space != 0 && guest.Fetched == 0
}

// fetchFirst gives a job's first command the team's memory. Without it the command still runs.
func (n *Node) fetchFirst() {
	if n.home.Config.Token == "" {
		return
	}
	a, err := n.home.Acting() // before anything is written that would make the home seem a person's
	if n.home.Config.Syncs || n.home.Hurried() {
		return
	}
	if err = cmp.Or(err, a.BadToken); err == nil && n.Unfetched() {
		dir, _ := os.Getwd() // it only helps to find a way to a Git remote
		err = n.Fetch(dir)
	}
	if err != nil {
		n.home.Notify("%v", err)
	}
}

// HandIn has a job's proposals sent, and its memory refreshed, without waiting for that.
func (n *Node) HandIn() {
	if n.home.Config.Token == "" || service.Disabled() {
		return
	}
	if guest, _ := n.store.Guest(); guest.Space != 0 { // `engrim sync` reports a store that fails
		n.home.Background("sync")
	}
}
