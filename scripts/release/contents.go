package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A file is one member of a release.
type file struct {
	name    string // in an archive
	debPath string // where the .deb installs it, if it does; compressed if that ends in .gz
	program bool
	data    []byte
}

func (f file) mode() fs.FileMode {
	if f.program {
		return 0o755
	}
	return 0o644
}

const debDocs = "/usr/share/doc/engrim/"

// build compiles the programs in dir, and returns them with the licences of what they link.
func build(t target, dir string) (files []file, err error) {
	args := []string{"build", "-ldflags=-s -w", "-o", dir + string(filepath.Separator)}
	if _, err := output(goFor(t, slices.Concat(args, programs)...)); err != nil {
		return nil, err
	}
	built, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range built {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		files = append(files, file{entry.Name(), "/usr/bin/" + entry.Name(), true, data})
	}
	const name = "THIRD-PARTY-LICENSES"
	notices, err := licences(t)
	return append(files, file{name, debDocs + name, false, notices}), err
}

// prepare finds the version, and the files that every platform gets. The man page
// and the completions come from the commands themselves, so they cannot drift.
func (r *release) prepare() error {
	generator := filepath.Join(r.work, "generator.exe") // Windows needs the suffix
	if _, err := output(goFor(host, "build", "-ldflags=-s -w", "-o", generator, programs[0])); err != nil {
		return err
	}
	line, err := output(exec.Command(generator, "--version"))
	if err != nil {
		return err
	}
	r.version = strings.TrimSpace(strings.TrimPrefix(string(line), "engrim"))
	number, _, _ := strings.Cut(r.version, "+")
	page, err := manPage(generator, number, r.when.Format(time.DateOnly))
	if err != nil {
		return err
	}
	r.files = append(r.files, file{"man/engrim.1", "/usr/share/man/man1/engrim.1.gz", false, page})
	for _, g := range []struct{ name, debPath, command string }{
		{"completions/engrim.bash", "/usr/share/bash-completion/completions/engrim", "completion bash"},
		{"completions/_engrim", "/usr/share/zsh/vendor-completions/_engrim", "completion zsh"},
		{"completions/engrim.fish", "/usr/share/fish/vendor_completions.d/engrim.fish", "completion fish"},
		{"completions/engrim.ps1", "", "completion powershell"},
	} {
		data, err := output(exec.Command(generator, strings.Fields(g.command)...))
		if err != nil {
			return err
		}
		r.files = append(r.files, file{g.name, g.debPath, false, data})
	}

	docs := []string{"LICENSE", "README.md", "CHANGELOG.md", "CONTRIBUTING.md"}
	for _, pattern := range []string{"docs/*.*", "docs/reference/*.*"} {
		pages, err := fs.Glob(os.DirFS("."), pattern)
		if err != nil {
			return err
		}
		docs = append(docs, pages...)
	}
	for _, name := range docs {
		if strings.HasPrefix(path.Base(name), ".") {
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return fmt.Errorf("cannot pack the docs: %w", err)
		}
		r.files = append(r.files, file{name, debDocs + strings.Replace(name, "LICENSE", "copyright", 1), false, data})
	}
	return nil
}
