package hook

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/moment"
	"engrim/node/brief"
	"engrim/node/note"
	"engrim/node/service"
	"engrim/node/spoken"
)

// An event is what engrim does at one kind of moment.
type event struct {
	kind   moment.Kind
	alias  string // another value of --event
	limit  time.Duration
	bare   bool // it is answered even without a payload
	answer func(*run) (adapter.Outcome, error)
}

// events is the one table of them. A host has one by listing its kind among its hooks.
var events = []event{
	{kind: moment.Start, alias: "boot", limit: otherLimit, bare: true, answer: (*run).start},
	{kind: moment.Prompt, limit: promptLimit, bare: true, answer: (*run).prompt},
	{kind: moment.Compact, limit: otherLimit, answer: (*run).compact},
	{kind: moment.Stop, limit: otherLimit, answer: (*run).stop},
	{kind: moment.File, limit: fileLimit, answer: (*run).file},
	{kind: moment.Subagent, limit: promptLimit, answer: (*run).subagent},
}

// The events that have commands of their own.
const (
	Start  = string(moment.Start)
	Prompt = string(moment.Prompt)
	Stop   = string(moment.Stop)
)

// Events returns the names of the events.
func Events() (names []string) {
	for _, e := range events {
		names = append(names, string(e.kind))
	}
	return names
}

// eventCalled returns the event with that name or alias, or one to ignore.
func eventCalled(name string) event {
	for _, e := range events {
		if name == string(e.kind) || name == e.alias && name != "" {
			return e
		}
	}
	return event{kind: moment.Ignore}
}

// begin opens the store. The event's turns go to a file first, so that they outlive whatever happens next.
func (r *run) begin() (*job, error) {
	r.noteSeen()
	own, err := r.enqueue()
	r.fail(err)
	r.fail(service.Revive(r.driver.Config.Home))
	return own, r.open()
}

// start catches up on earlier sessions, and gives the pack.
func (r *run) start() (o adapter.Outcome, err error) {
	deferred := r.event.Deferred && r.owePack(!r.event.Resumed)
	r.fail(note.Sweep(r.driver.notes()))
	if _, err := r.begin(); err != nil {
		return o, err
	}
	r.fetch()
	if !r.NoCatchUp {
		r.fail(r.noticing(true, "", r.catchUp))
		r.node.NoteBacklog()
	}
	switch {
	case deferred:
	case r.event.Recurs:
		o.Context, err = r.tell(brief.IfNone)
	case r.event.Resumed:
		o.Context, err = r.tell(brief.IfChanged)
	default:
		o.Context, err = r.tell(brief.Afresh)
	}
	return o, err
}

// prompt gives the records that bear on the prompt, unless that is the gate's own notice.
func (r *run) prompt() (o adapter.Outcome, err error) {
	if strings.Contains(r.event.Prompt, spoken.GateNotice) {
		return o, nil
	}
	r.Ask.Prompt = r.event.Prompt
	r.Ask = r.Ask.Ahead(r.driver.Config)
	if _, err = r.begin(); err == nil {
		o.Context, err = r.tell(brief.IfOwed)
	}
	return o, err
}

// compact has the next prompt bring the pack.
func (r *run) compact() (adapter.Outcome, error) {
	r.owePack(true)
	return adapter.Outcome{}, r.note("announced").Set("1")
}

// stop logs what was said, proposes what lasts of it if the conversation is over, and then applies the gate.
func (r *run) stop() (o adapter.Outcome, err error) {
	r.sweepBriefs()
	own, err := r.begin()
	if err == nil {
		r.node.Code.Note(r.place)
		r.node.HandIn()
		r.node.NoteBacklog()
		err = r.noticing(!r.event.GoesOn, r.event.Session, func() (err error) { o.Logged, err = r.capture(own); return err })
	}
	if err == nil {
		r.fail(r.handOver())
		if r.event.Notes != nil && r.event.Subagent == "" {
			r.followNotes()
		}
	}
	if err == nil && r.Strict && !r.event.NoGate {
		o.Block, err = r.gate()
	}
	return o, err
}

// file gives the records of the files in hand. It comes with most tool calls, so it only reads, and only if there is a file.
func (r *run) file() (o adapter.Outcome, err error) {
	if r.event.Brief != "" {
		return o, r.keepBrief()
	}
	if len(r.event.Files) == 0 {
		return o, nil
	}
	r.Ask.Files, r.Ask.Budget, r.event.Budget = r.event.Files, 0, 0
	if err = r.open(); err == nil {
		r.followIntoWorktree()
		o.Context, err = r.tell(brief.IfOwed)
	}
	return o, err
}

// followIntoWorktree moves the run to another checkout of its project, if the agent has gone there for the file.
func (r *run) followIntoWorktree() {
	e := r.event
	if e.Cwd == "" || e.Cwd == e.Dir {
		return
	}
	if rel, err := filepath.Rel(e.Cwd, e.Files[0]); err != nil || !filepath.IsLocal(rel) {
		return
	}
	if there, err := r.node.Project(r.project(), e.Cwd); err == nil && there.Name == r.place.Name {
		r.place = there
	}
}

// subagent gives a subagent the rules, and the records that bear on its brief.
func (r *run) subagent() (o adapter.Outcome, err error) {
	r.Ask.Subagent, r.Ask.Prompt = true, cmp.Or(r.event.Prompt, r.takeBrief())
	r.Ask = r.Ask.Ahead(r.driver.Config)
	if err = r.open(); err == nil {
		o.Context, err = r.tell(brief.Afresh)
	}
	return o, err
}

// ask returns what the event asks of memory, if it is to bring the pack at that time.
func (r *run) ask(when brief.When) brief.Ask {
	ask, e := r.Ask, r.event
	ask.Budget, ask.MaxBytes = cmp.Or(max(e.Budget, 0), ask.Budget), brief.HostBytes
	ask.Hook, ask.To = true, r.host.Name
	if e.Notes != nil && e.Subagent == "" && !ask.Subagent {
		ask.Loaded = brief.Loaded{Text: e.Notes.Loaded, Linked: e.Notes.Linked}
	}
	switch {
	case e.Subagent != "": // a conversation of its own
		ask.Subagent, ask.Session, ask.When = true, e.Session+"/"+e.Subagent, when
	case ask.Subagent: // one without an id must not pass for its parent
	case e.Forgets:
		ask.Place = r.host.Name + " " + e.Dir
	default:
		ask.Session, ask.Place, ask.When = e.Session, r.host.Name+" "+e.Dir, when
	}
	return ask
}

// owePack has the session's next prompt bring the pack, and reports whether that could be noted.
func (r *run) owePack(emptied bool) bool {
	return brief.Owe(r.driver.Config.Home, r.ask(brief.IfOwed), emptied)
}

// tell returns the text for the agent.
func (r *run) tell(when brief.When) (string, error) {
	if r.driver.Config.Token != "" && r.node.Unfetched() {
		r.owePack(when == brief.Afresh)
		return "", nil
	}
	told, err := r.node.Brief.Tell(r.place, r.ask(when))
	if told.Start.Blank && r.driver.Config.Token != "" && r.node.BadToken() != nil {
		return "", err // the team may well have a memory
	}
	if count := len(told.Prompt.Records); count > 0 {
		r.fail(r.driver.inPlay(r.place).Set(strconv.Itoa(count)))
	}
	return told.Text, err
}
