package node_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/crypto/identity"
	"engrim/node"
	"engrim/store"
)

func (m machine) importFolder(p node.Project, folder string) node.Imported {
	m.t.Helper()
	done, err := m.ImportFolder(p, m.path(folder), node.ImportOptions{})
	require.NoError(m.t, err)
	return done
}

// bySummary returns every record of a project, whatever its status.
func (m machine) bySummary(p node.Project) map[string]store.Record {
	m.t.Helper()
	records, err := m.Store().List(store.Filter{Projects: p.Names, Stale: true}, -1)
	require.NoError(m.t, err)
	all := map[string]store.Record{}
	for _, r := range records {
		all[r.Summary] = r
	}
	return all
}

func TestImportFollowsSupersededBy(t *testing.T) {
	m := newMachine(t)
	p := m.named("shop")
	for name, text := range map[string]string{
		"0001-a.md": "# a\n\n## Status\n\nSuperseded by [the fifth](./0005-e.md) on 2026-01-02\n",
		"0002-b.md": "---\nstatus: \"superseded by ADR-0005\"\n---\n# b\n",
		"0003-c.md": "# c\n\n## Status\n\nPartly superseded by 5\n\n## Context\n\nThe old library is superseded by a new one.",
		"0004-d.md": "# d\n\n* **Status:** accepted\n",
		"0005-e.md": "# e\n\nStatus: accepted\n",
	} {
		m.file("adr/"+name, text)
	}
	m.importFolder(p, "adr")
	require.ElementsMatch(t, []string{"c", "d", "e"}, m.active(p))
	all := m.bySummary(p)
	require.Equal(t, all["e"].UID.String(), all["a"].SupersededBy)
	require.Equal(t, all["e"].UID.String(), all["b"].SupersededBy)

	m.file("adr/0006-f.md", "# f\n\n## Status\n\nAccepted. Supersedes ADR 4.\n")
	require.Equal(t, node.Imported{Added: 1, Skipped: 5, Updated: 1}, m.importFolder(p, "adr"))
	require.ElementsMatch(t, []string{"c", "e", "f"}, m.active(p))
}

func TestImportEngram(t *testing.T) {
	m := newMachine(t)
	p := m.named("shop")
	memory := func(name, meta, title string) {
		m.file("repo/.agents/.engram/"+name, strings.ReplaceAll(meta+"\n---\n\n# "+title+"\n\n## Content\n\n- More on it.\n", "\n", "\r\n"))
	}
	trace := func(id, text, hashed string) {
		m.file("repo/.agents/.engram/traces/"+id+".jsonl", fmt.Sprintf(`{"text":%q,"trustLevel":"human","sourceHash":"sha256:%x"}`, text, sha256.Sum256([]byte(hashed))))
	}
	memory("knowledge/old.md", "---\nid: old\ntype: knowledge\ncreated: 2026-01-15", "Builds run nightly")
	memory("knowledge/new.md", "---\nid: new\ntype: knowledge\nsupersedes: [old]\nvalid_until: null\nevidence_refs: [tr_1, tr_2, tr_3]", "Builds run hourly")
	memory("rules/lapsed.md", "---\nid: lapsed\ntype: rule\nvalid_from: 2020-01-01\nvalid_until: 2021-01-01\ntags:\n  - 2026", "Freeze in December")
	memory("archive/2026-04-18/rules/new.md", "<!-- Reason: Not any more. -->\n\n---\nid: new\ntype: rule", "Deploy on Fridays")
	memory("backups/schema-v3/rules/copy.md", "---\nid: copy\ntype: rule", "A backup")
	trace("tr_1", "Builds run hourly now.", "Builds run hourly now.")
	trace("tr_2", "Tampered with.", "The original.")

	require.Equal(t, 4, m.importFolder(p, "repo").Added)
	require.Zero(t, m.importFolder(p, "repo").Added)
	require.Equal(t, []string{"Builds run hourly"}, m.active(p))
	all := m.bySummary(p)
	require.Equal(t, all["Builds run hourly"].UID.String(), all["Builds run nightly"].SupersededBy)
	require.Equal(t, "Not any more.", all["Deploy on Fridays"].Reason)
	require.Equal(t, []string{"2026"}, all["Freeze in December"].Tags)
	evidence, err := m.Evidence(all["Builds run hourly"])
	require.NoError(t, err)
	require.True(t, evidence.Verified)
	require.Len(t, evidence.Citations, 1)
}

