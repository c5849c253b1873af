package hosts_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts"
	"engrim/hosts/cursor"
	"engrim/hosts/wiring"
	"engrim/node"
)

func TestPanicIsLoggedAndAnswered(t *testing.T) {
	home := t.TempDir()
	d := &hosts.Driver{
		Hosts:  []hosts.Host{cursor.Host{}},
		Env:    wiring.Env{Home: home, Getenv: func(string) string { return "" }},
		Config: node.Config{Home: home},
		Open:   func(node.Config) (*node.Node, error) { panic("boom") },
	}
	reply := d.Run(hosts.Request{Kind: hosts.Prompt, Stdin: strings.NewReader(`{"prompt": "hi"}`)})
	assert.Equal(t, hosts.Reply{Stdout: `{"continue":true}` + "\n"}, reply)
	assert.Contains(t, hosts.Failures(home, time.Time{})[0].Cause, "boom")
	assert.Contains(t, d.StatusLine("", nil), "engrim doctor")
}

func TestFailureLogIsBoundedAndMasked(t *testing.T) {
	home := t.TempDir()
	for range 300 {
		hosts.LogFailure(home, "test", errors.New("API_TOKEN=made-up-value-123456 "+strings.Repeat("x", 5000)))
	}
	info, err := os.Stat(hosts.FailureLog(home))
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(70<<10))
	failures := hosts.Failures(home, time.Time{})
	assert.Less(t, len(failures), 70)
	assert.NotContains(t, failures[0].Cause, "made-up")
}
