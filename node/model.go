package node

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"engrim/store"
	"engrim/store/embed"
)

// A modelSlot keeps the embedding model once it has been found. Until then it is looked for at
// each use, so that a long-lived process notices when one is installed.
type modelSlot struct {
	mu     sync.Mutex
	model  *embed.Model
	failed time.Time // when a model that is there last proved unusable
}

func (s *modelSlot) get(find func() (*embed.Model, error)) (m *embed.Model, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.model == nil {
		s.model, err = find()
	}
	return s.model, err
}

func (s *modelSlot) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.model
	if s.model = nil; m == nil {
		return nil
	}
	return m.Close()
}

func (n *Node) modelSource() embed.Source {
	getenv := n.cfg.Getenv
	if getenv == nil {
		getenv = func(name string) string { return map[string]string{"ENGRIM_EMBED": "off"}[name] }
	}
	return embed.Source{Dir: filepath.Join(n.cfg.Home, "models"), Getenv: getenv}
}

// localModel returns the model if its files are on this machine, or nil. Search then goes by
// keyword, and [Node.ModelState] tells why.
func (n *Node) localModel() *embed.Model {
	m, _ := n.model.get(func() (*embed.Model, error) {
		if time.Since(n.model.failed) < time.Minute {
			return nil, embed.ErrNotInstalled
		}
		m, err := n.modelSource().Load()
		if err != nil && !errors.Is(err, embed.ErrNotInstalled) {
			n.model.failed = time.Now()
		}
		return m, err
	})
	return m
}

// readyModel is localModel for the prompt hook, which has no time to compile one.
func (n *Node) readyModel() *embed.Model {
	m, _ := n.model.get(n.modelSource().Open)
	return m
}

// EmbedOptions says what [Node.Embed] may do.
type EmbedOptions struct {
	Download bool           // fetch the model if it is not on this machine
	Progress embed.Progress // of the download; may be nil
	Projects []string       // nil for all
	Again    bool           // also embed what already has a vector
}

// Embed gives a vector to each record and turn that lacks one of the current model, and returns
// how many those were. What is written while a model is at hand gets its vector at once, so this
// matters only after a model is installed or changed. Without a model it returns
// [embed.ErrOff], [embed.ErrNotInstalled], or what is wrong with it.
func (n *Node) Embed(ctx context.Context, opts EmbedOptions) (int, error) {
	m, err := n.model.get(func() (*embed.Model, error) {
		if opts.Download {
			return n.modelSource().Fetch(ctx, opts.Progress)
		}
		return n.modelSource().Load()
	})
	if err != nil {
		return 0, err
	}
	return n.store.Embed(ctx, m, store.Embedding{Projects: opts.Projects, Again: opts.Again})
}

// ModelState says whether search can go by meaning.
type ModelState struct {
	Name     string
	Off      bool   // by ENGRIM_EMBED
	Ready    bool   // otherwise search goes by keyword alone
	Problem  string // why it is not ready, and what to do
	Embedded int    // records with a vector of this model
	Lacking  int    // records and turns without one
}

// ModelState looks at the model and at the whole store. It downloads nothing.
func (n *Node) ModelState() (ModelState, error) {
	source := n.modelSource()
	state := ModelState{Name: source.Name(), Off: source.Off()}
	m, problem := n.model.get(source.Load)
	if m == nil {
		state.Problem = problem.Error()
		return state, nil
	}
	vectors, err := n.store.Vectors(m, nil)
	state.Ready, state.Embedded, state.Lacking = true, vectors.Records, vectors.Lacking
	return state, err
}
