//go:build realhosts && linux

package realhosts

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

const gitLogin = "Basic am9iOm1hZGUtdXA=" // job:made-up

// privateRemote serves an empty repository to those who send gitLogin, and returns its URL.
func privateRemote(m *machine) string {
	root := m.t.TempDir()
	m.run("git", "init", "-q", "--bare", filepath.Join(root, "acme", "billing.git"))
	server := httptest.NewServer(lab.GitHandler("/usr/bin/git", root, "job", "made-up"))
	m.t.Cleanup(server.Close)
	return server.URL + "/acme/billing.git"
}

// checkOut leaves the remote's credentials in the checkout alone, as GitHub's checkout action does.
func (m *machine) checkOut(remote string) {
	m.run("git", "remote", "set-url", "origin", remote)
	m.run("git", "config", "http."+remote+".extraheader", "Authorization: "+gitLogin)
}

func TestAJobWithATokenIsToldAndProposes(t *testing.T) {
	const (
		inPack    = "Deploys leave from the harbour branch"
		forPrompt = "the auditors asked for it in March"
		proposal  = "Refunds are settled through the ledger service"
	)
	for _, name := range readRepoFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			admin, job := newMachine(t, name, "billing", "--repo"), inRepo(t, name)
			remote := privateRemote(admin)
			admin.checkOut(remote)
			admin.run("engrim", "add", "-t", "fact", "-s", inPack)
			admin.run("engrim", "add", "-t", "decision", "-s", "Invoice totals use half-even rounding", "-d", forPrompt)
			admin.run("engrim", "team", "create", "acme")
			admin.run("engrim", "team", "share", "acme", "--existing", "--yes")
			admin.run("engrim", "mailbox", "add", "git+"+remote, "--team", "acme", "--yes")
			var made struct{ Token string }
			require.NoError(t, json.Unmarshal([]byte(admin.run("engrim", "team", "token", "acme", "ci", "--can", "propose", "--json")), &made))

			job.checkOut(remote)
			job.env = append(job.env, "ENGRIM_TOKEN="+made.Token)
			_, err := os.Stat(filepath.Join(job.home, ".engrim"))
			require.ErrorIs(t, err, os.ErrNotExist)
			requests := job.turn(job.agent.first, "Which rounding do invoice totals use?",
				script{tool: "engrim_add", args: object{"type": "decision", "summary": proposal}, answer: "Proposed."})
			assert.Equal(t, 1, strings.Count(requests[0], inPack), "the pack")
			assert.Equal(t, 1, strings.Count(requests[0], forPrompt), "the records for the prompt")
			for _, request := range requests {
				assert.NotContains(t, request, made.Token)
			}

			job.run("engrim", "sync")
			admin.run("engrim", "sync")
			assert.Equal(t, 1, strings.Count(admin.run("engrim", "inbox"), proposal))
			assert.NotContains(t, admin.run("engrim", "list"), proposal)
			job.checkDoctor()
		})
	}
}
