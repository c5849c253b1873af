package bootstrap

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCursorsSlugPlacesAConversationOnlyIfItIsOneFoldersAlone(t *testing.T) {
	h := emptyHome(t)
	for _, city := range []string{"東京", "大阪"} {
		h.add("work/"+city+"/README", "")
	}
	slug := strings.NewReplacer("/", "-", ".", "-", "_", "-").Replace(filepath.Join(h.dir, "work")[1:])
	h.add(".cursor/projects/"+slug+"/agent-transcripts/c1.jsonl", `{"role":"user","message":{"content":"Go."}}`+"\n")
	r := h.run(settings{Agents: []string{"cursor"}})
	assert.Empty(t, r.Projects)
	assert.Equal(t, 1, r.Hosts[0].Unplaced)

	for id, city := range map[string]string{"w1": "東京", "w2": "大阪"} {
		folder := url.URL{Scheme: "file", Path: filepath.Join(h.dir, "work", city)}
		h.add(".config/Cursor/User/workspaceStorage/"+id+"/workspace.json", `{"folder":"`+folder.String()+`"}`)
	}
	h.add(".config/Cursor/User/globalStorage/state.vscdb.sql", `CREATE TABLE cursorDiskKV (key, value);
		CREATE TABLE composerHeaders (composerId, workspaceId, isSubagent); INSERT INTO composerHeaders VALUES ('c1', 'w2', 0)`)
	assert.Equal(t, []string{"~/work/大阪"}, h.run(settings{Agents: []string{"cursor"}}).Projects)
}
