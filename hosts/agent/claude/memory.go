package claude

import (
	"path/filepath"
	"strings"
	"sync"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/wiring"
	"engrim/node/config"
	"engrim/node/project"
	"engrim/store/decode"
	"engrim/store/infile"
)

// How much of its memory's index Claude Code loads.
const (
	indexLines = 200
	indexBytes = 25_000
)

// maxSlug is the length at which Claude Code cuts a slug, and adds a hash of its own.
const maxSlug = 200

// A launch is a session that was started in a folder.
type launch struct {
	env wiring.Env
	dir string
}

// notes returns Claude Code's own memory for a session that was launched in dir. Nothing is read until it is asked for.
func notes(env wiring.Env, dir string) *adapter.Notes {
	l := launch{env, dir}
	folder := sync.OnceValue(l.memory)
	loaded := sync.OnceValue(func() string { return l.loaded(folder().Path) })
	return &adapter.Notes{Folder: folder, Loaded: loaded, Linked: func(file string) string {
		if !filepath.IsLocal(file) || !strings.Contains(loaded(), "]("+file) && !strings.Contains(loaded(), "](./"+file) {
			return ""
		}
		return head(filepath.Join(folder().Path, file), 4096)
	}}
}

// transcripts returns the folder of the sessions that were launched in dir.
func transcripts(env wiring.Env, dir string) string {
	if memory := env.Getenv("ENGRIM_MD_DIR"); memory != "" {
		return filepath.Dir(filepath.Clean(memory))
	}
	return projectFolder(env, dir)
}

func projectFolder(env wiring.Env, dir string) string {
	folder, name := filepath.Join(configDir(env), "projects"), slug(dir)
	if len(name) > maxSlug {
		if cut, _ := filepath.Glob(filepath.Join(folder, name[:maxSlug]+"-*")); len(cut) == 1 {
			return cut[0]
		}
	}
	return filepath.Join(folder, name)
}

// memory is shared by a repository's subfolders and worktrees, unless a setting moves it.
func (l launch) memory() adapter.NotesFolder {
	if named := l.env.Getenv("ENGRIM_MD_DIR"); named != "" {
		return adapter.NotesFolder{Path: filepath.Clean(named)}
	}
	moved, _ := l.settings().Get("autoMemoryDirectory").Value.(string)
	if rest, ok := strings.CutPrefix(filepath.ToSlash(moved), "~/"); ok && filepath.IsLocal(rest) {
		moved = l.env.Path(rest)
	}
	if filepath.IsAbs(moved) {
		return adapter.NotesFolder{Path: filepath.Clean(moved)}
	}
	root := l.dir
	if main := project.Root(l.dir, l.env.Home); wiring.Exists(filepath.Join(main, ".git")) && !config.SameFile(main, l.dir) {
		root = main
	}
	folder := projectFolder(l.env, root)
	return adapter.NotesFolder{
		Path: filepath.Join(folder, "memory"), Namesakes: namesakes(root),
		Transcripts: func() []string { return adapter.Newest(folder, ".jsonl", "") },
	}
}

func namesakes(dir string) func() []string {
	return func() []string {
		return adapter.Unslug(filepath.VolumeName(dir)+string(filepath.Separator), slug(dir), slug)
	}
}

func (l launch) settings() wiring.Layers {
	l.env.Working, l.env.Project = l.dir, project.Top(l.dir, l.env.Home)
	return layers(l.env)
}

// remembers reports whether Claude Code's memory is on. The variable goes before the setting, either way.
func (l launch) remembers() bool {
	if variable := l.env.Getenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY"); variable != "" {
		off, _ := config.ParseSwitch(variable)
		return !off
	}
	return l.settings().Get("autoMemoryEnabled").Is(false) == nil
}

// loaded returns the text that Claude Code puts before a conversation: its rules files, and the start of its memory's index.
func (l launch) loaded(memory string) string {
	texts := []string{head(filepath.Join(configDir(l.env), "CLAUDE.md"), 1<<18)}
	for dir, last := l.dir, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		for _, name := range []string{"CLAUDE.md", "CLAUDE.local.md", filepath.Join(".claude", "CLAUDE.md")} {
			texts = append(texts, head(filepath.Join(dir, name), 1<<18))
		}
	}
	if l.remembers() {
		lines := strings.SplitAfterN(head(filepath.Join(memory, "MEMORY.md"), indexBytes), "\n", indexLines+1)
		texts = append(texts, strings.Join(lines[:min(len(lines), indexLines)], ""))
	}
	return strings.Join(texts, "\n")
}

// head returns the start of a regular file, or nothing.
func head(path string, limit int64) string { return decode.Text(infile.Head(path, limit)) }