func TestImportCodeRouter(t *testing.T) {
	m := newMachine(t)
	shop := m.in("shop")
	sum := sha256.Sum256([]byte(shop.Folder))
	folder := fmt.Sprintf(".coderouter/memory/proj-%x/", sum[:6])
	m.file(folder+"facts.jsonl", `{"ts": "2026-05-04T09:30:00+00:00", "fact": "A fact."}`)
	m.file(folder+"manual.md", "- A note.\r\n\r\nAnother.\r\n")
	m.file(folder+"buffer.jsonl", `{"ts": "2026-05-06T08:01:12+00:00", "text": "A reply."}`)
	m.file(".coderouter/memory/blog/manual.md", "The blog's.")

	require.Equal(t, node.Imported{Added: 4, Turns: 1, Projects: []string{"blog", "~/shop"}}, m.importFolder(m.named("elsewhere"), ".coderouter"))
	require.Equal(t, node.Imported{Skipped: 3}, m.importFolder(shop, folder))
	require.ElementsMatch(t, []string{"A fact.", "A note.", "Another."}, m.active(shop))
	require.True(t, m.bySummary(shop)["A note."].Pinned)
	require.False(t, m.bySummary(shop)["A fact."].Pinned)
}

func TestImportCodeRouterNotesAsTheyAreSaved(t *testing.T) {
	m := newMachine(t)
	m.file("state/facts.jsonl", "")
	m.file("state/manual.md", "-\u00a0one\r* two\r\n-3 is the floor")
	_, err := m.ImportFolder(m.named("shop"), m.path("state"), node.ImportOptions{})
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"one", "two", "-3 is the floor"}, m.active(m.named("shop")))
}

func TestMarkdownExport(t *testing.T) {
	a, b := newMachine(t), newMachine(t)
	p := a.named("shop")
	_, err := a.Add(p, node.Draft{Type: "decision", Summary: "Two\nlines: --- # 決済", Detail: "  indented\n\n---\n# not a title", Tags: []string{"a, b", "2026"}, Pin: true, Topic: "t"})
	require.NoError(t, err)
	plain := a.remember(p, "Use queues")
	export := func() node.Exported {
		done, err := a.ExportMarkdown(a.path("out"), p.Names)
		require.NoError(t, err)
		return done
	}
	require.Equal(t, node.Exported{Written: 2}, export())
	require.Equal(t, node.Exported{Unchanged: 2}, export())
	_, err = b.ImportFolder(p, a.path("out"), node.ImportOptions{})
	require.NoError(t, err)
	for summary, want := range a.bySummary(p) {
		objects, err := a.Objects(want, b.bySummary(p)[summary])
		require.NoError(t, err)
		objects[1].ID = objects[0].ID
		require.Equal(t, objects[0], objects[1])
	}

	// A reviewer's edit is neither overwritten nor ignored.
	file := "out/use-queues-" + plain.UID.Short() + ".md"
	text, err := os.ReadFile(a.path(file))
	require.NoError(t, err)
	a.file(file, strings.ReplaceAll(strings.Replace(string(text), "# Use queues", "# Use durable queues", 1), "\n", "\r\n"))
	_, err = a.ExportMarkdown(a.path("out"), p.Names)
	require.ErrorContains(t, err, "it has edits")
	require.Equal(t, node.Imported{Skipped: 1, Updated: 1}, a.importFolder(p, "out"))

	// A file that is merely out of date undoes nothing.
	a.reword(plain.UID.String(), "Use streams")
	require.Equal(t, node.Imported{Skipped: 2}, a.importFolder(p, "out"))
	require.Contains(t, a.active(p), "Use streams")
	require.Equal(t, node.Exported{Written: 1, Unchanged: 1}, export())

	_, err = a.Forget(plain.UID.String())
	require.NoError(t, err)
	require.Equal(t, node.Exported{Unchanged: 1, Removed: 1}, export())
	require.NoFileExists(t, a.path(file))
}

