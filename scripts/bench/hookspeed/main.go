//go:build unix

// Command hookspeed times the whole prompt hook and start hook against an empty Go program,
// or with -proxy what `engrim proxy` adds to a request.
//
//	ENGRIM_EMBED_MODEL=FOLDER go run ./scripts/bench/hookspeed [-records 1000,10000,100000] [-turns 50000] [-keep DIR]
//	ENGRIM_EMBED_MODEL=FOLDER go run ./scripts/bench/hookspeed -history 100000
//	go run ./scripts/bench/hookspeed -files
//
// Run it from the repository root. The encoder is on, unless ENGRIM_ENCODER turns it off.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"engrim/node"
	"engrim/node/journal"
	"engrim/scripts/bench/methods"
	"engrim/scripts/internal/prose"
	"engrim/store"
	"engrim/store/embed"
	"engrim/store/search"
)

const project = "bench"

const hookHeader = "| Records | Store | Empty program | `assist` | `assist`, long prompt | Start hook | Peak memory | Exact top five |\n|---|---|---|---|---|---|---|---|"

func main() {
	log.SetFlags(0)
	sizes := flag.String("records", "1000,10000,100000", "the sizes of project to measure")
	turns := flag.Int("turns", 50000, "turns to add for the later measurements")
	history := flag.Int("history", 0, "instead, time bootstrap on so many turns, and the hooks after it")
	keep := flag.String("keep", "", "a new folder in which to leave the programs and stores, for profiling")
	home := flag.String("time", "", "internal: time the hooks in this home folder")
	proxy := flag.Bool("proxy", false, "measure the proxy in place of the hooks")
	files := flag.Bool("files", false, "measure the file hook in place of the others")
	flag.Parse()
	bench := func(dir string) error { return run(dir, *sizes, *turns, *history, *files) }
	if *proxy {
		bench = measureProxy
	}
	var err error
	switch dir := *keep; {
	case *home != "" && *history > 0:
		err = timeImport(*home, *history)
	case *home != "":
		err = timeHooks(*home)
	case dir != "":
		err = bench(dir)
	default:
		if dir, err = os.MkdirTemp("", "hookspeed"); err == nil {
			// Once moved, it gets no more files from a background process that is just ending.
			err = errors.Join(bench(dir), os.Rename(dir, dir+"-done"), os.RemoveAll(dir+"-done"))
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(dir, sizes string, turns, history int, files bool) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if err := build(dir); err != nil {
		return err
	}
	text, err := prose.Read()
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "prompts"), []byte(strings.Join(text.Prompts(), "\n")), 0o600); err != nil {
		return err
	}
	if history > 0 {
		return measureHistory(dir, text, history)
	} else if files {
		return measureFiles(dir, text)
	}
	fmt.Println(hookHeader)
	for field := range strings.SplitSeq(sizes, ",") {
		size, err := strconv.Atoi(field)
		if err != nil {
			return err
		}
		if err := measure(dir, text, size, turns); err != nil {
			return err
		}
	}
	return nil
}

func build(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	empty := filepath.Join(dir, "empty.go")
	if err := os.WriteFile(empty, []byte("package main\n\nfunc main() {}\n"), 0o600); err != nil {
		return err
	}
	for name, source := range map[string]string{"empty": empty, "engrim": "./cmd/engrim"} {
		cmd := exec.Command("go", "build", "-o", filepath.Join(dir, name), source)
		cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}

// open returns the store in home, with so many records imported.
func open(home string, text prose.Text, from, records int) (*node.Node, node.Project, error) {
	n, err := node.Open(node.Config{Home: filepath.Join(home, ".engrim"), Getenv: os.Getenv})
	if err != nil {
		return nil, node.Project{}, err
	}
	p, err := n.Project(project, "")
	if err == nil {
		err = methods.Embed(n)
	}
	if err == nil && records > 0 {
		_, err = n.Transfer.Import(bytes.NewReader(text.Records(from, records)), p, false)
	}
	return n, p, errors.Join(err, methods.Embed(n))
}

func measure(dir string, text prose.Text, size, turns int) error {
	home := filepath.Join(dir, strconv.Itoa(size))
	n, p, err := open(home, text, 0, size)
	if err != nil {
		return err
	}
	defer n.Close()
	other, err := n.Project("other", "")
	if err != nil {
		return err
	}
	share, err := exactShare(n, text.Prompts())
	if err != nil {
		return err
	}
	// Closed, so that each hook has to set up the write-ahead log, as it does when no node runs.
	if err := n.Close(); err != nil {
		return err
	}
	if err := row(home, size, "records alone", fmt.Sprintf("%.1f%%", 100*share)); err != nil {
		return err
	}

	if n, err = node.Open(n.Config()); err != nil {
		return err
	}
	defer n.Close()
	if _, err := n.Journal.Log(p, conversation(text, turns)); err != nil {
		return err
	}
	if err := row(home, size, fmt.Sprintf("and %d turns", turns), ""); err != nil {
		return err
	}

	// A sync applies ops in batches, back to back, as an import does. They go to another
	// project, so that this one keeps its size.
	ctx, stop := context.WithCancel(context.Background())
	written := make(chan error)
	go func() {
		var err error
		for from := size; ctx.Err() == nil && err == nil; from += 500 {
			_, err = n.Transfer.Import(bytes.NewReader(text.Records(from, 500)), other, false)
		}
		written <- err
	}()
	err = row(home, size, "and a writer", "")
	stop()
	return errors.Join(err, <-written)
}

// exactShare is how much of the top five of an exhaustive search the hook's search finds.
func exactShare(n *node.Node, prompts []string) (float64, error) {
	source := embed.Source{Dir: filepath.Join(n.Config().Home, "models"), Getenv: os.Getenv}
	model, err := source.Open()
	if err != nil {
		return 0, err
	}
	defer model.Close()
	encoder, _ := embed.EncoderSource(source).Open() // it is there, or turned off
	if encoder != nil {
		defer encoder.Close()
	}
	s, err := store.Open(n.Config().StorePath())
	if err != nil {
		return 0, err
	}
	defer s.Close()
	found, wanted := 0, 0
	for _, prompt := range prompts[:prose.ShortPrompts] {
		q, f := search.Query{Text: prompt, Limit: 5, Model: model, Effort: search.Quick}, store.Filter{Projects: []string{project}}
		if encoder != nil {
			q.Sense = func() *search.Sense { return search.Read(prompt, encoder) }
		}
		quick, err1 := s.Search(q, f)
		q.Effort = search.Exhaustive
		exact, err2 := s.Search(q, f)
		if err := errors.Join(err1, err2); err != nil {
			return 0, err
		}
		for _, e := range exact {
			if wanted++; slices.ContainsFunc(quick, func(m store.Match) bool { return m.ID == e.ID }) {
				found++
			}
		}
	}
	return float64(found) / float64(wanted), nil
}

// row has a fresh process do the timing: Linux counts a parent's memory towards its child's peak.
func row(home string, size int, label, exact string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "-time", home)
	cmd.Stderr = os.Stderr
	cells, err := cmd.Output()
	if err == nil {
		fmt.Printf("| %d | %s | %s | %s |\n", size, label, cells, exact)
	}
	return err
}

func conversation(t prose.Text, count int) []journal.Event {
	turns := make([]journal.Event, count)
	for i := range turns {
		turns[i] = journal.Event{ID: fmt.Sprint(i), Session: fmt.Sprint(i / 100), Role: []string{"user", "assistant"}[i%2], Content: t.Passage(i+1e6, 1+i%6)}
	}
	return turns
}
