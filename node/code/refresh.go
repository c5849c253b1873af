package code

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"engrim/node/code/survey"
	"engrim/node/internal/home"
	"engrim/node/project"
	"engrim/store"
	"engrim/store/durable"
)

const (
	// patience is how long a command waits for Git before it leaves that to the background, and startPatience a start hook.
	patience      = 2 * time.Second
	startPatience = 300 * time.Millisecond
	// shelfLife is how long a survey lasts while Git shows no change, since files can change without it.
	shelfLife = 10 * time.Minute
	// maxUnsurveyed is how many of the latest records a hook anchors by itself.
	maxUnsurveyed = 32
)

func (sv *Surveyor) outdated(s store.Survey, c project.Checkout) bool {
	return s.Stamp != c.Stamp || time.Since(time.UnixMilli(s.At)).Abs() > shelfLife
}

// due reports whether a survey may find anything new.
func (sv *Surveyor) due(p project.Project, c project.Checkout) bool {
	s, err := sv.lastSurvey(p, c)
	if c.Root == "" || err != nil {
		return false
	}
	if sv.outdated(s, c) {
		if work, _ := sv.store.DependsOnCheckout(s.ID, p.Names); work {
			return true
		}
	}
	// What cannot be read here fails in the caller's own reads too.
	ids, _ := sv.store.Unsurveyed(s, sv.projects.Scope(p), maxUnsurveyed)
	if seq, _ := sv.store.LastSeq(); len(ids) == maxUnsurveyed || seq-s.Seq > 8*maxUnsurveyed {
		return true
	} else if len(ids) == 0 {
		return false
	}
	records, _ := sv.store.Records(ids...)
	return slices.ContainsFunc(records, func(r store.Record) bool { return isAnchored(subjectOf(r)) })
}

// Note has a survey made and new commits read in the background, if either is due.
func (sv *Surveyor) Note(p project.Project) { sv.handOnIfDue(p, sv.projects.Checkout(p)) }

// handOnIfDue reports whether a survey was among the work.
func (sv *Surveyor) handOnIfDue(p project.Project, c project.Checkout) bool {
	if sv.home.Config.Program == nil {
		return false
	}
	due := sv.due(p, c)
	if due || sv.commitsDue(p, c) {
		sv.handOn(p, c)
	}
	return due
}

// Await is [Surveyor.Note] for the start of a session. If another commit has been checked out, it gives the survey a moment, or
// the start pack would be that of the last.
func (sv *Surveyor) Await(p project.Project) {
	c := sv.projects.Checkout(p)
	if !sv.handOnIfDue(p, c) {
		return
	}
	commits := func(stamp string) string { text, _, _ := strings.Cut(stamp, "\n"); return text }
	for end := time.Now().Add(startPatience); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if s, err := sv.lastSurvey(p, c); err != nil || commits(s.Stamp) == commits(c.Stamp) {
			return
		}
	}
}

func (sv *Surveyor) handOn(p project.Project, c project.Checkout) {
	sv.home.Background("check", "--background="+c.Root, "--project="+p.Name)
}

// Refresh is for a command that is about to read. It waits a moment for a survey that is due. `engrim check` tells what fails.
func (sv *Surveyor) Refresh(p project.Project) {
	if c := sv.projects.Checkout(p); !sv.home.Hurried() && sv.due(p, c) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if sv.Survey(ctx, p, false) != nil && ctx.Err() != nil {
			sv.handOn(p, c)
		}
	}
}

// Survey brings the findings of p's checkout up to date, and lets the records of merged branches hold everywhere.
// Unless it is to be thorough, it trusts those that nothing has outdated.
func (sv *Surveyor) Survey(ctx context.Context, p project.Project, thorough bool) error {
	lock := durable.NewLock(sv.store.Path() + ".survey")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	c := sv.projects.Checkout(p)
	s, err := sv.lastSurvey(p, c)
	if c.Root == "" || err != nil || !thorough && !sv.due(p, c) {
		return err
	}
	again := thorough || sv.outdated(s, c)
	if again {
		if s.Branches, err = sv.followBranches(ctx, p, c, s.Branches); err != nil {
			return err
		}
		s.Stamp, s.At = c.Stamp, time.Now().UnixMilli()
	}
	seq, err1 := sv.store.LastSeq() // first, so that no op that comes meanwhile counts as seen
	earlier, err2 := sv.store.Findings(s.ID, nil, false)
	var ids []int64
	if thorough {
		ids, err = sv.store.IDs(store.Filter{Projects: sv.projects.Scope(p), Suspended: true}, -1)
	} else if ids, err = sv.store.Unsurveyed(s, sv.projects.Scope(p), -1); again {
		ids = slices.AppendSeq(ids, maps.Keys(earlier))
	}
	if err := cmp.Or(err, err1, err2); err != nil {
		return err
	}
	records, subjects, err := sv.subjects(ctx, ids, earlier)
	if err != nil {
		return err
	}
	findings, err := survey.Of(ctx, c.Root, subjects)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if s.ID, err = sv.save(s, c, records, findings, earlier); err != nil {
		return err
	}
	s.Seq = seq
	return sv.store.Write(func(tx *store.Tx) error {
		_, err := tx.SaveSurvey(s)
		return errors.Join(err, dropGone(tx))
	})
}

