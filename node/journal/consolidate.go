package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/node/config"
	"engrim/node/internal/consolidate"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/store"
	"engrim/store/decode"
	"engrim/store/durable"
	"engrim/store/infile"
)

// Consolidation says how to distil turns.
type Consolidation struct {
	Settings ConsolidateSettings // which model to ask; if they name none, cues alone count
	DryRun   bool                // write nothing, and leave the turns unread
	Approve  bool                // write records, not proposals
	Share    bool                // with Approve: they go where Add would put them, and are not private
	Again    bool                // read the turns that were read before, too
	Limit    int                 // stop after about this many turns; 0 for no limit
	// Progress is called after each batch.
	Progress func(Consolidated)
}

// Consolidated says what came of distilling.
type Consolidated struct {
	Read     int         `json:"read"`   // turns
	Unread   int         `json:"unread"` // turns kept for next time, since the model's answer to them was unusable
	Findings []Distilled `json:"findings"`
	// Withheld counts the turns that a record which another device forgot may have come from. Again reads them.
	Withheld int `json:"withheld,omitempty"`
}

// Failures of [Journal.Consolidate].
var (
	// ErrBusy refuses a second consolidation of one store.
	ErrBusy = errors.New("another consolidation is running; try again once it has ended")
	// ErrBadAnswer matches a model's answer that is of no use. Another project may fare better.
	ErrBadAnswer = consolidate.ErrAnswer
)

// readMark is how far the turns under one project name have been distilled.
type readMark struct {
	After int64   `json:"after"`           // an event's ID
	Again []int64 `json:"again,omitempty"` // those up to it that are still unread
}

const (
	readPrefix = "consolidate/"
	cueBatch   = 2000
	// maxBadAnswers in a row end a run: that model will not do.
	maxBadAnswers = 3
)

// A distiller is one run over one project.
type distiller struct {
	*Journal
	Consolidation
	model   *consolidate.Model // nil to go by cues alone
	project project.Project
	result  Consolidated
	planned plan
	bad     int // unusable answers in a row
	lastBad error
}

// Consolidate distils the project's unread turns into proposals that cite them.
// Turns count as read only once their findings are stored, and none is ever deleted.
func (jn *Journal) Consolidate(ctx context.Context, p project.Project, c Consolidation) (Consolidated, error) {
	d := &distiller{Journal: jn, Consolidation: c, project: p, result: Consolidated{Findings: []Distilled{}}}
	var err error
	if d.model, err = c.Settings.model(); err != nil {
		return d.result, err
	}
	if !c.DryRun {
		// The system releases the lock of a process that is killed.
		lock := durable.NewLock(jn.store.Path() + ".consolidate")
		if held, err := lock.TryLock(); !held {
			return d.result, cmp.Or(err, ErrBusy)
		}
		defer func() { _ = lock.Close() }()
		defer jn.refreshIfOpen(p) // what becomes a record is no longer unrecorded
	}
	for _, name := range slices.Backward(p.Names) {
		if err := d.readAll(ctx, name); err != nil {
			return d.result, fmt.Errorf("%w; the turns stay unread", err)
		}
	}
	if d.result.Unread > 0 {
		return d.result, fmt.Errorf("%w; %s unread: try another model, or --cues", d.lastBad, english.Plural(d.result.Unread, "turn stays", "turns stay"))
	}
	return d.result, nil
}

func (d *distiller) enough() bool {
	return d.bad >= maxBadAnswers || d.Limit > 0 && d.result.Read+d.result.Unread >= d.Limit
}