func TestScrubSecretsOfAPythonStore(t *testing.T) {
	py := newPython(t)
	py.add(1, "shop", "clean")
	py.add(2, "shop", "Staging uses postgres://app:madeupword@db/x")
	py.exec(`ALTER TABLE log ADD raw TEXT; INSERT INTO log (ts, project, role, content, raw) VALUES ('', 'shop', 'user', 'hi', '{"password": "madeupword"}')`)
	m := py.open()
	found, err := m.FindSecrets()
	require.NoError(t, err)
	require.Equal(t, []int64{2}, found.Records)
	require.Len(t, found.Files, 2)

	require.NoError(t, m.ScrubSecrets(found))
	m = py.open()
	r, err := m.Get("2")
	require.NoError(t, err)
	require.Equal(t, "Staging uses postgres://app:[redacted]@db/x", r.Summary)
	require.Len(t, m.active(m.named("shop")), 2)
	found, err = m.FindSecrets()
	require.NoError(t, err)
	require.False(t, found.Found())
	files, err := filepath.Glob(py.StorePath() + "*")
	require.NoError(t, err)
	for _, file := range files {
		if !strings.HasSuffix(file, "-shm") {
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			require.False(t, strings.Contains(string(content), "adeupword"), file)
		}
	}
}

func TestScrubKeepsWhenARecordEnded(t *testing.T) {
	py := newPython(t)
	py.add(1, "shop", "Staging uses postgres://app:madeupword@db/x")
	py.exec("UPDATE memories SET status = 'superseded'")
	m := py.open()
	before, err := m.Get("1")
	require.NoError(t, err)
	found, err := m.FindSecrets()
	require.NoError(t, err)
	require.NoError(t, m.ScrubSecrets(found))
	after, err := m.Get("1")
	require.NoError(t, err)
	require.NotEqual(t, before.Summary, after.Summary)
	require.Equal(t, before.Until, after.Until)
}

func TestMoveHome(t *testing.T) {
	m := newMachine(t)
	cfg, p := m.Config(), m.named("shop")
	m.remember(p, "before")
	m.file(".engrim/models/key", "kept")
	m.file("used/.git/HEAD", "")
	for _, dest := range []string{"used", ".engrim/inside", "."} {
		require.ErrorIs(t, m.MoveHome(m.path(dest)), node.ErrInvalid)
	}

	server := openMachine(t, cfg)
	server.remember(p, "by a server")
	require.NoError(t, m.MoveHome(m.path("new")))
	_, err := server.Add(p, node.Draft{Type: "fact", Summary: "would be lost"})
	require.Error(t, err)
	require.FileExists(t, m.path("new/models/key"))
	require.NoFileExists(t, m.path(".engrim/memory.db"))

	moved := openMachine(t, cfg)
	moved.remember(p, "after")
	require.Equal(t, []string{"after", "by a server", "before"}, moved.active(p))

	require.NoError(t, os.Rename(m.path("new"), m.path("unmounted")))
	_, err = node.Open(cfg)
	require.ErrorContains(t, err, "which is not there")
}

func TestPlanUpgradeChangesNothing(t *testing.T) {
	py := newPython(t)
	py.add(1, "shop", "one")
	before, err := os.ReadFile(py.StorePath())
	require.NoError(t, err)
	steps, err := node.PlanUpgrade(py.Config)
	require.NoError(t, err)
	require.Contains(t, strings.Join(steps, "\n"), "take over 1 record(s)")
	after, err := os.ReadFile(py.StorePath())
	require.NoError(t, err)
	require.Equal(t, before, after)

	py.open()
	steps, err = node.PlanUpgrade(py.Config)
	require.NoError(t, err)
	require.Empty(t, steps)
}

