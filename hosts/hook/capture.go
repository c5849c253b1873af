package hook

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"engrim/hosts/ingest"
	"engrim/node"
	"engrim/node/record"
	"engrim/node/transfer"
)

// How long hooks spend on capture. What is left stays queued for the next one.
const (
	startBudget = 250 * time.Millisecond
	stopBudget  = 2 * time.Second
)

// However slow the machine, a hook does this many jobs: an ordinary turn is never put off.
const leastJobs = 4

// hurriedJob is the size of the largest job that a start does.
const hurriedJob = 1 << 20

// A worker does queued jobs until its deadline.
type worker struct {
	*run
	deadline  time.Time
	hurried   bool // an agent waits for its pack
	logged    int
	answered  bool // the event's own transcript has ended in an answer
	compacted bool // and whether it told of a compaction
}

// capture logs the event's turns, after any that were queued before them.
func (r *run) capture(own *job) (logged int, err error) {
	w := &worker{run: r, deadline: time.Now().Add(stopBudget)}
	if own != nil && own.path == "" { // it could not be queued
		err = w.do(own)
	}
	if err = errors.Join(err, w.drain(r.driver.queue())); err == nil {
		r.fail(ingest.Mend(r.node, r.place, false, w.deadline))
	}
	// Gemini announces a compaction only if the user asked for it.
	announced := r.note("announced")
	if w.compacted && announced.Get() == "" {
		r.owePack(true)
	}
	announced.Clear()
	if err != nil || own == nil || r.event.Lag == 0 {
		return w.logged, err
	}
	for until := time.Now().Add(r.event.Lag); !w.answered && err == nil && time.Now().Before(until); {
		time.Sleep(20 * time.Millisecond)
		err = w.do(own)
	}
	if !w.answered {
		err = errors.Join(err, r.driver.postpone(own))
	}
	return w.logged, err
}

// catchUp takes what earlier sessions left: queued turns, transcripts whose
// last hook never ran, and the host's own notes.
func (r *run) catchUp() error {
	w := &worker{run: r, deadline: time.Now().Add(startBudget), hurried: true}
	owner := ingest.NewOwner(r.node, r.place, r.host.Name, r.event)
	r.followNotes()
	for _, file := range r.event.Earlier {
		source := ingest.Source{Host: r.host.Name, Path: file}
		if behind, err := source.Behind(r.node, r.place); err != nil {
			return err
		} else if behind && owner.Transcript(file) {
			r.fail(r.driver.postpone(r.newJob(file, "")))
		}
	}
	if err := w.drain(r.driver.queue()); err != nil {
		return err
	}
	return ingest.Mend(r.node, r.place, true, w.deadline)
}

// followNotes takes in what has changed in an agent's own memory.
func (r *run) followNotes() {
	_, _, err := ingest.NewOwner(r.node.As(record.Caller{Who: record.Model}), r.place, r.host.Name, r.event).FollowNotes(transfer.MarkdownOptions{}, false)
	r.fail(err)
}

// Flush does every queued job, and returns how many turns that added.
func (d *Driver) Flush(n *node.Node) (int, error) { return d.flush(n, d.queue()) }

func (d *Driver) flush(n *node.Node, jobs []string) (int, error) {
	w := &worker{run: &run{kind: "capture", driver: d, node: n}}
	err := w.drain(jobs)
	return w.logged, err
}

func (w *worker) drain(jobs []string) error {
	for i, path := range jobs {
		if i >= leastJobs && ingest.Past(w.deadline) {
			break
		}
		if info, err := os.Stat(path); err == nil && w.hurried && info.Size() > hurriedJob {
			continue
		}
		if j, err := loadJob(path); w.fail(err) || j == nil {
			continue
		} else if err := w.do(j); err != nil {
			return err
		}
	}
	return nil
}

// do takes a job out of the queue once the store has it. Its error is the store's.
func (w *worker) do(j *job) error {
	p, err := j.project(w.node)
	if err != nil {
		return err
	}
	if j.Project == "" {
		p = p.At(j.Dir) // which may be a worktree
	}
	var read ingest.Ingested
	if j.Host == "" {
		j.Host = ingest.HostOf(j.Transcript)
	}
	if j.Transcript != "" && j.Host != "" {
		thinking := j.Thinking || w.Thinking && j.Transcript == w.event.Transcript // a prompt's hook is not told
		source := ingest.Source{Host: j.Host, Path: j.Transcript, Session: j.Session, Thinking: thinking, Hurried: w.hurried}
		read, err = source.Resume(w.node, p, w.deadline)
		w.logged += read.Added
		if j.Transcript == w.event.Transcript {
			w.answered, w.compacted = w.answered || read.Answered, w.compacted || read.Compacted
		}
		// A session that ends before its first prompt never gets a file.
		if err != nil && !ingest.FilesFault(err) {
			return err
		} else if !errors.Is(err, fs.ErrNotExist) {
			w.fail(err)
		}
		w.fail(read.Problem(j.Transcript))
	}
	for i := range j.Turns {
		t := &j.Turns[i]
		t.Content = ingest.Fit(t.Content) // an earlier release queued it whole
		if t.Source, t.Session = j.Host, cmp.Or(read.Session, t.Session); read.Untimed {
			t.TS = "" // to stay behind the transcript's turns
		}
	}
	logged, err := w.node.Journal.Log(p, j.Turns)
	if w.logged += logged.Added; err != nil {
		return err
	}
	for _, rewind := range j.Rewinds {
		if err := w.node.Journal.Rewind(p, j.Host, rewind); err != nil {
			return err
		}
	}
	if read.More && strings.HasPrefix(filepath.Base(j.path), later) {
		return nil
	}
	if read.More {
		w.fail(w.driver.postpone(j))
	}
	_ = os.Remove(j.path) // another hook may have been faster
	return nil
}
