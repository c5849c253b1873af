package cursor

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/wiring"
)

// Archives implements [adapter.Archivist]. A conversation that is both in a
// transcript and in the editor's database is read from the transcript, as hooks do.
func (host) Archives(env wiring.Env) (archives []adapter.Archive) {
	root, user := env.Path(".cursor", "projects"), filepath.Join(env.AppData(), "Cursor", "User")
	transcribed := map[string]bool{}
	for _, path := range adapter.Files(root, "*/agent-transcripts/*.jsonl", "*/agent-transcripts/*/*.jsonl") {
		name, _, _ := strings.Cut(path[len(root)+1:], string(filepath.Separator))
		transcribed[strings.TrimSuffix(filepath.Base(path), ".jsonl")] = true
		archives = append(archives, adapter.Archive{Path: path, Dir: func() string { return cmp.Or(openedAs(user, name), unslug(name)) }})
	}
	for _, path := range adapter.Files(user, "globalStorage/state.vscdb") {
		archives = append(archives, adapter.Archive{Path: path, Each: func(visit func(adapter.Conversation) error) error {
			return composers(path, user, transcribed, visit)
		}})
	}
	return archives
}

// slug is a path as Cursor names its folder in projects, but that runs of dashes count as one.
func slug(path string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(path), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
}

// openedAs returns the folder with that slug among those that the editor has opened.
func openedAs(user, name string) string {
	for _, file := range adapter.Files(user, "workspaceStorage/*/workspace.json") {
		if dir := workspaceDir(filepath.Dir(file)); dir != "" && slug(dir) == slug(name) {
			return dir
		}
	}
	return ""
}

// unslug finds the folder with that slug on disk. A dash may stand for a separator, or for any other mark.
func unslug(name string) string {
	root, rest := string(filepath.Separator), slug(name)
	if filepath.Separator == '\\' {
		root, rest, _ = strings.Cut(rest, "-")
		root = strings.ToUpper(root) + `:\`
	}
	return descend(root, rest)
}

func descend(dir, rest string) string {
	entries, _ := os.ReadDir(dir) // what cannot be listed is not the project
	for _, entry := range entries {
		path, own := filepath.Join(dir, entry.Name()), slug(entry.Name())
		if entry.Type().IsRegular() || own == "" {
			continue
		}
		if own == rest {
			return path
		}
		if after, ok := strings.CutPrefix(rest, own+"-"); ok {
			if found := descend(path, after); found != "" {
				return found
			}
		}
	}
	return ""
}