// readAll takes new turns first, so that a batch that the model always fails on holds up no others.
func (d *distiller) readAll(ctx context.Context, name string) error {
	var mark readMark
	if text, err := d.Cursor(readPrefix + name); err != nil {
		return err
	} else if !d.Again {
		_ = json.Unmarshal([]byte(text), &mark) // reading from the start is safe
	}
	for retries := len(mark.Again); !d.enough(); {
		size := cueBatch
		if d.model != nil {
			size = 50
		}
		if d.Limit > 0 {
			size = min(size, d.Limit-d.result.Read-d.result.Unread)
		}
		events, err := d.store.EventsAfter(mark.After, store.TurnFilter{Projects: []string{name}}, size)
		retrying := len(events) == 0
		if retrying && retries == 0 || err != nil {
			return err
		}
		if size = min(size, retries); retrying {
			if events, err = d.store.Events(mark.Again[:size]...); err != nil {
				return err
			}
		}
		taken, usable, err := d.readBatch(ctx, events)
		if err != nil {
			return err
		}
		if !retrying {
			mark.After = events[taken-1].ID
		} else {
			if taken < len(events) { // some may have been pruned meanwhile
				size = slices.Index(mark.Again, events[taken].ID)
			}
			mark.Again, retries = mark.Again[size:], retries-size
		}
		if usable {
			d.result.Read, d.bad = d.result.Read+taken, 0
		} else {
			d.result.Unread, d.bad = d.result.Unread+taken, d.bad+1
			for _, e := range events[:taken] {
				mark.Again = append(mark.Again, e.ID)
			}
		}
		if text, _ := json.Marshal(mark); !d.DryRun { // plain data always marshals
			err = d.SetCursor(readPrefix+name, string(text))
		}
		if d.Progress != nil {
			d.Progress(d.result)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// readBatch distils the first of the events, and returns how many it took.
func (d *distiller) readBatch(ctx context.Context, events []store.Event) (taken int, usable bool, err error) {
	if _, err := d.bin.Hush(d.project, events, d.Again); err != nil {
		return 0, false, err
	}
	turns := make([]consolidate.Turn, len(events))
	spoken := false
	for i, e := range events {
		if !e.Outside && (e.Role == "user" || e.Role == "assistant") {
			turns[i] = turnOf(e)
		}
	}
	if d.model != nil {
		turns = turns[:consolidate.Fit(turns)]
		spoken = slices.ContainsFunc(turns, func(t consolidate.Turn) bool { return t.Text != "" })
	}
	for _, e := range events[:len(turns)] {
		if e.Content == "" {
			d.result.Withheld++
		}
	}
	b := batch{distiller: d, events: events, turns: turns, covered: map[int]bool{}}
	if spoken {
		if err := b.askModel(ctx); errors.Is(err, consolidate.ErrAnswer) {
			d.lastBad = err
			return len(turns), false, nil
		} else if err != nil {
			return 0, false, err
		}
	}
	// Cues also catch what the user plainly said and the model passed over.
	found := slices.DeleteFunc(consolidate.Cues(turns), func(c consolidate.Candidate) bool { return b.covered[c.Turns[0]] })
	_, err = b.judge(found, "cues")
	return len(turns), true, err
}

func turnOf(e store.Event) consolidate.Turn {
	at, err := time.Parse(time.RFC3339, e.TS) // in its own zone
	if err != nil {
		at = time.UnixMicro(e.At)
	}
	return consolidate.Turn{User: e.Role == "user", Text: e.Content, Time: time.UnixMicro(e.At).In(at.Location())}
}

// ConsolidateSettings is the section "consolidate" of the user's settings.
type ConsolidateSettings struct {
	API     string `json:"api"`
	URL     string `json:"url"`
	Model   string `json:"model"`
	KeyFile string `json:"key_file"` // holds the API key, unless ENGRIM_MODEL_KEY does
	Every   string `json:"every"`    // how often a running node consolidates; never if empty
}

// ConsolidateSettings reads the settings.
func (jn *Journal) ConsolidateSettings() (s ConsolidateSettings, err error) {
	err = config.Read(jn.cfg.Home, "consolidate", &s)
	return s, err
}

// Check returns what is wrong with the settings, if anything. It does not contact the model.
func (s ConsolidateSettings) Check() error {
	_, err := s.model()
	_, invalid := s.interval()
	return cmp.Or(err, invalid)
}

func (s ConsolidateSettings) namesModel() bool { return s.URL != "" || s.Model != "" || s.API != "" }

// model returns the model that the settings describe, or nil if they name none.
func (s ConsolidateSettings) model() (*consolidate.Model, error) {
	if !s.namesModel() {
		return nil, nil
	}
	m := &consolidate.Model{API: s.API, URL: s.URL, Name: s.Model, Key: os.Getenv("ENGRIM_MODEL_KEY")}
	if m.Key == "" && s.KeyFile != "" {
		key, err := infile.ReadGiven(s.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the model's key: %w", err)
		}
		m.Key = string(key)
	}
	m.Key = strings.TrimSpace(decode.Text([]byte(m.Key)))
	_, _, err := m.Endpoint()
	return m, err
}

// interval returns Every, or 0 for never.
func (s ConsolidateSettings) interval() (time.Duration, error) {
	if s.Every == "" || s.Every == "off" {
		return 0, nil
	}
	every, err := time.ParseDuration(s.Every)
	if err != nil || every < time.Second {
		return 0, invalid.Errorf("%q is no interval for consolidate.every; give one such as 30m or 6h, or off", s.Every)
	}
	return every, nil
}

// LoggedProjects returns the projects that have events.
func (jn *Journal) LoggedProjects() (projects []project.Project, err error) {
	m, err := jn.projects.Naming()
	if err != nil {
		return nil, err
	}
	names, err := jn.store.EventProjects()
	for _, name := range names {
		if !slices.ContainsFunc(projects, func(p project.Project) bool { return slices.Contains(p.Names, name) }) {
			projects = append(projects, m.Project(m.All().Current(name), ""))
		}
	}
	return projects, err
}
