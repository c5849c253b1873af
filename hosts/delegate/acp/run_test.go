package acp

import (
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/node"
)

func TestTheAgentsServerGetsTheUsersSettingsButNoToken(t *testing.T) {
	n, err := node.Open(node.Config{Home: t.TempDir()})
	require.NoError(t, err)
	defer n.Close()
	t.Setenv("ENGRIM_PROJECT", "another")
	t.Setenv("ENGRIM_SERVICE", "off")
	t.Setenv("ENGRIM_TOKEN", "made-up")
	env := map[string]string{}
	for _, v := range (&run{Task: &Task{Node: n, Project: node.Project{Name: "shop"}}}).mcpServer().Env {
		env[v.Name] = v.Value
	}
	require.Subset(t, env, map[string]string{"ENGRIM_HOME": n.Config().Home, "ENGRIM_PROJECT": "shop", "ENGRIM_SERVICE": "off"})
	require.NotContains(t, env, "ENGRIM_TOKEN")
}
