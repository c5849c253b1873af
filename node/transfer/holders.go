package transfer

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"engrim/crdt"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/store"
)

// This machine remembers which record each page of each folder became, and the
// page's version then. So a folder retires only its own records, and an unchanged
// file never undoes an edit made in engrim.
const mirrorPrefix = "markdown/"

// uidDigits is the length of a uid and of a version, which start these keys and their values.
const uidDigits = 2 * len(crdt.UID{})

func mirrorKey(root, uid string) string { return mirrorPrefix + uid + root }

// A tie is such a memory.
type tie struct{ root, name, version string }

// ties returns them all, by their record's uid.
func (pt *Porter) ties() (map[string][]tie, error) {
	known, err := pt.store.Locals(mirrorPrefix)
	ties := map[string][]tie{}
	for key, value := range known {
		ties[key[:uidDigits]] = append(ties[key[:uidDigits]], tie{key[uidDigits:], value[uidDigits:], value[:uidDigits]})
	}
	return ties, err
}

// retiredVersion is that of a page that was gone. Any text differs from it, should the page return.
const retiredVersion = "00000000000000000000000000000000"

// fileOf returns the file that a page's name stands for.
func fileOf(name, hub string) string {
	file, ok := strings.CutPrefix(name, "file:")
	if !ok {
		return cmp.Or(hub, "MEMORY.md")
	}
	file, _ = record.CutSection(file)
	return file
}

// A holder is a record that came from a document.
type holder struct {
	store.Record
	name  string // of its page, as its source has it
	ties  []tie
	taken bool // a page has been found to be its own
	stray bool // its file is gone, or was never here
	split bool // it is a whole rules file, whose sections take its place

	// What its ops tell, once [Porter.recall] has read them. Those that set the source are a document's doing.
	readings []map[string]string // its fields after each of those, as if there were no others
	touched  bool                // it has others
	foreign  bool                // it came from another device
	phrases  map[string]bool
}

// last returns the fields that a document gave it last.
func (h *holder) last() map[string]string { return h.readings[len(h.readings)-1] }

func (h *holder) tieTo(root string) (tie, bool) {
	i := slices.IndexFunc(h.ties, func(t tie) bool { return t.root == root })
	if i < 0 {
		return tie{}, false
	}
	return h.ties[i], true
}

// place returns the path of a tie's file, with the section of it.
func (t tie) place(hub string) (file, section string) {
	name := fileOf(t.name, hub)
	return placeOf(t.root, name), strings.TrimPrefix(t.name, "file:"+name)
}

