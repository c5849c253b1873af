package transfer

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"engrim/crdt"
	"engrim/node/inert"
	"engrim/node/internal/home"
	"engrim/node/internal/jsonl"
	"engrim/node/record"
	"engrim/node/transfer/internal/paper"
	"engrim/node/transfer/internal/sheet"
	"engrim/node/transfer/internal/textfile"
	"engrim/store"
	"engrim/store/decode"
	"engrim/store/durable"
	"engrim/store/infile"
)

// An exported record is an Object with what import needs besides.
type exported struct {
	record.Object
	Format      int      `json:"engrim"`
	Tick        uint32   `json:"tick"`
	KeepProject bool     `json:"keep_project,omitempty"`
	Private     bool     `json:"private,omitempty"`
	Fork        string   `json:"fork,omitempty"`
	Head        string   `json:"head,omitempty"`
	Absent      []string `json:"absent,omitempty"`
	otherNames
}

// Export writes the records of the projects with these names as JSON Lines,
// oldest first and whatever their status. With nil names it writes every
// project's, marked so that [Porter.Import] puts each back into its own.
func (pt *Porter) Export(w io.Writer, names []string) error {
	namesOf, err := pt.namer()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	err = pt.eachObject(names, func(r store.Record, e exported) error {
		if e.KeepProject {
			e.otherNames = namesOf(r)
		}
		line, err := inert.ASCIIJSON(e)
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		return err
	})
	return cmp.Or(err, out.Flush())
}

// eachObject visits every record of the projects with these names, oldest first.
func (pt *Porter) eachObject(names []string, visit func(store.Record, exported) error) error {
	ids, err := pt.store.IDs(store.Filter{Projects: names, Stale: true}, -1)
	if err != nil {
		return err
	}
	slices.Reverse(ids)
	for batch := range slices.Chunk(ids, home.Batch) {
		records, err := pt.store.Records(batch...)
		if err != nil {
			return err
		}
		for i := range records {
			if records[i], err = pt.portable(records[i]); err != nil {
				return err
			}
		}
		objects, err := pt.records.Objects(records...)
		if err != nil {
			return err
		}
		for i, o := range objects {
			r := records[i]
			fields, err := pt.store.Fields(r.Space, r.UID)
			if err != nil {
				return err
			}
			if err := visit(r, exported{o, jsonl.Format, uint32((r.Date%1e6 + 1e6) % 1e6), names == nil, fields[store.FieldPrivate] != "", r.Fork, r.Head, r.Absent, otherNames{}}); err != nil {
				return err
			}
		}
	}
	return nil
}

// portable returns r as active if it is superseded only for the user, or only until its successor expires.
// Whoever reads the export would take that for final, and an import works it out again.
func (pt *Porter) portable(r store.Record) (store.Record, error) {
	if !r.Displaced {
		return r, nil
	}
	next, err := pt.store.RecordsByUID(r.SupersededBy)
	if len(next) > 0 && next[0].Overlays(r) || r.ReturnsAt > 0 {
		r.Status, r.SupersededBy, r.Until = store.Active, "", 0
	}
	return r, err
}

// Exported counts the files of a Markdown export.
type Exported struct {
	Written, Unchanged, Removed int
	Private                     int // records that got no file, since they are no team's business
}

// ExportMarkdown keeps a file in dir for each record of the projects with these
// names, or of all if names is nil. A record keeps its file, whatever that is
// called by now, and the file of a forgotten record is removed. A file with edits
// that have not been imported is left alone and named in the error. Since the folder
// is meant to be shared, what never goes to a team gets no file and loses the one that it had,
// unless it is the global layer and was asked for by name.
func (pt *Porter) ExportMarkdown(dir string, names []string) (done Exported, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return done, err
	}
	s, err := readExport(dir)
	if err != nil {
		return done, err
	}
	pt.noteExport(s.root)
	forgotten, err := pt.forgottenFiles(s)
	if err != nil {
		return done, err
	}
	for name := range forgotten {
		if err := os.Remove(filepath.Join(s.root, name)); err != nil {
			return done, err
		}
		done.Removed++
	}
	files := map[string]string{}
	for uid, claimants := range s.sheetsByUID() { // the others are copies, and are left alone
		fit := func(name string) int { return nameFit(name, uid, []string{s.sheets[name].Summary}) }
		files[uid.String()] = slices.MaxFunc(claimants, func(a, b string) int { return fit(a) - fit(b) })
	}
	leftOut, broken := textfile.LeftOut{}, map[string]string{}
	for name := range s.leftOut { // its name is all that tells whose it is
		broken[strings.TrimSuffix(name[strings.LastIndexAny(name, "-/")+1:], ".md")] = name
	}
	err = pt.eachObject(names, func(r store.Record, o exported) error {
		mine := o.Private || r.Type == "user" || r.Project == store.Global && names == nil
		if mine {
			if done.Private++; files[o.UID] == "" {
				return nil
			}
		}
		var line jsonl.Record // a sheet says what a line of an export does
		if text, err := json.Marshal(o); cmp.Or(err, json.Unmarshal(text, &line)) != nil {
			return fmt.Errorf("record #%d cannot be exported", r.ID)
		}
		name := cmp.Or(files[o.UID], sheetName(line.Summary, r.UID))
		if old, there := s.sheets[name]; there {
			if c, err := pt.reviewed(r, old); err != nil {
				return err
			} else if c != (record.Change{}) {
				leftOut[name] = errors.New("it has edits; import them first, or delete the file")
				return nil
			}
		} else if file, unreadable := broken[r.UID.Short()]; unreadable {
			leftOut[file] = s.leftOut[file]
			return nil
		}
		if mine {
			done.Removed++
			return os.Remove(filepath.Join(s.root, name))
		}
		text, err := sheet.Format(line)
		if err != nil {
			return fmt.Errorf("record #%d: %w", r.ID, err)
		}
		if old, _ := sheet.Read(filepath.Join(s.root, name)); decode.LineFeeds(old) == text {
			done.Unchanged++
			return nil
		}
		done.Written++
		return durable.WriteFile(filepath.Join(s.root, name), []byte(text))
	})
	return done, cmp.Or(err, leftOut.Err())
}