func TestALaterCodeRouterFactReplacesAnEarlierValue(t *testing.T) {
	m := newMachine(t)
	p, facts := m.named("shop"), ""
	run := func(day int, texts ...string) node.Imported {
		for _, text := range texts {
			facts += fmt.Sprintf(`{"ts": "2026-05-%02dT09:30:00+00:00", "fact": %q}`+"\n", day, text)
		}
		m.file("state/facts.jsonl", facts)
		return m.importFolder(p, "state")
	}
	both := []string{"The proxy listens on port 80.", "The proxy listens on port 443.", "The API is public."}
	run(1, append(both, "The default branch is master.")...)
	require.Equal(t, 1, run(2, "The default branch is main.", "The API is versioned.").Updated)
	both = append(both, "The API is versioned.")
	require.ElementsMatch(t, append(both, "The default branch is main."), m.active(p))
	old := m.bySummary(p)["The default branch is master."]
	require.Equal(t, m.bySummary(p)["The default branch is main."].UID.String(), old.SupersededBy)

	_, err := m.Edit(old.UID.String(), node.Change{Status: new(store.Active)})
	require.NoError(t, err)
	require.Zero(t, run(3).Updated)
	require.Contains(t, m.active(p), old.Summary)

	// A value that comes back is the one that stands.
	m, facts = newMachine(t), ""
	for day, branch := range []string{"master", "main", "master"} {
		facts += fmt.Sprintf(`{"ts": "2026-05-0%dT09:30:00+00:00", "fact": "The default branch is %s."}`+"\n", day+1, branch)
	}
	run(4)
	require.Equal(t, []string{old.Summary}, m.active(p))
}

func TestAnEngramMemoryCanSupersedeSeveral(t *testing.T) {
	m := newMachine(t)
	for id, meta := range map[string]string{"a": "", "b": "", "c": "supersedes: [a, b]\n"} {
		m.file("engram/knowledge/"+id+".md", fmt.Sprintf("---\nid: %s\ntype: knowledge\n%s---\n# %[1]s\n\n## Content\n\n- More.\n", id, meta))
	}
	m.importFolder(m.named("shop"), "engram")
	require.Equal(t, []string{"c"}, m.active(m.named("shop")))
}

func TestASheetTellsAnEmptyDetailFromNone(t *testing.T) {
	a, b := newMachine(t), newMachine(t)
	p := a.named("shop")
	a.importLines(p, `{"summary": "empty", "detail": ""}`+"\n"+`{"summary": "none"}`+"\n"+`{"summary": "mine", "private": true}`)
	done, err := a.ExportMarkdown(b.path("out"), p.Names)
	require.NoError(t, err)
	require.Equal(t, node.Exported{Written: 2, Private: 1}, done)
	b.importFolder(p, "out")
	require.True(t, b.bySummary(p)["empty"].HasDetail)
	require.False(t, b.bySummary(p)["none"].HasDetail)
}

func TestMarkdownExportMasksWhatAPythonStoreHeld(t *testing.T) {
	py := newPython(t)
	py.add(1, "shop", "postgres://app:madeupword@db/x is staging")
	py.exec(`UPDATE memories SET detail = 'API_TOKEN=madeupword-123456', tags = '["password=madeupword-9"]'`)
	m := py.open()
	p, out := m.named("shop"), t.TempDir()
	for _, want := range []node.Exported{{Written: 1}, {Unchanged: 1}} {
		done, err := m.ExportMarkdown(out, p.Names)
		require.NoError(t, err)
		require.Equal(t, want, done)
	}
	files, err := filepath.Glob(filepath.Join(out, "*"))
	require.NoError(t, err)
	text, err := os.ReadFile(files[0])
	require.NoError(t, err)
	require.NotContains(t, files[0]+string(text), "madeupword")
	done, err := m.ImportFolder(p, out, node.ImportOptions{})
	require.NoError(t, err)
	require.Equal(t, node.Imported{Skipped: 1}, done)
}

