package store

import (
	"cmp"
	"math"
	"slices"

	"engrim/store/glob"
)

// ResumeTag marks a record that says where its author's work stopped.
const ResumeTag = "resume-pointer"

// IsPointer reports whether r is a resume pointer, whoever's.
func (r Record) IsPointer() bool { return slices.Contains(r.Tags, ResumeTag) }

// Resumes reports whether r is one of the user's own resume pointers.
func (r Record) Resumes() bool { return r.Author == "" && r.IsPointer() }

// LeftAt reports whether a resume pointer was written at a desk: a branch, or a detached worktree.
// One that was written outside Git is every desk's. [View.Pointer] asks the same in SQL.
func (r Record) LeftAt(desk string) bool { return r.Branch == desk || r.Head == "" }

// Rivals reports whether records of these types replace each other when they share a topic. An
// open loop replaces only a loop, and a topic can have any number of rejected approaches.
func Rivals(a, b string) bool { return a != Rejected && b != Rejected && (a == Loop) == (b == Loop) }

// Contends reports whether the later of r and o would replace the other on a topic. A resume
// pointer has to do with its own author's records alone.
func (r Record) Contends(o Record) bool {
	// Two people can have unrelated branches of one name, which only a checkout can tell.
	return r.Vies(o) && r.Branch == o.Branch && (r.Branch == "" || r.Author == o.Author)
}

// Vies is Contends on a branch that sees both.
func (r Record) Vies(o Record) bool {
	return Rivals(r.Type, o.Type) && (r.Author == o.Author || !r.IsPointer() && !o.IsPointer()) && !glob.Disjoint(r.Paths, o.Paths)
}

// Apart reports whether r and o are about different parts of a project, or hold on different branches.
func (r Record) Apart(o Record) bool { return r.Branch != o.Branch || glob.Disjoint(r.Paths, o.Paths) }

// IsRule reports whether an agent is bound by r.
func (r Record) IsRule() bool { return r.Pinned || r.Type == "feedback" || r.Type == "user" }

// KeepsToBranch reports whether r is of a kind that holds only on its branch until that is merged.
func (r Record) KeepsToBranch() bool {
	return r.Project != Global && (r.IsPointer() || !r.Pinned && (r.Type == "decision" || r.Type == "fact" || r.Type == "state"))
}

// Defers reports whether r, which names old as the record that it replaces, does so only on its branch for now.
func (r Record) Defers(old Record) bool { return r.Branch != "" && r.Branch != old.Branch }

// Overlays reports whether old is a team's and r is out of that team's sight. Then r replaces it
// for the user alone, and nothing may be written to old about that.
func (r Record) Overlays(old Record) bool { return old.Space != Personal && old.Space != r.Space }

func (r Record) approved() bool { return r.Status != Pending && r.Status != Declined }

// byTurn orders a topic's records, the latest first.
func byTurn(a, b Record) int {
	return cmp.Or(cmp.Compare(b.Turn, a.Turn), cmp.Compare(b.Date, a.Date), slices.Compare(a.UID[:], b.UID[:]))
}

// own returns a row as the record's own ops have it.
func (r Record) own() Record {
	if r.Displaced {
		r.Status, r.SupersededBy, r.Until = Active, "", 0
	} else if r.ReturnsAt > 0 {
		r.Status = Superseded
	}
	r.Displaced, r.ReturnsAt = false, 0
	return r
}

// standingAt returns a row with the status that it has at a time, in Unix microseconds.
func (r Record) standingAt(now int64) Record {
	switch {
	case r.Status != Active:
		return r
	case r.ReturnsAt > now:
		r.Status = Superseded
		return r
	case r.ReturnsAt > 0:
		r.Displaced, r.SupersededBy, r.Until = false, "", 0
	}
	if r.ExpiresAt > 0 && r.ExpiresAt <= now {
		r.Status = Expired
	}
	return r
}

const forever = math.MaxInt64

// A claim is what keeps a record out of use. The zero claim keeps nothing out.
type claim struct {
	by    *Record
	until int64 // Unix microseconds, or forever
}

// or returns the claim that lasts longer, or of two equal ones that of the direct successor.
func (c claim) or(o claim) claim {
	if o.until > c.until || o.until == c.until && o.until > 0 && byTurn(*o.by, *c.by) > 0 {
		return o
	}
	return c
}

// A line is the records that can replace each other by their topic.
type line struct {
	project, topic string
	loop           bool
}

