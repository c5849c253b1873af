package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"engrim/store/decode"
	"engrim/store/infile"
)

// Config says where a node keeps its files and how it behaves.
type Config struct {
	Home     string // keys, models and the default store
	DB       string // the store; memory.db in Home if empty
	UserHome string // the user's home folder, which project paths are relative to
	User     string // the author's name outside teams
	Project  string // a project that overrides the folder's
	NoGlobal bool   // reads leave out the global layer
	Token    string // gives a job a team's memory
	// Syncs says that the caller syncs by itself, so that opening need not fetch what Token gives.
	Syncs bool

	// Wait bounds how long a write waits for other writers; zero means [store.DefaultWait].
	Wait time.Duration
	// Notify, if set, is told of one-off work that takes a while.
	Notify func(message string)
	// LateReview leaves it to the caller of [journal.Journal.Log] to call [journal.Journal.RefreshReview], which costs far more.
	LateReview bool
	// Getenv supplies ENGRIM_EMBED, ENGRIM_EMBED_MODEL, ENGRIM_ENCODER and the Hugging Face variables; nil turns embeddings off.
	Getenv func(string) string
	// Program, if set, finds engrim, which is then started for the encoder's backlog.
	Program func() (string, error)
	// Now replaces the wall clock.
	Now func() time.Time
}

// ServerVariables are those that an MCP server needs, to work on the store as the hooks do. The token is apart, since it is a secret.
var ServerVariables = strings.Fields(`ENGRIM_HOME ENGRIM_DB ENGRIM_PROJECT CLAUDE_PROJECT_TAG ENGRIM_NO_GLOBAL
	ENGRIM_EMBED ENGRIM_EMBED_MODEL ENGRIM_ENCODER ENGRIM_SERVICE ENGRIM_LISTEN ENGRIM_DISCOVERY`)

// FromEnv reads the ENGRIM_ variables.
func FromEnv() (Config, error) {
	home, err := os.UserHomeDir()
	cfg := Config{
		Home:     os.Getenv("ENGRIM_HOME"),
		DB:       os.Getenv("ENGRIM_DB"),
		UserHome: home,
		User:     cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME")),
		Project:  cmp.Or(os.Getenv("ENGRIM_PROJECT"), os.Getenv("CLAUDE_PROJECT_TAG")),
		NoGlobal: EnvTrue("ENGRIM_NO_GLOBAL"),
		Token:    strings.TrimSpace(os.Getenv("ENGRIM_TOKEN")),
		Getenv:   os.Getenv,
	}
	if cfg.Home == "" && err != nil {
		return cfg, fmt.Errorf("%w; set HOME or ENGRIM_HOME", err)
	}
	// A host's configuration file can set these with no shell to expand the tilde.
	for _, path := range []*string{&cfg.Home, &cfg.DB} {
		if rest, ok := strings.CutPrefix(*path, "~/"); ok && home != "" {
			*path = filepath.Join(home, rest)
		}
	}
	cfg.Home, err = filepath.Abs(cmp.Or(cfg.Home, filepath.Join(home, ".engrim")))
	if err != nil {
		return cfg, err
	}
	return cfg.FollowMove()
}

// ParseSwitch reads on, true, yes and 1, or their opposites, in any case.
func ParseSwitch(text string) (on bool, err error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "on", "true", "yes", "1":
		return true, nil
	case "off", "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither on nor off", text)
}

// EnvTrue reports whether a variable turns on what is off by default.
func EnvTrue(name string) bool {
	on, _ := ParseSwitch(os.Getenv(name))
	return on
}

// EnvOff reports whether a variable turns off what is on by default.
func EnvOff(name string) bool {
	on, err := ParseSwitch(os.Getenv(name))
	return err == nil && !on
}

// StorePath returns the database file that c names.
func (c Config) StorePath() string { return cmp.Or(c.DB, filepath.Join(c.Home, "memory.db")) }

// MovedFile is all that stays of a home that was moved. Its first line is the new path, so
// that hooks, services and variables that name the old one keep working. Further lines are passed over.
const MovedFile = "moved-to"

// FollowMove returns c with the home that its own has been moved to, if any.
func (c Config) FollowMove() (Config, error) {
	for range 8 {
		target, err := infile.ReadSmall(filepath.Join(c.Home, MovedFile))
		if errors.Is(err, infile.ErrIrregular) {
			return c, err
		}
		next, _, _ := strings.Cut(strings.TrimSpace(decode.Text(target)), "\n")
		if next = strings.TrimSpace(next); next == "" {
			return c, nil
		}
		// Starting an empty home in its place would look like lost memory.
		if _, err := os.Stat(next); err != nil {
			return c, fmt.Errorf("the engrim home was moved to %s, which is not there; mount it, or correct %s", next, filepath.Join(c.Home, MovedFile))
		}
		if rel, inside := Relative(c.Home, c.DB); inside && c.DB != "" {
			c.DB = filepath.Join(next, rel)
		}
		c.Home = next
	}
	return c, fmt.Errorf("%s leads in a circle; correct it", filepath.Join(c.Home, MovedFile))
}
