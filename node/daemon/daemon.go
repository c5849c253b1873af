// Package daemon is the running node: it seals what this machine writes, keeps
// its peers level with it, and answers commands on the control socket.
//
// [Run] is all there is to call. Inside, each peer has a link with a goroutine
// that runs rounds when there is reason to: a local write, a hint from gossip
// or mDNS, a change of network, or a timer.
package daemon

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"time"

	"engrim/crypto/identity"
	"engrim/node"
	"engrim/node/control"
	"engrim/node/internal/home"
	"engrim/node/replica"
	"engrim/sync/p2p"
	"engrim/sync/pairing"
	"engrim/sync/reconcile"
)

// Config describes a node.
type Config struct {
	Node node.Config
	// Listen is HOST:PORT. If it is empty the node listens on every interface,
	// and only once there is someone to sync with.
	Listen string
	// Discovery turns mDNS on.
	Discovery bool
	// Lifeline makes the node temporary: it does only what commands ask, and ends
	// once this channel is closed and no command is connected.
	Lifeline <-chan struct{}
	Log      *slog.Logger
	// Jobs are done again and again, unless the node is temporary. Status shows a failure under the job's name.
	Jobs map[string]node.Job
}

// ErrUpgraded means that another engrimd has been installed, and that the node has stopped for it.
var ErrUpgraded = errors.New("engrimd has been replaced")

// errAlone ends a node that listens for nobody. Starting afresh is the one sure
// way to close all that listening opens.
var errAlone = errors.New("there is nobody to sync with")

const (
	// tick paces the checks that nothing signals: sleep, a change of network, and
	// a write by a process that could not reach the socket.
	tick        = 3 * time.Second
	saveEvery   = 5 * time.Minute
	choresEvery = 10 * time.Second
	upkeepEvery = time.Hour
)

type daemon struct {
	Config
	ctx      context.Context
	stop     context.CancelFunc
	home     *home.Home
	node     *node.Node
	device   *identity.Device
	replica  *replica.Replica
	job      bool // it holds a token, so it calls on mailboxes, and nobody can call on it
	written  chan struct{}
	logged   chan struct{} // the same, for bulletins
	appetite appetite
	upgraded func() bool

	// Each of these is taken before mu, and never while holding it.
	refreshing, starting, saving, posting sync.Mutex
	tended                                string   // under posting: how the store looked when bulletins were last tended
	caches                                []string // under refreshing: those of the mailboxes in use at the last sweep

	// mu guards what follows, and the fields of every space and link. It is
	// never held across I/O: commands ask for the state and must not wait.
	mu          sync.Mutex
	tasks       sync.WaitGroup
	host        *p2p.Host // nil until the node listens
	self        pairing.Peer
	port        int
	spaces      map[reconcile.ID]*space
	links       map[string]*link
	invitations map[*pairing.Invitation]*invitation
	clients     map[*client]bool
	problems    map[string]string // by topic
	readvertise chan struct{}     // the beacon or the network has changed; nil without mDNS
	browsing    time.Time         // since when mDNS has run
	unsaved     bool              // an address has changed
}

// Run runs the home's node until ctx ends or a command stops it. It returns
// [control.ErrRunning] if the home has one already.
func Run(ctx context.Context, cfg Config) error {
	upgraded := watchProgram(ctx)
	for {
		if err := run(ctx, cfg, upgraded); !errors.Is(err, errAlone) {
			return err
		}
		cfg.Log.Info("nothing is paired; no longer listening")
	}
}

func run(ctx context.Context, cfg Config, upgraded func() bool) error {
	d := &daemon{
		Config:      cfg,
		upgraded:    upgraded,
		written:     make(chan struct{}, 1),
		logged:      make(chan struct{}, 1),
		spaces:      map[reconcile.ID]*space{},
		links:       map[string]*link{},
		invitations: map[*pairing.Invitation]*invitation{},
		clients:     map[*client]bool{},
		problems:    map[string]string{},
	}
	d.ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()
	d.appetite.work()

	var waiting func()
	if !d.temporary() {
		waiting = func() { d.Log.Info("waiting for a running pair or sync to finish") }
	}
	lock, err := control.Acquire(ctx, cfg.Node.Home, waiting)
	if err != nil {
		return err
	}
	// A command that stops the node takes the end of its connection to mean that
	// the home is free.
	defer d.dismissClients()
	defer func() { _ = lock.Release() }()

	if d.home, err = home.Open(cfg.Node); err != nil {
		return err
	}
	if d.node, err = node.On(d.home); err != nil {
		return err
	}
	defer d.node.Close()
	actor, err := d.home.Acting()
	if err != nil {
		return err
	}
	d.device, d.replica, d.job = actor.Keys, actor.Replica, actor.Mailboxes != nil
	d.restore()
	defer d.shutDown(lock)
	// Sealing a backlog can take long, so it waits until commands are answered.
	if err := d.readSpaces(false); err != nil {
		return err
	}
	watch := p2p.NewWatch()
	if cfg.Listen != "" || d.hasSpaces() {
		if _, err := d.online(); err != nil {
			return err
		}
	}
	return d.loop(lock, watch)
}

