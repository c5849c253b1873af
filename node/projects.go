package node

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"engrim/node/internal/project"
	"engrim/store"
)

// A Project is what records are filed under.
type Project struct {
	Name   string   // the current name, which new records take
	Names  []string // every name that it has had, the current one first
	Folder string   // its root on this machine; empty if it was given by name

	notes notes
}

// Records are never rewritten when a project changes its name. Settings of the
// personal space join the names instead, so they hold on all of one's devices,
// also on those whose clone still has the old remote.
const (
	aliasPrefix  = store.AliasPrefix
	linkPrefix   = store.LinkPrefix
	folderPrefix = "folder/" // local: a root, to its birth and name when last seen
)

// notes is what resolving a project found out and has yet to store.
type notes struct{ settings, local map[string]string }

func (s notes) save(tx *store.Tx, now time.Time) error {
	for key, value := range s.settings {
		if err := tx.Set(store.Personal, key, value, now); err != nil {
			return err
		}
	}
	for key, value := range s.local {
		if err := tx.SetLocal(key, value); err != nil {
			return err
		}
	}
	return nil
}

// naming holds the aliases and links, with the changes made to them.
type naming struct {
	aliases, links map[string]string
	notes
}

func (n *Node) naming() (*naming, error) { return namingIn(n.store) }

func namingIn(in interface {
	Settings(space store.Space, prefix string) (map[string]string, error)
}) (*naming, error) {
	m := &naming{notes: notes{map[string]string{}, map[string]string{}}}
	var err error
	if m.aliases, err = in.Settings(store.Personal, aliasPrefix); err == nil {
		m.links, err = in.Settings(store.Personal, linkPrefix)
	}
	return m, err
}

func (m *naming) alias(from, to string) { m.aliases[from], m.settings[aliasPrefix+from] = to, to }
func (m *naming) link(from, to string)  { m.links[from], m.settings[linkPrefix+from] = to, to }

// expect notes that the memory filed under a path is that folder's, should it appear.
func (m *naming) expect(path string) { m.local[folderPrefix+filepath.Clean(path)] = "\n" + path }

func (m *naming) all() project.Aliases {
	all := maps.Clone(m.aliases)
	for from, to := range m.links {
		all[from] = cmp.Or(to, all[from])
	}
	return all
}

func (m *naming) project(name, folder string) Project {
	names := m.all().Names(name)
	return Project{Name: names[0], Names: names, Folder: folder, notes: m.notes}
}

// Project resolves a project: the one that name gives, else the configured one,
// else that of dir, or of the working directory if dir is empty. The name "auto"
// is no name, and the path of an existing folder means that folder's project.
//
// It never waits for the write lock. What it cannot store at once, such as a
// folder's new remote, holds for the result anyway and is stored with the next write.
func (n *Node) Project(name, dir string) (Project, error) {
	m, err := n.naming()
	if err != nil {
		return Project{}, err
	}
	if name == "" || name == "auto" {
		name = n.cfg.Project
	}
	if name != "" && m.aliases[name] == "" && isFolder(name) {
		name, dir = "", name
	}
	if name != "" {
		if filepath.IsAbs(name) && m.aliases[name] == "" {
			m.expect(name)
		}
		return m.project(name, ""), nil
	}

	folder := project.Locate(dir, n.cfg.UserHome)
	if name, err = n.follow(m, folder); err != nil {
		return Project{}, err
	}
	p := m.project(name, folder.Root)
	if len(m.local) > 0 && n.store.WriteWithin(0, func(tx *store.Tx) error { return m.save(tx, n.now()) }) == nil {
		p.notes = notes{}
	}
	return p, nil
}

// ProjectOnce returns the project that a folder was part of when an agent ran in
// it. The folder may be gone. No configured project overrides it, and nothing is written.
func (n *Node) ProjectOnce(dir string) (Project, error) {
	m, err := n.naming()
	if err != nil {
		return Project{}, err
	}
	for gone := filepath.Clean(dir); !isFolder(gone) && gone != filepath.Dir(gone); gone = filepath.Dir(gone) {
		seen, err := n.store.Local(folderPrefix + gone)
		if _, name, _ := strings.Cut(seen, "\n"); name != "" || err != nil {
			return m.project(name, ""), err
		}
	}
	folder := project.Locate(dir, n.cfg.UserHome)
	name, err := n.follow(m, folder)
	return m.project(name, folder.Root), err
}

