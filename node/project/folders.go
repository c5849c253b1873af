package project

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/node/config"
	"engrim/node/project/internal/repo"
	"engrim/store"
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

func (m *Naming) sight(s sighting) { m.local[folderPrefix+s.root] = s.birth + "\n" + s.name }

// expect notes that the memory filed under a path is that folder's, should it appear.
func (m *Naming) expect(path string) { m.sight(sighting{root: filepath.Clean(path), name: path}) }

func (reg *Registry) lastSeen(root string) (sighting, error) {
	note, err := reg.store.Local(folderPrefix + root)
	return sightingOf(root, note), err
}

// sightings returns every folder but root that was seen here, in the order of their paths.
func (reg *Registry) sightings(root string) (others []sighting, err error) {
	notes, err := reg.store.Locals(folderPrefix)
	for _, other := range slices.Sorted(maps.Keys(notes)) {
		if other != root {
			others = append(others, sightingOf(other, notes[other]))
		}
	}
	return others, err
}

// checkouts returns the folders other than root that had one of these names when last seen, and still have one.
func (reg *Registry) checkouts(root string, names []string) (found []sighting, err error) {
	others, err := reg.sightings(root)
	for _, s := range others {
		if !slices.Contains(names, s.name) || !isFolder(s.root) {
			continue
		}
		if f := repo.Locate(s.root, reg.cfg.UserHome); f.Root == s.root && slices.Contains(names, f.Name()) {
			found = append(found, sighting{s.root, f.Birth, f.Name()})
		}
	}
	return found, err
}

// beforeMove returns how a repository that is new in its place was seen elsewhere, if its path was its name there.
func (reg *Registry) beforeMove(m *Naming, f repo.Folder) (sighting, error) {
	others, err := reg.sightings(f.Root)
	for _, s := range others {
		if s.birth == f.Birth && repo.IsPath(s.name) && m.aliases[s.name] == "" && repo.Locate(s.root, reg.cfg.UserHome).Birth != f.Birth {
			return s, err
		}
	}
	return sighting{}, err
}

// nameOfGone returns the name that a folder which no longer exists had here, or "".
func (reg *Registry) nameOfGone(dir string) (string, error) {
	for gone := config.Physical(dir); !isFolder(gone) && gone != filepath.Dir(gone); gone = filepath.Dir(gone) {
		root, err := reg.store.Local(worktreePrefix + gone)
		if err != nil {
			return "", err
		} else if root == "" {
			root = gone
		}
		if s, err := reg.lastSeen(root); s.name != "" || err != nil {
			return s.name, err
		}
	}
	return "", nil
}

func (reg *Registry) noteWorktree(m *Naming, f repo.Folder) error {
	if f.Worktree == "" {
		return nil
	}
	root, err := reg.store.Local(worktreePrefix + f.Worktree)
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

// PlaceOf returns the place that [Registry.Resolve] would go by, without opening the store.
// It is nil where name decides, or dir does not exist.
func PlaceOf(name, dir, userHome string) *Place {
	if name != "" {
		dir = name
	}
	if !isFolder(dir) {
		return nil
	}
	f := repo.Locate(dir, userHome)
	return &Place{f.Root, f.Name(), f.Birth}
}

// At returns the project that a place was part of. Nothing is written unless its folder is still the same.
func (reg *Registry) At(at Place) (Project, error) {
	if now := PlaceOf("", at.Root, reg.cfg.UserHome); now != nil && *now == at {
		return reg.Resolve(at.Root, "")
	}
	m, err := reg.Naming()
	if err != nil {
		return Project{}, err
	}
	seen, err := reg.lastSeen(at.Root)
	if seen.birth == at.Birth && strings.HasPrefix(seen.name, at.Name+"@") {
		at.Name = seen.name
	}
	return m.Project(at.Name, ""), err
}

// AdoptTags gives each path that Python used as a project its portable name: now
// if the folder is there, and otherwise once it is.
func (reg *Registry) AdoptTags(tx *store.Tx, tags map[string]bool) error {
	m, err := NamingIn(tx)
	if err != nil {
		return err
	}
	for tag := range tags {
		if !filepath.IsAbs(tag) || m.aliases[tag] != "" {
			continue
		}
		if !isFolder(tag) {
			m.expect(tag)
			continue
		}
		f := repo.Locate(tag, reg.cfg.UserHome)
		if !m.joined(tag, f.Name()) && !m.parted(tag, f.Name()) {
			m.alias(tag, f.Name())
		}
		// Its remote may change before engrim first runs in it.
		if seen, err := tx.Local(folderPrefix + f.Root); err != nil {
			return err
		} else if seen == "" {
			m.sight(sighting{f.Root, f.Birth, f.Name()})
		}
	}
	return m.save(tx, reg.home.Now())
}

// Roots returns the project folders that this machine has seen.
func (reg *Registry) Roots() ([]string, error) { return RootsIn(reg.store) }

// RootsIn is [Registry.Roots] for a store that is only read.
func RootsIn(s *store.Store) ([]string, error) {
	notes, err := s.Locals(folderPrefix)
	return slices.Sorted(maps.Keys(notes)), err
}

// Folders returns a working copy on this machine for each project that has one, by the project's current name.
func (reg *Registry) Folders() (map[string]string, error) {
	m, err := reg.Naming()
	if err != nil {
		return nil, err
	}
	all, err := reg.sightings("")
	folders, names := map[string]string{}, m.All()
	for _, s := range all {
		if name := names.Current(s.name); folders[name] == "" && isFolder(s.root) && Versioned(s.root, reg.cfg.UserHome) {
			if f := repo.Locate(s.root, reg.cfg.UserHome); f.Root == s.root && f.Name() == s.name {
				folders[name] = s.root
			}
		}
	}
	return folders, err
}

// Root returns the root of the project folder around dir, which for a linked Git worktree
// is that of the main one. The search stops at the user's home folder.
func Root(dir, userHome string) string { return repo.Locate(dir, userHome).Root }

// Top returns the top of the working copy around dir, be it a linked worktree, or else dir.
func Top(dir, userHome string) string { return repo.Top(dir, userHome) }

// Versioned reports whether dir is in a working copy.
func Versioned(dir, userHome string) bool { return repo.Versioned(dir, userHome) }
