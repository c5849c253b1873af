package bootstrap

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"engrim/hosts"
	"engrim/hosts/wiring"
	"engrim/node"
	"engrim/node/config"
)

// Section is the part of the settings that holds [Settings].
const Section = "bootstrap"

// Settings says what a running node follows: what the user last imported.
type Settings struct {
	Follow bool     `json:"follow"`
	Agents []string `json:"agents,omitempty"`  // all if empty
	Only   string   `json:"project,omitempty"` // all if empty
	// Env holds the variables that moved a host's files, since a service does not inherit them.
	Env map[string]string `json:"env,omitempty"`
}

// Remember fills in Env with what the hosts ask env for.
func (s *Settings) Remember(all []hosts.Host, env wiring.Env) {
	getenv := env.Getenv
	s.Env = map[string]string{}
	env.Getenv = func(name string) string {
		if value := getenv(name); value != "" {
			s.Env[name] = value
		}
		return s.Env[name]
	}
	for _, h := range all {
		if archivist, ok := h.(hosts.Archivist); ok {
			archivist.Archives(env)
		}
	}
}

// Importer returns the importer that the settings describe.
func (s Settings) Importer(n *node.Node, all []hosts.Host) *Importer {
	return &Importer{
		Node: n, Only: s.Only,
		Env: wiring.Env{Home: n.Config().UserHome, OS: runtime.GOOS, Getenv: func(name string) string { return s.Env[name] }},
		Hosts: slices.DeleteFunc(slices.Clone(all), func(h hosts.Host) bool {
			return len(s.Agents) > 0 && !slices.Contains(s.Agents, h.Info().Name)
		}),
	}
}

// The pause between two looks grows with what a look costs, so that however
// long the history is, an idle node spends a thousandth or two of its time on it.
const (
	shortestPause = 5 * time.Second
	longestPause  = 15 * time.Minute
	pausePerLook  = 600
)

// Follower returns a job for a running node. Each call imports what is new, if
// the settings ask for that, and says when to call again.
func Follower(all []hosts.Host) func(context.Context, *node.Node) (time.Duration, error) {
	var (
		last   Settings
		im     *Importer
		looked time.Duration // how long the last look took that found nothing
	)
	return func(ctx context.Context, n *node.Node) (time.Duration, error) {
		var s Settings
		if err := config.Read(n.Config().Home, Section, &s); err != nil || !s.Follow {
			im = nil
			return shortestPause, err
		}
		if im == nil || !reflect.DeepEqual(s, last) {
			im, last = s.Importer(n, all), s
		}
		start := time.Now()
		report, err := im.Run(ctx)
		// The first look also reads the stamps, and one may be slowed by other work.
		if took := time.Since(start); report.Added() == 0 {
			looked = min(took, 2*looked+shortestPause/pausePerLook)
		}
		if err == nil && len(report.Problems) > 0 {
			err = errors.New("cannot follow " + strings.Join(report.Problems[:min(len(report.Problems), 3)], "; "))
		}
		return min(max(looked*pausePerLook, shortestPause), longestPause), err
	}
}
