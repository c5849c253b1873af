// Command frozen keeps what a release wrote, so that its tests can hold every
// later version to it. Run it from the repository, once for each release:
//
//	go run ./scripts/frozen VERSION
//
// It writes testdata/VERSION, which is never changed afterwards. The keys in
// there were made for it and protect nothing.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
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
		r.checkNeutral()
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

// expect holds for the release too, so that no freeze keeps files on which a use proves nothing.
func (r release) expect(holds bool, that string) {
	r.t.Helper()
	if !holds {
		r.t.Fatalf("it is not so that %s", that)
	}
}

func (r release) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r release) write(name string, v any) {
	text, err := json.MarshalIndent(v, "", " ")
	check(r.t, err)
	check(r.t, os.WriteFile(r.path(name), append(text, '\n'), 0o600))
}

func (r release) read(name string, v any) {
	text, err := os.ReadFile(r.path(name))
	check(r.t, err)
	check(r.t, json.Unmarshal(text, v))
}

// files returns those below one of the release's folders, by their path in it.
func (r release) files(folder string) map[string][]byte {
	files, dir := map[string][]byte{}, os.DirFS(r.path(folder))
	check(r.t, fs.WalkDir(dir, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[name], err = fs.ReadFile(dir, name)
		}
		return err
	}))
	return files
}

// checkNeutral refuses files that name the machine that made them. A store does hold paths, but only of scratch folders.
func (r release) checkNeutral() {
	for _, own := range []func() (string, error){os.Hostname, os.UserHomeDir, os.Getwd} {
		word, err := own()
		check(r.t, err)
		for name, data := range r.files(".") {
			if len(word) > 4 && bytes.Contains(data, []byte(word)) { // a shorter one is in any ciphertext
				r.t.Fatalf("%s names this machine (%s); if that is in TMPDIR, set another", name, word)
			}
		}
	}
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
	git, err := exec.LookPath("git")
	check(r.t, err)
	m.Env = append(m.Env, "TZ=UTC", "ENGRIM_PROJECT="+project, "PATH="+r.lab.Bin()+string(filepath.ListSeparator)+filepath.Dir(git),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file", "AWS_EC2_METADATA_DISABLED=true")
	return m
}

// thaw returns a machine that runs on a copy of one of the release's homes.
func (r release) thaw(name string) *lab.Machine {
	m := r.blank(name)
	check(r.t, os.CopyFS(home(m), os.DirFS(r.path(name))))
	return m
}

func home(m *lab.Machine) string { return filepath.Join(m.Home, ".engrim") }
