package wiring

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"engrim/node/config"
	"engrim/store/decode"
	"engrim/store/infile"
)

// Layers are a host's settings files in JSON, TOML or YAML, of which the first that has a setting decides.
// One that is missing or doesn't parse has none.
type Layers []string

// A Setting is a value, and where it stands.
type Setting struct {
	Value any // nil if there is none
	File  string
	Keys  []string
}

// Get returns the setting that decides.
func (l Layers) Get(keys ...string) Setting {
	for _, file := range l {
		value := load(file, keys)
		for _, key := range keys {
			table, _ := value.(Object)
			value = table[key]
		}
		if value != nil {
			return Setting{value, file, keys}
		}
	}
	return Setting{}
}

// load does not parse a file that lacks the first key, since hooks ask too. A later one may be a path, with escapes.
func load(file string, keys []string) (value any) {
	data, _ := infile.ReadFile(file)
	if data = decode.Bytes(data); len(keys) > 0 && !bytes.Contains(data, []byte(keys[0])) {
		return nil
	}
	switch filepath.Ext(file) {
	case ".toml":
		value, _ = lookUp(data, nil)
	case ".yaml":
		_ = yaml.Unmarshal(data, &value)
	default:
		value = parse(data).object(nil)
	}
	return value
}

// Texts returns the strings of a list, or the one string.
func (s Setting) Texts() (texts []string) {
	list, ok := s.Value.([]any)
	if !ok {
		list = []any{s.Value}
	}
	for _, member := range list {
		if text, ok := member.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// Is names the setting for people if it is value, or is a list that has it. Otherwise it returns nothing.
func (s Setting) Is(value any) []string {
	verb := "is"
	if list, ok := s.Value.([]any); ok && slices.Contains(list, value) {
		verb = "has"
	} else if s.Value != value {
		return nil
	}
	return []string{fmt.Sprintf("%s %s %v in %s", strings.Join(s.Keys, "."), verb, value, s.File)}
}

// Variables names for people those of the switches that are on.
func (e Env) Variables(names ...string) (on []string) {
	for _, name := range names {
		if set, _ := config.ParseSwitch(e.Getenv(name)); set {
			on = append(on, "the variable "+name+" is set")
		}
	}
	return on
}

// Managed is the folder of an administrator's settings: the one given for this system.
func (e Env) Managed(linux, darwin, windows string) string {
	switch e.OS {
	case "darwin":
		return e.Root + darwin
	case "windows":
		return e.Root + windows
	}
	return e.Root + linux
}

// InProject returns each of the paths below the working folder, and then below the project's root.
func (e Env) InProject(paths ...string) (l Layers) {
	for _, path := range paths {
		for _, dir := range slices.Compact([]string{e.Working, e.Project}) {
			if dir != "" && dir != e.Home {
				l = append(l, filepath.Join(dir, filepath.FromSlash(path)))
			}
		}
	}
	return l
}
