package mcp

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"engrim/node/config"
	"engrim/node/project"
)

const rootsWait = 3 * time.Second

var errNoRoots = errors.New("this host has not said which folder is open; try again, or give the folder as project")

// A workspace is the folder that a client works in. Editors start a server wherever they
// are themselves, and keep it when another folder is opened, so their roots say which.
type workspace struct {
	userHome string

	mu      sync.Mutex
	changed bool     // the client has said that its roots have
	latest  *listing // nil until the roots are needed, and when they have changed
}

// A listing is one question for the client's roots. An answer counts however late it comes.
type listing struct {
	done chan struct{}
	late time.Time
	dir  string
}

func (w *workspace) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.changed, w.latest = true, nil
}

// dir returns the folder, or "" for the working directory. It fails if that would be a guess.
//
//nolint:staticcheck // roots are current in every protocol version that we speak
func (w *workspace) dir(ctx context.Context, session *sdk.ServerSession) (string, error) {
	if init := session.InitializeParams(); init == nil || init.Capabilities == nil || init.Capabilities.RootsV2 == nil {
		return "", nil
	}
	cwd, home := config.Physical(""), config.Physical(w.userHome)
	nowhere := cwd == home || cwd == filepath.Dir(cwd) || filepath.Dir(cwd) == home && strings.HasPrefix(filepath.Base(cwd), ".")

	w.mu.Lock()
	if w.latest == nil && (w.changed || nowhere || !project.Versioned(cwd, w.userHome)) {
		l := &listing{done: make(chan struct{}), late: time.Now().Add(rootsWait)}
		w.latest = l
		go func() {
			defer close(l.done)
			if listed, err := session.ListRoots(context.WithoutCancel(ctx), nil); err == nil { // it ends with the session
				l.dir = choose(listed.Roots, cwd, nowhere)
			}
		}()
	}
	l, sure := w.latest, !w.changed && !nowhere
	w.mu.Unlock()
	if l == nil {
		return "", nil
	}
	select {
	case <-l.done:
		return l.dir, nil
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(max(time.Until(l.late), 100*time.Millisecond)):
	}
	if sure {
		return "", nil
	}
	return "", errNoRoots
}

// choose returns "" if the working directory is in one of the roots, and else the first that is a folder here.
func choose(roots []*sdk.Root, cwd string, nowhere bool) string { //nolint:staticcheck // as above
	var folders []string
	for _, root := range roots {
		if root == nil {
			continue
		}
		path := pathOf(root.URI)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			folders = append(folders, path)
		}
	}
	if len(folders) == 0 || !nowhere && slices.ContainsFunc(folders, func(folder string) bool { return config.Within(folder, cwd) }) {
		return ""
	}
	return folders[0]
}

// pathOf returns the path of a file URI, or "". Some clients give the path itself, or do not escape it.
func pathOf(uri string) string {
	path, isURI := strings.CutPrefix(uri, "file://")
	if _, err := os.Stat(path); isURI && err != nil {
		if plain, err := url.PathUnescape(path); err == nil {
			path = plain
		}
		if path = strings.TrimPrefix(path, "localhost"); filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
			path = strings.TrimPrefix(path, "/")
		} else if !strings.HasPrefix(path, "/") && filepath.Separator == '\\' {
			path = "//" + path // a share of another machine
		}
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	return filepath.Clean(path)
}