// A front is the claims of a line's later records that are alike to [Record.Contends] and [Record.Overlays].
type front struct {
	*Record
	full, overlay claim
}

// A succession works out what replaces what among some records.
type succession struct {
	names  Renames
	byUID  map[string]*Record   // as their own ops have them
	naming map[string][]*Record // by the uid that they supersede
	reigns map[*Record]int64
	fronts map[line][]front
}

// displace works out which of these rows others replace, and until when. The result depends on the
// set alone, so replicas agree without exchanging anything more, in whatever order the records
// came. vacated gives the claim of a forgotten record.
func displace(rows []Record, names Renames, vacated func(Record) claim) {
	s := succession{names, map[string]*Record{}, map[string][]*Record{}, map[*Record]int64{}, map[line][]front{}}
	own := make([]Record, len(rows))
	var order []int
	for i := range rows {
		if own[i] = rows[i].own(); own[i].approved() {
			r := &own[i]
			order, s.byUID[r.UID.String()] = append(order, i), r
			s.naming[r.Supersedes] = append(s.naming[r.Supersedes], r)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return byTurn(own[a], own[b]) })
	for _, i := range order {
		rows[i] = s.standing(own[i], vacated)
		s.advance(&own[i], rows[i].Status == Active)
	}
}

func (s succession) line(r *Record) line {
	return line{s.names.Current(r.Project), r.Topic, r.Type == Loop}
}

// standing returns r's row, given the fronts of all that is later.
func (s succession) standing(r Record, vacated func(Record) claim) Record {
	var c claim
	if next := s.byUID[r.SupersededBy]; r.Status == Superseded && r.ExpiresAt == 0 && next != nil && next.Turn != r.Turn {
		// Naming a record that expires itself corrects it, and a copy made for a team has its original's turn.
		c = claim{next, s.reign(next)}
	} else if r.Status != Active {
		return r
	}
	for _, o := range s.naming[r.UID.String()] {
		if o.Overlays(r) && !o.Defers(r) && (o.Status == Active || o.Status == Superseded && o.SupersededBy != "") {
			c = c.or(claim{o, s.reign(o)})
		}
	}
	for _, f := range s.fronts[s.line(&r)] {
		if f.Contends(r) && f.Overlays(r) {
			c = c.or(f.overlay)
		} else if f.Contends(r) {
			c = c.or(f.full)
		}
	}
	if c.until != forever {
		c = c.or(vacated(r))
	}
	if c.until == 0 {
		return r
	}
	if r.Status == Active {
		r.Displaced, r.Status, r.SupersededBy, r.Until = true, Superseded, c.by.UID.String(), c.by.Date
	}
	if c.until < cmp.Or(r.ExpiresAt, forever) {
		r.Status, r.ReturnsAt = Active, c.until
	}
	return r
}

// advance adds r's claim to its line. One on a team's record lasts only while r stands, since
// that record is still true for the team.
func (s succession) advance(r *Record, stands bool) {
	if r.Topic == "" || r.Type == Rejected {
		return
	}
	key := s.line(r)
	if next := s.byUID[r.SupersededBy]; next != nil && next.Type != Rejected && s.line(next) == key && byTurn(*next, *r) > 0 {
		return // corrected by a record that is dated earlier, so it replaces nothing
	}
	i := slices.IndexFunc(s.fronts[key], func(f front) bool {
		return f.Space == r.Space && f.Author == r.Author && f.IsPointer() == r.IsPointer() && f.Branch == r.Branch && slices.Equal(f.Paths, r.Paths)
	})
	if i < 0 {
		i, s.fronts[key] = len(s.fronts[key]), append(s.fronts[key], front{Record: r})
	}
	f, c := &s.fronts[key][i], claim{r, s.reign(r)}
	if f.full = f.full.or(c); stands {
		f.overlay = f.overlay.or(c)
	}
}

// reign returns until when r keeps what it replaced out of use. A record without an expiry does so
// for good. One with an expiry does until it ends, or hands its claim on to the record that corrected it.
func (s succession) reign(r *Record) int64 {
	switch {
	case r == nil || r.ExpiresAt == 0:
		return forever
	case r.Status == Active:
		return r.ExpiresAt
	case r.Status != Superseded || r.SupersededBy == "":
		return max(1, min(r.ExpiresAt, r.ended()))
	}
	if s.reigns[r] == 0 {
		s.reigns[r] = forever // for records that name each other
		s.reigns[r] = s.reign(s.byUID[r.SupersededBy])
	}
	return s.reigns[r]
}
