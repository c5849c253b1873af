package project

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Aliases maps a project's former name to its next one.
type Aliases map[string]string

// Trail returns name and each name that follows it, once.
func (a Aliases) Trail(name string) (trail []string) {
	for ; name != "" && !slices.Contains(trail, name); name = a[name] {
		trail = append(trail, name)
	}
	return trail
}

// Current follows name to the one in use now. Two machines can rename in
// opposite directions at once; the least name of such a loop then stands.
func (a Aliases) Current(name string) string {
	var trail []string
	for a[name] != "" {
		if i := slices.Index(trail, name); i >= 0 {
			return slices.Min(trail[i:])
		}
		trail = append(trail, name)
		name = a[name]
	}
	return name
}

// Names returns every name of the project called name, the current one first.
func (a Aliases) Names(name string) []string {
	names := []string{a.Current(name)}
	for former := range a {
		if former != names[0] && a.Current(former) == names[0] {
			names = append(names, former)
		}
	}
	slices.Sort(names[1:])
	return names
}

// IsPath reports whether a project is named for a folder, and not for a remote or by a person.
func IsPath(name string) bool {
	return name == "~" || strings.HasPrefix(name, "~/") || strings.HasPrefix(name, "/") || filepath.IsAbs(name)
}

// SamePlace reports whether name is one that the folder at root has had from its path.
func SamePlace(name, root, home string) bool {
	own := pathName(root, Physical(home))
	return name == own || name == root || strings.HasPrefix(name, own+"@")
}

// Akin reports whether a remote could be what one of the others became: a rename keeps the
// owner, and a transfer or a move to another host the repository's name. A path, or the lack
// of any other remote, speaks for neither.
func Akin(remote string, others []string) bool {
	return IsPath(remote) || len(others) == 0 || slices.ContainsFunc(others, func(other string) bool {
		return path.Dir(other) == path.Dir(remote) || path.Base(other) == path.Base(remote)
	})
}
