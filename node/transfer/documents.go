package transfer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/home"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/transfer/internal/paper"
	"engrim/store"
)

// Mirrored lists, by summary, what following a folder did.
type Mirrored struct {
	Added, Updated, Retired []string
	Skipped                 int
	Masked                  int
	Waiting                 int // the project's records that wait for approval
	Account
}

// Count is the number of records that it changed.
func (m Mirrored) Count() int { return len(m.Added) + len(m.Updated) + len(m.Retired) }

// exportedFile is why a mirror passes over one.
const exportedFile = "a file of an export, which `engrim import` reads"

// MirrorMarkdown makes the project's records follow a folder of documents: new
// files are added, changed ones rewrite their record, and the records of files
// that are gone are superseded.
func (pt *Porter) MirrorMarkdown(p project.Project, dir string, opts MarkdownOptions) (Mirrored, error) {
	s, err := pt.readShelf(p, dir, opts)
	if err != nil {
		return Mirrored{}, err
	}
	s.personal = true
	for name := range s.sheets {
		s.passOver(name, exportedFile)
	}
	in := &intake{Porter: pt, p: p, s: s, opts: opts, mirror: true}
	err = in.run()
	in.changes.Skipped, in.changes.Masked, in.changes.Account = in.counts.Skipped+len(s.sheets), in.counts.Masked, s.Account
	in.changes.Waiting, _ = pt.store.CountWaiting(p.Names) // only for a remark
	return in.changes, cmp.Or(err, s.leftOut.Err())
}

// importDocuments is as [Porter.MirrorMarkdown], except that the records of files that are gone stay, and that it reads an export too.
func (pt *Porter) importDocuments(p project.Project, path string, opts ImportOptions) (Imported, error) {
	s, err := pt.readShelf(p, path, MarkdownOptions{Exclude: opts.Exclude})
	if err != nil {
		return Imported{}, err
	}
	done, err := pt.importPages(p, s, false)
	if err != nil {
		return done, err
	}
	more, err := pt.importSheets(p, s, opts.Force)
	done.add(more)
	return done, cmp.Or(err, s.leftOut.Err())
}

func (pt *Porter) importPages(p project.Project, s *shelf, dryRun bool) (Imported, error) {
	in := &intake{Porter: pt, p: p, s: s, opts: MarkdownOptions{NoPrune: true, DryRun: dryRun}}
	err := in.run()
	if in.counts.Updated, in.counts.Retired, in.counts.Account = len(in.changes.Updated), len(in.changes.Retired), s.Account; !dryRun {
		pt.journal.RecheckReview(p)
	}
	return in.counts, err
}

// An intake brings a project's records in line with a shelf.
type intake struct {
	*Porter
	p      project.Project
	s      *shelf
	opts   MarkdownOptions
	mirror bool

	lib     library
	uids    map[*page]crdt.UID
	said    map[string]*page // by text and paths
	changed map[*page]bool
	counts  Imported
	changes Mirrored
}

func (in *intake) run() (err error) {
	if !in.opts.DryRun && !in.mirror {
		err = in.store.Write(BarPages)
	}
	if err == nil {
		in.lib, err = in.loadLibrary(in.p, in.s)
	}
	if err == nil {
		err = in.splitRules()
	}
	if err == nil {
		err = in.match(in.s, in.lib, in.opts.Hub)
	}
	if err != nil {
		return err
	}
	in.uids, in.said, in.changed, in.counts.Skipped = map[*page]crdt.UID{}, map[string]*page{}, map[*page]bool{}, in.s.blank
	for _, pg := range in.s.pages {
		if pg.holder != nil {
			in.uids[pg], in.said[claimOf(pg)] = pg.holder.UID, pg
		}
	}
	if err = inBatches(in, in.s.pages, in.take); err == nil {
		err = inBatches(in, slices.DeleteFunc(slices.Clone(in.lib.holders), func(h *holder) bool { return h.taken || h.ties == nil && !h.split }), in.retire)
	}
	if err != nil || in.opts.DryRun {
		return err
	}
	return in.followSuccession()
}

