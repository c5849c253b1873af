//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"engrim/scripts/internal/lab"
	"engrim/scripts/internal/prose"
)

const (
	proxyRecords  = 10_000
	conversations = 100
	requestSize   = 50_000
)

// An upstream is a model that answers at once, in Anthropic's stream format.
type upstream struct {
	withPack, withRecords atomic.Int64
	// gate, if set, holds each stream after its first event until all are open.
	gate atomic.Pointer[sync.WaitGroup]
}

const answerWord, answerWords = "word ", 200

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	gate := u.gate.Load()
	for i := range answerWords {
		fmt.Fprintf(w, "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"delta\":{\"type\":\"text_delta\",\"text\":%q}}\n\n", answerWord)
		_ = http.NewResponseController(w).Flush()
		switch {
		case i == 0 && gate != nil:
			gate.Done()
			gate.Wait()
		case i == 0 || gate != nil:
			time.Sleep(10 * time.Millisecond)
		}
	}
	blocks := bytes.Count(body, []byte("🧠 engrim"))
	u.withPack.Add(int64(min(blocks, 1)))
	u.withRecords.Add(int64(min(blocks/2, 1)))
}

// request is a coding agent's: a third system prompt, the rest tools, then what has been said.
func request(t prose.Text, said ...string) []byte {
	var tools, messages []map[string]any
	system := ""
	for i := 0; len(system) < requestSize/3; i++ {
		system += t.Passage(i, 5) + ".\n"
	}
	for i, size := 0, len(system); size < requestSize; i++ {
		field := map[string]string{"type": "string", "description": t.Passage(2000+i, 1)}
		tools = append(tools, map[string]any{
			"name": fmt.Sprint("tool", i), "description": t.Passage(1000+i, 10),
			"input_schema": map[string]any{"type": "object", "properties": map[string]any{"path": field, "text": field}},
		})
		encoded, _ := json.Marshal(tools[i])
		size += len(encoded)
	}
	for i, words := range said {
		messages = append(messages, map[string]any{"role": []string{"user", "assistant"}[i%2], "content": words})
	}
	body, _ := json.Marshal(map[string]any{"model": "mock", "stream": true, "system": system, "tools": tools, "messages": messages})
	return body
}

// firstByte reads a whole answer, and returns how long its first byte took.
func firstByte(url string, body []byte) (time.Duration, error) {
	start := time.Now()
	res, err := http.Post(url+"/v1/messages", "application/json", bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	defer res.Body.Close()
	answer := bufio.NewReader(res.Body)
	_, _ = answer.Peek(1) // an error comes again below
	took := time.Since(start)
	all, err := io.ReadAll(answer)
	if err == nil && bytes.Count(all, []byte(answerWord)) != answerWords {
		err = fmt.Errorf("%s: not the whole answer: %.200s", res.Status, all)
	}
	return took, err
}

// measureProxy times the real proxy against the same requests sent straight to its upstream.
func measureProxy(dir string) (err error) {
	text, err := prose.Read()
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	home := filepath.Join(dir, "proxy")
	n, _, err := open(home, text, 0, proxyRecords)
	if err != nil {
		return err
	}
	if err := errors.Join(n.Close(), lab.Build(dir)); err != nil {
		return err
	}
	model := &upstream{}
	server := httptest.NewServer(model)
	defer server.Close()

	cmd := exec.Command(filepath.Join(dir, "engrim"), "proxy", "--upstream", server.URL, "--listen", "127.0.0.1:0")
	cmd.Env, cmd.Stderr = environment(home), os.Stderr
	out, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	defer func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		err = errors.Join(err, drain(home))
	}()
	var url string
	if _, err := fmt.Fscanf(out, "Listening on %s", &url); err != nil {
		return fmt.Errorf("the proxy did not start: %w", err)
	}

	if err := timeProxy(text, url, server.URL); err != nil {
		return err
	}
	if packs, records := model.withPack.Load(), model.withRecords.Load(); packs < 3*conversations || records < 2*conversations {
		return fmt.Errorf("only %d requests got the pack and %d got records: these times would mean nothing", packs, records)
	}
	if err := holdStreams(text, model, url); err != nil {
		return err
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if err != nil {
		return fmt.Errorf("peak memory is measured on Linux alone: %w", err)
	}
	var peak int
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(line, &peak)
	fmt.Printf("\nPeak resident memory with %d streams open: %d MB\n", conversations, peak*1024/1e6)
	return err
}

// drain waits for the process that indexes the logged turns, which outlives the proxy.
func drain(home string) error {
	n, _, err := open(home, prose.Text{}, 0, 0)
	if err != nil {
		return err
	}
	return n.Close()
}

func timeProxy(text prose.Text, proxy, direct string) error {
	labels := []string{"Opens a conversation", "A later prompt", "A later prompt of ten sentences"}
	added := make([][]time.Duration, len(labels))
	prompts := text.Prompts()
	for i := range conversations {
		var said []string
		for turn, prompt := range []string{prompts[i%prose.ShortPrompts], prompts[(i+7)%prose.ShortPrompts], prompts[prose.ShortPrompts+i%prose.LongPrompts]} {
			body := request(text, append(said, prompt)...)
			said = append(said, prompt, strings.Repeat(answerWord, answerWords))
			without, err1 := firstByte(direct, body)
			with, err2 := firstByte(proxy, body)
			if err := errors.Join(err1, err2); err != nil {
				return err
			}
			added[turn] = append(added[turn], with-without)
		}
	}
	fmt.Println("| Request | Added to the first byte, median | p95 |\n|---|---|---|")
	for i, times := range added {
		slices.Sort(times)
		fmt.Printf("| %s | %.1f ms | %.1f ms |\n", labels[i], times[len(times)/2].Seconds()*1000, times[len(times)*95/100].Seconds()*1000)
	}
	return nil
}

// holdStreams opens many conversations at once, and lets none end before all have begun.
func holdStreams(text prose.Text, model *upstream, proxy string) error {
	var gate sync.WaitGroup
	gate.Add(conversations)
	model.gate.Store(&gate)
	before := model.withPack.Load()
	results := make(chan error)
	for i := range conversations {
		go func() {
			_, err := firstByte(proxy, request(text, text.Passage(i, 1)))
			results <- err
		}()
	}
	for range conversations {
		if err := <-results; err != nil {
			return err
		}
	}
	if packs := model.withPack.Load() - before; packs < conversations {
		return fmt.Errorf("only %d of the concurrent requests got the pack", packs)
	}
	return nil
}
