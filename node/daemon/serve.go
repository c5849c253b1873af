package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"engrim/node/control"
	"engrim/node/replica"
	"engrim/sync/mailbox/s3"
	"engrim/sync/reconcile"
)

// A client is a command's connection.
type client struct {
	conn net.Conn
	// progress is nil unless a request is running. The daemon's mu guards it.
	progress chan control.Progress
	writing  sync.Mutex
}

func (c *client) send(event control.Event) {
	c.writing.Lock()
	defer c.writing.Unlock()
	// A command that does not read, having been suspended, is cut off.
	_ = c.conn.SetWriteDeadline(time.Now().Add(10 * time.Second))
	if json.NewEncoder(c.conn).Encode(event) != nil {
		_ = c.conn.Close()
	}
}

// serve opens the control socket and answers on it until it is closed.
func (d *daemon) serve(lock *control.Lock) (*control.Listener, error) {
	socket, err := control.Listen(lock)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := socket.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(100 * time.Millisecond) // out of file descriptors
				continue
			}
			signal(d.written)
			go d.attend(&client{conn: conn})
		}
	}()
	return socket, nil
}

// attend runs a client's requests, and gives them up when it hangs up.
func (d *daemon) attend(c *client) {
	d.mu.Lock()
	d.clients[c] = true
	d.mu.Unlock()
	ctx, cancel := context.WithCancel(d.ctx)
	for requests := json.NewDecoder(c.conn); ; {
		var request control.Request
		if requests.Decode(&request) != nil {
			break
		}
		d.spawn(func() {
			done, err := d.handle(ctx, c, request)
			if err != nil {
				done.Error = err.Error()
			}
			if done.Done = true; ctx.Err() == nil {
				c.send(done)
			}
		})
	}
	cancel()
	_ = c.conn.Close()
	d.mu.Lock()
	delete(d.clients, c)
	d.mu.Unlock()
	d.endIfUnused()
}

// endIfUnused stops a temporary node that no command needs any more.
func (d *daemon) endIfUnused() {
	d.mu.Lock()
	defer d.mu.Unlock()
	select {
	case <-d.Lifeline:
		if len(d.clients) == 0 {
			d.stop()
		}
	default:
	}
}

func (d *daemon) dismissClients() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for c := range d.clients {
		_ = c.conn.Close()
	}
}

func (d *daemon) handle(ctx context.Context, c *client, request control.Request) (done control.Event, err error) {
	// These work across versions, so that a new engrim can stop an old node.
	switch request.Op {
	case control.OpStop:
		d.stop()
		return done, nil
	case control.OpState:
		done.State = new(d.state())
		return done, nil
	case control.OpStir:
		d.stirMailboxes()
		return done, nil
	}
	mismatch := errors.New("the running node is from an older engrim; `engrim node install` replaces it")
	if request.Version > control.Version {
		return done, mismatch
	}
	if request.AWS != nil {
		s3.Lend(request.AWS)
	}
	d.appetite.work()
	defer d.save()
	defer d.report(c)()
	if err := d.refresh(); err != nil {
		return done, fmt.Errorf("the node cannot read its store: %w", err)
	}
	if d.job && request.Op != control.OpSync {
		return done, replica.ErrGuest
	}
	d.tendBulletins(true)
	switch request.Op {
	case control.OpListen:
		err = d.reachable(ctx)
		done.State = new(d.state())
	case control.OpSync:
		done.Outcomes, err = d.syncAll(ctx, request)
	case control.OpAdmit:
		err = d.admit(ctx, request)
	case control.OpInvite:
		done.Outcomes, err = d.invite(ctx, c)
	case control.OpPair:
		done.Outcomes, err = d.pair(ctx, request.Secret)
	default:
		err = mismatch
	}
	return done, err
}

// report passes the progress of every round on to a client, until stop is called.
func (d *daemon) report(c *client) (stop func()) {
	updates, drained := make(chan control.Progress, 1), make(chan struct{})
	d.mu.Lock()
	defer d.mu.Unlock()
	c.progress = updates
	go func() {
		defer close(drained)
		for p := range updates {
			c.send(control.Event{Progress: &p})
		}
	}()
	return func() {
		d.mu.Lock()
		c.progress = nil
		close(updates)
		d.mu.Unlock()
		<-drained
	}
}

// progress never waits for a client: one that is behind misses an update.
func (d *daemon) progress(l *link, p reconcile.Progress) {
	if p.Left > 0 {
		d.appetite.work()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for c := range d.clients {
		select {
		case c.progress <- control.Progress{Peer: l.name(), Done: p.Sent + p.Received, Left: p.Left}:
		default:
		}
	}
}