func (d *daemon) temporary() bool { return d.Lifeline != nil }

func (d *daemon) loop(lock *control.Lock, watch *p2p.Watch) error {
	socket, err := d.serve(lock)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	if !d.temporary() {
		d.Log.Info("node started", "store", d.home.Store.Path())
		d.spawn(d.followWrites)
		d.spawn(d.followLog)
		d.spawn(d.upkeep)
		for name, job := range d.Jobs {
			d.spawn(func() { d.repeat(name, job) })
		}
	}

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for lifeline, saved := d.Lifeline, time.Now(); ; {
		select {
		case <-d.ctx.Done():
			return nil
		case <-lifeline:
			lifeline = nil
			d.endIfUnused()
			continue
		case <-ticker.C:
		}
		if !lock.Held() {
			d.Log.Info("the home folder is gone; stopping")
			return nil
		}
		if err := d.reasonToRestart(); err != nil {
			return err
		}
		if socket.Lost() {
			_ = socket.Close()
			replacement, err := d.serve(lock)
			if err != nil {
				return err
			}
			socket = replacement
		}
		if changed, cut := watch.Check(); changed {
			d.networkChanged(cut)
		}
		signal(d.written)
		d.mu.Lock()
		due := d.unsaved || time.Since(saved) > saveEvery
		d.mu.Unlock()
		if due {
			d.save()
			saved = time.Now()
		}
	}
}

// reasonToRestart returns one only while no command is using the node.
func (d *daemon) reasonToRestart() error {
	upgraded := !d.temporary() && d.upgraded()
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case len(d.clients) > 0 || d.temporary():
		return nil
	case upgraded:
		return ErrUpgraded
	case d.host != nil && d.Listen == "" && len(d.spaces) == 0:
		return errAlone
	}
	return nil
}

func (d *daemon) shutDown(lock *control.Lock) {
	d.mu.Lock()
	d.stop()
	d.mu.Unlock()
	d.starting.Lock() // a host that is being started is the last
	host := d.listening()
	d.starting.Unlock()
	if host != nil {
		_ = host.Close() // which breaks the streams on which tasks are waiting
	}
	d.tasks.Wait()
	d.stopGossip()
	_ = d.home.Store.Scrub() // stays pending for the next process if it fails
	if lock.Held() {
		d.save()
	}
}

// spawn runs a task that shutDown waits for. It must be called without mu.
func (d *daemon) spawn(task func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spawnLocked(task)
}

func (d *daemon) spawnLocked(task func()) {
	if d.ctx.Err() == nil {
		d.tasks.Go(task)
	}
}

// problem keeps the latest error on a topic for status, or clears it.
func (d *daemon) problem(topic string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case err == nil:
		delete(d.problems, topic)
	case d.problems[topic] != err.Error() && !errors.Is(err, context.Canceled):
		d.problems[topic] = err.Error()
		d.Log.Warn(topic, "error", err)
	}
}

// signal wakes whoever waits on c, which has room for one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// watchProgram returns a check for another engrimd having been installed in
// this one's place. A file that is still being copied, or does not run, is not one.
func watchProgram(ctx context.Context) (upgraded func() bool) {
	find := func() (string, fs.FileInfo) {
		path, _ := control.Executable()
		info, _ := os.Stat(path) // nil in the middle of an upgrade
		return path, info
	}
	same := func(a, b fs.FileInfo) bool {
		return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	}
	_, running := find()
	last := running
	return func() bool {
		path, now := find()
		settled := same(now, last)
		if last = now; !settled || same(now, running) {
			return false
		}
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return exec.CommandContext(ctx, path, "--version").Run() == nil
	}
}
