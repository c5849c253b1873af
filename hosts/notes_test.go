package hosts_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/internal/adapter"
)

func memoryNote(description string) string {
	return "---\nname: deploys\ndescription: " + description + "\ntype: project\n---\nThe release captain signs off in the tracker.\n"
}

func (m *machine) codexPack() string {
	return m.feed(encode(adapter.Fields{"cwd": m.dir}), "hook", "--agent", "codex")
}

func (m *machine) claudeStops() {
	m.feed(encode(adapter.Fields{"cwd": m.dir, "hook_event_name": "Stop"}), "log", "--hook")
}

func TestClaudeCodesMemoryIsFollowed(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("hook")
	file := m.beside("memory/deploy.md", memoryNote("Deploys need two approvals"))
	m.claudeStops()
	assert.Contains(t, m.codexPack(), "two approvals")

	m.beside("memory/deploy.md", memoryNote("Deploys need three approvals"))
	pack := m.codexPack()
	assert.Contains(t, pack, "three approvals", "another agent's start sees an edit by hand")
	assert.NotContains(t, pack, "two approvals")

	require.NoError(t, os.Rename(filepath.Dir(file), filepath.Dir(file)+".away"))
	assert.Contains(t, m.codexPack(), "three approvals", "the folder goes with a clone")
	require.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
	assert.NotContains(t, m.codexPack(), "approvals")
}

func TestClaudeCodesMemoryIsFoundFromAnywhere(t *testing.T) {
	t.Parallel()
	for name, place := range map[string]func(m *machine) (launch string){
		"a subfolder": func(m *machine) string {
			m.beside("memory/deploy.md", memoryNote("Deploys need two approvals"))
			return filepath.Dir(m.write(filepath.Join(strings.TrimPrefix(m.dir, m.home), "web/index.js"), ""))
		},
		"a worktree": func(m *machine) string {
			m.beside("memory/deploy.md", memoryNote("Deploys need two approvals"))
			git := filepath.Dir(m.write(filepath.Join(strings.TrimPrefix(m.dir, m.home), ".git/worktrees/fix/commondir"), "../..\n"))
			return filepath.Dir(m.write("fix/.git", "gitdir: "+git+"\n"))
		},
		"the user's setting": func(m *machine) string {
			m.write(".claude/settings.json", "\ufeff"+`{"autoMemoryDirectory": "~/notes"}`)
			m.write("notes/deploy.md", memoryNote("Deploys need two approvals"))
			return m.dir
		},
		"the project's setting": func(m *machine) string {
			m.write(".claude/settings.json", `{"autoMemoryDirectory": "~/other"}`)
			folder := filepath.Dir(m.write("notes/deploy.md", memoryNote("Deploys need two approvals")))
			m.write(filepath.Join(strings.TrimPrefix(m.dir, m.home), ".claude/settings.local.json"), encode(adapter.Fields{"autoMemoryDirectory": folder}))
			return m.dir
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.feed(encode(adapter.Fields{"cwd": place(m)}), "hook")
			assert.Contains(t, m.codexPack(), "two approvals")
		})
	}
}

func TestClaudeCodeIsNotToldWhatItHasLoaded(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const invoices = "Invoices are rounded half-even in the ledger service, because the auditors compare our totals with the bank's and each half cent has to be explained."
	index := "- [Deploys](deploy.md): who signs\n\n## Rounding invoices\n" + invoices + "\n"
	m.beside("memory/deploy.md", memoryNote("Deploys need two approvals"))
	m.beside("memory/MEMORY.md", index)
	ask := func(prompt string) string {
		return m.feed(encode(adapter.Fields{"cwd": m.dir, "prompt": prompt}), "assist")
	}

	pack := m.engrim("hook")
	assert.NotContains(t, pack, "approvals")
	assert.NotContains(t, pack, "Rounding")
	assert.NotContains(t, ask("how are invoices rounded in the ledger?"), "Rounding")
	assert.Contains(t, ask("how many approvals do deploys need?"), "release captain", "it has only the link")
	assert.Contains(t, m.codexPack(), "Rounding")

	m.beside("memory/MEMORY.md", strings.Repeat("\n", 200)+index)
	assert.Contains(t, m.engrim("hook"), "approvals", "it loads 200 lines")
	m.beside("memory/MEMORY.md", index)
	m.write(".claude/settings.json", `{"autoMemoryEnabled": false}`)
	assert.Contains(t, m.engrim("hook"), "approvals")
}

func TestShortNotesInClaudeCodesIndexReachOtherAgents(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.beside("memory/MEMORY.md", "# Memory\n- Staging is reset on Mondays\n- [Deploys](gone.md): who signs\n\n## Build\n- Use pnpm, never npm\n")
	pack := m.engrim("hook")
	assert.NotContains(t, pack, "Staging")
	assert.NotContains(t, pack, "pnpm")
	pack = m.codexPack()
	assert.Contains(t, pack, "Staging is reset on Mondays")
	assert.Contains(t, pack, "Build: Use pnpm, never npm")
	assert.NotContains(t, pack, "who signs")

	m.beside("memory/MEMORY.md", "# Memory\n- Staging is reset on Fridays\n\n## Build\n- Use bun\n")
	pack = m.codexPack()
	assert.Contains(t, pack, "Fridays")
	assert.Contains(t, pack, "Build: Use bun")
	assert.NotRegexp(t, "Mondays|pnpm", pack)
}

func TestAnAdministratorsSettingsMoveClaudeCodesMemory(t *testing.T) {
	m := newMachine(t)
	m.write("shop/.claude/settings.json", `{"autoMemoryDirectory": `+strings.Repeat("[", 10_000_000))
	m.write(".claude/settings.json", `{"autoMemoryDirectory": "~/mine"}`)
	assert.Equal(t, filepath.Join(m.home, "mine"), m.claudeMemory(), "a repository's file that is nested without end says nothing")

	m.write("shop/.claude/settings.local.json", `{"autoMemoryDirectory": "~/shops"}`)
	m.write("root/etc/claude-code/managed-settings.json", `{"autoMemoryDirectory": "~/managed"}`)
	assert.Equal(t, filepath.Join(m.home, "managed"), m.claudeMemory())
}

func TestDoctorNamesTheNotesThatHooksPassOver(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.beside("memory/deploy.md", memoryNote("Deploys need two approvals"))
	m.beside("memory/MEMORY.md", "- [Deploys](deploy.md): who signs\n")
	m.beside("memory/.DS_Store", "")
	m.claudeStops()
	assert.NotContains(t, m.doctor(), "Claude Code's notes")

	text, latin := m.beside("memory/billing.txt", "Invoices go out on Fridays"), m.beside("memory/cafe.md", "The caf\xe9 closes at five")
	m.claudeStops()
	report := m.doctor()
	assert.Contains(t, report, text+" (not Markdown")
	assert.Contains(t, report, latin+" (")
	assert.NotContains(t, report, "deploy.md")
}
