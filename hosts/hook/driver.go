// Package hook answers the hooks of any host. Call [Driver.Run] once for each.
//
// It promises the agent a prompt answer in the right shape whatever goes wrong,
// and the user that the cause is logged ([Failures]) and that no turn is lost.
package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/wiring"
	"engrim/node"
	"engrim/node/brief"
	"engrim/node/note"
	"engrim/node/project"
	"engrim/node/redact"
)

// A Driver runs the hooks of one store.
type Driver struct {
	Config node.Config

	openNode func(node.Config) (*node.Node, error) // replaces node.Open in tests
}

// A Request is a hook's command line and input.
type Request struct {
	Agent   string // empty for the default host
	Event   string // one of [Events]; empty to go by the payload
	Project string // as given with -p
	Stdin   io.Reader

	Ask       brief.Ask // the budgets
	Strict    bool      // apply the gate
	NoCatchUp bool
	Repo      bool // the hook stands in a repository's file
	Thinking  bool // log the agent's reasoning too
}

// How long a hook may take. The limits are for a stuck disk; each piece of
// work that can grow has a smaller budget of its own.
const (
	lockWait    = 150 * time.Millisecond
	fileLimit   = time.Second
	promptLimit = 3 * time.Second
	otherLimit  = 15 * time.Second
)

// A run is one hook at work.
type run struct {
	Request
	driver *Driver
	kind   moment.Kind // as the command line has it, or else the payload
	host   *adapter.Host
	event  adapter.Event
	node   *node.Node
	place  node.Project
}

// Run answers one hook call. It can't fail: any cause goes to the failure log,
// and the host gets a reply that lets it carry on. Work that overruns is left
// behind, so the process should exit soon after.
func (d *Driver) Run(req Request) adapter.Reply {
	asked := eventCalled(cmp.Or(req.Event, Start))
	r := &run{Request: req, driver: d, kind: asked.kind, host: all.Hosts()[0]}
	defer r.survive()
	redact.UseListOf(d.Config.Home)
	if r.Agent != "" {
		if r.host = all.Find(r.Agent); r.host == nil {
			r.fail(fmt.Errorf("unknown agent %q", r.Agent))
			return adapter.Reply{}
		}
	}
	if r.kind == moment.Ignore {
		r.fail(fmt.Errorf("unknown event %q", r.Event))
		return r.host.Reply(adapter.Event{}, adapter.Outcome{})
	}

	payload, err := adapter.ReadPayload(r.Stdin)
	if r.Strict && errors.Is(err, adapter.ErrNoInput) {
		if reason := r.echoed(); reason != "" {
			return r.host.Reply(adapter.Event{Kind: moment.Stop}, adapter.Outcome{Block: reason})
		}
	}
	if r.Event == "" {
		r.kind = adapter.Named(payload)
	}
	r.fail(err)
	dir, _ := os.Getwd()
	call := adapter.Call{Kind: r.kind, Payload: payload, Env: wiring.Local(r.driver.Config.UserHome), Dir: dir}
	borrowed := r.identify(call)
	call.Repo = r.Repo && !borrowed
	if r.event = r.host.Event(call); r.redundant(call.Env, borrowed) {
		return r.host.Reply(adapter.Event{}, adapter.Outcome{})
	}
	if r.event.Kind == moment.Ignore {
		return r.host.Reply(r.event, adapter.Outcome{})
	}
	if !payload.Given() && !asked.bare {
		return r.host.Reply(r.event, adapter.Outcome{Failed: true})
	}
	if r.event.Opens {
		r.startLate()
	} else if r.event.Kind == moment.Prompt {
		r.fetchEarly()
	}
	meant := eventCalled(string(r.event.Kind)) // a host may know better than its command line
	return r.host.Reply(r.event, r.within(meant.limit, meant.answer))
}

// within does a hook's work, logs its error, and closes the store if it was opened.
func (r *run) within(limit time.Duration, work func(*run) (adapter.Outcome, error)) adapter.Outcome {
	done := make(chan adapter.Outcome, 1)
	go func() {
		outcome := adapter.Outcome{Failed: true}
		defer func() { done <- outcome }()
		defer r.survive()
		debug.SetPanicOnFault(true) // a mapped file that was cut short
		growStack(0)
		defer r.close()
		defer r.withdraw()
		o, err := work(r)
		o.Failed = r.fail(err)
		outcome = o
	}()
	select {
	case outcome := <-done:
		return outcome
	case <-time.After(limit):
		r.fail(fmt.Errorf("gave up after %s", limit))
		return adapter.Outcome{Failed: true}
	}
}

func (r *run) survive() {
	if cause := recover(); cause != nil {
		r.fail(fmt.Errorf("a bug in engrim: %v\n%s", cause, debug.Stack()))
	}
}

// fail logs err, if any, and reports whether there was one.
func (r *run) fail(err error) bool {
	if err != nil {
		host := r.Agent
		if r.host != nil {
			host = r.host.Name
		}
		LogFailure(r.driver.Config.Home, strings.TrimSpace(host+" "+string(r.kind)), err)
	}
	return err != nil
}

// notes is the folder of what one hook remembers for the next. Losing a note costs at most a repeat.
func (d *Driver) notes() string { return filepath.Join(d.Config.Home, "hooks", "notes") }

func (r *run) note(name string) note.File {
	return note.In(r.driver.notes(), name, r.host.Name, cmp.Or(r.event.Session, r.event.Dir))
}

// open opens the store, and finds the event's project.
func (r *run) open() (err error) {
	cfg, open := r.driver.Config, node.Open
	if cfg.Wait = lockWait; r.driver.openNode != nil {
		open = r.driver.openNode
	}
	if r.node, err = open(cfg); err == nil {
		r.place, err = r.locate()
	}
	return err
}

func (r *run) close() {
	if r.node != nil {
		_ = r.node.Close() // every write is already on disk
	}
}

// project is the name that overrides the folder's, if any.
func (r *run) project() string {
	if r.Project == "" || r.Project == "auto" {
		return r.driver.Config.Project
	}
	return r.Project
}

// locate finds the event's project. An agent without a folder has the global layer.
func (r *run) locate() (node.Project, error) {
	if r.project() == "" && r.event.Dir == "" {
		return r.node.Project(project.Global, "")
	}
	return r.node.Project(r.project(), r.event.Dir)
}

// growStack makes the goroutine's stack as large as SQLite will need in one step, while it is
// shallow. Doubling it again and again from deep inside costs a hook half a millisecond.
//
//go:noinline
func growStack(i int) byte {
	var frame [48 << 10]byte
	return frame[i]
}