func isFolder(name string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	if !filepath.IsAbs(name) && first != "." && first != ".." {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// follow returns a folder's own name, and lets its memory follow if that has changed.
func (n *Node) follow(m *naming, f project.Folder) (string, error) {
	seen, err := n.store.Local(folderPrefix + f.Root)
	if err != nil {
		return "", err
	}
	birth, former, _ := strings.Cut(seen, "\n")
	name, replaced := f.Name(), birth != "" && birth != f.Birth
	if f.Remote == "" && strings.HasPrefix(former, f.Path+"@") {
		name = former
	} else if f.Remote == "" && replaced && m.aliases[name] != "" {
		// The path's name went with the repository that used to be here.
		name += "@" + n.now().Format("20060102-150405")
	}
	if now := f.Birth + "\n" + name; now != seen {
		m.local[folderPrefix+f.Root] = now
	}

	switch all := m.all(); {
	case former == "" || replaced || all.Current(former) == all.Current(name):
	case m.links[former] != "":
		m.link(name, m.links[former])
		m.link(former, "")
		m.alias(former, name)
	case m.aliases[former] == "":
		// A name is passed on once, and only if it has memory. Otherwise every
		// project started from one template would end up as one.
		for _, old := range all.Names(former) {
			if has, err := n.store.HasProject(old); err != nil {
				return "", err
			} else if has {
				m.alias(former, name)
				break
			}
		}
	}
	return name, nil
}

// Link ties the project folder around dir, with the memory that it has, to the
// project called name. An empty name unties it.
func (n *Node) Link(dir, name string) (Project, error) {
	m, err := n.naming()
	if err != nil {
		return Project{}, err
	}
	if name = strings.TrimSpace(name); name == store.Global || name == "auto" {
		return Project{}, refuse("%q is reserved; choose another name", name)
	}
	if isFolder(name) {
		name = project.Locate(name, n.cfg.UserHome).Name()
	}
	folder := project.Locate(dir, n.cfg.UserHome)
	own, err := n.follow(m, folder)
	if err != nil {
		return Project{}, err
	}
	if name == own {
		name = ""
	}
	m.link(own, name)
	p := m.project(own, folder.Root)
	return p, n.write(p, func(*store.Tx) error { return nil })
}

// Scope returns the project names that reading p covers: its own and the global layer.
func (n *Node) Scope(p Project) []string {
	if n.cfg.NoGlobal || p.Name == store.Global {
		return p.Names
	}
	return append(slices.Clone(p.Names), store.Global)
}

// ProjectInfo sums up one project's records.
type ProjectInfo struct {
	Project string `json:"project"`
	Records int    `json:"records"`
	Active  int    `json:"active"`
	Last    string `json:"last"` // the newest record's time

	newest int64
}

// Projects sums up the projects with these names, or all if names is nil, latest write first.
func (n *Node) Projects(names []string) ([]ProjectInfo, error) {
	m, err := n.naming()
	if err != nil {
		return nil, err
	}
	tallies, err := n.store.Tallies(store.Filter{Projects: names, Stale: true})
	if err != nil {
		return nil, err
	}
	aliases, byName := m.all(), map[string]ProjectInfo{}
	for _, t := range tallies {
		name := aliases.Current(t.Project)
		info, known := byName[name]
		info.Project, info.Records = name, info.Records+t.Count
		if t.Status == store.Active {
			info.Active += t.Count
		}
		if !known || t.Newest > info.newest {
			info.newest, info.Last = t.Newest, t.NewestTS
		}
		byName[name] = info
	}
	infos := slices.AppendSeq([]ProjectInfo{}, maps.Values(byName))
	slices.SortFunc(infos, func(a, b ProjectInfo) int {
		return cmp.Or(cmp.Compare(b.newest, a.newest), cmp.Compare(a.Project, b.Project))
	})
	return infos, nil
}

// ProjectRoot returns the root of the project folder around dir, which for a linked Git worktree
// is that of the main one. The search stops at the user's home folder.
func ProjectRoot(dir, userHome string) string { return project.Locate(dir, userHome).Root }

// Checkout returns the top of the working copy around dir, be it a linked worktree, or else dir.
func Checkout(dir, userHome string) string { return project.Checkout(dir, userHome) }
