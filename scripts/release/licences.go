package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A module is a body of others' code that the programs link.
type module struct {
	root     string
	packages []string // their folders
}

// licences returns the licence texts of all that is linked for a target.
func licences(t target) ([]byte, error) {
	modules, err := linked(t)
	if err != nil {
		return nil, err
	}
	text := []byte("engrim and engrimd contain the code named below, under the terms that follow each name.\n" +
		"It is unchanged, and `go mod download MODULE@VERSION` fetches a module's source.\n")
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		m := modules[name]
		files, err := m.notices()
		if err != nil {
			return nil, err
		} else if len(files) == 0 {
			return nil, fmt.Errorf("%s has no licence file, so it cannot be shipped", name)
		}
		for _, path := range files {
			data, err := os.ReadFile(filepath.Join(m.root, path))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n%s\n%s: %s\n%[1]s\n\n%[4]s\n", strings.Repeat("=", 78), name, path, bytes.TrimSpace(data))
		}
	}
	return text, nil
}

// linked returns the modules by name and version. The standard library counts as one.
func linked(t target) (map[string]module, error) {
	listing, err := output(goFor(t, slices.Concat([]string{"list", "-deps", "-json=Dir,Root,Standard,Module"}, programs)...))
	if err != nil {
		return nil, err
	}
	modules := map[string]module{}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p struct {
			Dir, Root string
			Standard  bool
			Module    struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		} else if p.Module.Main {
			continue
		}
		name, root := p.Module.Path+"@"+p.Module.Version, p.Module.Dir
		if p.Standard {
			name, root = "The Go standard library", p.Root
		}
		modules[name] = module{root, append(modules[name].packages, p.Dir)}
	}
	return modules, nil
}

var noticeName = regexp.MustCompile(`(?i)^([a-z0-9]+-)?((un)?licen[cs]es?|copying|copyright|notice|patents)([-_.].*)?$`)

// notices returns the licence files that lie in or above a linked package, relative to the module's root.
func (m module) notices() ([]string, error) {
	folders := map[string]bool{}
	for _, dir := range m.packages {
		for ; len(dir) >= len(m.root) && !folders[dir]; dir = filepath.Dir(dir) {
			folders[dir] = true
		}
	}
	var files []string
	for dir := range folders {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if !e.IsDir() && noticeName.MatchString(e.Name()) && filepath.Ext(e.Name()) != ".go" {
				files = append(files, filepath.ToSlash(filepath.Join(dir, e.Name())[len(m.root)+1:]))
			}
		}
	}
	slices.Sort(files)
	return files, nil
}
