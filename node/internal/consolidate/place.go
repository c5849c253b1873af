package consolidate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"engrim/node/internal/prose"
	"engrim/store/search"
	"engrim/store/wordlist"
)

// ErrKnown matches the refusal of a sound candidate that memory has, or has moved past.
var ErrKnown = errors.New("known")

// Known is an error that matches [ErrKnown], and says why.
type Known string

func (k Known) Error() string { return string(k) }

// Is implements [errors.Is].
func (k Known) Is(target error) bool { return target == ErrKnown }

// Place holds a checked candidate against the records that resemble it, and that it names.
// It returns c with the Target that it replaces or closes, or why it adds nothing.
func Place(c Candidate, records []Record) (Candidate, error) {
	if c.Op != Close {
		for _, r := range records {
			// The user may go back to what was once true. An agent is only repeating what it was told.
			revived := !r.Active && !r.Waiting && !r.Declined && c.ByUser && c.Time.After(r.Since)
			if !revived && repeats(c, r) {
				return c, Known("#" + r.ID + " says that already")
			}
		}
	}
	var targets []Record
	for _, r := range records {
		if r.Active && (c.Target == r.ID || c.Target == "" && Overtakes(c, r)) {
			targets = append(targets, r)
		}
	}
	switch {
	case c.Target != "" && targets == nil:
		return c, fmt.Errorf("%.40q is no active record of this project", c.Target)
	case len(targets) != 1 && c.Op == Close:
		return c, Known("it closes no open loop")
	case len(targets) != 1:
		return c, nil
	}
	old := targets[0]
	switch {
	case (c.Op == Close || c.Op == Open) != (old.Type == string(Open)):
		return c, errors.New("only an open loop closes or replaces another")
	case !Overtakes(c, old) && shared(telling(c.Summary+" "+c.Detail), telling(old.Summary)) == 0:
		return c, errors.New("#" + old.ID + " is about something else")
	case c.Time.Before(old.Since):
		return c, Known("#" + old.ID + " is more recent")
	}
	c.Target = old.ID
	return c, nil
}

// The words that frame a statement, and are no part of what it says.
const framing = " decide decided decision chose chosen choose picked agreed settled use uses used using go going went switch switched switching" +
	" called named now actually still need needs let lets ll ve re because done finished remember user users said "

// telling returns the stems that say what text is about.
func telling(text string) (stems []string) {
	text, _, _ = strings.Cut(text, prose.Dated)
	for _, w := range search.Words(text) {
		// One letter or digit can be all that tells two values apart.
		name := len(w.Text) == 1 && !strings.Contains("aisdmt", w.Text)
		if (w.Weight > 0 || name) && !wordlist.Has(framing, w.Text) && !slices.Contains(stems, w.Stem) {
			stems = append(stems, w.Stem)
		}
	}
	return stems
}

func shared(a, b []string) (count int) {
	for _, stem := range a {
		if slices.Contains(b, stem) {
			count++
		}
	}
	return count
}

func within(a, b []string) bool { return len(a) > 0 && shared(a, b) == len(a) }

// repeats needs every telling word, since the one that differs may be the news.
func repeats(c Candidate, r Record) bool {
	if (c.Op == Reject) != (r.Type == string(Reject)) || (c.Op == Open) != (r.Type == string(Open)) {
		return false
	}
	have := telling(r.Summary)
	if c.Op == Reject {
		return within(telling(c.Summary), have)
	}
	claim, _, _ := strings.Cut(c.Summary, " because ")
	kept, _, _ := strings.Cut(r.Summary, " because ")
	return within(telling(claim), telling(kept)) && prose.Agree(kept, claim) && !Overtakes(c, r)
}

// The words with which any rule may be put.
const prescribing = " always never ever don dont must should please every each prefer prefers want wants make sure future forward project repo keep mind note fyi btw "

// Says reports whether a record's text says what a statement does: it has every word of it that matters, or
// its summary has most of them and none of its own. It compiles no pattern, so a prompt can afford it.
func Says(record, statement string) bool {
	subject := func(text string) []string {
		words := slices.DeleteFunc(strings.Fields(text), func(w string) bool {
			return wordlist.Has(prescribing, strings.TrimSuffix(strings.ToLower(strings.Trim(w, ",.:;!")), "'t"))
		})
		return telling(strings.Join(words, " "))
	}
	summary, _, _ := strings.Cut(record, "\n")
	said, kept := subject(statement), subject(summary)
	return (within(said, subject(record)) || within(kept, said) && len(kept)*10 >= len(said)*6) && prose.Agree(record, statement)
}

