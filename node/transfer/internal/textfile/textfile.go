// Package textfile reads the files of an import. Call [Read] for each, and keep in a [LeftOut] what was wrong with them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/store/decode"
	"engrim/store/infile"
)

// Read returns a file's text, up to the size of a record, since a file becomes one. Its errors leave it to the caller to name the file.
func Read(file string) (string, error) { return ReadUpTo(file, record.MaxSize) }

// ReadUpTo is [Read] with another limit, in bytes.
func ReadUpTo(file string, limit int) (string, error) {
	f, err := infile.Open(file)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(decode.Strict(f), int64(limit)+1))
	if errors.Is(err, decode.ErrNotUTF8) {
		return "", errors.New("not UTF-8; save it as UTF-8")
	} else if len(text) > limit {
		return "", fmt.Errorf("over the limit of %d KiB; split it", limit>>10)
	}
	return string(text), err
}

// LeftOut holds, by name, what is wrong with the files of a folder that could not be used.
type LeftOut map[string]error

// Err returns a refusal that names the first few, or nil if there are none.
func (l LeftOut) Err() error {
	if len(l) == 0 {
		return nil
	}
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(l))[:min(len(l), 5)] {
		problems = append(problems, fmt.Sprintf("%s: %v", name, l[name]))
	}
	return invalid.Errorf("left out %s: %s", english.Plural(len(l), "file", ""), strings.Join(problems, "; "))
}
