//go:build realhosts && linux

package realhosts

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDecisionReachesAnotherHostOnAPairedMachine(t *testing.T) {
	t.Parallel()
	laptop, desktop := newMachine(t, "claude", "code/billing"), newMachine(t, "codex", "work/acme")

	invite := laptop.command("engrim", "pair", "--json")
	out, err := invite.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, invite.Start())
	var offer struct{ Ticket string }
	require.NoError(t, json.NewDecoder(out).Decode(&offer))
	desktop.run("engrim", "pair", offer.Ticket)
	require.NoError(t, invite.Wait())
	for _, m := range []*machine{laptop, desktop} {
		node := m.command("engrimd")
		require.NoError(t, node.Start())
		t.Cleanup(func() { _ = node.Wait() }) // killed as the test's context ends
	}

	const decision = "Refunds are settled through the ledger service"
	laptop.turn(laptop.agent.first, "Remember how refunds work.", script{"engrim_add", object{"type": "decision", "summary": decision}, "Saved."})
	require.Eventually(t, func() bool {
		list, _ := desktop.command("engrim", "list").Output()
		return strings.Contains(string(list), decision)
	}, time.Minute, 100*time.Millisecond)

	requests := desktop.turn(desktop.agent.first, "Good morning.", script{answer: "Hello."})
	assert.Equal(t, 1, strings.Count(requests[0], decision))
}
