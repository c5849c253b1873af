package crdt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A set, such as a record's tags, takes one field per element, "name:element",
// so that concurrent changes to different elements all hold. The value is the
// element's position, or empty once it has been removed.

// Elements returns the members of the named set in their order.
func Elements(fields map[string]string, name string) []string {
	var members []string
	position := map[string]int{}
	for field, value := range fields {
		if e, ok := strings.CutPrefix(field, name+":"); ok && value != "" {
			members = append(members, e)
			position[e], _ = strconv.Atoi(value)
		}
	}
	slices.SortFunc(members, func(a, b string) int {
		return cmp.Or(cmp.Compare(position[a], position[b]), cmp.Compare(a, b))
	})
	return members
}

// SetElements adds to set the fields that turn the named set from old into
// want. It leaves alone the members that stay, so that it cannot undo a
// concurrent removal.
func SetElements(set map[string]string, name string, old, want []string) {
	has := make(map[string]bool, len(old))
	for _, e := range old {
		has[e] = true
		set[name+":"+e] = ""
	}
	for i, e := range slices.Backward(want) {
		if has[e] {
			delete(set, name+":"+e)
		} else {
			set[name+":"+e] = strconv.Itoa(i)
		}
	}
}
