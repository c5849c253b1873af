// Package service keeps a home's node running: under systemd, launchd or the
// Windows task scheduler where there is one, and otherwise as a detached
// process that [Revive] starts again.
package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"engrim/store/durable"
	"engrim/store/infile"

	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/version"
)

var errDisabled = errors.New("ENGRIM_SERVICE is off, so no node runs in the background; unset it, or use `engrim node run`")

var errNewer = errors.New("a newer engrim has set this home's node up; upgrade this one, or run `engrim node uninstall` first")

// Disabled reports whether the user has forbidden a node in the background.
func Disabled() bool { return config.EnvOff("ENGRIM_SERVICE") }

const (
	settingsVersion = 1
	settingsFile    = "service.json"
	attemptFile     = "service.attempt"
	// reviveEvery keeps a node that cannot start from costing every hook a process.
	reviveEvery = 10 * time.Second
)

// settings is what a background node starts with, whoever starts it.
type settings struct {
	Version int `json:"version"`
	// Wanted is false after `engrim node stop`.
	Wanted bool              `json:"wanted"`
	Env    map[string]string `json:"env"`
}

// carried lists the variables that a background node keeps from its start.
func carried() []string {
	return []string{"ENGRIM_DB", "ENGRIM_LISTEN", "ENGRIM_DISCOVERY", "ENGRIM_DEVICE", "ENGRIM_EMBED", "ENGRIM_EMBED_MODEL", "ENGRIM_ENCODER", "HF_HOME", "HF_HUB_CACHE",
		// These say where a bucket and its credentials are. The credentials themselves are never saved.
		"AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CA_BUNDLE", "AWS_EC2_METADATA_DISABLED"}
}

func load(home string) (s settings, err error) {
	data, err := infile.ReadSmall(filepath.Join(home, settingsFile))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if s.Version > settingsVersion {
		return settings{}, errNewer
	}
	return s, err
}

func (s settings) save(home string) error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(home, settingsFile), data)
}

// remember saves this process's variables for the background node, on top of
// those saved before. One that is set but empty clears its saved value.
func remember(home, storePath string) error {
	before, err := load(home) // missing or damaged settings are replaced
	if errors.Is(err, errNewer) {
		return err
	}
	s := settings{Version: settingsVersion, Wanted: true, Env: map[string]string{}}
	for _, name := range carried() {
		value, set := os.LookupEnv(name)
		if !set {
			value = before.Env[name]
		}
		if value != "" {
			s.Env[name] = value
		}
	}
	if storePath, err = filepath.Abs(storePath); err != nil {
		return err
	}
	// The default store is not named, so that a copied home uses its own.
	if s.Env["ENGRIM_DB"] = storePath; config.SameFile(config.Config{Home: home}.StorePath(), storePath) {
		delete(s.Env, "ENGRIM_DB")
	}
	return s.save(home)
}

