package project

import "slices"

// Aliases maps a project's former name to its next one.
type Aliases map[string]string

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
