package transfer

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/node/internal/invalid"
	"engrim/node/project"
)

// followedPrefix, a project's name, a line break and a folder of an agent's own notes key how that looked when it was last mirrored.
const followedPrefix = "followed/"

// maxFollowed is how many files a hook looks through.
const maxFollowed = 2000

// Follow mirrors those of the project's folders of an agent's own notes that have changed. dir, if given, becomes one if ours
// says that it is the project's. force mirrors it in any case. Follow reports false if there was nothing to do.
func (pt *Porter) Follow(p project.Project, dir string, opts MarkdownOptions, force bool, ours func() bool) (sum Mirrored, ran bool, err error) {
	known := map[string]string{}
	for _, name := range slices.Backward(p.Names) {
		folders, err := pt.store.Locals(followedPrefix + name + "\n")
		if err != nil {
			return sum, false, err
		}
		maps.Copy(known, folders)
	}
	if dir != "" && known[dir] == "" {
		known[dir] = ""
	}
	opts = opts.following()
	for _, folder := range slices.Sorted(maps.Keys(known)) {
		look, failed := lookOf(folder)
		forced := force && folder == dir
		switch {
		case errors.Is(failed, fs.ErrNotExist): // its records stay: it goes with a clone, or with the agent
			continue
		case failed != nil:
			err = errors.Join(err, failed)
			continue
		case !forced && (look == known[folder] || folder == dir && !ours()):
			continue
		}
		done, failed := pt.MirrorMarkdown(p, folder, opts)
		if !opts.DryRun && (failed == nil || errors.Is(failed, invalid.Err)) { // a file that is refused is named once
			failed = cmp.Or(pt.store.SetLocal(followedPrefix+p.Name+"\n"+folder, look), failed)
		}
		done.Added, done.Updated, done.Retired = append(sum.Added, done.Added...), append(sum.Updated, done.Updated...), append(sum.Retired, done.Retired...)
		done.Skipped, done.Masked = sum.Skipped+done.Skipped, sum.Masked+done.Masked
		for name, reason := range sum.PassedOver {
			done.passOver(name, reason)
		}
		done.Remarks = append(sum.Remarks, done.Remarks...)
		sum, ran, err = done, true, errors.Join(err, failed)
	}
	return sum, ran, err
}

func (opts MarkdownOptions) following() MarkdownOptions {
	opts.Hub, opts.followed = cmp.Or(opts.Hub, "MEMORY.md"), true
	return opts
}

// Unfollowed returns, by path, why files in the folders that [Porter.Follow] follows give no record. It only reads.
// Hidden files and the index are not among them, since nobody expects one of those.
func (pt *Porter) Unfollowed() (map[string]string, error) {
	followed, err := pt.store.Locals(followedPrefix)
	reasons, opts := map[string]string{}, MarkdownOptions{}.following()
	for key := range followed {
		name, folder, _ := strings.Cut(key, "\n")
		s, gone := pt.readShelf(project.Project{Name: name}, folder, opts)
		if gone != nil {
			continue
		}
		for file := range s.sheets {
			s.passOver(file, exportedFile)
		}
		for file, why := range s.leftOut {
			reasons[filepath.Join(folder, file)] = why.Error()
		}
		for file, why := range s.PassedOver {
			if hub, _, _ := strings.Cut(file, "#"); !strings.EqualFold(hub, opts.Hub) && !strings.HasPrefix(filepath.Base(file), ".") {
				reasons[filepath.Join(folder, file)] = why
			}
		}
	}
	return reasons, err
}

// lookOf changes whenever a file of a folder does.
func lookOf(dir string) (string, error) {
	sum, files := sha256.New(), 0
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch files++; {
		case err != nil:
			return err
		case files > maxFollowed:
			return invalid.Errorf("%s has over %d files, and so is not followed; `engrim sync FOLDER` mirrors it", dir, maxFollowed)
		case entry.IsDir():
			return map[bool]error{true: fs.SkipDir}[entry.Name() == ".git"]
		}
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return fmt.Sprintf("%.12x", sum.Sum(nil)), err
}
