package proxy

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"engrim/node"
	"engrim/node/brief"
)

// memoryWait is how long a request waits for memory before it goes on without.
const memoryWait = 2 * time.Second

// memory is the proxy's side of the node.
type memory struct {
	Options
	conversations *conversations
	here          string        // stands for the project of a request that names none
	readers       chan struct{} // each reader costs database connections

	mu   sync.Mutex
	node *node.Node

	queue  chan capture
	logged chan struct{}
}

func newMemory(opts Options) *memory {
	opts.Config.LateReview, opts.Config.Wait = true, cmp.Or(opts.Config.Wait, lockWait)
	dir, _ := os.Getwd() // without one, no project is found either
	m := &memory{
		Options: opts, conversations: newConversations(opts.Config.Home, opts.Log), here: cmp.Or(opts.Config.Project, dir),
		readers: make(chan struct{}, 2), queue: make(chan capture, maxQueued), logged: make(chan struct{}),
	}
	go m.logQueue()
	return m
}

// in runs use in a project. A store that fails to open is tried again next time.
func (m *memory) in(project string, use func(*node.Node, node.Project) error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	n, err := m.open()
	if err != nil {
		return err
	}
	p, err := n.Project(project, "")
	if err != nil {
		return err
	}
	return use(n, p)
}

func (m *memory) open() (_ *node.Node, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.node == nil {
		if m.node, err = node.Open(m.Config); err == nil {
			m.node.Serving()
		}
	}
	return m.node, err
}

// Warm opens the store and reads the pack once, so that the first request need not.
func (m *memory) Warm() (project string, err error) {
	err = m.in("", func(n *node.Node, p node.Project) error {
		project = p.Name
		_, err := n.Brief.Tell(p, brief.Ask{Budget: m.Budget, Preview: true})
		return err
	})
	return project, err
}

// join finds the conversation that x goes on with, or starts one.
func (m *memory) join(x *exchange) (started bool) {
	for _, answer := range x.answers {
		if c, prompts := m.conversations.find(answer.name); c != nil {
			x.conversation, x.unsent = c, prompts-answer.prompts
			return false
		}
	}
	for _, name := range x.names {
		if x.conversation == nil && !x.fresh {
			x.conversation, _ = m.conversations.find(name)
		}
	}
	// A side request that no hook saw may have come first under the same name.
	if c := x.conversation; c == nil || x.hooked && !c.hooked && x.news == 0 {
		x.conversation, started = m.conversations.start(x.hooked), true
	}
	m.conversations.name(x.names[0], x.conversation, 0)
	return started
}

// add returns body with the conversation's memory in it.
func (m *memory) add(ctx context.Context, x *exchange, body []byte) []byte {
	started := m.join(x)
	c := x.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	defer x.collect()
	if c.hooked {
		return body
	}

	// What the model has already answered to stays as it was, so a pack that comes late goes with a prompt.
	atStart := started && !x.bound && len(x.messages) > 0
	at, prompt := x.prompt()
	if at >= 0 {
		if _, known := c.notes[x.slot(at)]; known {
			at, prompt = -1, ""
		}
	}
	if atStart || at >= 0 {
		found, err := m.recall(ctx, x.project, c.session, !c.opened, prompt)
		if err != nil && ctx.Err() == nil {
			m.Log.Warn("a request goes on without memory", "error", err)
		}
		a := addition{Opened: err == nil, Note: found}
		if atStart {
			a.System, a.Note = found, ""
		}
		if at >= 0 {
			a.Slot = x.slot(at)
		}
		m.conversations.add(c, a)
	}

	var splices []splice
	if c.system != "" && x.takesSystem() {
		splices = append(splices, x.api.addSystem(x.body, c.system))
	}
	for i, message := range x.messages {
		if !message.prompts() {
			continue
		}
		if note := c.notes[x.slot(i)]; note != "" {
			splices = append(splices, extend(message.content, x.api.textPart, note))
		}
	}
	return spliced(body, splices)
}

// recall returns the pack if asked, and what bears on the prompt, within memoryWait.
func (m *memory) recall(ctx context.Context, project, session string, withPack bool, prompt string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, memoryWait)
	defer cancel()
	ask := brief.Usual()
	ask.To = "proxy"
	if ask.Budget, ask.Session, ask.Prompt = m.Budget, session, prompt; !withPack {
		ask.Budget = 0
	}
	select {
	case m.readers <- struct{}{}:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	var told brief.Told
	done := make(chan error, 1)
	go func() {
		defer func() { <-m.readers }()
		done <- m.in(project, func(n *node.Node, p node.Project) (err error) { told, err = n.Brief.Tell(p, ask); return err })
	}()
	select {
	case err := <-done:
		if told.Start.Blank { // that there are no records is no reason to touch the request
			return strings.TrimSpace(strings.TrimPrefix(told.Text, told.Start.Text)), err
		}
		return told.Text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// answered logs the model's side, and notes the names that the next request may come under.
func (m *memory) answered(x *exchange, r *reply) {
	c := x.conversation
	var own []string
	for _, call := range r.calls {
		if call.own() {
			own = append(own, call.id)
		}
	}
	if own != nil {
		c.mu.Lock()
		m.conversations.add(c, addition{Own: own})
		c.mu.Unlock()
	}
	for _, name := range x.namesOf(r) {
		m.conversations.name(name, c, x.unsent+x.prompts)
	}
	m.enqueue(x, x.replyEvents(r))
}

// Close logs what is still queued and closes the store.
func (m *memory) Close() error {
	m.queue <- capture{}
	<-m.logged
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.node == nil {
		return nil
	}
	return m.node.Close()
}
