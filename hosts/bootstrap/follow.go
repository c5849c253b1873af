package bootstrap

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	"engrim/node"
	"engrim/node/config"
)

// section is the part of the settings that holds [settings].
const section = "bootstrap"

// settings says what a running node follows: what the user last imported.
type settings struct {
	Follow bool     `json:"follow"`
	Agents []string `json:"agents,omitempty"`  // all if empty
	Only   string   `json:"project,omitempty"` // all if empty
	// Env holds the variables that moved a host's files, since a service does not inherit them.
	Env map[string]string `json:"env,omitempty"`
}

// Follow imports at once what a [Follower] would. It reports false, and does nothing, unless the settings ask for that.
func Follow(ctx context.Context, n *node.Node, progress func(Report)) (_ Report, asked bool, err error) {
	var s settings
	if err := config.Read(n.Config().Home, section, &s); err != nil || !s.Follow {
		return Report{}, false, err
	}
	im := s.importer(n)
	im.awaited, im.progress = true, progress
	report, err := im.run(ctx)
	return report, true, err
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
func Follower() func(context.Context, *node.Node) (time.Duration, error) {
	var (
		im     *importer
		looked time.Duration // how long the last look took that found nothing
	)
	return func(ctx context.Context, n *node.Node) (time.Duration, error) {
		var s settings
		if err := config.Read(n.Config().Home, section, &s); err != nil || !s.Follow {
			im = nil
			return shortestPause, err
		}
		if im == nil || !reflect.DeepEqual(s, im.settings) {
			im = s.importer(n)
		}
		start := time.Now()
		report, err := im.run(ctx)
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
