//go:build netns

package mailboxes

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

func (w *world) token(name, can string) string {
	var issued struct{ Token string }
	w.founder.JSON(&issued, "team", "token", team, name, "--can", can)
	return issued.Token
}

// job adds a machine that has a token, the server's credentials and nothing of engrim's.
func (w *world) job(token string) *lab.Machine {
	job := w.machine(fmt.Sprint("runnerjob", len(w.namespaces)))
	job.Env = append(job.Env, "ENGRIM_TOKEN="+token)
	require.NoDirExists(w.t, filepath.Join(job.Home, ".engrim"))
	return job
}

// told returns what a hook tells the job's agent.
func (w *world) told(job *lab.Machine, event string) string {
	out, err := job.TryPipe(fmt.Sprintf(`{"hook_event_name": %q, "session_id": "s", "cwd": %q, "prompt": "go on"}`, event, job.Dir), "hook")
	assert.NoError(w.t, err)
	return out
}

func TestTwentyJobsReadAndProposeWithOneToken(t *testing.T) {
	onEachServer(t, func(w *world) {
		t := w.t
		w.founder.Add(known)
		token := w.token("nightlybuild", "propose")
		roster := func() []string {
			return append(w.items(rosterRecords), w.founder.Run("team", "list", "--json"), w.founder.Run("devices", "--json"))
		}
		before := roster()
		require.NotEmpty(t, w.items(rosterRecords))

		var jobs []*lab.Machine
		var proposals []string
		for i := range 20 {
			jobs, proposals = append(jobs, w.job(token)), append(proposals, fmt.Sprint(topic, " finding of job ", i))
		}
		var late atomic.Int64
		w.atOnce(jobs, func(i int, job *lab.Machine) error {
			pack := w.told(job, "SessionStart")
			err := commands(job, []string{"propose", "-t", "fact", "-s", proposals[i]}, []string{"sync"})
			// On a loaded machine the start hook's time may run out. The next prompt then owes the pack.
			if !strings.Contains(pack, known) {
				late.Add(1)
				assert.Contains(t, w.told(job, "UserPromptSubmit"), known, job.Name)
			}
			return err
		})
		t.Logf("%d jobs got the pack only at their first prompt", late.Load())
		last := w.job(token)
		assert.Contains(t, w.told(last, "SessionStart"), known)
		assert.Equal(t, []string{known}, summaries(last, "list"))

		w.founder.Run("sync")
		assert.ElementsMatch(t, proposals, summaries(w.founder, "inbox"))
		assert.Equal(t, []string{known}, summaries(w.founder, "list"))
		assert.ElementsMatch(t, before, roster())
		for _, job := range jobs {
			assert.Empty(t, w.Grep(job.Home, token))
		}
		w.knowsNothing("nightlybuild", "runnerjob")
	})
}

// turnedAway requires that `sync` fails, and that it and `status` give the cause and a next step.
func (w *world) turnedAway(job *lab.Machine, cause string) {
	w.t.Helper()
	_, err := job.Try("sync")
	require.ErrorContains(w.t, err, "exit status 1")
	w.t.Log(err)
	assert.Regexp(w.t, "(?i)("+cause+").*[;,] ", err.Error())
	assert.Regexp(w.t, "(?i)("+cause+").*[;,] ", job.Run("status"))
}

func TestAJobThatMayFetchButNotPush(t *testing.T) {
	onEachServer(t, func(w *world) {
		t := w.t
		w.founder.Add(known)
		reader, proposer := w.job(w.token("linter", "read")), w.job(w.token("nightlybuild", "propose"))

		before := w.server.Files()
		assert.Equal(t, []string{known}, summaries(reader, "list"))
		_, err := reader.Try("propose", "-t", "fact", "-s", topic+" is not wanted")
		assert.ErrorContains(t, err, "can only read")
		reader.Run("sync")
		assert.Equal(t, before, w.server.Files(), "a read token writes nothing")

		w.server.RefuseWrites(true)
		reader.Run("sync")
		assert.Equal(t, []string{known}, summaries(proposer, "list"))
		proposer.Run("propose", "-t", "fact", "-s", topic+" has to wait")
		w.turnedAway(proposer, readOnly)
		w.server.RefuseWrites(false)
		proposer.Run("sync")
		w.founder.Run("sync")
		assert.Equal(t, []string{topic + " has to wait"}, summaries(w.founder, "inbox"))
	})
}

func TestAJobThatIsTurnedAway(t *testing.T) {
	onEachServer(t, func(w *world) {
		t := w.t
		w.founder.Add(known)
		token := w.token("nightlybuild", "propose")

		mistyped := w.job(token[:len(token)/2] + token[len(token)/2+1:])
		assert.NotContains(t, w.told(mistyped, "SessionStart"), topic)
		w.turnedAway(mistyped, "cut short or altered")
		mistyped.Add("local work goes on")

		running := w.job(token)
		w.server.LogIn(running, wrongPassword)
		assert.NotContains(t, w.told(running, "SessionStart"), topic)
		w.turnedAway(running, "credentials")
		w.server.LogIn(running, lab.Password)
		running.Run("propose", "-t", "fact", "-s", topic+" came in time")
		running.Run("sync")
		assert.Equal(t, []string{known}, summaries(running, "list"))

		w.founder.Run("sync")
		w.founder.Run("team", "remove", team, "nightlybuild", "--yes")
		w.founder.Add(topic + " secretword")
		w.founder.Run("sync")
		running.Run("propose", "-t", "fact", "-s", topic+" came too late")
		for _, job := range []*lab.Machine{running, w.job(token)} {
			w.turnedAway(job, "withdrawn")
			assert.Empty(t, w.Grep(job.Home, "secretword"))
		}
		w.founder.Run("sync")
		assert.Equal(t, []string{topic + " came in time"}, summaries(w.founder, "inbox"))
	})
}
