package bootstrap

import (
	"fmt"
	"path/filepath"

	"engrim/hosts/internal/all"
	"engrim/hosts/internal/ingest"
	"engrim/node"
)

// A File is one transcript of a host.
type File struct {
	Path     string
	Agent    string // the host's name; recognised from the file if empty
	Session  string // for a file that names none; by default its own name
	Thinking bool   // log the agent's reasoning too
}

// A FileReport says what came of reading transcripts.
type FileReport struct {
	Files       int
	Read, Added int   // turns, and of those the new ones
	Masked      int   // secrets
	Unfinished  bool  // the last line is not whole yet, and was left for later
	Problem     error // the lines that were passed over, if any
}

// ImportFile logs a whole transcript in a project. Turns that the log has already are brought up to date.
func ImportFile(n *node.Node, p node.Project, f File) (r FileReport, err error) {
	source := ingest.Source{Host: all.Find(f.Agent), Session: f.Session, Thinking: f.Thinking}
	if source.Path, err = filepath.Abs(f.Path); err != nil {
		return r, err
	}
	if f.Agent == "" {
		source.Host, err = ingest.Recognise(source.Path)
	} else if source.Host == nil {
		err = fmt.Errorf("unknown agent %q", f.Agent)
	}
	if err != nil {
		return r, err
	}
	in, err := source.Ingest(n, p)
	return FileReport{Files: 1, Read: in.Read, Added: in.Added, Masked: in.Masked, Unfinished: in.Unfinished, Problem: in.Problem(source.Path)}, err
}

// Reindex reads again each of a project's transcripts that is still on disk.
func Reindex(n *node.Node, p node.Project, thinking bool) (FileReport, error) {
	in, files, err := ingest.Reindex(n, p, thinking)
	return FileReport{Files: files, Read: in.Read, Added: in.Added}, err
}
