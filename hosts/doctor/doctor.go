// Package doctor examines a machine's store, hosts and node, and mends what it can. Call [Run].
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize/english"

	"engrim/hosts/hook"
	"engrim/hosts/setup"
	"engrim/node"
	"engrim/node/control"
	"engrim/node/service"
)

// A Report is what was found, and doctor's JSON. The Python engrim fixed most of its keys.
type Report struct {
	Platform map[string]any `json:"platform"`
	Database struct {
		Path        string         `json:"path"`
		Integrity   string         `json:"integrity"`
		JournalMode string         `json:"journal_mode"`
		Active      int            `json:"active_records"`
		Total       int            `json:"total_records"`
		ByType      map[string]int `json:"by_type"`
		Turns       int            `json:"log_turns"`
		Queued      int            `json:"queued_captures"`
		CaptureOff  []string       `json:"capture_off,omitempty"` // the projects whose conversations are not logged
	} `json:"database"`
	Semantic modelReport `json:"semantic"`
	Encoder  modelReport `json:"encoder"`
	Node     struct {
		Wanted  bool `json:"wanted"`
		Running bool `json:"running"`
		Peers   int  `json:"peers"`
	} `json:"node"`
	Environments map[string]map[string]any `json:"environments"`
	Failures     []hook.Failure            `json:"hook_failures"`

	Issues   []string `json:"issues"`
	Warnings []string `json:"warnings"`
	Fixes    []string `json:"fixes"`

	Fine []string `json:"-"` // for people: what was found in order
}

// An Exam says what to examine.
type Exam struct {
	Version string // of this program
	Config  node.Config
	Hosts   *setup.Machine
	Open    func() (*node.Node, error) // gives the same node each time
	Fix     bool
	Confirm func(question string) error // before a fix that destroys something
}

// A visit is an exam under way.
type visit struct {
	Exam
	Report
	hooks *hook.Driver
}

// Run makes the fixes, if asked, and then every check.
func Run(ctx context.Context, e Exam) Report {
	system := strings.ToUpper(runtime.GOOS[:1]) + runtime.GOOS[1:]
	d := &visit{Exam: e, hooks: &hook.Driver{Config: e.Config}, Report: Report{
		Platform:     map[string]any{"system": system, "machine": runtime.GOARCH, "python": nil, "engrim_bin": e.Hosts.Env.Bin, "version": e.Version},
		Environments: map[string]map[string]any{}, Issues: []string{}, Warnings: []string{}, Fixes: []string{},
	}}
	if e.Fix {
		d.repair(ctx)
	}
	job := false
	if n := d.checkStore(); n != nil {
		job = d.checkToken(n)
		d.checkModel(n)
		d.checkSecrets(n)
		d.checkNotes(n)
	}
	d.checkHosts(ctx)
	if !job {
		d.checkNode(e.Config.Home)
	}
	d.checkFailures(e.Config.Home)
	return d.Report
}

func addf(list *[]string, format string, args ...any) {
	*list = append(*list, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " "))
}

// repair mends what it can. What it can't, the checks that follow report.
func (d *visit) repair(ctx context.Context) {
	home := d.Config.Home
	plans, stale := d.Hosts.Repair(), d.Hosts.CopyIsStale()
	_, err := d.Hosts.Apply(plans)
	if err != nil {
		plans = nil
		addf(&d.Issues, "%v", err)
	} else if stale && plans != nil {
		addf(&d.Fixes, "copied this engrim to %s", d.Hosts.Env.Bin)
	}
	for _, plan := range plans {
		for _, c := range plan.Changes {
			if c.Conflict == nil {
				addf(&d.Fixes, "%s: %sd %s", plan.Title, c.Action(), c.Path)
			} else if _, refused := errors.AsType[*fs.PathError](c.Conflict); refused {
				addf(&d.Issues, "cannot write %s: %v; mend that and run `engrim doctor --fix` again", c.Path, c.Conflict)
			}
		}
	}
	n, err := d.Open()
	if err != nil {
		return
	}
	if logged, _ := d.hooks.Flush(n); logged > 0 {
		addf(&d.Fixes, "logged %s", english.Plural(logged, "queued turn", ""))
	}
	before, _ := n.Models() // the check that follows tells what fails here
	done, _ := n.Embed(ctx, node.EmbedOptions{Download: true, Later: true})
	if done.Static > 0 {
		addf(&d.Fixes, "embedded %s", english.Plural(done.Static, "record or turn", "records and turns"))
	}
	if done.NoEncoder == nil && !before.Encoder.Ready {
		addf(&d.Fixes, "installed the encoder")
	}
	if state, err := control.View(home); err == nil && state.Node == nil && service.Wanted(home) && !service.Disabled() {
		if err := control.StartService(ctx, home); err != nil {
			addf(&d.Issues, "cannot start the node: %v", err)
		} else {
			addf(&d.Fixes, "started the node")
		}
	}
}

type modelReport struct {
	Model    string `json:"model"`
	Ready    bool   `json:"ready"`
	Embedded int    `json:"embedded_count"`
	Lacking  int    `json:"lacking_count"`
}