// RestoreEnv gives this process the saved variables. engrimd calls it when it
// starts in the background.
func RestoreEnv(home string) error {
	s, err := load(home)
	if err != nil {
		return fmt.Errorf("cannot read the service's settings: %w; run `engrim node install` again", err)
	}
	for _, name := range carried() {
		if value, ok := s.Env[name]; ok {
			err = errors.Join(err, os.Setenv(name, value))
		} else {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return err
}

// Wanted reports whether a node is meant to be running in the background.
func Wanted(home string) bool {
	s, err := load(home)
	return err == nil && s.Wanted
}

// AtLogin reports whether the system's service manager starts the node.
func AtLogin(home string) bool {
	m := find(home)
	return m != nil && m.installed()
}

// Revive tells the node that an agent is at work, or starts it again if it is meant to run and does not.
// It is made for hooks: it costs one small read and one connect, and never waits.
func Revive(home string) error {
	if control.Stir(home) || Disabled() || !Wanted(home) {
		return nil
	}
	attempt := filepath.Join(home, attemptFile)
	if info, err := os.Stat(attempt); err == nil && time.Since(info.ModTime()).Abs() < reviveEvery {
		return nil
	}
	if err := os.WriteFile(attempt, []byte("\n"), 0o600); err != nil {
		return err
	}
	return control.SpawnService(home)
}

// Start runs the node in the background, unless one of this release runs, and
// returns once it answers.
func Start(ctx context.Context, home, storePath string) error {
	if Disabled() {
		return errDisabled
	}
	if err := remember(home, storePath); err != nil {
		return err
	}
	return start(ctx, home)
}

func start(ctx context.Context, home string) error {
	if running := lasting(home); running != nil && running.Release == version.String() {
		return nil
	} else if running != nil {
		if _, err := end(ctx, home); err != nil {
			return err
		}
	}
	if m := find(home); m != nil && m.installed() && run(m.start) == nil {
		for range 100 {
			if time.Sleep(30 * time.Millisecond); lasting(home) != nil {
				return nil
			}
		}
		// Starting it here either works or shows why it does not.
	}
	return control.StartService(ctx, home)
}

// lasting returns the running node, unless that ends with a command.
func lasting(home string) *control.Node {
	// Whoever goes on to start one hears of a node that does not answer.
	if state, _ := control.View(home); state.Node != nil && !state.Node.Temporary {
		return state.Node
	}
	return nil
}

// Install is [Start], and also has the node start at each login. It returns the
// name of the service manager that will see to that, or "" if there is none
// and it is left to [Revive].
func Install(ctx context.Context, home, storePath string) (manager string, err error) {
	if Disabled() {
		return "", errDisabled
	}
	program, err := control.Executable()
	if err != nil {
		return "", err
	}
	if err := remember(home, storePath); err != nil {
		return "", err
	}
	if m := find(home); m != nil && m.available() {
		program, _ = control.Lasting(program, "engrimd")
		if err := durable.WriteFile(m.file, m.render(program)); err != nil {
			return "", err
		}
		if run(m.enable) == nil {
			manager = m.name
		} else if err := os.Remove(m.file); err != nil {
			return "", err
		}
	}
	return manager, start(ctx, home)
}

// Stop ends the node, however it was started, until the next [Start] or, if it
// is installed, the next login. It reports whether one was running.
func Stop(ctx context.Context, home string) (stopped bool, err error) {
	if s, err := load(home); err == nil {
		s.Wanted = false
		if err := s.save(home); err != nil {
			return false, err
		}
	}
	return end(ctx, home)
}

func end(ctx context.Context, home string) (stopped bool, err error) {
	// No manager restarts a node that exits cleanly. Another may be waiting
	// behind a temporary one, though.
	for {
		c, err := control.Dial(home)
		if errors.Is(err, control.ErrNotRunning) {
			return stopped, nil
		} else if err != nil {
			return stopped, err
		}
		stopped = true
		err = c.Stop(ctx)
		_ = c.Close()
		if err != nil || !c.State.Node.Temporary {
			return stopped, err
		}
		time.Sleep(500 * time.Millisecond)
	}
}

// Uninstall stops the node and undoes [Install]. It leaves the memory alone.
func Uninstall(ctx context.Context, home string) error {
	if _, err := Stop(ctx, home); err != nil {
		return err
	}
	if m := find(home); m != nil && m.installed() {
		// The manager may be out of reach, as over ssh. Without its file the
		// service cannot start anyway.
		_ = run(m.disable)
		if err := os.Remove(m.file); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(filepath.Join(home, settingsFile)), os.RemoveAll(filepath.Join(home, attemptFile)))
}

// A Standing is what [Renew] found.
type Standing int

// The standings.
const (
	Fine       Standing = iota // a node of this release runs, or none has been set up
	Replaced                   // one of another release ran in the background
	Started                    // one was meant to run, and did not
	Stopped                    // by the user
	Foreground                 // one of another release runs, and is not ours to replace
)

// Renew sees to it that the background node, and the service that starts it at login, are of this release.
// With dryRun it only says what it would do.
func Renew(ctx context.Context, home string, dryRun bool) (Standing, error) {
	s, unset := load(home)
	running, managed := lasting(home), s.Wanted && !Disabled()
	other, standing := running != nil && running.Release != version.String(), Fine
	switch {
	case other && managed:
		standing = Replaced
	case other:
		standing = Foreground
	case running == nil && managed:
		standing = Started
	case running == nil && unset == nil && !s.Wanted:
		standing = Stopped
	}
	if dryRun || Disabled() || !managed && !AtLogin(home) {
		return standing, nil
	}
	program, err := control.Executable()
	if err == nil {
		err = repoint(home, program)
	}
	// A node that could not start again is better left running.
	if err == nil && (standing == Replaced || standing == Started) {
		err = start(ctx, home)
	}
	return standing, err
}

// repoint rewrites an installed service that starts another program. Otherwise it keeps what the user has changed in it.
func repoint(home, program string) error {
	m := find(home)
	if m == nil || !m.installed() {
		return nil
	}
	program, _ = control.Lasting(program, "engrimd")
	old, err := infile.ReadSmall(m.file)
	starts := regexp.MustCompile(`[\s"'=>]` + regexp.QuoteMeta(strings.ToValidUTF8(program, ""))) // and not a longer path that ends alike
	if err != nil || bytes.Equal(old, m.render(program)) || starts.Match(old) {
		return err
	}
	if err := durable.WriteFile(m.file, m.render(program)); err != nil {
		return err
	}
	_ = run(m.reload) // a manager that is out of reach, as over ssh, starts nothing now, and reads the file at the next login
	return nil
}
