package hosts_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/agent/claude"
	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/wiring"
)

func (m *machine) putOnPath() {
	path := "PATH=" + filepath.Dir(bin) + ":/usr/bin:/bin"
	m.env = append(m.env, path)
	m.write(".profile", path+"\n") // for a login shell
}

// eachCloudAgent runs a test in a repository that has the files of `setup --repo`, on a machine without any wiring.
func eachCloudAgent(t *testing.T, test func(*testing.T, *session), setupFlags ...string) {
	t.Parallel()
	for _, h := range all.Where(func(h *adapter.Host) bool { return h.WireRepo != nil }) {
		t.Run(h.Name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, h, filepath.Join("agent", h.Name, "testdata", "session.txtar"))
			s.inRepo = true
			s.parts = slices.DeleteFunc(s.parts, func(f txtar.File) bool { return h.Name == "cursor" && f.Name == "start sessionStart" })
			s.engrim(append([]string{"setup", "--repo"}, setupFlags...)...)
			test(t, s)
		})
	}
}

func TestARepositorysHooksAloneDoTheWork(t *testing.T) {
	eachCloudAgent(t, func(t *testing.T, s *session) {
		s.putOnPath()
		s.addRecords()
		injected := s.play("start", "prompt")
		assert.Equal(t, 1, strings.Count(injected, inPack))
		assert.Equal(t, 1, strings.Count(injected, forPrompt))
		assert.NotContains(t, s.play("prompt"), inPack)
		s.writeTranscripts()
		assert.Equal(t, 1, strings.Count(s.stops(), "engrim review"), "the gate")
		s.assertLogged()
		assert.Empty(t, s.failures())
	}, "--strict")
}

func (s *session) stops() (replies string) {
	for event, payload := range s.steps("stop") {
		replies += s.hook(event, payload).Stdout
	}
	return replies
}

func TestARepositorysHooksAreSilentWithoutEngrim(t *testing.T) {
	eachCloudAgent(t, func(t *testing.T, s *session) {
		crashing := filepath.Dir(s.write("crashing/engrim", "#!/bin/sh\necho panic >&2; exit 2\n"))
		require.NoError(t, os.Chmod(filepath.Join(crashing, "engrim"), 0o700))
		for _, path := range []string{"/usr/bin:/bin", crashing + ":/usr/bin:/bin"} {
			s.env = append(s.env, "PATH="+path)
			for _, c := range s.host.Parts(s.wiring())[0].Commands() {
				argv, stdin := c.Launch(s.wiring(), "{}")
				assert.Zero(t, s.exec(s.dir, stdin, argv...), c.Line)
			}
		}
	})
}

func TestARepositorysHooksGiveWayToTheUsers(t *testing.T) {
	eachCloudAgent(t, func(t *testing.T, s *session) {
		s.putOnPath()
		s.addRecords()
		s.writeTranscripts()
		wirings := [][]string{{"--" + s.host.Name}}
		if s.host.Name == "cursor" {
			wirings = append(wirings, []string{"--claude"})
		}
		if s.host.Name != "codex" {
			wirings = append(wirings, []string{"--settings", ".claude/settings.local.json"})
		}
		for _, flags := range wirings {
			s.engrim(append([]string{"setup", "--no-history"}, flags...)...)
			assert.Empty(t, strings.TrimSpace(s.play("start", "prompt", "stop")), flags)
			assert.Empty(t, s.logged(), flags)
			assert.Contains(t, s.engrim(append([]string{"uninstall"}, flags...)...), "uninstall --repo")
		}
		assert.Contains(t, s.play("start", "prompt"), inPack)
	})
}

func TestAHostThatBorrowsTheRepositorysClaudeHooksIsToldOnce(t *testing.T) {
	t.Parallel()
	for name, payload := range map[string]string{
		"cursor":  `{"conversation_id": "s1", "cursor_version": "3", "workspace_roots": ["DIR"], "prompt": "` + prompt + `"}`,
		"copilot": `{"session_id": "s1", "hook_event_name": "any", "timestamp": "2026", "cwd": "DIR", "prompt": "` + prompt + `"}`,
	} {
		s := &session{machine: newMachine(t), host: claude.Host, inRepo: true}
		s.putOnPath()
		s.addRecords()
		s.engrim("setup", "--repo")
		payload = strings.Replace(payload, "DIR", s.dir, 1)
		told := func() string {
			return s.hook("SessionStart", payload).Stdout + s.hook("UserPromptSubmit", payload).Stdout
		}
		assert.NotContains(t, told(), "NATS", name)
		s.engrim("uninstall", "--repo", "--"+name)
		text := told()
		assert.Equal(t, 1, strings.Count(text, inPack), name)
		assert.Equal(t, 1, strings.Count(text, forPrompt), name)
	}
}

