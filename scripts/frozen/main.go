// Command frozen keeps what a release wrote, so that its tests can hold every
// later version to it. Run it from the repository, once for each release:
//
//	go run ./scripts/frozen VERSION
//
// It writes testdata/VERSION, which is never changed afterwards. The keys in
// there were made for it and protect nothing.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"engrim/scripts/internal/lab"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./scripts/frozen VERSION")
		os.Exit(2)
	}
	lab.Script(func(t lab.T) {
		kept := filepath.Join("scripts", "frozen", "testdata", os.Args[1])
		if _, err := os.Stat(kept); err == nil {
			t.Fatalf("%s exists, and what was released is never written again", kept)
		}
		bin := t.TempDir()
		check(t, lab.Build(bin))
		r := release{t, lab.New(t, bin), t.TempDir()}
		ticket := r.live()
		r.write("wire.json", r.record(ticket))
		answers := map[string]any{}
		for name, use := range uses {
			answers[name] = use(release{t, lab.New(t, bin), r.dir})
		}
		r.write("answers.json", answers)
		check(t, os.CopyFS(kept, os.DirFS(r.dir)))
		fmt.Println("wrote", kept)
	})
}

// A release is a folder of what one version wrote, and a lab to open it in.
type release struct {
	t   lab.T
	lab *lab.Lab
	dir string
}

func check(t lab.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func (r release) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r release) write(name string, v any) {
	text, err := json.MarshalIndent(v, "", " ")
	check(r.t, err)
	check(r.t, os.WriteFile(r.path(name), append(text, '\n'), 0o600))
}

// scratch returns a copy of one of the release's folders.
func (r release) scratch(folder string) string {
	dir := r.t.TempDir()
	check(r.t, os.CopyFS(dir, os.DirFS(r.path(folder))))
	return dir
}

// blank returns a machine with an empty home.
func (r release) blank(name string) *lab.Machine {
	m := r.lab.Machine(name)
	m.Env = append(m.Env, "TZ=UTC", "ENGRIM_PROJECT="+project)
	return m
}

// thaw returns a machine that runs on a copy of one of the release's homes.
func (r release) thaw(name string) *lab.Machine {
	m := r.blank(name)
	check(r.t, os.CopyFS(home(m), os.DirFS(r.path(name))))
	return m
}

func home(m *lab.Machine) string { return filepath.Join(m.Home, ".engrim") }
