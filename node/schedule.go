package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"engrim/node/config"
	"engrim/node/internal/consolidate"
	"engrim/store"
)

// ConsolidateSettings is the section "consolidate" of the user's settings.
type ConsolidateSettings struct {
	API     string `json:"api"`
	URL     string `json:"url"`
	Model   string `json:"model"`
	KeyFile string `json:"key_file"` // holds the API key, unless ENGRIM_MODEL_KEY does
	Every   string `json:"every"`    // how often a running node consolidates; never if empty
}

// ConsolidateSettings reads the settings.
func (n *Node) ConsolidateSettings() (s ConsolidateSettings, err error) {
	err = config.Read(n.cfg.Home, "consolidate", &s)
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
		key, err := os.ReadFile(s.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the model's key: %w", err)
		}
		m.Key = string(key)
	}
	m.Key = strings.Trim(m.Key, "\ufeff \t\r\n")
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
		return 0, refuse("%q is no interval for consolidate.every; give one such as 30m or 6h, or off", s.Every)
	}
	return every, nil
}

// LoggedProjects returns the projects that have events.
func (n *Node) LoggedProjects() (projects []Project, err error) {
	m, err := n.naming()
	if err != nil {
		return nil, err
	}
	names, err := n.store.EventProjects()
	for _, name := range names {
		if !slices.ContainsFunc(projects, func(p Project) bool { return slices.Contains(p.Names, name) }) {
			projects = append(projects, m.project(name, ""))
		}
	}
	return projects, err
}

// A Job is something that a running node does again and again. Each call says how long to wait before the next.
type Job func(context.Context, *Node) (time.Duration, error)

// settingsPause is how soon a job notices that its settings have changed.
const settingsPause = 10 * time.Second

// Retention is the job that applies [Node.ExpireEvents].
func Retention(_ context.Context, n *Node) (time.Duration, error) {
	_, err := n.ExpireEvents()
	return 10 * time.Minute, err
}

// Consolidator returns the job that consolidates every project as often as the settings say. It only proposes.
func Consolidator() Job {
	const lastRun = "consolidated"
	var failure error // of the last run; it stands until the next
	return func(ctx context.Context, n *Node) (time.Duration, error) {
		s, err := n.ConsolidateSettings()
		every, invalid := s.interval()
		if err = cmp.Or(err, invalid); err != nil || every == 0 {
			return settingsPause, err
		}
		text, err := n.store.Local(lastRun)
		if last, _ := time.Parse(time.RFC3339Nano, text); err != nil || n.now().Sub(last).Abs() < every {
			return min(every, settingsPause), cmp.Or(err, failure)
		}
		failure = n.consolidateAll(ctx, s)
		err = n.store.Write(func(tx *store.Tx) error { return tx.SetLocal(lastRun, n.now().Format(time.RFC3339Nano)) })
		return min(every, settingsPause), cmp.Or(failure, err)
	}
}

func (n *Node) consolidateAll(ctx context.Context, s ConsolidateSettings) error {
	if err := s.Check(); err != nil {
		return err
	}
	projects, err := n.LoggedProjects()
	if err != nil {
		return err
	}
	c := Consolidation{Settings: s}
	if s.namesModel() {
		c.Limit = 500 // a long history must not keep a model busy for days on end
	}
	var failure error
	for _, p := range projects {
		_, err := n.Consolidate(ctx, p, c)
		if errors.Is(err, ErrBusy) {
			return nil
		} else if failure = cmp.Or(failure, err); err != nil && !errors.Is(err, ErrBadAnswer) {
			break
		}
	}
	return failure
}
