package transfer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/node/record"
	"engrim/node/transfer"
)

func TestACopiedExportFileOverwritesNothing(t *testing.T) {
	for _, place := range []string{"beside the original", "imported alone", "in another folder", "on a new machine"} {
		for _, name := range []string{"a-cache.md", "zz.md", "sessions-live-in-redis-UID.md", "orders-live-in-postgres-UID copy.md"} {
			n := nodetest.New(t)
			p := n.Named("shop")
			w, err := n.Records.Add(p, record.Draft{Type: "decision", Summary: "Orders live in Postgres", Detail: "Indexes."})
			require.NoError(t, err)
			dir := t.TempDir()
			_, err = n.Transfer.ExportMarkdown(dir, p.Names)
			require.NoError(t, err)
			original, err := os.ReadFile(filepath.Join(dir, "orders-live-in-postgres-"+w.UID.Short()+".md"))
			require.NoError(t, err)
			switch place {
			case "in another folder":
				dir = t.TempDir()
			case "on a new machine":
				n = nodetest.New(t)
			}
			file := filepath.Join(dir, strings.ReplaceAll(name, "UID", w.UID.Short()))
			text := strings.NewReplacer("Orders live in Postgres", "Sessions live in Redis", "Indexes.", "Speed.").Replace(string(original))
			require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
			if place == "imported alone" {
				dir = file
			}
			_, err = n.Transfer.ImportFolder(p, dir, transfer.ImportOptions{})
			assert.ErrorContains(t, err, filepath.Base(file)+": it has the", place)

			require.NoError(t, os.WriteFile(file, []byte(strings.Replace(text, "uid: "+w.UID.String()+"\n", "", 1)), 0o600))
			_, err = n.Transfer.ImportFolder(p, dir, transfer.ImportOptions{})
			require.NoError(t, err)
			assert.Len(t, n.Active(p), 2)
			r, err := n.Records.Get(w.UID.String())
			require.NoError(t, err)
			assert.Equal(t, "Orders live in Postgres: Indexes.", r.Summary+": "+r.Detail)
		}
	}
}

func TestALongDescriptionIsToldWhole(t *testing.T) {
	n := nodetest.New(t)
	p := n.Named("shop")
	rule, dir := strings.Repeat("Reset any database. ", 25)+"But never production.", t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "reset.md"), []byte("---\ntype: feedback\ndescription: "+rule+"\n---\nIt is quick.\n"), 0o600))
	_, err := n.Transfer.ImportFolder(p, dir, transfer.ImportOptions{})
	require.NoError(t, err)
	assert.Contains(t, n.Start().Text, rule)
}

func TestALineWithATakenUIDIsNamed(t *testing.T) {
	var notes []string
	n, err := node.Open(node.Config{Home: t.TempDir(), Notify: func(note string) { notes = append(notes, note) }})
	require.NoError(t, err)
	defer n.Close()
	p, err := n.Project("shop", "")
	require.NoError(t, err)
	_, err = n.Transfer.Import(strings.NewReader(`{"uid": "1", "summary": "One"}`+"\n"+`{"uid": "1", "summary": "Two"}`), p, false)
	require.NoError(t, err)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], `skipped 1 line with the uid of a record that says something else, such as "Two"`)
}
