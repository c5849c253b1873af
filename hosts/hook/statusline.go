package hook

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"engrim/hosts/internal/adapter"
	"engrim/node"
	"engrim/node/note"
	"engrim/node/spoken"
)

// inPlay holds how many records the latest prompt with any brought up.
func (d *Driver) inPlay(p node.Project) note.File {
	return note.In(d.notes(), "in play", d.Config.StorePath(), p.Name)
}

// StatusLine returns the one line that hosts show below the prompt. Like
// [Driver.Run], it can't fail.
func (d *Driver) StatusLine(project string, stdin io.Reader) (line string) {
	r := &run{Request: Request{Project: project}, kind: "statusline", driver: d}
	o := r.within(promptLimit, func(r *run) (adapter.Outcome, error) {
		payload, err := adapter.ReadPayload(stdin)
		if !errors.Is(err, adapter.ErrNoInput) { // a shell's prompt or a script gives none
			r.fail(err)
		}
		r.event = adapter.Call{Payload: payload, Dir: "."}.Event()
		parts, err := r.status()
		return adapter.Outcome{Context: strings.Join(parts, " · ")}, err
	})
	if o.Failed {
		return spoken.Title + "needs `engrim doctor`"
	}
	return spoken.Title + o.Context
}

func (r *run) status() (parts []string, err error) {
	if err := r.open(); err != nil {
		return nil, err
	}
	s, err := r.node.Journal.Summary(r.place, r.event.Session)
	switch {
	case s.Active > 0:
		parts = append(parts, fmt.Sprintf("%d curated", s.Active))
	case s.HasTurns:
		parts = append(parts, "capturing")
	default:
		return []string{"ready"}, err
	}
	if s.Logged > 0 {
		parts = append(parts, fmt.Sprintf("+%d logged", s.Logged))
	}
	if n := r.driver.inPlay(r.place); n.NewerThan(10*time.Minute) && n.Get() != "" {
		parts = append(parts, n.Get()+" in play")
	}
	if s.Uncaptured > 0 {
		parts = append(parts, fmt.Sprintf("✎ %d to capture", s.Uncaptured))
	} else if s.HasTurns {
		parts = append(parts, "✓ clear-safe")
	}
	return parts, err
}