// readExport returns the exported files under dir, also where an import would not look: a copy
// that Git ignores, or that a sync conflict left, holds a forgotten text no less.
func readExport(dir string) (*shelf, error) {
	root, err := physical(dir)
	if err != nil {
		return nil, err
	}
	s := newShelf(root)
	return s, filepath.WalkDir(root, func(file string, d fs.DirEntry, err error) error {
		switch name := filepath.Base(file); {
		case err != nil:
			return err
		case d.IsDir() && file != root && (name == ".git" || name == "node_modules"):
			return fs.SkipDir
		case d.IsDir(), !paper.IsDocument(name), strings.HasPrefix(name, "._"):
			return nil
		}
		name := filepath.ToSlash(strings.TrimLeft(file[len(root):], string(filepath.Separator)))
		text, err := sheet.Read(file)
		line, isSheet, problem := sheet.Parse(text)
		if err = cmp.Or(err, problem); err != nil {
			s.leftOut[name] = err
		} else if isSheet {
			s.sheets[name] = line
		} else {
			s.passOver(name, "no file of an export")
		}
		return nil
	})
}

// exportPrefix keys the folders that Markdown was exported to.
const exportPrefix = "export/"

// A damaged file still tells whose it is by the end of its name, or by a line of its front matter.
var (
	uidInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(?:^|[-/])([0-9a-f]{8,32})\.md$`) })
	uidInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^uid: *["']?([0-9a-f]{32})\b`) })
)

// forgottenFiles returns the files of an export whose record was forgotten, with its uid.
func (pt *Porter) forgottenFiles(s *shelf) (map[string]crdt.UID, error) {
	owners := map[string]string{}
	for name, line := range s.sheets {
		owners[name] = record.ImportedUID(string(line.UID)).String()
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(s.leftOut)), maps.Keys(s.PassedOver)) {
		if match := uidInName().FindStringSubmatch(name); match != nil {
			owners[name] = strings.ToLower(match[1])
		} else if match := uidInText().FindSubmatch(infile.Head(filepath.Join(s.root, name), 4096)); match != nil && s.leftOut[name] != nil {
			owners[name] = string(match[1])
		}
	}
	files := map[string]crdt.UID{}
	for name, owner := range owners {
		if uid, gone, err := pt.store.ForgottenUID(owner); err != nil {
			return nil, err
		} else if gone {
			files[name] = uid
		}
	}
	return files, nil
}

// noteExport remembers a folder, for forget to look in. An export must also work where the store cannot be written.
func (pt *Porter) noteExport(root string) {
	if noted, _ := pt.store.Local(exportPrefix + root); noted == "" {
		_ = pt.store.SetLocal(exportPrefix+root, "1")
	}
}

// ForgottenExports returns the files that this machine has exported, and that still hold a forgotten record, by its uid.
func (pt *Porter) ForgottenExports() (map[crdt.UID][]string, error) {
	roots, err := pt.store.Locals(exportPrefix)
	paths := map[crdt.UID][]string{}
	for root := range roots {
		s, gone := readExport(root)
		if gone != nil {
			continue
		}
		files, err := pt.forgottenFiles(s)
		if err != nil {
			return nil, err
		}
		for name, uid := range files {
			paths[uid] = append(paths[uid], filepath.Join(root, name))
		}
	}
	return paths, err
}
