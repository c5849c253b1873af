// Command release writes what a release consists of: an archive for each
// platform, a .deb for each Linux one, and their checksums. Run it from the
// root of the repository:
//
//	go run ./scripts/release
//	go run ./scripts/release -targets linux/amd64 -out /tmp/dist
//
// One commit and one Go version always give the same bytes. The files carry
// the commit's time, or SOURCE_DATE_EPOCH if that is set.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

type target struct{ os, arch string }

func (t target) String() string { return t.os + "/" + t.arch }

var targets = []target{
	{"linux", "amd64"}, {"linux", "arm64"},
	{"darwin", "amd64"}, {"darwin", "arm64"},
	{"windows", "amd64"}, {"windows", "arm64"},
}

var (
	host     = target{runtime.GOOS, runtime.GOARCH}
	programs = []string{"./cmd/engrim", "./cmd/engrimd"}
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	out := flag.String("out", "dist", "the `folder` to write to")
	list := flag.String("targets", "all", "`OS/ARCH,...` to build for")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unknown argument %q; see -help", flag.Arg(0))
	}
	chosen, err := parseTargets(*list)
	if err == nil {
		err = run(chosen, *out)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func parseTargets(list string) (chosen []target, err error) {
	if list == "all" {
		return targets, nil
	}
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		system, arch, _ := strings.Cut(strings.TrimSpace(name), "/")
		t := target{system, arch}
		if !slices.Contains(targets, t) {
			return nil, fmt.Errorf("%q is no target; choose from %v", name, targets)
		} else if !slices.Contains(chosen, t) {
			chosen = append(chosen, t)
		}
	}
	return chosen, nil
}

// A release is what all the targets have in common.
type release struct {
	version string
	when    time.Time // on every file
	work    string    // a scratch folder
	files   []file
}

func run(chosen []target, out string) error {
	if _, err := os.Stat(programs[0]); err != nil {
		return fmt.Errorf("%w; run this from the root of the repository", err)
	}
	when, err := sourceTime()
	if err != nil {
		return err
	}
	if changes, _ := output(exec.Command("git", "status", "--porcelain")); len(changes) > 0 {
		log.Print("the tree has uncommitted changes, so no commit will reproduce these files")
	}
	work, err := os.MkdirTemp("", "engrim-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	r := &release{when: when, work: work}
	if err := r.prepare(); err != nil {
		return err
	}

	var sums []byte
	for _, t := range chosen {
		files, err := build(t, filepath.Join(work, t.os+"_"+t.arch))
		if err != nil {
			return err
		}
		packages, err := r.pack(t, append(files, r.files...))
		if err != nil {
			return err
		}
		for _, p := range packages {
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(p.data), p.name)
			if err := publish(out, p); err != nil {
				return err
			}
		}
	}
	return publish(out, file{name: "SHA256SUMS", data: sums})
}

// pack returns the archive of files and, for Linux, the .deb.
func (r *release) pack(t target, files []file) ([]file, error) {
	folder := fmt.Sprintf("engrim_%s_%s_%s", r.version, t.os, t.arch)
	if t.os == "windows" {
		data, err := zipped(folder, files, r.when)
		return []file{{name: folder + ".zip", data: data}}, err
	}
	data, err := tarred(folder, files, r.when)
	packages := []file{{name: folder + ".tar.gz", data: data}}
	if err != nil || t.os != "linux" {
		return packages, err
	}
	data, err = r.deb(t, files)
	return append(packages, file{name: fmt.Sprintf("engrim_%s_%s.deb", r.version, t.arch), data: data}), err
}

func publish(out string, f file) error {
	path := filepath.Join(out, f.name)
	err := os.WriteFile(path, f.data, 0o644)
	if err == nil {
		fmt.Println(path)
	}
	return err
}

func sourceTime() (time.Time, error) {
	text := os.Getenv("SOURCE_DATE_EPOCH")
	if text == "" {
		out, err := output(exec.Command("git", "log", "-1", "--no-show-signature", "--format=%ct"))
		if err != nil {
			return time.Time{}, fmt.Errorf("%w\noutside a clone, set SOURCE_DATE_EPOCH to the time that the files should carry", err)
		}
		text = string(out)
	}
	seconds, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH must be seconds since 1970, not %q", text)
	}
	return time.Unix(seconds, 0).UTC(), nil
}

// goFor prepares the go command for a target, overriding the settings by which
// two machines' builds would differ. The lint step uses the same, to share the cache.
func goFor(t target, args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.os, "GOARCH="+t.arch, "CGO_ENABLED=0",
		"GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off", "GOFLAGS=-trimpath -buildvcs=false")
	return cmd
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