// elsewhere reports whether the record still has a file that is not on this shelf.
func (h *holder) elsewhere(s *shelf, hub string) bool {
	return slices.ContainsFunc(h.ties, func(t tie) bool {
		file, _ := t.place(hub)
		if t.root == s.root || t.version == retiredVersion || strings.HasPrefix(file+string(os.PathSeparator), s.root+string(os.PathSeparator)) && s.has(file) {
			return false
		}
		_, err := os.Stat(file)
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// has reports whether a file gave the shelf a page.
func (s *shelf) has(file string) bool {
	if s.places == nil {
		s.places = map[string]bool{}
		for _, pg := range s.pages {
			s.places[placeOf(s.root, pg.file)] = true
		}
	}
	return s.places[file]
}

func (pt *Porter) recall(h *holder) error {
	if h.readings != nil {
		return nil
	}
	ops, err := pt.store.Ops(h.Space, h.UID)
	slices.SortStableFunc(ops, func(a, b store.StoredOp) int { return cmp.Compare(a.Stamp, b.Stamp) })
	fields := map[string]string{}
	for i, op := range ops {
		sets := func(field string) bool { _, ok := op.Set[field]; return ok }
		// Version 2.0 followed an edit with these fields, and without the source.
		if i == 0 || op.Stamp == 0 || sets(store.FieldSource) || sets(store.FieldType) && sets(store.FieldSummary) && sets(store.FieldTick) && sets(store.FieldStatus) {
			fields = maps.Clone(fields)
			maps.Copy(fields, op.Set)
			h.readings = append(h.readings, fields)
		} else {
			h.touched = h.touched || slices.ContainsFunc([]string{store.FieldStatus, store.FieldSummary, store.FieldDetail, store.FieldType, store.FieldPinned}, sets)
		}
	}
	if h.readings == nil {
		h.readings = append(h.readings, fields)
	}
	h.foreign = !slices.ContainsFunc(ops, func(op store.StoredOp) bool { return op.Device == "" })
	return err
}

// A library is what a project has, as a shelf needs to know it.
type library struct {
	holders []*holder
	titles  map[string][]*holder // by summary; a nil one stands for a record that is from no document
	gone    map[string]bool      // the shelf's pages whose record is gone, and that are not barred
}

func (pt *Porter) loadLibrary(p project.Project, s *shelf) (library, error) {
	lib := library{titles: map[string][]*holder{}, gone: map[string]bool{}}
	ties, err := pt.ties()
	if err != nil {
		return lib, err
	}
	records, err := pt.store.List(store.Filter{Projects: p.Names, Stale: true}, -1)
	if err != nil {
		return lib, err
	}
	byUID := map[string]store.Record{}
	for _, r := range records {
		byUID[r.UID.String()] = r
	}
	for _, r := range records {
		h := &holder{Record: r, ties: ties[r.UID.String()]}
		if name, ok := strings.CutPrefix(r.Source, "import:"); ok {
			h.name = "file:" + name
		} else if name, ok := strings.CutPrefix(r.Source, "md:"); ok && r.Author == "" {
			h.name = name
		} else if h.ties == nil {
			lib.titles[r.Summary] = append(lib.titles[r.Summary], nil)
			continue
		}
		if heir, ok := byUID[r.SupersededBy]; !ok || !livesOn(r, heir) {
			lib.holders, lib.titles[r.Summary] = append(lib.holders, h), append(lib.titles[r.Summary], h)
		}
	}
	slices.SortStableFunc(lib.holders, func(a, b *holder) int { // what is told comes first, in the same order on every machine
		return cmp.Or(strings.Compare(a.Status, b.Status), slices.Compare(a.UID[:], b.UID[:]))
	})
	for uid, ties := range ties {
		if _, here := byUID[uid]; here {
			continue
		}
		for _, t := range ties {
			if t.root == s.root {
				found, err := pt.store.RecordsByUID(uid)
				if lib.gone[t.name] = lib.gone[t.name] || len(found) == 0; err != nil {
					return lib, err
				}
			}
		}
	}
	return lib, nil
}

// livesOn reports whether what superseded a record is its copy, made when it was shared or taken back.
func livesOn(r, heir store.Record) bool { return heir.Source == r.Source && heir.Space != r.Space }

// saying returns what a document decides of a record, but for its date.
func saying(f map[string]string) []string {
	return []string{
		f[store.FieldType], f[store.FieldSummary], strings.TrimSpace(f[store.FieldDetail]), cmp.Or(f[store.FieldStatus], store.Active), f[store.FieldReason],
		elements(f, store.SetTags), elements(f, store.SetPaths),
	}
}

func elements(f map[string]string, name string) string {
	return strings.Join(slices.Sorted(slices.Values(crdt.Elements(f, name))), "\n")
}

// textOf is the same for a note wherever its file is.
func textOf(f map[string]string) string {
	return f[store.FieldSummary] + "\n" + strings.TrimSpace(f[store.FieldDetail])
}

// phrasesOf returns each run of three words, so that their order counts.
func phrasesOf(f map[string]string) map[string]bool {
	words, phrases := strings.Fields(f[store.FieldDetail]), map[string]bool{}
	for i := 0; i+3 <= len(words); i++ {
		phrases[strings.Join(words[i:i+3], " ")] = true
	}
	return phrases
}

// resembles reports whether the record's document had mostly these phrases, and few others.
func (h *holder) resembles(phrases map[string]bool) bool {
	if h.phrases == nil {
		h.phrases = phrasesOf(h.last())
	}
	shared := 0
	for phrase := range phrases {
		if h.phrases[phrase] {
			shared++
		}
	}
	return shared > 0 && shared*10 >= 6*(len(phrases)+len(h.phrases)-shared)
}

// match finds each page's record, by the surest sign first: the same text, the same place, and then
// the likeness of a page that was both moved and edited, or that another machine read.
func (pt *Porter) match(s *shelf, lib library, hub string) error {
	byPlace, byText := map[[2]string][]*holder{}, map[string][]*holder{}
	for _, h := range lib.holders {
		for _, t := range h.ties {
			file, section := t.place(hub)
			byPlace[[2]string{file, section}] = append(byPlace[[2]string{file, section}], h)
		}
	}
	inPlace := func(pg *page) []*holder {
		file, section := tie{root: s.root, name: pg.name}.place(hub)
		return byPlace[[2]string{file, section}]
	}
	open := slices.Clone(s.pages)
	pair := func(among func(*page) []*holder, fits func(*page, *holder) bool) {
		open = slices.DeleteFunc(open, func(pg *page) bool {
			candidates := among(pg)
			i := slices.IndexFunc(candidates, func(h *holder) bool { return !h.taken && !h.split && fits(pg, h) })
			if i >= 0 {
				pg.holder, candidates[i].taken = candidates[i], true
			}
			return i >= 0
		})
	}
	pair(inPlace, func(pg *page, h *holder) bool { return slices.Contains(h.ties, tie{s.root, pg.name, pg.version()}) })
	if len(open) == 0 {
		return nil
	}
	var strays []*holder
	byBase := map[string][]*holder{}
	for _, h := range lib.holders {
		if h.taken {
			continue
		}
		if err := pt.recall(h); err != nil {
			return err
		}
		for _, f := range h.readings {
			byText[textOf(f)] = append(byText[textOf(f)], h)
		}
		byBase[baseOf(h.name)] = append(byBase[baseOf(h.name)], h)
		if t, tied := h.tieTo(s.root); !h.elsewhere(s, hub) && (!tied || !s.withholds(fileOf(t.name, hub))) {
			h.stray, strays = true, append(strays, h)
		}
	}
	samePaths := func(pg *page, h *holder) bool {
		had := elements(h.last(), store.SetPaths)
		return had == elements(pg.Set, store.SetPaths) || had == "" && h.name == pg.name
	}
	sameText := func(pg *page, h *holder) bool {
		return textOf(h.last()) == textOf(pg.Set) || textOf(h.last()) == textOf(pg.plain.Set)
	}
	byItsText := func(pg *page) []*holder { return slices.Concat(byText[textOf(pg.Set)], byText[textOf(pg.plain.Set)]) }
	pair(inPlace, sameText)
	pair(byItsText, func(pg *page, h *holder) bool {
		return sameText(pg, h) && (samePaths(pg, h) || h.stray)
	})
	pair(inPlace, func(*page, *holder) bool { return true })
	pair(byItsText, samePaths) // a checkout that is behind

	phrases := map[*page]map[string]bool{}
	for _, pg := range open {
		if len(byBase)+len(strays) > 0 {
			phrases[pg] = phrasesOf(pg.Set)
		}
	}
	sameTitle := func(pg *page, h *holder) bool {
		return slices.Contains([]string{pg.Set[store.FieldSummary], pg.plain.Set[store.FieldSummary]}, h.last()[store.FieldSummary])
	}
	pair(func(pg *page) []*holder { return byBase[baseOf(pg.name)] }, func(pg *page, h *holder) bool {
		switch mirrored := strings.HasPrefix(h.Source, "md:"); {
		case h.elsewhere(s, hub): // another checkout, or another folder's README
			return sameTitle(pg, h) && samePaths(pg, h) && (h.resembles(phrases[pg]) || pg.note.Type == "decision" || pg.name == h.name && pg.note.Slug != "" && !mirrored)
		case h.ties == nil && mirrored && !h.foreign && h.name == pg.name: // the Python engrim's, or a restored one
			return true
		}
		return h.stray && (sameTitle(pg, h) && !strings.HasPrefix(pg.name, "section:") || h.resembles(phrases[pg]))
	})
	strays = slices.DeleteFunc(strays, func(h *holder) bool { _, tied := h.tieTo(s.root); return h.taken || !tied })
	const maxComparisons = 100_000
	few := len(open)*len(strays) <= maxComparisons
	pair(func(*page) []*holder { return strays }, func(pg *page, h *holder) bool { return few && h.resembles(phrases[pg]) })
	pair(func(*page) []*holder { return strays }, func(pg *page, h *holder) bool { return pg.note.Slug == "" && sameTitle(pg, h) })
	return nil
}

func baseOf(name string) string { return path.Base(strings.TrimPrefix(name, "file:")) }
