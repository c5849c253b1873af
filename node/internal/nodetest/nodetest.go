// Package nodetest gives the tests of node and its parts a machine to work on. Only tests import it.
//
// A helper fails the test on any error. One that takes no project works on "shop".
package nodetest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/internal/home"
	"engrim/node/record"
	"engrim/node/request"
	"engrim/scripts/bench/toymodel"
	"engrim/store"
)

// A Machine is an open node, with what its doors cannot reach.
type Machine struct {
	*node.Node
	T       testing.TB
	Home    *home.Home
	Store   *store.Store
	Records *record.Book
	Work    node.Writing // where its caller is at work
}

// Shop is the project that most tests are about.
var Shop = node.Reading{Project: "shop"}

// Core is the space of the team that [Teammates] are in.
const Core = store.Personal + 1

// A secret that masking no longer knows once the URL is cut before its @.
const (
	Password  = "Zq7rT2xLw9Kp4vNb"
	SecretURL = "postgres://app:" + Password + "@db/shop"
)

// New returns a machine whose user has a home folder of their own.
func New(t testing.TB) Machine {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return Open(t, node.Config{Home: filepath.Join(dir, ".engrim"), UserHome: dir})
}

// TimeMachine returns one whose clock is as many days behind as ago says.
func TimeMachine(t *testing.T, ago *int) Machine {
	return Open(t, node.Config{Home: t.TempDir(), Now: func() time.Time { return time.Now().AddDate(0, 0, -*ago) }})
}

// Open opens a node until the test ends.
func Open(t testing.TB, cfg node.Config) Machine {
	h, err := home.Open(cfg)
	require.NoError(t, err)
	n, err := node.On(h)
	require.NoError(t, err)
	t.Cleanup(func() { _ = n.Close() })
	return Machine{n, t, h, h.Store, record.New(h, n.Projects, record.Caller{}), node.Writing(Shop)}
}

var synonyms = []string{"photos images pictures", "invoices bills", "postgres database", "soup recipe"}

// WithModel opens the store again, with a model that knows a few synonyms.
func (m Machine) WithModel(seed uint64) Machine {
	cfg, folder := m.Config(), toymodel.Write(m.T, seed, synonyms...)
	cfg.Getenv = func(name string) string {
		return map[string]string{"ENGRIM_EMBED_MODEL": folder, "ENGRIM_ENCODER": "off"}[name]
	}
	return Open(m.T, cfg)
}

// WithEncoder opens the store again, with no static model and an encoder that knows the same synonyms.
func (m Machine) WithEncoder(seed uint64) Machine {
	cfg, folder := m.Config(), toymodel.WriteEncoder(m.T, seed, synonyms...)
	cfg.Getenv = func(name string) string { return map[string]string{"ENGRIM_ENCODER": folder}[name] }
	return Open(m.T, cfg)
}

// AgentIn returns the machine as an agent at work in a project uses it.
func (m Machine) AgentIn(project string) Machine {
	by := record.Caller{Who: record.Agent, In: project}
	m.Node, m.Records, m.Work.Project = m.As(by), record.New(m.Home, m.Projects, by), project
	return m
}

// Exchange gives each of a user's machines the other's ops, as a sync would.
func Exchange(a, b Machine) {
	b.receive(a, store.Origin{Device: "other"})
	a.receive(b, store.Origin{Device: "other"})
}

// Teammates returns two people's machines that share the project, and what syncs them.
func Teammates(t testing.TB) (me, bob Machine, sync func()) {
	me, bob = New(t), New(t)
	for _, m := range []Machine{me, bob} {
		require.NoError(t, m.Store.Write(func(tx *store.Tx) error { _, err := tx.AddSpace("core", ""); return err }))
		m.Bind("shop")
	}
	return me, bob, func() {
		bob.receive(me, store.Origin{Author: "me", Device: "me"})
		me.receive(bob, store.Origin{Author: "bob", Device: "bob"})
	}
}

// receive applies another machine's ops. From another author, it takes only the team's.
func (m Machine) receive(from Machine, origin store.Origin) {
	ops, err := from.Store.OpsAfter(0, -1)
	require.NoError(m.T, err)
	require.NoError(m.T, m.Store.Write(func(tx *store.Tx) error {
		for _, op := range ops {
			if origin.Author == "" || op.Space != store.Personal {
				_, err := tx.Apply(op.Space, op.Body, origin)
				require.NoError(m.T, err)
			}
		}
		return nil
	}))
}

// Bind shares a project with [Core], or with "" none.
func (m Machine) Bind(project string) {
	var bindings []store.Binding
	if project != "" {
		bindings = []store.Binding{{Project: project, Space: Core, Writes: true}}
	}
	require.NoError(m.T, m.Store.Write(func(tx *store.Tx) error { return tx.SetBindings(bindings) }))
}

// Path returns the path of a file in the user's home.
func (m Machine) Path(name string) string { return filepath.Join(m.Config().UserHome, name) }

// File writes a file there.
func (m Machine) File(name, content string) {
	require.NoError(m.T, os.MkdirAll(filepath.Dir(m.Path(name)), 0o700))
	require.NoError(m.T, os.WriteFile(m.Path(name), []byte(content), 0o600))
}

// Folder makes a folder there, and returns its project.
func (m Machine) Folder(name string) node.Project {
	require.NoError(m.T, os.MkdirAll(m.Path(name), 0o700))
	p, err := m.Project("", m.Path(name))
	require.NoError(m.T, err)
	return p
}

// Named returns the project of that name.
func (m Machine) Named(name string) node.Project {
	p, err := m.Project(name, "")
	require.NoError(m.T, err)
	return p
}

// DaysAgo spells a time for a request.
func DaysAgo(n int) string { return time.Now().AddDate(0, 0, -n).Format(time.RFC3339Nano) }

// ID names a record for a request.
func ID(r store.Record) request.ID { return request.ID(r.UID.String()) }

// One is [ID] for a verb on one record.
func One(r store.Record) node.One { return node.One{ID: ID(r)} }
