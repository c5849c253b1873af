//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/node/config"
	"engrim/scripts/internal/prose"
)

// exchange returns four turns as Claude Code writes them, and between them a tool's call and its output of about 2 kB.
func exchange(t prose.Text, number int, session, dir string) []byte {
	type fields = map[string]any
	var b bytes.Buffer
	for i, content := range []any{
		map[bool]string{true: "No. "}[number%3 == 1] + t.Passage(6*number, 1+number%3),
		[]fields{{"type": "text", "text": t.Passage(6*number+1, 1+number%6)}},
		[]fields{{"type": "tool_use", "id": fmt.Sprint("call-", number), "name": "Bash", "input": fields{"command": "go doc ./store"}}},
		[]fields{{"type": "tool_result", "tool_use_id": fmt.Sprint("call-", number), "content": t.Passage(6*number+3, 19)}},
		[]fields{{"type": "text", "text": t.Passage(6*number+4, 1+number%5)}},
		[]fields{{"type": "text", "text": t.Passage(6*number+5, 2+number%7)}},
	} {
		role := map[bool]string{true: "user", false: "assistant"}[i == 0 || i == 3]
		_ = json.NewEncoder(&b).Encode(fields{ // plain data always encodes
			"type": role, "uuid": fmt.Sprintf("%08x-%d", uint32(number)*2654435761, i), "sessionId": session, "cwd": dir,
			"timestamp": time.Unix(1.75e9+int64(60*number+i), 0).UTC(), "message": fields{"role": role, "content": content},
		})
	}
	return b.Bytes()
}

// measureHistory imports a history of so many turns, in sessions of 200, and half as many commits, and times the hooks on the result.
func measureHistory(dir string, text prose.Text, turns int) error {
	const perSession = 50
	home := filepath.Join(dir, "history")
	folder := filepath.Join(home, ".claude", "projects", "shop")
	if err := errors.Join(os.RemoveAll(home), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	size := 0
	for from := 0; from < turns/4; from += perSession {
		var session []byte
		for i := from; i < min(from+perSession, turns/4); i++ {
			session = append(session, exchange(text, i, fmt.Sprint(from), filepath.Join(home, "shop"))...)
		}
		size += len(session)
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(from, ".jsonl")), session, 0o600); err != nil {
			return err
		}
	}
	if err := commit(filepath.Join(home, "shop"), text, turns/2); err != nil {
		return err
	}
	fmt.Printf("%d turns and %d tool events in %d MB, and %d commits\n\n", turns, turns/2, size/1e6, turns/2)
	// The short prompts are a commit's first sentence, so that most of them are quoted history.
	prompts := text.Prompts()
	for i := range prose.ShortPrompts {
		prompts[i] = text.Passage(20*i, 1)
	}
	if err := os.WriteFile(filepath.Join(dir, "prompts"), []byte(strings.Join(prompts, "\n")), 0o600); err != nil {
		return err
	}
	// A fresh process does the timing, as in row.
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "-time", home, "-history", fmt.Sprint(turns))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	if err := timeStops(home, text, turns); err != nil {
		return err
	}
	if err := timeFirstStarts(home); err != nil {
		return err
	}
	fmt.Println("\n" + hookHeader)
	for _, records := range []int{0, 1000} {
		n, _, err := open(home, text, 1e6, records) // which answer few of the prompts
		if err != nil {
			return err
		}
		if err := errors.Join(n.Close(), row(home, records, "and that history", "")); err != nil {
			return err
		}
	}
	return nil
}

func timeImport(home string, turns int) error {
	once := func(label, want string, args ...string) error {
		s := series{dir: filepath.Join(home, "shop")}
		if err := s.run(home, nil, "engrim", args...); err != nil {
			return err
		}
		if out, _ := os.ReadFile(filepath.Join(home, "out")); !strings.Contains(string(out), want) {
			return fmt.Errorf("%s printed %.300q, without %q", args[0], out, want)
		}
		if label != "" {
			fmt.Printf("| %s | %.2f s | %.2f s | %d MB |\n", label, s.times[0].Seconds(), s.cpu.Seconds(), s.peak/1e6)
		}
		return nil
	}
	fmt.Println("| Command | Time | Processor time | Peak memory |\n|---|---|---|---|")
	for _, step := range []struct {
		label, want string
		args        []string
	}{
		{"", "", []string{"project", "link", project}},
		{"", "encoder", []string{"embed"}},
		{"`bootstrap`", fmt.Sprintf("+%s and %s", english.Plural(turns, "turn", ""), english.Plural(turns/2, "tool event", "")), []string{"bootstrap"}},
		{"`embed`, for what that left to the background", "encoder", []string{"embed"}},
		{"`bootstrap` again", "nothing new", []string{"bootstrap"}},
		{"`logs --events --exact`, no match", "== 0 of ", []string{"logs", "--events", "--exact", "-q", "no such phrase at all"}},
		{"`consolidate --dry-run`, by cues", "read " + english.Plural(turns, "turn", ""), []string{"consolidate", "--dry-run"}},
	} {
		if err := once(step.label, step.want, step.args...); err != nil {
			return err
		}
	}
	return nil
}

// timeStops times the hook that logs one exchange, with its tool events and without, by turns.
func timeStops(home string, text prose.Text, first int) error {
	path := filepath.Join(home, "live.jsonl")
	var transcript []byte
	var stops [2]series
	for i := range 100 {
		transcript = append(transcript, exchange(text, first+i/2*420+i%2*210, "live", home)...) // both of a pair are equally long
		if err := errors.Join(os.WriteFile(path, transcript, 0o600), config.Set(filepath.Join(home, ".engrim"), "events", "tools", i%2 == 0)); err != nil {
			return err
		}
		payload := map[string]string{"hook_event_name": "Stop", "session_id": "live", "cwd": home, "transcript_path": path}
		if err := stops[i%2].run(home, payload, "engrim", "log", "--hook"); err != nil {
			return err
		}
	}
	for i, label := range []string{"Stop hook, one exchange", "The same with `events.tools` off"} {
		s := &stops[i]
		fmt.Printf("| %s | %.1f ms | %.1f ms | |\n", label, s.median().Seconds()*1000, s.cpu.Seconds()*1000/float64(len(s.times)))
	}
	return nil
}