func inBatches[T any](in *intake, items []T, write func(*store.Tx, T) error) error {
	for batch := range store.Batches(items, home.Batch) {
		counts, changes := in.counts, in.changes
		err := in.projects.WriteUnless(in.opts.DryRun, in.p, func(tx *store.Tx) error {
			tx.InBulk()
			for _, item := range batch {
				if err := write(tx, item); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			in.counts, in.changes = counts, changes
			return err
		}
	}
	return nil
}

func claimOf(pg *page) string {
	return textOf(pg.Set) + "\n" + elements(pg.Set, store.SetPaths) + "\n" + pg.Set[store.FieldStatus]
}

// splitRules puts its sections in place of each long rules file. One that is a single record already stays so if
// a person has edited, pinned, retired or forgotten that, since their word would not hold for the sections.
func (in *intake) splitRules() error {
	var pages []*page
	for _, pg := range in.s.pages {
		if pg.sections == nil {
			pages = append(pages, pg)
			continue
		}
		_, whole, err := in.uidOf(pg)
		var former []*holder
		for _, h := range in.lib.holders {
			here := slices.ContainsFunc(h.ties, func(t tie) bool {
				file, section := t.place("")
				return section == "" && file == placeOf(in.s.root, pg.file)
			})
			if here || baseOf(h.name) == baseOf(pg.name) {
				err = cmp.Or(err, in.recall(h))
				if here || textOf(h.last()) == textOf(pg.plain.Set) || h.resembles(phrasesOf(pg.Set)) && !h.elsewhere(in.s, "") {
					t, _ := h.tieTo(in.s.root)
					former, whole = append(former, h), whole || h.touched && t.version != retiredVersion
				}
			}
		}
		if err != nil {
			return err
		} else if whole {
			pages = append(pages, pg)
			continue
		}
		for _, h := range former {
			h.split = true
		}
		pages = append(pages, pg.sections...)
	}
	in.s.pages = pages
	return nil
}

// uidOf returns the uid for a page that has no record, and whether it had one that was forgotten.
func (in *intake) uidOf(pg *page) (uid crdt.UID, forgotten bool, err error) {
	if uid, forgotten, err = in.barred(pageBar(in.s.root, pg.name), ""); forgotten || err != nil {
		return uid, forgotten, err
	}
	if uid, err = in.contentUID(in.p, pg.plain, "", nil); err == nil {
		uid, err = in.unlessForgotten(in.p, pg.Fields, false, uid)
	}
	if err == nil {
		forgotten, err = in.store.Forgotten(uid)
	}
	return uid, forgotten, err
}

func sourceOf(pg *page, mirrored bool) string {
	if mirrored {
		return "md:" + pg.name
	}
	return "import:" + strings.TrimPrefix(pg.name, "file:")
}

func (in *intake) tie(tx *store.Tx, pg *page, uid crdt.UID) error {
	return tx.SetLocal(mirrorKey(in.s.root, uid.String()), pg.version()+pg.name)
}

func (in *intake) take(tx *store.Tx, pg *page) error {
	if pg.holder != nil {
		return in.update(tx, pg)
	}
	skip := func(reason string) {
		in.counts.Skipped++
		in.s.passOver(pg.label(), reason)
	}
	uid, forgotten, err := in.uidOf(pg)
	switch twin := in.said[claimOf(pg)]; {
	case err != nil:
		return err
	case forgotten:
		skip("its record was forgotten")
		return barPage(tx, in.s.root, uid, pg.name)
	case in.mirror && in.lib.gone[pg.name]:
		skip("its record was removed")
		return nil
	case twin != nil:
		skip("says the same as " + twin.label())
		return nil
	// Two decisions or two sections may share a title, and one of them may be the one that holds.
	case !in.mirror && slices.ContainsFunc(in.lib.titles[pg.Set[store.FieldSummary]], func(h *holder) bool {
		return pg.note.Slug == "" && (h == nil || pg.note.Type != "decision" && pg.note.Paths == nil)
	}):
		skip("the project has a record with its title")
		return nil
	}
	if known, err := tx.Known(uid); err != nil {
		return err
	} else if known { // by a record that says something else by now, or is for other paths
		uid = crdt.DeriveUID(uid.String(), claimOf(pg), pg.name)
	}
	pg.Set[store.FieldSource] = sourceOf(pg, in.mirror)
	done, err := in.importOne(tx, arrival{project: in.p, uid: uid, Fields: pg.Fields, personal: in.s.personal})
	if in.counts.add(done); err != nil || done.Added == 0 {
		return err
	}
	in.uids[pg], in.said[claimOf(pg)], in.changed[pg] = uid, pg, true
	in.changes.Added = append(in.changes.Added, pg.Set[store.FieldSummary])
	return in.tie(tx, pg, uid)
}

// update writes what has changed in a page since its record last followed it.
func (in *intake) update(tx *store.Tx, pg *page) error {
	h := pg.holder
	t, tied := h.tieTo(in.s.root)
	if t.name == pg.name && t.version == pg.version() || in.s.personal && h.Space != store.Personal {
		in.counts.Skipped++
		return nil
	}
	// Unless this machine has seen the file change, what the record has left behind is from a checkout that is behind.
	seen := tied && t.version != pg.version() && t.version != pg.plainVersion()
	set := map[string]string{}
	if seen || !h.isPast(pg) {
		set = h.changesFor(pg, t.version == retiredVersion)
	}
	moved := tied && t.name != pg.name || !tied && len(h.ties) > 0 && !h.elsewhere(in.s, in.opts.Hub) && baseOf(h.name) != baseOf(pg.name)
	if len(set) == 0 && (!moved || h.name == pg.name) {
		in.counts.Skipped++
		return in.tie(tx, pg, h.UID)
	}
	if set[store.FieldSource] = h.Source; moved || len(h.ties) == 0 && baseOf(h.name) != baseOf(pg.name) {
		set[store.FieldSource] = sourceOf(pg, !strings.HasPrefix(h.Source, "import:"))
	}
	in.changes.Updated, in.counts.Masked, in.changed[pg] = append(in.changes.Updated, pg.Set[store.FieldSummary]), in.counts.Masked+pg.Masked, true
	if err := in.records.Apply(tx, h.Record, set); err != nil {
		return err
	}
	return in.tie(tx, pg, h.UID)
}

// isPast reports whether a page says what the record's document once did, and no longer does.
func (h *holder) isPast(pg *page) bool {
	now := saying(pg.Set)
	return !slices.Equal(saying(h.last()), now) && slices.ContainsFunc(h.readings, func(f map[string]string) bool {
		return slices.Equal(saying(f), now) || textOf(f) == textOf(pg.plain.Set) && saying(h.last())[2] != now[2] && textOf(f) != textOf(h.last())
	})
}

// changesFor returns the fields in which a page differs from what its document said last. A person's
// wording gives way to an edit of the document's text, but not to a better reading of the same.
func (h *holder) changesFor(pg *page, returned bool) map[string]string {
	set, last := map[string]string{}, h.last()
	differs := func(field string) bool { return strings.TrimSpace(last[field]) != pg.Set[field] }
	rewritten := differs(store.FieldDetail) && strings.TrimSpace(last[store.FieldDetail]) != pg.plain.Set[store.FieldDetail]
	for field, now := range map[string]string{store.FieldType: h.Type, store.FieldSummary: h.Summary, store.FieldDetail: h.Detail} {
		if differs(field) && (rewritten || now == last[field]) {
			set[field] = pg.Set[field]
		}
	}
	for _, name := range []string{store.SetTags, store.SetPaths} {
		crdt.SetElements(set, name, crdt.Elements(last, name), crdt.Elements(pg.Set, name))
	}
	day := func(ts string) string { return ts[:min(len(ts), len(time.DateOnly))] }
	if dated := !pg.note.At.IsZero(); dated && day(last[store.FieldTS]) != day(pg.Set[store.FieldTS]) || !dated && rewritten {
		set[store.FieldTS], set[store.FieldTick] = pg.Set[store.FieldTS], pg.Set[store.FieldTick]
	}
	if status := saying(pg.Set)[3]; returned || status != saying(last)[3] || status != store.Active && differs(store.FieldReason) && h.Status != store.Active {
		set[store.FieldStatus], set[store.FieldReason], set[store.FieldUntil] = status, pg.Set[store.FieldReason], pg.Set[store.FieldUntil]
		if status != record.Superseded && h.SupersededBy != "" {
			set[store.FieldSupersededBy] = ""
		}
	}
	return set
}

// withholds reports whether a file may be there, though it was not read.
func (s *shelf) withholds(file string) bool {
	_, unread := within(s.leftOut, file)
	for name := range s.leftOut { // a hub's name is matched in any case
		unread = unread || strings.EqualFold(name, file)
	}
	return unread || s.PassedOver[file] == paper.Excluded
}

// retire supersedes a record that no page is for, if its own was on this shelf.
func (in *intake) retire(tx *store.Tx, h *holder) error {
	t, tied := h.tieTo(in.s.root)
	file := fileOf(t.name, in.opts.Hub)
	why, passedOver := within(in.s.PassedOver, file)
	switch there := in.s.has(placeOf(in.s.root, file)); {
	case h.Status != store.Active || in.s.personal && h.Space != store.Personal:
		return nil
	case h.split:
		why = "each of its sections is a record now"
	case !tied || in.s.withholds(file) || h.elsewhere(in.s, in.opts.Hub), strings.HasPrefix(t.name, "section:") && (in.opts.NoPrune || in.opts.Hub == ""):
		return nil
	case there:
		why = "its document no longer has it"
	case passedOver:
		if err := in.recall(h); err != nil || h.touched && in.opts.NoPrune {
			return err
		}
		why = "its file is passed over: " + why
	case in.opts.NoPrune, in.opts.Exclude != nil && in.opts.Exclude.MatchString(path.Base(file)):
		return nil
	default:
		why = "its file is gone"
	}
	in.changes.Retired = append(in.changes.Retired, h.Summary)
	set := map[string]string{store.FieldStatus: record.Superseded, store.FieldReason: strings.ToUpper(why[:1]) + why[1:], store.FieldSource: h.Source}
	if err := in.records.Apply(tx, h.Record, set); err != nil || !tied {
		return err
	}
	return tx.SetLocal(mirrorKey(in.s.root, h.UID.String()), retiredVersion+t.name)
}

// successors returns, for each decision record that another has replaced, that other.
func (s *shelf) successors() map[*page]*page {
	named := map[[2]string][]*page{}
	for _, pg := range s.pages {
		for _, key := range paper.Keys(pg.file) {
			named[[2]string{path.Dir(pg.file), key}] = append(named[[2]string{path.Dir(pg.file), key}], pg)
		}
	}
	referred := func(from *page, ref string) *page { // a number that two files have names neither
		if found := named[[2]string{path.Dir(from.file), ref}]; len(found) == 1 && found[0] != from {
			return found[0]
		}
		return nil
	}
	successors := map[*page]*page{}
	for _, pg := range s.pages {
		for _, ref := range pg.note.Supersedes {
			if old := referred(pg, ref); old != nil && pg.note.Standing != paper.Proposed && pg.note.Standing != paper.Rejected {
				successors[old] = cmp.Or(successors[old], pg)
			}
		}
		if successor := referred(pg, pg.note.SupersededBy); successor != nil && pg.note.Standing >= paper.Deprecated {
			successors[pg] = successor
		}
	}
	return successors
}

// followSuccession ties the records of replaced decisions to their successors', and supersedes those that do not say so themselves.
func (in *intake) followSuccession() error {
	successors := in.s.successors()
	pages := slices.SortedFunc(maps.Keys(successors), func(a, b *page) int { return strings.Compare(a.name, b.name) })
	return inBatches(in, pages, func(tx *store.Tx, pg *page) error {
		successor := successors[pg]
		olds, err := tx.RecordsByUID(in.uids[pg].String())
		heirs, failed := tx.RecordsByUID(in.uids[successor].String())
		if err = cmp.Or(err, failed); err != nil || len(olds) == 0 || in.s.personal && olds[0].Space != store.Personal {
			return err
		}
		old, set := olds[0], map[string]string{}
		// A person may have made it active again, which stands until one of the two files changes.
		told := (old.Status == store.Active || old.Status == store.Pending) && (in.changed[pg] || in.changed[successor])
		switch {
		case !told && (old.Status != record.Superseded || old.SupersededBy != "" || len(heirs) == 0):
			return nil
		case len(heirs) > 0 && heirs[0].Overlays(old):
			if !told {
				return nil
			}
			old, set[store.FieldSupersedes] = heirs[0], old.UID.String()
		default:
			if set[store.FieldStatus] = record.Superseded; len(heirs) > 0 {
				set[store.FieldSupersededBy] = heirs[0].UID.String()
			}
			if at := successor.note.At; at.UnixMicro() > old.Date && at.Before(in.home.Now()) {
				set[store.FieldUntil] = at.Format(time.RFC3339)
			}
		}
		if !in.changed[pg] {
			in.changes.Updated, in.counts.Skipped = append(in.changes.Updated, olds[0].Summary), in.counts.Skipped-1
		}
		return in.records.Apply(tx, old, set)
	})
}
