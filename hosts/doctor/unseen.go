package doctor

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/transcript"
)

// An opening is how a conversation began.
type opening struct {
	at    time.Time
	names []string // by any of which a hook may know it
}

// checkSeen counts the week's conversations that began after the host was wired, and in which no hook ran.
func (d *visit) checkSeen(h *adapter.Host) (unseen int) {
	since, known := d.Hosts.WiredSince(h)
	if h.Archives == nil || !known {
		return 0
	}
	if week := time.Now().AddDate(0, 0, -7); since.Before(week) {
		since = week
	}
	var latest time.Time
	var file string
	for _, a := range h.Archives(d.Hosts.Env) {
		if !written(a.Path).After(since) {
			continue
		}
		for _, o := range openings(h, a) {
			if !o.at.Before(since.Truncate(time.Second)) && !slices.ContainsFunc(o.names, d.hooks.Saw) {
				if unseen++; o.at.After(latest) {
					latest, file = o.at, a.Path
				}
			}
		}
	}
	if unseen > 0 {
		addf(&d.Warnings, "%s has had %s this week that no hook saw, the latest at %s in %s; "+
			"restart it, and check that it trusts that folder and is not started with hooks off. `engrim bootstrap` logs %s",
			h.Title(), english.Plural(unseen, "conversation", ""), latest.Local().Format("2006-01-02 15:04"), file, english.PluralWord(unseen, "it", "them"))
	}
	return unseen
}

// written is when a file last changed, which for a database shows in its write-ahead log.
func written(path string) (at time.Time) {
	for _, file := range []string{path, path + "-wal"} {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(at) {
			at = info.ModTime()
		}
	}
	return at
}

// openings returns one for each conversation in which a person spoke. What can't be read is for bootstrap to name.
func openings(h *adapter.Host, a adapter.Archive) (all []opening) {
	typed := func(t transcript.Turn) bool { return t.Role == transcript.User && t.Text != "" && t.Void == "" }
	if a.Each != nil {
		found := errors.New("found")
		_ = a.Each(func(c adapter.Conversation) error {
			_ = c.Turns(func(t transcript.Turn) error {
				if !typed(t) {
					return nil
				}
				all = append(all, opening{t.Time, []string{c.ID, t.Session}})
				return found
			})
			return nil
		})
		return all
	}
	r, err := transcript.Open(a.Path, h.Turns, transcript.State{})
	if err != nil {
		return nil
	}
	defer r.Close()
	for {
		turns, err := r.Next()
		if i := slices.IndexFunc(turns, typed); i >= 0 {
			names := []string{turns[i].Session, strings.TrimSuffix(filepath.Base(a.Path), ".jsonl"), filepath.Base(filepath.Dir(a.Path))}
			return []opening{{cmp.Or(turns[i].Time, written(a.Path)), names}}
		} else if err != nil {
			return nil
		}
	}
}
