package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"engrim/node/config"
	"engrim/sync/mailbox/s3"
)

// Client is a connection to a node. It takes one request at a time.
type Client struct {
	// State is the node's state when the connection was made.
	State State
	// OnProgress, if set, is called as entries move.
	OnProgress func(Progress)
	// OnInvitation, if set, is given the code that [OpInvite] makes.
	OnInvitation func(Invitation)

	home    string
	conn    net.Conn
	events  *json.Decoder
	started *process // the temporary node that this client started
}

// answerTimeout is how long a live node may take over a request that does no work.
const answerTimeout = 10 * time.Second

var errGone = errors.New("the node stopped before it had finished")

// Dial connects to the home's node, or returns [ErrNotRunning].
func Dial(home string) (*Client, error) {
	conn, err := dial(home)
	if err != nil {
		return nil, err
	}
	c := &Client{home: home, conn: conn, events: json.NewDecoder(conn)}
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	done, err := c.Do(ctx, Request{Op: OpState})
	if err == nil && done.State != nil && done.State.Node != nil {
		c.State = *done.State
		return c, nil
	}
	_ = conn.Close()
	switch {
	case err == nil || errors.Is(err, errGone):
		return nil, ErrNotRunning
	case ctx.Err() != nil:
		return nil, errors.New("the node does not answer; end the engrimd process, then run `engrim node start`")
	}
	return nil, err
}

// Connect connects to the node that syncs the store at storePath. If none runs
// it starts one, which ends when its last client has closed.
func Connect(ctx context.Context, home, storePath string) (*Client, error) {
	storePath, err := filepath.Abs(storePath) // the node works in another folder
	if err != nil {
		return nil, err
	}
	c, err := Dial(home)
	if errors.Is(err, ErrNotRunning) {
		c, err = start(ctx, home, true, "--temporary", "--db", storePath)
	}
	if err != nil {
		return nil, err
	}
	if other := c.State.Node.Store; !config.SameFile(other, storePath) {
		_ = c.Close()
		return nil, fmt.Errorf("this home's node syncs %s, not %s; unset ENGRIM_DB and --db, or give this store its own ENGRIM_HOME", other, storePath)
	}
	return c, nil
}

// Close ends the connection, and lets a node that it started finish.
func (c *Client) Close() error {
	err := c.conn.Close()
	if c.started != nil {
		c.started.release()
	}
	return err
}

// Stop ends the node and waits until it has let go of the home.
func (c *Client) Stop(ctx context.Context) error {
	// The node never answers this: its exit closes the connection.
	if _, err := c.Do(ctx, Request{Op: OpStop}); !errors.Is(err, errGone) {
		return err
	}
	return nil
}

// Do sends a request, and returns the event that ends it.
func (c *Client) Do(ctx context.Context, request Request) (Event, error) {
	// The node gives a request up when its connection closes.
	defer context.AfterFunc(ctx, func() { _ = c.conn.Close() })()
	if request.Version = Version; request.Op == OpSync || request.Op == OpAdmit || request.Op == OpPair {
		request.AWS = s3.Own()
	}
	for err := json.NewEncoder(c.conn).Encode(request); err == nil; {
		var event Event
		switch err = c.events.Decode(&event); {
		case event.Error != "":
			return event, errors.New(event.Error)
		case event.Done:
			return event, nil
		case event.Progress != nil && c.OnProgress != nil:
			c.OnProgress(*event.Progress)
		case event.Invitation != nil && c.OnInvitation != nil:
			c.OnInvitation(*event.Invitation)
		}
	}
	if ctx.Err() != nil {
		return Event{}, ctx.Err()
	}
	return Event{}, fmt.Errorf("%w; see %s, then try again", errGone, filepath.Join(c.home, logFile))
}
