//go:build history && linux

package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"engrim/scripts/internal/lab"
)

// A user is someone with the programs of 2.0.0, in a folder of their own.
type user struct {
	*lab.Machine
	t   *testing.T
	lab *lab.Lab
	bin string
}

// systemctl stands in for the real one, and starts whichever program the unit names.
const systemctl = `#!/bin/sh
case "$*" in *" start "*) eval "$(sed -n 's/^ExecStart=//p' "$HOME/.config/systemd/user/engrim.service")" </dev/null >/dev/null 2>&1 & ;; esac
`

func newUser(t *testing.T, old, name string) *user {
	u := &user{t: t, bin: t.TempDir()}
	u.install(old)
	u.lab = lab.New(t, u.bin)
	u.Machine = u.lab.Machine(name)
	require.NoError(t, os.Chmod(u.put("tools/systemctl", systemctl), 0o700))
	u.Env = append(u.Env, "GIT_CONFIG_NOSYSTEM=1", "PATH="+u.at("tools")+":"+u.bin+":/usr/bin:/bin")
	return u
}

// install replaces the programs, as a package manager does.
func (u *user) install(from string) {
	for _, name := range []string{"engrim", "engrimd"} {
		require.NoError(u.t, os.RemoveAll(filepath.Join(u.bin, name)))
		run(u.t, from, "cp", name, u.bin)
	}
}

// upgrade does all that the notes ask for, and checks that doing it again changes nothing.
func (u *user) upgrade() string {
	u.install(bin)
	before := u.files()
	require.Contains(u.t, u.Run("upgrade", "--plan"), "would add this version's tables")
	require.Equal(u.t, before, u.files())
	said := u.Run("upgrade")
	u.t.Logf("%s:\n%s", u.Name, said)

	files, records, node := u.files(), u.Run("export", "--all"), u.Status().Node
	again := u.Run("upgrade")
	require.Equal(u.t, files, u.files(), again)
	require.Equal(u.t, records, u.Run("export", "--all"))
	require.Equal(u.t, node, u.Status().Node)
	require.NotContains(u.t, again, "Restart your agents")
	return said
}

// files returns a hash of each of the user's files outside engrim's home.
func (u *user) files() map[string][32]byte {
	files := map[string][32]byte{}
	require.NoError(u.t, filepath.WalkDir(u.Home, func(path string, d fs.DirEntry, err error) error {
		if path == home(u.Machine) {
			return fs.SkipDir
		} else if err == nil && d.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = sha256.Sum256(data)
		}
		return err
	}))
	return files
}

func (u *user) at(name string) string { return filepath.Join(u.Home, name) }

func (u *user) put(name, text string) string {
	require.NoError(u.t, os.MkdirAll(filepath.Dir(u.at(name)), 0o700))
	require.NoError(u.t, os.WriteFile(u.at(name), []byte(text), 0o600))
	return u.at(name)
}

func (u *user) get(name string) string {
	text, err := os.ReadFile(u.at(name))
	require.NoError(u.t, err)
	return string(text)
}

// repository makes one, and has commands run there.
func (u *user) repository(name string) {
	u.put(name+"/pay/ledger.go", "package pay\n")
	u.Dir = u.at(name)
	u.Exec("git", "init", "--quiet", "--initial-branch=main")
	u.Exec("git", "remote", "add", "origin", "https://example.com/acme/"+name+".git")
	commit(u.Machine, "Start")
}

// claude runs what Claude Code's settings have for an event, as that would.
func (u *user) claude(event, fields string) (said string) {
	payload := u.put(".engrim/payload", fmt.Sprintf(`{"hook_event_name": %q, "cwd": %q, %s}`, event, u.Dir, fields))
	commands := gjson.Get(u.get(".claude/settings.json"), "hooks."+event+".#.hooks.0.command").Array()
	require.NotEmpty(u.t, commands, event)
	for _, command := range commands {
		said += u.Exec("/bin/sh", "-c", "("+command.String()+") <"+payload)
	}
	return said
}

