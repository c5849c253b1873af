// Package config keeps the user's settings for one machine in config.json, in
// the engrim home. The file has a version, and a section for each part of the
// program; a part reads and writes only its own, with [Read], [Set] and [Write]. A file
// from a newer engrim is refused and left as it is, and unknown sections are kept.
//
// People may edit the file: comments, trailing commas and a byte order mark are
// fine, and [Write] keeps what it does not change.
package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"engrim/store/decode"
	"engrim/store/durable"
	"engrim/store/infile"
)

const version = 1

// Path returns where the settings of a home are.
func Path(home string) string { return filepath.Join(home, "config.json") }

// Read decodes a section into v, which stays as it is if there is no such section or no file.
func Read(home, section string, v any) error {
	_, sections, err := load(home)
	if err != nil || sections[section] == nil {
		return err
	}
	if err := json.Unmarshal(sections[section], v); err != nil {
		return fmt.Errorf("%s: in %q: %w; correct it or delete it", Path(home), section, err)
	}
	return nil
}

// Strays returns the file's keys that are not known, quoted and in order. A known key is SECTION.NAME,
// or SECTION for all that is in it. A file that cannot be read has none: [Read] reports that.
func Strays(home string, known []string) (strays []string) {
	_, sections, _ := load(home)
	for section, raw := range sections {
		if section == "version" || section == "$schema" || !strings.Contains(section, ".") && slices.Contains(known, section) {
			continue
		}
		var values map[string]json.RawMessage
		if json.Unmarshal(raw, &values) != nil {
			strays = append(strays, strconv.Quote(section))
		}
		for name := range values {
			if !slices.Contains(known, section+"."+strings.ToLower(name)) { // as encoding/json matches names
				strays = append(strays, strconv.Quote(section+"."+name))
			}
		}
	}
	slices.Sort(strays)
	return strays
}

// Write replaces a section with v.
func Write(home, section string, v any) error { return patch(home, section, "", v) }

// Set replaces one value of a section with v.
func Set(home, section, name string, v any) error { return patch(home, section, name, v) }

func patch(home, section, name string, v any) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	lock := durable.NewLock(Path(home) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	file, sections, err := load(home)
	if err != nil {
		return err
	}
	if twice := repeatedName(&file); twice != "" {
		return fmt.Errorf("%s gives %q twice; delete one of the two", Path(home), twice)
	}
	path := "/" + section
	if name != "" && bytes.HasPrefix(sections[section], []byte("{")) {
		path += "/" + name
	} else if name != "" {
		v = map[string]any{name: v}
	}
	changes, err := json.MarshalIndent([]map[string]any{
		{"op": "add", "path": "/version", "value": version},
		{"op": "add", "path": path, "value": v},
	}, "", "\t")
	if err != nil {
		return err
	}
	if err := file.Patch(changes); err != nil {
		return err
	}
	strict := file.IsStandard()
	if file.Format(); strict {
		file.Standardize()
	}
	dest, _ := filepath.EvalSymlinks(Path(home)) // a link into someone's dotfiles stays one
	return durable.WriteFile(cmp.Or(dest, Path(home)), file.Pack())
}

// repeatedName returns a name that an object holds twice. A patch would change
// the first, and reading would take the last.
func repeatedName(file *hujson.Value) string {
	for v := range file.All() {
		object, ok := v.Value.(*hujson.Object)
		if !ok {
			continue
		}
		seen := map[string]bool{}
		for _, m := range object.Members {
			name := m.Name.Value.(hujson.Literal).String()
			if seen[name] && name != "" {
				return name
			}
			seen[name] = true
		}
	}
	return ""
}

func load(home string) (file hujson.Value, sections map[string]json.RawMessage, err error) {
	data, err := infile.ReadSmall(Path(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return file, nil, err
	}
	if data = bytes.TrimSpace(decode.Bytes(data)); len(data) == 0 {
		data = []byte("{\n\t\"version\": 1\n}")
	}
	if file, err = infile.ParseJSON(append(data, '\n')); err == nil {
		plain := file.Clone()
		plain.Standardize()
		err = json.Unmarshal(plain.Pack(), &sections)
	}
	written := version
	if err == nil && sections == nil {
		err = errors.New("it holds no object")
	} else if err == nil && sections["version"] != nil && json.Unmarshal(sections["version"], &written) != nil {
		err = errors.New(`"version" must be a whole number, such as 1`)
	}
	if err != nil {
		return file, nil, fmt.Errorf("%s: %w; correct it or delete it", Path(home), err)
	}
	if written > version {
		return file, nil, fmt.Errorf("%s was written by a newer engrim (format %d); upgrade engrim", Path(home), written)
	}
	return file, sections, nil
}

// MailboxCaches returns the folder of what the node has fetched from mailboxes. All of it can be fetched again.
func MailboxCaches(home string) string { return filepath.Join(home, "mailbox-cache") }
