// Package docs checks that whatever names a page of the documentation finds it.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fenced   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan = regexp.MustCompile("`[^`\n]*`")
	link     = regexp.MustCompile(`\]\(([^)\s:]+)\)`) // without a colon, so relative
	heading  = regexp.MustCompile(`(?m)^#+ (.*)`)
	dropped  = regexp.MustCompile(`[^\pL\pN _-]`)
	named    = regexp.MustCompile(`\bdocs/[\w/-]+\.(?:md|png)\b`)
)

// sources returns the text of the repository's own files, by their paths. Test data and
// what tests make up speak of other projects' docs, and are left out.
func sources(t *testing.T, root fs.FS) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", "testdata", "node_modules", "dist"}, entry.Name()) {
			return fs.SkipDir
		}
		if !slices.Contains([]string{".md", ".go", ".sql", ".yml", ".yaml", ".service"}, path.Ext(name)) ||
			strings.HasSuffix(name, "_test.go") || name == "scripts/frozen/story.go" {
			return nil
		}
		text, err := fs.ReadFile(root, name)
		files[name] = string(text)
		return err
	}))
	return files
}

// anchors returns the fragments that GitHub gives a page's headings.
func anchors(page string) (all []string) {
	for _, m := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkAndEveryNamedPageExists(t *testing.T) {
	root := os.DirFS("../..")
	files := sources(t, root)
	require.Contains(t, files, "README.md")
	exists := func(name string) bool {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	for name, text := range files {
		if path.Ext(name) != ".md" {
			for _, page := range named.FindAllString(text, -1) {
				assert.True(t, exists(page), "%s names %s, which does not exist", name, page)
			}
			continue
		}
		for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
			file, fragment, _ := strings.Cut(m[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			assert.True(t, exists(target) && (fragment == "" || slices.Contains(anchors(files[target]), fragment)), "%s links to %s, which does not exist", name, m[1])
		}
	}
}