// converse writes a transcript of Claude Code's, in which the user and the agent take turns.
func (u *user) converse(session string, turns ...string) string {
	var lines strings.Builder
	for i, text := range turns {
		fmt.Fprintf(&lines, `{"type": %q, "uuid": "%s-%d", "sessionId": %[2]q, "cwd": %[4]q, "timestamp": "2026-03-01T09:00:0%[3]d.000Z", "message": {"content": [{"type": "text", "text": %[5]q}]}}`+"\n",
			[]string{"user", "assistant"}[i%2], session, i, u.Dir, text)
	}
	return u.put(".claude/projects/"+filepath.Base(u.Dir)+"/"+session+".jsonl", lines.String())
}

// mcp starts a server that stays open, and returns what adds a record through it.
func (u *user) mcp() (add func(summary string) string) {
	server := u.Command(u.t.Context(), "serve", "--mcp")
	in, err := server.StdinPipe()
	require.NoError(u.t, err)
	out, err := server.StdoutPipe()
	require.NoError(u.t, err)
	require.NoError(u.t, server.Start())
	u.t.Cleanup(func() { _ = server.Wait() })
	answers := bufio.NewReader(out)
	ask := func(method, params string) string {
		fmt.Fprintf(in, `{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`+"\n", method, params)
		answer, err := answers.ReadString('\n')
		require.NoError(u.t, err)
		return answer
	}
	ask("initialize", mcpGreeting)
	return func(summary string) string {
		return ask("tools/call", fmt.Sprintf(`{"name": "engrim_add", "arguments": {"type": "fact", "summary": %q}}`, summary))
	}
}

func (u *user) requireHealthy() {
	var report struct{ Issues, Warnings []string }
	u.JSON(&report, "doctor")
	require.Empty(u.t, report.Issues)
	for _, warning := range report.Warnings {
		assert.Regexp(u.t, "^Codex .*trust|^The guidance belongs in CLAUDE.md", warning)
	}
}

func adr(title, status string) string {
	return "# " + title + "\n\n## Status\n\n" + status + "\n\n## Decision\n\n" + title + ", for now.\n"
}

