package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// nfpm is run and not imported, to keep its many modules out of go.mod.
const nfpm = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"

// deb returns a Debian package. It has no scripts and starts nothing:
// a node is each user's own, and `engrim pair` installs it.
func (r *release) deb(t target, files []file) (_ []byte, err error) {
	type object = map[string]any
	dir := filepath.Join(r.work, "deb_"+t.arch)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	var contents []object
	for i, f := range files {
		if f.debPath == "" {
			continue
		}
		if strings.HasSuffix(f.debPath, ".gz") {
			if f.data, err = gzipped(f.data); err != nil {
				return nil, err
			}
		}
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), f.data, 0o600); err != nil {
			return nil, err
		}
		contents = append(contents, object{"src": strconv.Itoa(i), "dst": f.debPath, "file_info": object{"mode": f.mode(), "mtime": r.when}})
	}
	contents = append(contents, object{"type": "symlink", "src": "engrim.1.gz", "dst": "/usr/share/man/man1/engrimd.1.gz", "file_info": object{"mode": 0o777}})
	config, err := json.Marshal(object{
		"name": "engrim", "version": r.version, "arch": t.arch, "mtime": r.when, "contents": contents,
		"section": "devel", "priority": "optional", "maintainer": "The engrim authors", "license": "MIT",
		"recommends": []string{"ca-certificates"}, // to fetch the search model
		"description": "memory for coding agents\n" +
			"engrim keeps a project's decisions and facts in a local SQLite file, hands\n" +
			"any coding agent the few that matter, and syncs them, end-to-end encrypted,\n" +
			"between your machines and with your team.",
	})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "nfpm.json"), config, 0o600); err != nil {
		return nil, err
	}
	cmd := goFor(host, "run", nfpm, "package", "--config=nfpm.json", "--target=engrim.deb")
	cmd.Dir = dir
	if _, err := output(cmd); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "engrim.deb"))
}
