package jsonl

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"
)

// Unread counts, by key, the lines that had a value under it which was passed over.
type Unread map[string]int

// keysOf returns the keys that a struct takes, in lower case. An id means nothing outside the store that it came from.
func keysOf(t reflect.Type) []string {
	keys := []string{"id"}
	for field := range t.Fields() {
		keys = append(keys, cmp.Or(field.Tag.Get("json"), strings.ToLower(field.Name)))
	}
	return keys
}

// note passes over an export of engrim's own, whose further keys follow from the others.
func (u Unread) note(line []byte, known []string) {
	if u == nil {
		return
	}
	object := gjson.ParseBytes(line)
	if object.Get("engrim").Exists() {
		return
	}
	object.ForEach(func(key, value gjson.Result) bool {
		if value.String() != "" && !slices.Contains(known, strings.ToLower(key.Str)) {
			u[key.Str]++
		}
		return true
	})
}

// String names the first few keys, and is empty if there are none.
func (u Unread) String() string {
	const most = 20
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(u))[:min(len(u), most)] {
		keys = append(keys, fmt.Sprintf("%.60q in %s", key, english.Plural(u[key], "line", "")))
	}
	if len(u) > most {
		keys = append(keys, fmt.Sprintf("%d more", len(u)-most))
	}
	return strings.Join(keys, ", ")
}