func agentsUpgrade(t *testing.T, old string) {
	u := newUser(t, old, "laptop")
	u.put(".claude/settings.json", `{"model": "opus"}`)
	u.put(".hermes/profiles/work/config.yaml", "model: any\n")
	u.put(".hermes/active_profile", "work\n")
	u.put(".config/user-dirs.dirs", `XDG_DOCUMENTS_DIR="$HOME/Dokumente"`+"\n")
	u.Run("setup", "--all")
	for _, name := range []string{"committed", "uncommitted"} {
		u.repository(name)
		u.Run("setup", "--agents-md")
		u.Add("The project " + name + " has a record")
		if name == "committed" {
			commit(u.Machine, "Add guidance")
		}
	}
	u.repository("shop")
	u.put("shop/CLAUDE.md", "Use tabs.\n")
	u.Run("setup", "--agents-md")

	u.Add("Amounts in pay/ledger.go are whole cents")
	u.Run("add", "-t", "feedback", "-s", "Never push to main", "--pin")
	u.Run("propose", "-t", "decision", "-s", "This waits for approval")
	u.converse("past", "Should invoices be rendered with Typst or LaTeX?", "We decided to render invoices with Typst, because LaTeX needs a large image.")
	u.Run("bootstrap")
	logged := u.converse("logged", "<ide_selection>marmalade</ide_selection>Rename the ledger <private>quince</private>", "Done.")
	u.claude("Stop", fmt.Sprintf(`"session_id": "logged", "transcript_path": %q`, logged))
	require.Regexp(t, "marmalade.*quince", u.Run("logs"))

	u.put("shop/docs/adr/0001-soap.md", adr("Speak SOAP", "Rejected"))
	u.put("shop/docs/adr/0002-rest.md", adr("Speak REST", "Accepted"))
	u.put("shop/docs/adr/0003-draft.md", adr("Buy the competitor", "Accepted"))
	u.put("shop/docs/adr/0004-gone.md", adr("Keep receipts", "Accepted"))
	u.Run("sync", "docs/adr", "--exclude", "draft")
	require.NoError(t, os.Remove(u.at("shop/docs/adr/0004-gone.md")))
	u.Run("import", filepath.Dir(u.put("old/adr/0001-xml.md", adr("Store XML", "Deprecated"))))
	u.put("old/adr/0002-later.md", adr("Write this later", "Accepted"))
	require.Regexp(t, "(?s)Store XML.*Speak SOAP", u.Run("list"))
	records, addByOld := strings.Count(u.Run("export", "--all"), "\n"), u.mcp()
	addByOld("The old server wrote this before")
	guidance := u.get("committed/AGENTS.md")

	said := u.upgrade()
	assert.Equal(t, records+1, strings.Count(u.Run("export", "--all"), "\n"))
	assert.Contains(t, u.Run("inbox"), "This waits for approval")
	u.requireHealthy() // which runs every hook and MCP server of every agent
	assert.NotContains(t, u.Run("setup", "--all", "--agents-md", "--dry-run"), "would", "all is as a new setup would have it")
	assert.Contains(t, u.get(".claude/settings.json"), `"model": "opus"`)
	assert.FileExists(t, u.at(".hermes/profiles/work/plugins/engrim/__init__.py"))
	assert.FileExists(t, u.at("Dokumente/Cline/Rules/engrim.md"))
	assert.NoFileExists(t, u.at("shop/AGENTS.md"), "it hid CLAUDE.md")
	assert.Regexp(t, "(?s)^Use tabs.*engrim", u.get("shop/CLAUDE.md"))
	assert.NotEqual(t, guidance, u.get("uncommitted/AGENTS.md"))
	assert.Equal(t, guidance, u.get("committed/AGENTS.md"))
	assert.Contains(t, said, u.at("committed")+" is out of date")

	assert.NotRegexp(t, "marmalade|quince", u.Run("logs"))
	assert.Empty(t, u.lab.Grep(home(u.Machine), "quince"))
	assert.Contains(t, u.Run("recall", "-q", "invoices Typst"), "LaTeX needs a large image")
	assert.NotContains(t, said, "engrim bootstrap")
	list := u.Run("list")
	assert.NotRegexp(t, "Speak SOAP|Store XML|Buy the competitor|Write this later", list)
	assert.Contains(t, list, "Speak REST")
	assert.Contains(t, list, "Keep receipts")

	assert.Contains(t, u.claude("SessionStart", `"session_id": "new", "source": "startup"`), "Never push to main")
	assert.Contains(t, u.claude("SubagentStart", `"session_id": "new", "agent_id": "a", "agent_type": "general-purpose"`), "Never push to main")
	u.lab.Await("a file brings its records", func() bool { // once the start has had the checkout surveyed
		return strings.Contains(u.claude("PreToolUse", fmt.Sprintf(`"session_id": "other", "tool_name": "Read", "tool_input": {"file_path": %q}`, u.at("shop/pay/ledger.go"))), "whole cents")
	})
	assert.Contains(t, addByOld("This is refused"), "restart whatever still runs the old one")
	u.mcp()("The new server wrote this")
	assert.Regexp(t, "(?s)The new server.*The old server", u.Run("list"))

	// This one has wired one agent, in part, and has never imported its past. A hook is the first to open the store.
	u = newUser(t, old, "choosy")
	u.put(".codex/config.toml", "")
	u.repository("shop")
	u.Run("setup", "--claude", "--no-claude-md")
	u.converse("past", "Should invoices be rendered with Typst?", "Yes.")
	u.Add("Amounts are whole cents")
	u.Node()
	u.install(bin)
	require.Contains(t, u.claude("UserPromptSubmit", `"session_id": "s", "prompt": "Are amounts whole cents?"`), "whole cents")
	assert.Regexp(t, "(?s)`engrim node run` started is of another version.*run `engrim bootstrap`", u.Run("upgrade"))
	assert.NotContains(t, u.Run("logs"), "Typst")
	assert.NoFileExists(t, u.at(".claude/CLAUDE.md"))
	assert.Empty(t, u.get(".codex/config.toml"))

	// This one has stopped the node, and unpacks the new programs in another folder.
	u = newUser(t, old, "offline")
	u.Env = append(u.Env, "ENGRIM_SERVICE=")
	u.Run("setup", "--claude")
	u.Run("mailbox", "add", filepath.Dir(u.put("box/.keep", "")))
	u.Run("node", "stop")
	u.Add("This waits here")
	packs, _ := filepath.Glob(u.at("box/*/*"))
	assert.Contains(t, u.Exec(filepath.Join(bin, "engrim"), "upgrade"), "The node stays stopped")
	after, _ := filepath.Glob(u.at("box/*/*"))
	assert.Equal(t, packs, after)
	u.install(bin)
	assert.Nil(t, u.Status().Node)
	assert.NotContains(t, u.get(".claude/settings.json")+u.get(".config/systemd/user/engrim.service"), u.bin)
}

