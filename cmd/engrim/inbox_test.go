package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/node"
)

func TestInboxListsThisProjectsActionsAfterItsProposals(t *testing.T) {
	n, err := node.Open(node.Config{Home: t.TempDir()})
	require.NoError(t, err)
	defer n.Close()
	for _, name := range []string{"shop", "blog"} {
		p, err := n.Project(name, "")
		require.NoError(t, err)
		held, err := n.HoldAction(p, node.Action{Source: "test", Summary: "delete " + name, Expires: time.Now().Add(time.Hour)})
		require.NoError(t, err)
		defer func() { _, _ = n.ReleaseAction(&held) }()
		_, err = n.Propose(node.Add{Type: "fact", Summary: "about " + name, Writing: node.Writing{Project: p.Name}})
		require.NoError(t, err)
	}
	var out, notes strings.Builder
	cmd := (&app{node: n, stdout: &out, stderr: &notes}).inboxCommand()
	cmd.SetArgs([]string{"-p", "shop", "--json"})
	require.NoError(t, cmd.Execute())
	type item struct{ Kind, Summary string }
	var items []item
	require.NoError(t, json.Unmarshal([]byte(out.String()), &items))
	require.Equal(t, []item{{"", "about shop"}, {"action", "delete shop"}}, items)
	require.Contains(t, notes.String(), "1 action is held in other projects")
}
