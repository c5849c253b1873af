package node

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/crdt"
)

// codeRouterProjects returns the CodeRouter project folders at or below path.
func codeRouterProjects(path string) (folders []string) {
	holds := func(dir string, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { info, _ := os.Stat(filepath.Join(dir, name)); return info != nil })
	}
	isProject := func(dir string) bool {
		// Any folder of documents may have a manual.md.
		return holds(dir, "facts.jsonl", "buffer.jsonl") ||
			holds(dir, "manual.md") && (strings.HasPrefix(filepath.Base(dir), "proj-") || filepath.Base(filepath.Dir(filepath.Dir(dir))) == ".coderouter")
	}
	if isProject(path) {
		return []string{path}
	}
	for _, parent := range []string{path, filepath.Join(path, "memory")} {
		children, _ := os.ReadDir(parent)
		for _, child := range children {
			if dir := filepath.Join(parent, child.Name()); isProject(dir) {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}

// importCodeRouter reads CodeRouter's project folders. A single one goes to p.
// Of several, each goes to the known folder that it is named for, or keeps its name.
func (n *Node) importCodeRouter(p Project, folders []string, force bool) (total Imported, err error) {
	known, err := n.store.Locals(folderPrefix)
	if err != nil {
		return total, err
	}
	for _, folder := range folders {
		into, name := p, filepath.Base(folder)
		if len(folders) > 1 && !force {
			for root := range known {
				if sum := sha256.Sum256([]byte(root)); filepath.Base(folder) == fmt.Sprintf("proj-%x", sum[:6]) {
					name = root
				}
			}
			if into, err = n.Project(name, ""); err != nil {
				return total, err
			}
			total.Projects = append(total.Projects, into.Name)
		}
		done, err := n.importCodeRouterProject(into, folder)
		total.add(done)
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

type codeRouterLine struct{ TS, Fact, Text string }

func (n *Node) importCodeRouterProject(p Project, folder string) (Imported, error) {
	var arrivals []arrival
	add := func(d Draft) error {
		f := newFields()
		f.draft(p.Name, d, n.now())
		arrivals = append(arrivals, arrival{project: p, uid: contentUIDs{}.next(f, ""), fields: f})
		return f.done()
	}
	err := readOptionalLines(filepath.Join(folder, "facts.jsonl"), func(line codeRouterLine) (err error) {
		d := Draft{Type: "fact", Summary: line.Fact, Source: "coderouter:facts.jsonl"}
		if line.TS != "" {
			d.At, err = ParseTime(line.TS, n.now())
		}
		return cmp.Or(err, add(d))
	})
	if err != nil {
		return Imported{}, err
	}

	manual, err := readText(filepath.Join(folder, "manual.md"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Imported{}, refuse("%s: %v", filepath.Join(folder, "manual.md"), err)
	}
	for line := range strings.FieldsFuncSeq(manual, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if words := strings.Fields(line); len(words) > 0 && (words[0] == "-" || words[0] == "*") {
			line = strings.TrimSpace(line)[1:]
		}
		line = strings.TrimSpace(line)
		if strings.Trim(line, "-*") != "" {
			if err := add(Draft{Type: "feedback", Summary: line, Pin: true, Source: "coderouter:manual.md"}); err != nil {
				return Imported{}, err
			}
		}
	}

	var replies []Event
	err = readOptionalLines(filepath.Join(folder, "buffer.jsonl"), func(line codeRouterLine) error {
		id := crdt.DeriveUID(line.TS, line.Text).String()
		replies = append(replies, Event{ID: id, Source: "coderouter", Session: filepath.Base(folder), Role: "assistant", Content: line.Text, TS: line.TS})
		return nil
	})
	if err != nil {
		return Imported{}, err
	}
	done, err := n.importAll(p, arrivals)
	if err != nil {
		return done, err
	}
	logged, err := n.Log(p, replies)
	done.Turns, done.Masked = logged.Added, done.Masked+logged.Masked
	return done, err
}

func readOptionalLines[T any](path string, use func(T) error) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	if err := readLines(f, use); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