// The admin's laptop runs a service and their desktop a plain node, the teammate has no node, and all upgrade at different times.
func teamUpgrades(t *testing.T, old string) {
	laptop, desktop, teammate, server := newUser(t, old, "laptop"), newUser(t, old, "desktop"), newUser(t, old, "teammate"), newUser(t, old, "server")
	all, box, relay := []*user{laptop, desktop, teammate}, t.TempDir(), server.Relay()
	for _, u := range all {
		u.Env = append(u.Env, "ENGRIM_PROJECT="+project)
	}
	laptop.Env, desktop.Env = append(laptop.Env, "ENGRIM_SERVICE="), append(desktop.Env, "ENGRIM_SERVICE=")
	laptop.Pair(desktop.Machine)
	desktop.Run("node", "uninstall")
	desktop.Run("node", "start")
	laptop.Run("team", "create", team, "--as", "admin")
	laptop.Run("team", "share", team)
	laptop.Run("mailbox", "add", box, "--team", team)
	laptop.Run("mailbox", "add", relay.Address, "--team", team)
	teammate.Run("team", "join", laptop.Ticket(team, "teammate"), "--mailbox", box)

	// The laptop's service starts a program that the upgrade leaves where it is, as with an archive in a folder of its own.
	const unit = ".config/systemd/user/engrim.service"
	laptop.put(unit, strings.ReplaceAll(laptop.get(unit), laptop.bin, old))

	laptop.Run("import", filepath.Dir(laptop.put("adr/0001-soap.md", adr("Speak SOAP", "Rejected"))))

	var written []string
	exchange := func(when string) {
		for _, u := range all {
			written = append(written, u.Name+" wrote this "+when)
			u.Add(written[len(written)-1])
			u.Run("sync")
		}
		for _, u := range all {
			u.Run("sync")
			for _, summary := range written {
				require.Contains(t, u.Run("list", "-k", "100"), summary, u.Name)
			}
		}
	}
	runs := func(u *user) string {
		program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", u.Status().Node.PID))
		require.NoError(t, err)
		return program // that of a replaced program ends in "(deleted)"
	}
	exchange("at first")

	require.Regexp(t, "(?s)Node: restarted.*run `engrim import` on that folder", laptop.upgrade())
	require.Contains(t, laptop.Run("list"), "Speak SOAP", "a team's record is for a person to change")
	require.Equal(t, filepath.Join(laptop.bin, "engrimd"), runs(laptop))
	exchange("beside 2.0.0")
	_, err := laptop.Try("team", "token", team, "ci", "--can", "read")
	require.ErrorContains(t, err, "teammate")

	require.Contains(t, desktop.upgrade(), "Node: restarted")
	require.Equal(t, filepath.Join(desktop.bin, "engrimd"), runs(desktop))
	require.NoFileExists(t, desktop.at(unit))
	require.Contains(t, teammate.upgrade(), "Sync: done")
	require.Nil(t, teammate.Status().Node)
	relay.Stop()
	server.install(bin)
	server.Run("upgrade")
	server.Env = append(server.Env, "ENGRIM_LISTEN="+strings.Split(relay.Address[strings.LastIndex(relay.Address, "@")+1:], "/")[0])
	require.Equal(t, relay.Address, server.Relay().Address)

	job := release{t: t, lab: lab.New(t, bin)}.blank("job")
	job.Env = append(job.Env, "ENGRIM_TOKEN="+laptop.Token(team, "ci", "read"))
	require.Contains(t, job.Run("list"), written[0])
	exchange("at last")
	laptop.lab.Converge(team, laptop.Machine, desktop.Machine, teammate.Machine)
	for _, u := range all {
		u.Run("sync")
		var report struct{ Issues []string }
		u.JSON(&report, "doctor")
		require.Empty(t, report.Issues)
	}
}
