//go:build realhosts && linux

package realhosts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inRepo returns a machine whose agent has nothing but the files of `setup --repo`, and trusts them.
func inRepo(t *testing.T, name string) *machine {
	m := newMachine(t, name, "billing", "--repo")
	switch name {
	case "claude": // it passes over the permissions of a folder that nobody has trusted
		m.agent.first = strings.Replace(m.agent.first, " -p", " --allowedTools mcp__engrim -p", 1)
	case "codex":
		config := filepath.Join(m.home, m.agent.config)
		settings, err := os.ReadFile(config)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(config, fmt.Appendf(settings, "\n[projects.%q]\ntrust_level = 'trusted'\n", m.project), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(m.home, ".profile"), []byte("PATH=$PATH:"+os.Getenv(binVariable)+"\n"), 0o600))
	case "copilot":
		m.agent.first = strings.Replace(m.agent.first, " -p", " --trust-folder -p", 1)
	}
	return m
}

var readRepoFiles = []string{"claude", "codex", "copilot"}

func TestATeammateIsToldOnceOrNotAtAll(t *testing.T) {
	const inPack, forPrompt = "Deploys leave from the harbour branch", "the auditors asked for it in March"
	for _, name := range readRepoFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := inRepo(t, name)
			m.run("engrim", "add", "-t", "fact", "-s", inPack)
			m.run("engrim", "add", "-t", "decision", "-s", "Invoice totals use half-even rounding", "-d", forPrompt)
			var said []string
			for _, answer := range []string{"By the repository's hooks.", "By the user's."} {
				said = append(said, "Which rounding do invoice totals use?", answer)
				sent := m.turn(m.agent.first, said[0], script{answer: answer})[0]
				assert.Equal(t, 1, strings.Count(sent, inPack), answer)
				assert.Equal(t, 1, strings.Count(sent, forPrompt), answer)
				assert.Equal(t, said, m.logged())
				m.run("engrim", "setup", "--no-history")
			}
			m.checkDoctor()

			m.run("engrim", "uninstall")
			require.NoError(t, os.RemoveAll(filepath.Join(m.home, ".profile")))
			m.env = slices.Clone(m.env)
			for i := range m.env {
				m.env[i] = strings.Replace(m.env[i], "PATH="+os.Getenv(binVariable)+":", "PATH=", 1)
			}
			m.model.play(script{answer: "Without."})
			out, err := m.command(append(strings.Fields(m.agent.first), said[0])...).CombinedOutput()
			require.NoError(t, err)
			assert.NotRegexp(t, "(?i)hook.*(fail|error)|engrim.*not found", string(out))
			assert.NotContains(t, m.model.play(script{})[0], inPack)
		})
	}
}