// subjects returns the active and anchored ones of these records, without their text.
func (sv *Surveyor) subjects(ctx context.Context, ids []int64, earlier map[int64]string) (records []store.Record, subjects []survey.Subject, err error) {
	for batch := range slices.Chunk(ids, home.Batch) {
		found, err := sv.store.Records(batch...)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		for _, r := range found {
			s := subjectOf(r)
			if (r.Status == store.Active || r.ReturnsAt > 0) && isAnchored(s) {
				s.Earlier = readFinding(earlier[r.ID]).Finding
				records, subjects = append(records, store.Record{ID: r.ID, Changed: r.Changed, Project: r.Project, Absent: r.Absent}), append(subjects, s)
			}
		}
	}
	return records, subjects, nil
}

func subjectOf(r store.Record) survey.Subject {
	return survey.Subject{Names: namesIn(r), Globs: r.Paths, Commit: r.Head, Time: time.UnixMicro(r.Date)}
}

// save stores the findings that differ from the earlier ones, and returns the id of their survey. If that is new, it has yet to see any op.
func (sv *Surveyor) save(s store.Survey, c project.Checkout, records []store.Record, findings []survey.Finding, earlier map[int64]string) (id int64, err error) {
	type row struct {
		store.Record
		flagged bool
		finding string
		places  []store.Placing
	}
	var rows []row
	files := tree{c.Root, map[string]string{}}
	for i, f := range findings {
		f = excused(f, records[i])
		if text, places := files.describe(f); text != earlier[records[i].ID] {
			rows = append(rows, row{records[i], f.State != "", text, places})
		}
	}
	for batch := range store.Batches(rows, home.Batch) {
		if err := sv.store.Write(func(tx *store.Tx) (err error) {
			if s.ID == 0 {
				s.Stamp, s.At = c.Stamp, time.Now().UnixMilli()
				s.ID, err = tx.SaveSurvey(s)
			}
			for _, r := range batch {
				err = cmp.Or(err, tx.SaveFinding(s.ID, r.Record, r.flagged, r.finding, r.places))
			}
			return err
		}); err != nil {
			return 0, err
		}
	}
	return s.ID, nil
}

// dropGone forgets the checkouts that have been deleted, as worktrees soon are.
func dropGone(tx *store.Tx) error {
	keys, err := tx.Checkouts()
	for _, key := range keys {
		root, _, _ := strings.Cut(key, "\n")
		if _, missing := os.Stat(root); errors.Is(missing, fs.ErrNotExist) {
			err = cmp.Or(err, tx.DropSurvey(key))
		}
	}
	return err
}

// A Look is what the checkout says of a text that is about to be written.
type Look struct {
	project.Checkout
	// Absent are the names that are gone or have moved already, so that the text is not outdated by that.
	Absent []string
	// Keep stores the rest, once the record has been written.
	Keep func(store.Record)
}

// LookAt surveys a record's text and paths now, so that it reaches its files at once.
func (sv *Surveyor) LookAt(p project.Project, r store.Record) Look {
	c := sv.projects.Checkout(p)
	look := Look{Checkout: c, Keep: func(store.Record) {}}
	if c.Root == "" || sv.home.Hurried() {
		return look
	}
	// As if it had been written before the working tree's changes, to learn what those have taken away.
	if r.Head, r.Date = c.Head, 1; c.Head == "" {
		r.Date = time.Now().UnixMicro()
	}
	subject := subjectOf(r)
	if !isAnchored(subject) {
		return look
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	findings, err := survey.Of(ctx, c.Root, []survey.Subject{subject})
	if err != nil || ctx.Err() != nil {
		look.Keep = func(store.Record) { sv.handOn(p, c) }
		return look
	}
	for _, change := range findings[0].Seen {
		look.Absent = append(look.Absent, change.Name)
	}
	look.Keep = func(r store.Record) {
		if s, err := sv.lastSurvey(p, c); err == nil && !r.Waiting {
			findings[0].Memory.Time = time.UnixMicro(r.Date).UnixMilli()
			_, _ = sv.save(s, c, []store.Record{r}, findings, nil) // or the next survey does
		}
	}
	return look
}
