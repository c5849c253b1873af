package hook

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"engrim/node"
	"engrim/node/journal"
)

// kept ends the names of the jobs that no hook has made.
const kept = "-kept"

// Keep queues events of one source, masked, for a program that could not log them. project is as for a
// [Request], in the working directory. The next hook logs them, as does a running node or [Driver.FlushKept].
func (d *Driver) Keep(project string, events []journal.Event) error {
	r := &run{Request: Request{Project: project}, driver: d}
	j := &job{Version: jobVersion, Host: events[0].Source, Project: r.project()}
	j.Dir, _ = os.Getwd() // without one, no project is found either
	for _, e := range events {
		e, _ = e.Masked()
		j.Turns = append(j.Turns, e)
	}
	return d.save(j, fmt.Sprintf("%020d-%s%s", time.Now().UnixNano(), rand.Text(), kept))
}

// FlushKept is [Driver.Flush] for the jobs of [Driver.Keep] alone, which read no transcript.
func (d *Driver) FlushKept(n *node.Node) (int, error) {
	return d.flush(n, slices.DeleteFunc(d.queue(), func(path string) bool { return !strings.HasSuffix(path, kept+".json") }))
}
