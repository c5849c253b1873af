package transcript

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/brief"
	"engrim/node/journal"
	"engrim/node/spoken"
)

func TestSpoken(t *testing.T) {
	n, err := node.Open(node.Config{Home: t.TempDir()})
	require.NoError(t, err)
	defer n.Close()
	p, err := n.Project("shop", "")
	require.NoError(t, err)
	_, err = n.Add(node.Add{Type: "fact", Summary: "Prices are cents", Writing: node.Writing{Project: p.Name}})
	require.NoError(t, err)
	_, err = n.Journal.Log(p, []journal.Event{{Content: "We decided to write the importer in Go."}})
	require.NoError(t, err)
	start, err := n.Brief.Tell(p, brief.Ask{Budget: 4000, PromptBudget: 600, Limit: 1, Prompt: "Are prices in cents?"})
	require.NoError(t, err)
	require.Contains(t, start.Text, "✎ 1 decision")
	pack, related := start.Start.Text, start.Prompt.Text
	require.NotEmpty(t, related)
	for text, want := range map[string]string{
		pack + "\n\nFix the build\n- now":                            "Fix the build\n- now",
		"Fix the build\n\n" + related:                                "Fix the build",
		`<hook_context source="x">a</hook_context> b`:                "b",
		"Why does <hook_context> show up?":                           "Why does <hook_context> show up?",
		"Stop hook feedback:\n" + spoken.GateNotice + " Run review.": "",
	} {
		assert.Equal(t, want, spoken.By(User, text))
	}
}

func TestActions(t *testing.T) {
	content := func(command string) string { return Turn{Calls: []Call{{Command: command}}}.Content(false) }
	for command, kept := range map[string]bool{
		"git status && go test ./...": false,
		"cat a | grep install":        false,
		"cd web && CI=1 npm ci":       false,
		"cd web && sudo npm i left":   true,
		"git -C web commit -m x":      true,
		"mv a b":                      true,
	} {
		assert.Equal(t, kept, content(command) != "", command)
	}
	cut := content("git commit -m " + strings.Repeat("x", 125) + " ghp_" + strings.Repeat("a1B2", 9))
	assert.NotContains(t, cut, "a1B2", "a secret is masked before the line is cut")
}

func TestTimeSpellings(t *testing.T) {
	nine := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		`"2026-03-01T09:00:00.000Z"`: nine, `"2026-03-01 09:00:00Z"`: nine, `"2026-03-01T10:00:00+0100"`: nine, `1772355600000`: nine,
		`"1772355600000"`: nine, `true`: {},
		`1e15`: {}, `"2026-03-01T09:00:00+24:00"`: {}, `""`: {}, `null`: {}, `{}`: {},
	} {
		require.Equal(t, want, Parse([]byte(`{"at": `+text+`}`)).Time("at").UTC(), text)
	}
}