func TestAnExportFromANewerEngrimIsRefused(t *testing.T) {
	m := newMachine(t)
	p := m.named("shop")
	r := m.remember(p, "Use queues")
	require.Contains(t, m.export(p.Names), `"engrim":1,`)
	require.Equal(t, 1, m.importLines(p, `{"engrim": 1, "summary": "kept", "a_later_key": {}}`).Added)
	_, err := m.Import(strings.NewReader(`{"summary": {"en": "x"}, "engrim": 2}`), p, false)
	require.ErrorContains(t, err, "line 1: a newer engrim")

	name, newer := "out/its-first-title-"+r.UID.Short()+".md", "---\ntype: {a: b}\nengrim: 2\n---\n# Use queues\n"
	m.file(name, newer)
	_, err = m.ImportFolder(p, m.path("out"), node.ImportOptions{})
	require.ErrorContains(t, err, "a newer engrim")
	done, err := m.ExportMarkdown(m.path("out"), p.Names)
	require.ErrorContains(t, err, "a newer engrim")
	require.Equal(t, node.Exported{Written: 1}, done)
	text, err := os.ReadFile(m.path(name))
	require.NoError(t, err)
	require.Equal(t, newer, string(text))
}

func TestAnUnreadableHubRetiresNothing(t *testing.T) {
	m := newMachine(t)
	p, hub := m.named("shop"), "## Releases\n\n"+strings.Repeat("They are cut on Mondays. ", 10)
	mirror := func(text string) error {
		m.file("notes/MEMORY.md", text)
		_, err := m.MirrorMarkdown(p, m.path("notes"), node.MarkdownOptions{Hub: "MEMORY.md"})
		return err
	}
	require.NoError(t, mirror(hub))
	require.ErrorContains(t, mirror(hub+"caf\xe9"), "not UTF-8")
	require.Equal(t, []string{"Releases"}, m.active(p))
}

func TestMoveHomeSeesThroughLinks(t *testing.T) {
	m := newMachine(t)
	m.remember(m.named("shop"), "before")
	cfg := m.Config()
	require.NoError(t, m.Close())
	require.NoError(t, os.Symlink(cfg.Home, m.path("link")))
	cfg.DB = m.path("link/memory.db")
	m = openMachine(t, cfg)
	require.NoError(t, m.Backup(m.path(".engrim/copy.db")))
	require.ErrorIs(t, m.MoveHome(m.path("link/inside")), node.ErrInvalid)
	require.NoError(t, m.MoveHome(m.path("new")))

	m = openMachine(t, cfg)
	require.Equal(t, []string{"before"}, m.active(m.named("shop")))
	forgotten, err := m.Forget("1")
	require.NoError(t, err)
	require.Equal(t, []string{m.path("new/copy.db")}, forgotten.Backups)
}

func TestForgetNamesWhatARestoreLeftBehind(t *testing.T) {
	m := newMachine(t)
	m.remember(m.named("shop"), "to be forgotten")
	require.NoError(t, m.Backup(m.path("copy.db")))
	require.NoError(t, m.Close())
	done, err := node.Restore(m.Config(), m.path("copy.db"), true, nil)
	require.NoError(t, err)
	forgotten, err := openMachine(t, m.Config()).Forget("1")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{m.path("copy.db"), done.Displaced}, forgotten.Backups)
}

func TestABackupNeverReplacesTheKey(t *testing.T) {
	m := newMachine(t)
	_, err := m.Device()
	require.NoError(t, err)
	for _, name := range []string{identity.FileName, "memory.db", "memory.db-wal"} {
		require.ErrorIs(t, m.Backup(m.path(".engrim/"+name)), node.ErrInvalid, name)
	}
}
