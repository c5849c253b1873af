package node_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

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
