package adapter

import (
	"os"
	"path/filepath"
	"strings"
)

// maxListed bounds how many folders [Unslug] lists, since links can lead in a circle.
const maxListed = 200

// Unslug returns the folders below root that a host files under name. There may be several, since a slug
// drops or blurs characters. The slug of a folder must be the start of that of everything inside it.
func Unslug(root, name string, slug func(path string) string) (found []string) {
	for queue, listed := []string{root}, 0; len(queue) > 0 && listed < maxListed; queue, listed = queue[1:], listed+1 {
		entries, _ := os.ReadDir(queue[0]) // what cannot be listed is not the project
		for _, entry := range entries {
			path := filepath.Join(queue[0], entry.Name())
			own := slug(path)
			if !strings.HasPrefix(name, own) {
				continue
			}
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				if queue = append(queue, path); own == name {
					found = append(found, path)
				}
			}
		}
	}
	return found
}
