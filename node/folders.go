package node

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/node/internal/project"
)

// What this machine remembers of the folders that it has seen.
const (
	folderPrefix   = "folder/"   // a root, to its birth and name when last seen
	worktreePrefix = "worktree/" // a linked worktree, to its repository's root
)

// A sighting is a project folder as it was last seen.
type sighting struct{ root, birth, name string }

func sightingOf(root, note string) sighting {
	birth, name, _ := strings.Cut(note, "\n")
	return sighting{root, birth, name}
}

func (m *naming) sight(s sighting) { m.local[folderPrefix+s.root] = s.birth + "\n" + s.name }

// expect notes that the memory filed under a path is that folder's, should it appear.
func (m *naming) expect(path string) { m.sight(sighting{root: filepath.Clean(path), name: path}) }

func (n *Node) lastSeen(root string) (sighting, error) {
	note, err := n.store.Local(folderPrefix + root)
	return sightingOf(root, note), err
}

// sightings returns every folder but root that was seen here, in the order of their paths.
func (n *Node) sightings(root string) (others []sighting, err error) {
	notes, err := n.store.Locals(folderPrefix)
	for _, other := range slices.Sorted(maps.Keys(notes)) {
		if other != root {
			others = append(others, sightingOf(other, notes[other]))
		}
	}
	return others, err
}

// checkouts returns the folders other than root that had one of these names when last seen, and still have one.
func (n *Node) checkouts(root string, names []string) (found []sighting, err error) {
	others, err := n.sightings(root)
	for _, s := range others {
		if !slices.Contains(names, s.name) || !isFolder(s.root) {
			continue
		}
		if f := project.Locate(s.root, n.cfg.UserHome); f.Root == s.root && slices.Contains(names, f.Name()) {
			found = append(found, sighting{s.root, f.Birth, f.Name()})
		}
	}
	return found, err
}

// beforeMove returns how a repository that is new in its place was seen elsewhere, if its path was its name there.
func (n *Node) beforeMove(m *naming, f project.Folder) (sighting, error) {
	others, err := n.sightings(f.Root)
	for _, s := range others {
		if s.birth == f.Birth && project.IsPath(s.name) && m.aliases[s.name] == "" && project.Locate(s.root, n.cfg.UserHome).Birth != f.Birth {
			return s, err
		}
	}
	return sighting{}, err
}

// nameOfGone returns the name that a folder which no longer exists had here, or "".
func (n *Node) nameOfGone(dir string) (string, error) {
	for gone := project.Physical(dir); !isFolder(gone) && gone != filepath.Dir(gone); gone = filepath.Dir(gone) {
		root, err := n.store.Local(worktreePrefix + gone)
		if err != nil {
			return "", err
		} else if root == "" {
			root = gone
		}
		if s, err := n.lastSeen(root); s.name != "" || err != nil {
			return s.name, err
		}
	}
	return "", nil
}

func (n *Node) noteWorktree(m *naming, f project.Folder) error {
	if f.Worktree == "" {
		return nil
	}
	root, err := n.store.Local(worktreePrefix + f.Worktree)
	if root != f.Root {
		m.local[worktreePrefix+f.Worktree] = f.Root
	}
	return err
}

func isFolder(name string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	if !filepath.IsAbs(name) && first != "." && first != ".." {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// A Place is a project folder as it is at one moment, for work that is done after it has changed or gone.
type Place struct {
	Root  string `json:"root"`
	Name  string `json:"name"`
	Birth string `json:"birth,omitempty"`
}

// PlaceOf returns the place that [Node.Project] would go by, without opening the store.
// It is nil where name decides, or dir does not exist.
func PlaceOf(name, dir, userHome string) *Place {
	if name != "" {
		dir = name
	}
	if !isFolder(dir) {
		return nil
	}
	f := project.Locate(dir, userHome)
	return &Place{f.Root, f.Name(), f.Birth}
}

// ProjectAt returns the project that a place was part of. Nothing is written unless its folder is still the same.
func (n *Node) ProjectAt(at Place) (Project, error) {
	if now := PlaceOf("", at.Root, n.cfg.UserHome); now != nil && *now == at {
		return n.Project(at.Root, "")
	}
	m, err := n.naming()
	if err != nil {
		return Project{}, err
	}
	seen, err := n.lastSeen(at.Root)
	if seen.birth == at.Birth && strings.HasPrefix(seen.name, at.Name+"@") {
		at.Name = seen.name
	}
	return m.project(at.Name, ""), err
}

// ProjectRoot returns the root of the project folder around dir, which for a linked Git worktree
// is that of the main one. The search stops at the user's home folder.
func ProjectRoot(dir, userHome string) string { return project.Locate(dir, userHome).Root }

// Checkout returns the top of the working copy around dir, be it a linked worktree, or else dir.
func Checkout(dir, userHome string) string { return project.Checkout(dir, userHome) }
