package node_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/node"
)

// Cut before its @, this is no longer a URL with a password.
const (
	cutPassword = "Zq7rT2xLw9Kp4vNb"
	cutURL      = "postgres://app:" + cutPassword + "@db/shop"
)

func TestAnImportMasksBeforeItCutsOrSplits(t *testing.T) {
	m := newMachine(t)
	p := m.named("shop")
	m.file("notes/long.md", strings.Repeat("word ", 75)+cutURL+"\n")
	m.file("router/facts.jsonl", "")
	m.file("router/manual.md", "db password: >-\n      "+cutPassword+"\n")
	m.importFolder(p, "notes")
	m.importFolder(p, "router")
	m.importLines(p, `{"summary": "Orders", "links": "postgres://app:ab,`+cutPassword+`@db/shop"}`)
	records, err := m.List(p, node.Query{Limit: 10})
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(records), 3)
	require.NotContains(t, fmt.Sprint(records), cutPassword[:6])
}

func TestFitEventLeavesNoHalfOfASecret(t *testing.T) {
	text := node.FitEvent(strings.Repeat(" ", node.MaxEventSize-30) + cutURL)
	require.LessOrEqual(t, len(text), node.MaxEventSize)
	require.NotContains(t, text, cutPassword[:6])
}

func TestADetailIsMaskedInTheLightOfItsSummary(t *testing.T) {
	m := newMachine(t)
	w, err := m.Add(m.named("shop"), node.Draft{Type: "fact", Summary: "The staging password is", Detail: cutPassword})
	require.NoError(t, err)
	require.Equal(t, []any{"[redacted]", 1}, []any{w.Detail, w.Masked})
}