func TestARepositorysFilesAreFitToCommit(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.env = append(m.env, "ENGRIM_TOKEN=made-up-token", "ENGRIM_STRICT=1")
	m.write("shop/.claude/settings.json", "{\r\n\t// ours\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"make lint\"}]}]}\r\n}")
	m.write("shop/AGENTS.md", ownRules)
	m.write("shop/pay/ledger.go", "")
	before := m.files(false)
	assert.Contains(t, m.engrim("setup", "--repo", "--dry-run"), "would create")
	assert.Equal(t, before, m.files(false))

	assert.Zero(t, m.exec(filepath.Join(m.dir, "pay"), nil, bin, "setup", "--repo").Exit)
	wired := m.files(false)
	var names []string
	for path, text := range wired {
		names = append(names, strings.TrimPrefix(path, m.dir))
		assert.NotRegexp(t, "made-up-token|--strict|"+m.home+"|"+filepath.Dir(bin), text)
	}
	assert.ElementsMatch(t, strings.Fields(`/.claude/settings.json /.mcp.json /.codex/hooks.json /.codex/config.toml /.github/hooks/engrim.json
		/.cursor/hooks.json /AGENTS.md /pay/ledger.go`), names)

	assert.Equal(t, 4, strings.Count(m.engrim("setup", "--repo"), "up to date"))
	assert.Contains(t, m.engrim("uninstall", "--repo", "--codex"), "kept ~/shop/AGENTS.md")
	m.engrim("setup", "--repo", "--codex")
	assert.Equal(t, wired, m.files(false))

	m.engrim("uninstall", "--repo")
	assert.Equal(t, before, m.files(false))
	assert.NoDirExists(t, filepath.Join(m.dir, ".github"))
	assert.NoDirExists(t, filepath.Dir(m.store()))
}

func TestNoLinkIsFollowedOutOfTheRepository(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	outside := map[string]string{"elsewhere/settings.json": "{}", "servers.json": "{}", "twin.json": "{}", "shop/.git/description": "shop"}
	for name, text := range outside {
		m.write(name, text)
	}
	m.link(os.Symlink, "elsewhere", "shop/.claude")
	m.link(os.Symlink, "elsewhere", "shop/.github")
	m.link(os.Symlink, "servers.json", "shop/.mcp.json")
	m.link(os.Symlink, "shop/.git/description", "shop/AGENTS.md")
	m.link(os.Link, "twin.json", "shop/.codex/hooks.json")
	m.link(os.Symlink, "shop/tools", "shop/.cursor")
	m.write("shop/tools/hooks.json", "{}")

	reply := m.exec(m.dir, nil, bin, "setup", "--repo")
	assert.Equal(t, 1, reply.Exit)
	assert.Contains(t, reply.Stdout, "a link leads it out")
	for name, text := range outside {
		assert.Equal(t, text, m.read(name))
	}
	assert.NoDirExists(t, filepath.Join(m.home, "elsewhere", "hooks"))
	assert.Contains(t, m.read("shop/tools/hooks.json"), "engrim")
	assert.Contains(t, m.read("shop/.codex/hooks.json"), "engrim")
}

func TestWiringForOneMachineBecomesTheRepositorys(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("setup", "--settings", ".claude/settings.json", "--copilot")
	m.write("shop/.claude/settings.json", strings.Replace(m.read("shop/.claude/settings.json"), " assist", " assist -k 2", 1))
	m.write("shop/.github/hooks/engrim.json", m.read(".copilot/hooks/engrim.json"))
	const theirs = `{"mcpServers": {"engrim": {"type": "http", "url": "https://memory.example.com"}}}`
	m.write("shop/.mcp.json", theirs)
	const theirTable = "[mcp_servers.engrim]\nurl = 'https://memory.example.com'\n"
	m.write("shop/.codex/config.toml", theirTable)
	m.engrim("setup", "--repo")
	for _, h := range all.Where(func(h *adapter.Host) bool { return h.WireRepo != nil }) {
		hooks := h.Parts(m.wiring().InRepo())[0]
		assert.Len(t, hooks.Commands(), len(hooks.Events))
		assert.Empty(t, wiring.Install([]wiring.Part{hooks}))
	}
	assert.Equal(t, 1, strings.Count(m.read("shop/.claude/settings.json"), bin), "only the status line")
	assert.Contains(t, m.read("shop/.claude/settings.json"), "engrim assist -k 2 --repo")
	assert.NotContains(t, m.read("shop/.github/hooks/engrim.json"), bin)
	m.engrim("uninstall", "--repo")
	assert.Equal(t, theirs, m.read("shop/.mcp.json"))
	assert.Equal(t, theirTable, m.read("shop/.codex/config.toml"))
}

func TestTheRepositorysGuidanceHidesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("shop/CLAUDE.md", ownRules)
	assert.Contains(t, m.engrim("setup", "--repo"), "would hide CLAUDE.md")
	assert.NoFileExists(t, filepath.Join(m.dir, "AGENTS.md"))

	m.link(os.Symlink, "shop/CLAUDE.md", "shop/AGENTS.md")
	m.engrim("setup", "--repo")
	short := m.read("shop/CLAUDE.md")
	assert.Contains(t, short, "engrim context")
	m.engrim("uninstall", "--all")
	assert.Equal(t, short, m.read("shop/CLAUDE.md"))

	m.engrim("setup", "--agents-md")
	whole := m.read("shop/CLAUDE.md")
	assert.Equal(t, 1, strings.Count(whole, block))
	m.engrim("setup", "--repo")
	m.engrim("uninstall", "--repo")
	assert.Equal(t, whole, m.read("shop/CLAUDE.md"))
}

func TestDoctorAndUpgradeOnlyAdviseOnARepositorysFiles(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("setup", "--repo", "--cursor")
	assert.Contains(t, m.doctor(), "not on the PATH")
	m.putOnPath()
	assert.Contains(t, m.doctor(), "own files have hooks for cursor")

	older := strings.Replace(m.read("shop/.cursor/hooks.json"), "subagentStart", "subagentStop", 1)
	m.write("shop/.cursor/hooks.json", older)
	for _, args := range [][]string{{"upgrade"}, {"doctor", "--fix"}} {
		assert.Contains(t, m.engrim(args...), "run `engrim setup --repo --cursor`")
		assert.Equal(t, older, m.read("shop/.cursor/hooks.json"))
	}
}

func TestSetupSaysWhatKeepsARepositorysHooksFromACloudAgent(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.putOnPath()
	require.Zero(t, m.exec(m.dir, nil, "git", "init", "-q").Exit)
	m.write("shop/.gitignore", ".mcp.json\n")
	m.write("shop/.claude/settings.json", `{"disableAllHooks": true}`)
	m.write("shop/.codex/config.toml", "features.hooks = false\n")
	said := m.engrim("setup", "--repo")
	assert.Regexp(t, "Claude Code does not run .*disableAllHooks", said)
	assert.Regexp(t, "Codex does not run .*features.hooks", said)
	assert.Regexp(t, "Git ignores .mcp.json, .*secret", said)
}

func TestRepoIsRefusedWhereItMeansNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(".git/HEAD", "")
	assert.Contains(t, m.exec(m.home, nil, bin, "setup", "--repo").Stderr, "run it in a checkout")
	assert.Contains(t, m.exec(m.dir, nil, bin, "setup", "--repo", "--gemini").Stderr, "--claude --codex --copilot --cursor")
	assert.Len(t, m.files(false), 1)
}

func TestUninstallKeepsWhatARepositoryHadEmpty(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("shop/.claude/settings.json", `{"permissions": {"allow": []}, "hooks": {"Stop": []}}`)
	m.write("shop/.mcp.json", `{"mcpServers": {}}`)
	m.write("shop/.codex/config.toml", "")
	m.write("shop/.cursor/mcp.json", "{}\n")
	m.write("shop/.cursor/hooks.json", `{"version": 1, "hooks": {}}`)
	m.write("shop/AGENTS.md", "")
	other := filepath.Dir(filepath.Dir(m.write("other/.git/HEAD", "")))
	before := m.files(false)
	for _, command := range []string{"setup", "uninstall"} {
		for _, dir := range []string{m.dir, other} {
			require.Zero(t, m.exec(dir, nil, bin, command, "--repo").Exit)
		}
	}
	assert.Equal(t, before, m.files(false))
}
