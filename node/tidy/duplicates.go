package tidy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"engrim/node/inert"
	"engrim/node/internal/likeness"
	"engrim/node/record"
	"engrim/store"
)

// duplicates groups the records that say the same under the one to keep. It also returns the indexes of the spare ones.
func duplicates(records []store.Record, crowd *likeness.Crowd, overlaid map[string]bool) (findings []Finding, _ map[int]bool) {
	// What an edit cannot carry over counts first.
	order, worth := make([]int, len(records)), make([][]int, len(records))
	for i, r := range records {
		order[i], worth[i] = i, []int{
			count(r.Space != store.Personal), count(r.Project == store.Global), count(r.ExpiresAt == 0), count(binds(r)), count(overlaid[r.Supersedes]),
			count(r.Topic != ""), count(len(r.Paths) > 0), crowd.Size(i), len(r.Detail), count(r.Pinned), len(r.Tags) + len(r.Links),
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return slices.Compare(worth[j], worth[i]) })
	kept, spare, dropped := slices.Clone(records), map[int][]store.Record{}, map[int]bool{}
	for _, i := range order {
		for _, j := range crowd.Near(i) {
			if !pairable(records[i], records[j]) || crowd.Judge(max(i, j), min(i, j)) != likeness.Same || overlaid[records[i].Supersedes] {
				continue
			}
			if fuller, ok := absorb(kept[j], records[i], crowd.Size(i) > crowd.Size(j)); ok {
				kept[j], spare[j], dropped[i] = fuller, append(spare[j], records[i]), true
				break
			}
		}
		if !dropped[i] {
			crowd.Join(i)
		}
	}
	for i, r := range records {
		if len(spare[i]) > 0 {
			findings = append(findings, repeated(r, kept[i], spare[i]))
		}
	}
	return findings, dropped
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// binds reports whether r's type makes it a rule.
func binds(r store.Record) bool { return store.Record{Type: r.Type}.IsRule() }

// absorb returns keep with all that spare has besides, or false if archiving spare would still lose something.
// wordier says that spare's summary has more in it.
func absorb(keep, spare store.Record, wordier bool) (store.Record, bool) {
	switch {
	case keep.Type != spare.Type && (!store.Rivals(keep.Type, spare.Type) || binds(spare) && !binds(keep)),
		spare.Space != store.Personal && spare.Space != keep.Space,
		spare.Project == store.Global && keep.Project != store.Global,
		spare.Topic != "" && spare.Topic != keep.Topic,
		keep.ExpiresAt != 0 && (spare.ExpiresAt == 0 || spare.ExpiresAt > keep.ExpiresAt),
		// Archiving an exception would bring back what it suspends.
		spare.ExpiresAt != 0 && (spare.Topic != "" || spare.Supersedes != ""):
		return keep, false
	}
	fuller := keep
	fuller.Pinned = keep.Pinned || spare.Pinned
	fuller.Tags, fuller.Links, fuller.Paths = union(keep.Tags, spare.Tags), union(keep.Links, spare.Links), union(keep.Paths, spare.Paths)
	texts := []string{spare.Detail}
	if wordier {
		texts = []string{spare.Summary, spare.Detail}
	}
	for _, text := range texts {
		if text = strings.TrimSpace(text); !strings.Contains(fuller.Detail, text) {
			fuller.Detail = strings.TrimSpace(fuller.Detail + " " + text)
		}
	}
	c := carried(keep, fuller)
	// What is personal is not to reach a team this way, nor what is one project's to reach all.
	if c != (record.Change{}) && (keep.Space != spare.Space || keep.Project == store.Global && spare.Project != store.Global) {
		return keep, false
	}
	return fuller, (c.Detail == nil || spellable(*c.Detail)) && listable(c.Tags) && listable(c.Links) && listable(c.Paths)
}

func union(have, more []string) []string {
	have = slices.Clip(have)
	for _, item := range more {
		if !slices.Contains(have, item) {
			have = append(have, item)
		}
	}
	return have
}

// spellable reports whether text survives being printed in a command.
func spellable(text string) bool { return len(text) <= maxText && inert.Text(text) == text }

func listable(items *[]string) bool {
	return items == nil || !slices.ContainsFunc(*items, func(item string) bool { return strings.ContainsAny(item, ",[") || !spellable(item) })
}

// carried is the edit that makes fuller of keep.
func carried(keep, fuller store.Record) (c record.Change) {
	if fuller.Pinned != keep.Pinned {
		c.Pin = &fuller.Pinned
	}
	if fuller.Detail != keep.Detail {
		c.Detail = &fuller.Detail
	}
	if len(fuller.Tags) != len(keep.Tags) {
		c.Tags = &fuller.Tags
	}
	if len(fuller.Links) != len(keep.Links) {
		c.Links = &fuller.Links
	}
	if len(fuller.Paths) != len(keep.Paths) {
		c.Paths = &fuller.Paths
	}
	return c
}

func repeated(keep, fuller store.Record, spare []store.Record) Finding {
	slices.SortFunc(spare, func(a, b store.Record) int { return cmp.Compare(a.ID, b.ID) })
	f := Finding{Kind: Duplicate, Cause: Repeats, Records: append([]store.Record{keep}, spare...), Note: "these seem to say the same"}
	remedy := Remedy{Does: fmt.Sprintf("keep #%d alone", keep.ID)}
	if c := carried(keep, fuller); c != (record.Change{}) {
		remedy.Does, remedy.Steps = remedy.Does+", with what it lacks", []Step{edit(keep, c)}
	}
	remedy.Steps = append(remedy.Steps, retire(record.Archived, "Duplicate of "+keep.UID.Short(), spare...))
	if f.Remedies = []Remedy{remedy}; len(spare) == 1 {
		f.Remedies = append(f.Remedies, bothHold(keep, spare[0]))
	}
	return f
}

// bothHold links two records, after which they are left alone. The link is on a personal one, if there is one.
func bothHold(a, b store.Record) Remedy {
	if b.Space == store.Personal {
		a, b = b, a
	}
	return Remedy{"keep both, and do not ask again", []Step{edit(a, record.Change{Relates: &[]string{fmt.Sprint(b.ID)}})}}
}