// Overtakes reports whether c, by its wording, puts an end to what r says.
func Overtakes(c Candidate, r Record) bool {
	switch {
	case c.Op == Close:
		done, open := telling(c.Summary), telling(r.Summary)
		return r.Type == string(Open) && shared(done, open) >= min(2, len(open)) && shared(done, open)*3 >= min(len(done), len(open))*2 && len(open) > 0
	case c.Op == Open || r.Type == string(Open) || r.Type == string(Reject):
		return false
	case c.Op == Reject:
		return parseChoice(r.Summary).is(parseChoice("use " + c.Summary))
	}
	if now, was := parseSetting(c.Summary), parseSetting(r.Summary); now.subject != "" && now.subject == was.subject {
		return (now.relation == was.relation || now.changed && now.relation == "") && !slices.Equal(telling(now.value), telling(was.value))
	}
	now := parseChoice(c.Summary)
	return parseChoice(r.Summary).is(choice{chosen: now.dropped, purpose: now.purpose})
}

// A setting is a statement that gives one thing its one value, such as "our deploy target is Fly".
type setting struct {
	subject, relation, value string
	changed                  bool // it says "now"
}

var settingForm = pattern(`^(?:(?:our|the|my) )?([\pL\pN][\pL\pN' ./-]{1,50}?) (now )?(?:is|are|(runs? on|lives? (?:in|at)|listens? on|deploys? to)) (now )?` +
	`(called |named |hosted (?:on|at|in) |located (?:at|in) )?([^,;]+?)(?:,? (?:now|not .*|instead of .*|because .*))?[.!]?$`)

// parseSetting finds none where a subject could have many values at once: "the API is fast" and "the API is public".
func parseSetting(summary string) setting {
	summary, _, _ = strings.Cut(summary, prose.Dated)
	m := settingForm().FindStringSubmatch(summary)
	if m == nil {
		return setting{}
	}
	s := setting{subject: strings.ToLower(m[1]), value: m[6], changed: m[2]+m[4] != "" || strings.HasSuffix(strings.TrimRight(summary, ".!"), " now")}
	if verb, _, _ := strings.Cut(strings.ToLower(m[3]+m[5]), " "); verb != "" {
		s.relation = strings.NewReplacer("called", "name", "named", "name", "hosted", "host", "located", "place").Replace(strings.TrimSuffix(verb, "s"))
	}
	if len(telling(s.subject)) == 0 || len(strings.Fields(s.subject)) > 4 || len(strings.Fields(s.value)) > 4 {
		return setting{}
	}
	if s.relation == "" && (!singular().MatchString(s.subject) || state().MatchString(s.value) || place().MatchString(s.value)) {
		return setting{}
	}
	return s
}

var (
	// singular matches the subjects that have one value at a time.
	singular = pattern(`\b(target|name|port|branch|region|url|host|hostname|domain|version|bucket|provider|manager|runner|framework|language|database|db|` +
		`time ?zone|editor|shell|address|endpoint|prefix|limit|timeout|deadline|window|owner|lead|codename|linter|formatter|registry|cluster|channel|ci|orm|licen[cs]e|day|date)$`)
	place = pattern(`^(in|on|at|under|behind|for|not|\w+ed|public|private|read-only)( |$)`)
)

// Setting names the one thing that a summary gives a value to, or returns "" if it is no such statement.
func Setting(summary string) string { return parseSetting(summary).topic() }

func (s setting) topic() string {
	if s.subject == "" {
		return ""
	}
	return strings.TrimSpace(s.subject + " " + s.relation)
}

// A choice is a statement that picks a tool or a way, such as "we use NATS instead of Redis for the queue".
type choice struct{ chosen, dropped, purpose []string }

var (
	chosenForm  = pattern(`\b(?:use|uses|using|go(?:ing)? with|went with|chose|picked|adopt(?:ed)?|settled on|(?:deploy|host)(?:s|ed)? (?:on|to)|(?:switch|mov|migrat)\w* (?:.*? )?to) (.+?)(?: (?:for|as|in|on|because|since|instead|rather|over|from|so|and)\b|[,;]|$)`)
	droppedForm = pattern(`\b(?:instead of|rather than|(?:switch|mov|migrat)\w* (?:\S+ ){0,3}?from) (.+?)(?: (?:to|for|as|in|on|because|since|so|and)\b|[,;]|$)`)
	purposeForm = pattern(`\b(?:for|as) (.+?)(?: (?:because|since|instead|rather|so)\b|[,;]|$)`)
)

func parseChoice(summary string) choice {
	summary, _, _ = strings.Cut(summary, " because ")
	part := func(m []string) []string {
		if m == nil {
			return nil
		}
		return telling(m[1])
	}
	if negative().MatchString(summary) {
		return choice{}
	}
	return choice{part(chosenForm().FindStringSubmatch(summary)), part(droppedForm().FindStringSubmatch(summary)), part(purposeForm().FindStringSubmatch(summary))}
}

var negative = pattern(`(\bnot|\bnever|n't|\bstop\w*|\bno longer) (\w+ )?(use|using|go|switch|move|adopt)\b`)

// is reports whether both pick the same thing, and not for different purposes.
func (c choice) is(other choice) bool {
	return within(c.chosen, other.chosen) && within(other.chosen, c.chosen) &&
		(c.purpose == nil || other.purpose == nil || shared(c.purpose, other.purpose) > 0)
}
