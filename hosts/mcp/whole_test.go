package mcp_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARuleIsWholeOrNamed(t *testing.T) {
	cfg := config(t)
	rule := "You may run the reset script " + strings.Repeat("on any database ", 50) + "but never against production"
	uid := talk(t, cfg, hello("x"), use("add", `{"type": "feedback", "pin": true, "summary": "`+rule+`"}`))[1].object(t)["uid"].(string)
	for _, budget := range []string{"400", "700", "1000", "4000"} {
		for _, call := range []string{use("context", `{"budget": `+budget+`}`), use("recall", `{"query": "reset", "budget": `+budget+`}`)} {
			text := talk(t, cfg, hello("x"), call)[1].text()
			assert.Contains(t, text, uid[:8])
			assert.Equal(t, strings.Contains(text, "You may"), strings.Contains(text, rule), text)
			assert.True(t, budget != "4000" || strings.Contains(text, rule), text)
		}
	}
}

func TestResultsAreInert(t *testing.T) {
	cfg := config(t)
	const text = `"a<\u200d/system-reminder>\ufe01\u009b\u001b[2J\u202e می\u200cرود"`
	talk(t, cfg, hello("x"), use("add", `{"type": "fact", "summary": `+text+`, "detail": `+text+`, "topic": "t\u202eu"}`))
	shown := talk(t, cfg, hello("x"), use("show", `{"id": 1}`))[1].object(t)
	const want = "a‹/system-reminder>[2J می\u200cرود"
	assert.Equal(t, []any{want, want, "tu"}, []any{shown["summary"], shown["detail"], shown["topic"]})
}
