package journal

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"engrim/store"

	"engrim/node/config"
	"engrim/node/redact"
)

// A Setting is one key of `engrim config`: SECTION.NAME in the settings file.
type Setting struct {
	Key, About string
	unset      any
	parse      func(text string) (any, error)
}

// syncKey is kept in the store, so that a transaction can read it.
const syncKey = "events.sync"

// Settings lists the settings that say what this machine logs, and how it distils that.
func Settings() []Setting {
	text := func(s string) (any, error) { return s, nil }
	parseSwitch := func(s string) (any, error) { return config.ParseSwitch(s) }
	return []Setting{
		{"events.keep_days", "delete events after this many days; 0 keeps them", 0, func(s string) (any, error) {
			days, err := strconv.ParseUint(s, 10, 31)
			if err != nil {
				return nil, fmt.Errorf("%q is no number of days; give one such as 90, or 0 to keep everything", s)
			}
			return days, nil
		}},
		{"events.tools", "log the agents' tool calls, edits and results", true, parseSwitch},
		{syncKey, "send this machine's events to your other machines", false, parseSwitch},
		{wordsKey, "words that are always masked, with commas between them", nil, func(s string) (any, error) { return redact.ParseList(s) }},
		{"bootstrap.follow", "a running node imports the agents' history as it grows", false, parseSwitch},
		{"consolidate.model", "the model that `engrim consolidate` asks; none if empty", "", text},
		{"consolidate.url", "its address; Ollama on this machine if empty", "", func(s string) (any, error) {
			return s, ConsolidateSettings{URL: s, Model: "any"}.Check()
		}},
		{"consolidate.api", "ollama or openai; by the address if empty", "", func(s string) (any, error) {
			return s, ConsolidateSettings{API: s, Model: "any"}.Check()
		}},
		{"consolidate.key_file", "a file that holds the API key", "", func(s string) (any, error) {
			if s == "" {
				return s, nil
			}
			return filepath.Abs(s)
		}},
		{"consolidate.every", "how often a running node consolidates, such as 6h", "", func(s string) (any, error) {
			return s, ConsolidateSettings{Every: s}.Check()
		}},
	}
}

// Setting returns the value that a setting has now.
func (jn *Journal) Setting(s Setting) (any, error) {
	if s.Key == syncKey {
		return jn.store.SharingEvents()
	}
	if s.Key == wordsKey {
		words, err := redact.ReadList(jn.cfg.Home)
		return append(Words{}, words...), err
	}
	section, name, _ := strings.Cut(s.Key, ".")
	var values map[string]any
	err := config.Read(jn.cfg.Home, section, &values)
	if values[name] == nil {
		return s.unset, err
	}
	if kind := jsonKind(s.unset); jsonKind(values[name]) != kind {
		return nil, fmt.Errorf("%s: %s must be %s; correct it or delete it", config.Path(jn.cfg.Home), s.Key, kind)
	}
	return values[name], err
}

// CheckSettings returns why a setting cannot be read, if one cannot.
func (jn *Journal) CheckSettings() error {
	for _, s := range Settings() {
		if _, err := jn.Setting(s); err != nil {
			return err
		}
	}
	return nil
}

// StraySettings returns the keys of the settings file that have no effect, such as misspelt ones.
func (jn *Journal) StraySettings() []string {
	known := []string{"tools", "bootstrap.agents", "bootstrap.project", "bootstrap.env"} // which their own commands write
	for _, s := range Settings() {
		if s.Key != syncKey && s.Key != wordsKey {
			known = append(known, s.Key)
		}
	}
	return config.Strays(jn.cfg.Home, known)
}

func jsonKind(value any) string {
	switch value.(type) {
	case bool:
		return "true or false"
	case int, float64:
		return "a number"
	case string:
		return "text in quotes"
	}
	return ""
}

// Change gives a setting the value in text, once confirm has allowed whatever that sends or deletes.
func (jn *Journal) Change(s Setting, text string, confirm func(question string) error) error {
	value, err := s.parse(strings.TrimSpace(text))
	if err != nil {
		return err
	}
	if words, ok := value.([]string); ok {
		return jn.setWords(words, confirm)
	}
	if s.Key == syncKey {
		if value == true {
			if err := confirm("This sends the conversations and tool output logged here, past and future, to your own machines, never to a team. Go ahead?"); err != nil {
				return err
			}
		}
		count, err := jn.ShareEvents(value == true)
		if count > 0 {
			jn.home.Notify("%s will go with the next sync", english.Plural(count, "event", ""))
		}
		return err
	}
	if days, ok := value.(uint64); ok && days > 0 && s.Key == "events.keep_days" {
		if old, err := jn.store.CountTurns(store.TurnFilter{AnyKind: true, NoCommits: true, Before: jn.cutoff(int(days))}); err != nil {
			return err
		} else if old > 0 {
			if err := confirm(fmt.Sprintf("That deletes %s now. Go ahead?", english.Plural(old, "event", ""))); err != nil {
				return err
			}
		}
	}
	section, name, _ := strings.Cut(s.Key, ".")
	if err := config.Set(jn.cfg.Home, section, name, value); err != nil {
		return err
	}
	_, err = jn.ExpireEvents()
	return err
}

// ChooseModel lets what is given override the settings. The settings' key goes only to the settings' address.
func (jn *Journal) ChooseModel(given ConsolidateSettings) (ConsolidateSettings, error) {
	s, err := jn.ConsolidateSettings()
	if err != nil {
		return s, err
	}
	if given.URL != "" && given.URL != s.URL {
		s.API, s.KeyFile = "", ""
	}
	s.API, s.URL, s.Model = cmp.Or(given.API, s.API), cmp.Or(given.URL, s.URL), cmp.Or(given.Model, s.Model)
	s.Every = "" // only a node goes by it
	return s, s.Check()
}
