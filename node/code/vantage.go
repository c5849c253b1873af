package code

import (
	"maps"
	"slices"

	"engrim/node/project"
	"engrim/store"
	"engrim/store/glob"
)

// A Vantage is memory as one checkout sees it. It starts no process and writes nothing.
type Vantage struct {
	project.Checkout
	sv       *Surveyor
	p        project.Project
	survey   store.Survey
	branches branches
	replaced map[int64]int64
}

// From returns the vantage of p's checkout. Without one, that is the trunk's.
func (sv *Surveyor) From(p project.Project) (v *Vantage, err error) {
	v = &Vantage{Checkout: sv.projects.Checkout(p), sv: sv, p: p}
	if v.survey, err = sv.lastSurvey(p, v.Checkout); err != nil {
		return nil, err
	}
	if b := readBranches(v.survey.Branches); b.On == v.Desk {
		v.branches = b
	}
	if v.Branch != "" || v.branches.Names != nil {
		v.replaced, err = v.replacedBy(append(v.branches.Names, v.Branch))
	}
	return v, err
}

// Hides reports whether a record of this branch has replaced the one with this id.
func (v *Vantage) Hides(id int64) bool { return v.replaced[id] != 0 }

// Hidden counts those.
func (v *Vantage) Hidden() int { return len(v.replaced) }

// Holding returns what holds here in r's place, which is r unless that is hidden.
func (v *Vantage) Holding(r store.Record) (store.Record, error) {
	id := r.ID
	for hops := 0; v.replaced[id] != 0 && hops < 20; hops++ {
		id = v.replaced[id]
	}
	if id == r.ID {
		return r, nil
	}
	found, err := v.sv.store.Records(id)
	return append(found, r)[0], err
}

// Resumes reports whether a resume pointer is this branch's, and has work left to resume.
func (v *Vantage) Resumes(r store.Record) bool {
	return r.LeftAt(v.Desk) && (r.Head == "" || v.holds(r))
}

// Label sets what the checkout says of each record.
func (v *Vantage) Label(records []store.Record) error { return v.label(records, "") }

// label leaves unsaid that a symbol has moved to the file in hand.
func (v *Vantage) label(records []store.Record, inHand string) error {
	findings, err := v.findings(records)
	for i, r := range records {
		f := readFinding(findings[r.ID])
		here := verdict(f.State, slices.DeleteFunc(slices.Clone(f.Seen), func(c Change) bool { return c.Kind == "symbol" && c.State == Moved && c.To == inHand }))
		// Until the survey has caught up with a checkout or a pull, this much is sure.
		if len(f.Files) > 0 && f.State == "" && v.survey.Stamp != v.Stamp && r.Project != store.Global && !slices.ContainsFunc(f.Files, tree{root: v.Root}.has) {
			here.Note = "`" + f.Files[0] + "` is not in this checkout now"
		}
		if r.Status != store.Active || r.Type == store.Rejected || !v.holds(r) { // none of these says what the code is like here
			here = store.Local{}
		} else if v.Hides(r.ID) {
			here = store.Local{Note: "on this branch, another record has replaced it"}
		}
		if here.Elsewhere = !v.holds(r); v.Dir != "" && (len(r.Paths) > 0 || r.IsRule()) {
			here.Outside = glob.Disjoint(f.follow(r.Paths), []string{v.Dir})
		} else if v.Dir != "" {
			here.Outside = !slices.Contains(f.Parts, ".") && glob.Disjoint(f.Parts, []string{v.Dir})
		}
		records[i].Here = here
	}
	return err
}

func (v *Vantage) findings(records []store.Record) (map[int64]string, error) {
	if v.survey.ID == 0 || len(records) == 0 {
		return nil, nil
	}
	ids := make([]int64, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	return v.sv.store.Findings(v.survey.ID, ids, v.survey.Stamp == v.Stamp && v.Dir == "") // the others say nothing then
}

// Seen returns, for each record, what has become of the code that it names.
func (v *Vantage) Seen(records ...store.Record) ([][]Change, error) {
	findings, err := v.findings(records)
	seen := make([][]Change, len(records))
	for i, r := range records {
		seen[i] = readFinding(findings[r.ID]).Seen
	}
	return seen, err
}

// Files returns some of the files and folders in which the last survey has found what a record names.
func (v *Vantage) Files(r store.Record) ([]string, error) {
	findings, err := v.sv.store.Findings(v.survey.ID, []int64{r.ID}, false)
	return readFinding(findings[r.ID]).Files, err
}

// Flagged returns the active records whose code has changed, labelled and newest first.
func (v *Vantage) Flagged() (flagged []store.Record, err error) {
	findings, err := v.sv.store.Findings(v.survey.ID, nil, true)
	if ids := slices.Sorted(maps.Keys(findings)); err == nil {
		slices.Reverse(ids)
		flagged, err = v.sv.store.Records(ids...)
	}
	if err == nil {
		err = v.Label(flagged)
	}
	return slices.DeleteFunc(flagged, func(r store.Record) bool { return r.Here.State == "" || v.Hides(r.ID) }), err
}
