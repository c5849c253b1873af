package node

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"engrim/store"
)

// A givenFile lists what one conversation has been given, a mark on each line. It is a file of
// its own because the prompt hook must not wait for the store's write lock. If it cannot be read
// or written, the worst that happens is a repeat, so no failure is reported.
type givenFile string

// givenFor is how long a conversation's file outlives its last use.
const givenFor = 14 * 24 * time.Hour

// given returns the file of a session, or "", which remembers nothing, if there is no session.
func (n *Node) given(session string) givenFile {
	if session == "" || n.cfg.Home == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(session))
	return givenFile(filepath.Join(n.cfg.Home, "given", fmt.Sprintf("%x", sum[:12])))
}

// markOf changes when the record's text does. Sixteen bits of a hash give nothing of that text away.
func markOf(r store.Record) string {
	sum := sha256.Sum256([]byte(r.Summary + "\x00" + r.Detail))
	return fmt.Sprintf("%s-%x", r.UID, sum[:2])
}

func (f givenFile) marks() []string {
	text, _ := os.ReadFile(string(f))
	return strings.Fields(string(text))
}

func (f givenFile) reset() {
	if f != "" {
		_ = os.Remove(string(f))
	}
}

func (f givenFile) add(marks []string) {
	if f == "" || len(marks) == 0 {
		return
	}
	dir := filepath.Dir(string(f))
	_ = os.MkdirAll(dir, 0o700)
	file, err := os.OpenFile(string(f), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	// The leading line break ends whatever a killed process left half written.
	_, _ = file.WriteString("\n" + strings.Join(marks, "\n"))
	sweepGiven(dir)
}

// sweepGiven removes the files of conversations that have ended, at most once a day.
func sweepGiven(dir string) {
	swept := filepath.Join(dir, "swept")
	if info, err := os.Stat(swept); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > givenFor {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.WriteFile(swept, []byte("\n"), 0o600)
}
