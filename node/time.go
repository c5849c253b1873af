package node

import (
	"cmp"
	"strings"
	"time"

	"engrim/node/internal/when"
	"engrim/store"
)

// A Span is the stretch of time that a phrase names: a whole day for "yesterday", an instant for "2 hours ago".
type Span struct{ First, Last time.Time }

// LastSession is the phrase for the end of the previous conversation.
const LastSession = when.LastSession

// ParseTime reads a date, with or without a time and an offset, or Unix seconds
// or milliseconds. Without an offset it is in now's zone. A date that could be
// read two ways, such as 01/02/2026, is refused.
func ParseTime(text string, now time.Time) (time.Time, error) { return when.Parse(text, now) }

// ParseWhen reads a time in the past as people say it, in the user's zone: whatever [ParsePast]
// reads, and [LastSession]. session names the conversation that asks, if one does.
func (n *Node) ParseWhen(p Project, text, session string) (Span, error) {
	if when.IsLastSession(text) {
		end, err := n.lastSessionEnd(p, session)
		return Span{First: end, Last: end}, err
	}
	return ParsePast(text, n.now())
}

// ParsePast reads what [ParseTime] does, and phrases such as "yesterday", "monday 9am", "3 days ago" and "March 4".
func ParsePast(text string, now time.Time) (Span, error) {
	if s, ok := when.Past(text, now); ok {
		return Span(s), nil
	}
	return parseSpan(text, now, `yesterday, monday, "3 days ago", "last week"`)
}

// ParseExpiry reads when a record stops being true. A day means its end, and "never" gives the zero time.
func ParseExpiry(text string, now time.Time) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" || strings.EqualFold(text, "never") {
		return time.Time{}, nil
	}
	if s, ok := when.Future(text, now); ok {
		return s.Last, nil
	}
	s, err := parseSpan(text, now, `tomorrow, friday, 30d, "in 2 weeks"`)
	return s.Last, err
}

// parseSpan reads a date as its whole day, and a time as its whole second.
func parseSpan(text string, now time.Time, examples string) (Span, error) {
	t, err := ParseTime(text, now)
	switch {
	case err != nil:
		return Span{}, refuse("cannot read %q as a time; try %s, or a date with the year first, as in 2026-03-04", text, examples)
	case !strings.Contains(text, ":") && t.Equal(when.Day(t).First):
		return Span(when.Day(t)), nil
	case t.Nanosecond() == 0:
		return Span{First: t, Last: t.Add(time.Second - time.Microsecond)}, nil
	}
	return Span{First: t, Last: t}, nil
}

// pause is the silence after which work counts as a new session, where no host says so.
const pause = time.Hour

// lastTurnBefore returns the last turn of the conversation before the one that is going on, and
// the first of the one that is going on. Either is zero if there is none.
func (n *Node) lastTurnBefore(p Project, session string) (last, first store.Turn, err error) {
	marks, err := n.store.TurnMarks(p.Names, 2000)
	at := n.now().UnixMicro()
	for i, t := range marks {
		if session == "" && i == 0 {
			session = t.Session // taken for the current one, unless it has gone quiet
		}
		if t.Session != session || at-t.At > pause.Microseconds() {
			return t, first, err
		}
		first, at = t, t.At
	}
	return store.Turn{}, first, err
}

func (n *Node) lastSessionEnd(p Project, session string) (time.Time, error) {
	last, first, err := n.lastTurnBefore(p, session)
	if t := cmp.Or(last.At, first.At); t != 0 || err != nil {
		return time.UnixMicro(t).In(n.now().Location()), err
	}
	// Without a transcript, it is the latest pause in what was written on this machine.
	written, err := n.store.WrittenHere(p.Names, 2000)
	at := n.now().UnixMilli()
	for _, t := range written {
		if at-t > pause.Milliseconds() {
			return time.UnixMilli(t + 1).In(n.now().Location()), err
		}
		at = t
	}
	return time.Unix(0, 0).In(n.now().Location()), err
}
