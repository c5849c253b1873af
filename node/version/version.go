// Package version says which engrim this is. Call [String].
package version

import "runtime/debug"

// Number is the release that this source is, or leads up to if it ends in "-dev".
const Number = "2.1.0"

// String returns [Number]. A build from a clone may be of any commit, so it
// names that as well, as in "2.1.0+3f2a1c9d" or "2.1.0+3f2a1c9d.modified".
func String() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return Number
	}
	return withCommit(info.Settings)
}

func withCommit(settings []debug.BuildSetting) string {
	var commit, modified string
	for _, s := range settings {
		if s.Key == "vcs.revision" {
			commit = "+" + s.Value[:min(8, len(s.Value))]
		} else if s.Key == "vcs.modified" && s.Value == "true" {
			modified = ".modified"
		}
	}
	if commit == "" {
		return Number
	}
	return Number + commit + modified
}
