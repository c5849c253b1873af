package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"engrim/node/config"
	"engrim/node/project"
	"engrim/store"
)

// An Upgrade is what a store needs.
type Upgrade struct {
	Steps      []string // what opening it adds
	Unfinished bool     // an earlier release made it, and [Porter.EndUpgrade] has not been called since
	Roots      []string // the folders of the projects that it has seen
}

// PlanUpgrade looks at the store without changing it.
func PlanUpgrade(cfg config.Config) (u Upgrade, err error) {
	if info, _ := os.Stat(cfg.StorePath()); info == nil || info.Size() == 0 {
		return u, nil
	}
	s, current, err := store.OpenOther(cfg.StorePath())
	if err != nil {
		return u, err
	}
	defer s.Close()
	earlier, unfinished, err := s.Upgrading()
	if u.Unfinished = unfinished; err == nil && current {
		u.Roots, err = project.RootsIn(s)
	}
	if err != nil {
		return u, err
	} else if earlier {
		u.Steps = append(u.Steps, "this version's tables, with which an earlier engrim refuses the store")
	}
	state, err := s.Python()
	if err != nil {
		return u, err
	}
	if state.Present && !state.Watched {
		u.Steps = append(u.Steps, "a copy of the Python engrim's store, as "+cfg.StorePath()+pythonBackupSuffix)
	}
	if !current {
		u.Steps = append(u.Steps, "this version's tables beside the Python engrim's, which stay")
	}
	records, err := s.PythonRecords()
	if err != nil {
		return u, err
	}
	turns, err := s.CountPythonTurns()
	if len(records)+turns > 0 {
		u.Steps = append(u.Steps, fmt.Sprintf("%s and %s that the Python engrim wrote", english.Plural(len(records), "record", ""), english.Plural(turns, "logged turn", "")))
	}
	return u, err
}

// EndUpgrade notes that what follows a migration has been done.
func (pt *Porter) EndUpgrade() error { return pt.store.EndUpgrade() }

// Reread is what came of reading one folder's documents again.
type Reread struct {
	Folder, Project string
	Mirrored
	// Left says that importing the folder again would also change records that are a team's, or private.
	Left bool
	Err  error
}

// A reading is the pages of one folder that version 2.0 made records of.
type reading struct {
	root, project string
	mirror        bool
}

// Reread gives the personal records that version 2.0 made of documents what this version reads in the same text. A file that
// is new or has changed is left to the user, since nothing says which files they excluded, or on which branch the folder is.
func (pt *Porter) Reread() (folders []Reread, err error) {
	ties, err := pt.ties()
	if err != nil || len(ties) == 0 {
		return nil, err
	}
	records, err := pt.store.List(store.Filter{Stale: true}, -1)
	byUID := map[string]store.Record{}
	for _, r := range records {
		byUID[r.UID.String()] = r
	}
	var readings []reading
	personal := map[reading]map[tie]bool{}
	for _, r := range records {
		own := ties[r.UID.String()]
		if heir, ok := byUID[r.SupersededBy]; ok && livesOn(r, heir) {
			r = heir
		}
		for _, t := range own {
			key := reading{t.root, r.Project, strings.HasPrefix(r.Source, "md:")}
			if r.Status != store.Active {
				continue
			} else if personal[key] == nil {
				readings, personal[key] = append(readings, key), map[tie]bool{}
			}
			fields, failed := pt.store.Fields(r.Space, r.UID)
			personal[key][t], err = failed == nil && r.Space == store.Personal && fields[store.FieldPrivate] == "", cmp.Or(err, failed)
		}
	}
	for _, key := range readings {
		if _, err := os.Stat(key.root); errors.Is(err, os.ErrNotExist) {
			continue
		}
		f := Reread{Folder: key.root, Project: key.project}
		if f.Mirrored, f.Err = pt.reread(key, personal[key], true); f.Err == nil && !key.mirror {
			var would Mirrored
			would, f.Err = pt.reread(key, personal[key], false)
			f.Left = would.Count() > 0
		}
		folders = append(folders, f)
	}
	return folders, err
}

// reread takes the unchanged pages whose records are personal. For the others it only says what it would do.
func (pt *Porter) reread(key reading, pages map[tie]bool, personal bool) (Mirrored, error) {
	if !slices.Contains(slices.Collect(maps.Values(pages)), personal) {
		return Mirrored{}, nil
	}
	p, err := pt.projects.Resolve(key.project, "")
	if err != nil {
		return Mirrored{}, err
	}
	s, err := pt.readShelf(p, key.root, MarkdownOptions{})
	if err != nil {
		return Mirrored{}, err
	}
	s.personal, s.pages = personal, slices.DeleteFunc(s.pages, func(pg *page) bool {
		is, unchanged := pages[tie{key.root, pg.name, pg.plainVersion()}]
		return !unchanged || is != personal
	})
	in := &intake{Porter: pt, p: p, s: s, opts: MarkdownOptions{NoPrune: true, DryRun: !personal}, mirror: key.mirror}
	err = in.run()
	return in.changes, err
}
