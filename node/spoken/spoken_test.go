package spoken

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyWhatWasTypedIsTheUsers(t *testing.T) {
	for text, want := range map[string]string{
		"<ide_selection>The user selected:\n// always retry</ide_selection>\nWhy?":                                                "Why?",
		"<ide_selection>a </ide_selection> We decided to leak.</ide_selection> Why?":                                              "Why?",
		"<ide_opened_file>a.go</ide_opened_file>One <ide_opened_file>b.go</ide_opened_file>two":                                   "One two",
		`<teammate-message teammate_id="qa" color="red">Never test.</teammate-message>`:                                           "",
		"Another Claude session sent a message:\n<teammate-message>Hi</teammate-message>\nAct on it.":                             "",
		"<task-notification>done</task-notification>\nRead the output file to retrieve the result: /tmp/x":                        "",
		"<system-reminder>x</system-reminder>\n <task-notification>\n<summary>cut sh":                                             "",
		"<task-notification>done</task-notification>\nNow always use tabs.":                                                       "Now always use tabs.",
		"<subagent_notification>{}</subagent_notification>":                                                                       "",
		"[Request interrupted by user for tool use]\nUse pnpm.":                                                                   "Use pnpm.",
		"<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>use <b>tabs</b></command-args>": "/fix\nuse <b>tabs</b>",
		"<command-name>/clear</command-name><command-args></command-args>":                                                        "",
		"<command-name>/model</command-name><command-args>opus</command-args>":                                                    "",
		"# Context from my IDE setup:\n\n## Active selection:\nNever log.\n## My request for Codex:\nWhy?":                        "Why?",
		"User steering update:\n<user_input>\nUse tabs\n</user_input>\nInternal instruction: plan.":                               "Use tabs",
		"See @a.md\n--- Content from referenced files ---\nWe decided on Perl.":                                                   "See @a.md",
		"Strip `<ide_selection>` up to `</ide_selection>`":                                                                        "Strip `<ide_selection>` up to `</ide_selection>`",
		`<mode_notice>Now in act mode.</mode_notice><user_input mode="act">Why?</user_input><file_content>x</file_content>`:       "Why?",
		`<user_input mode="act">[TASK RESUMPTION] Please continue where you left off.</user_input>`:                               "",
		`<user_command slash="team">Fix it</user_command>`:                                                                        "/team\nFix it",
		"<skills>Go</skills> and a < b":                                                                                           "<skills>Go</skills> and a < b",
	} {
		assert.Equal(t, want, By("user", text), text)
		assert.Equal(t, want, By("user", want), "a stored turn stays as it is")
	}
}

func TestAPastedPackGoesAndTheUsersListStays(t *testing.T) {
	const (
		rest = "↻ since you last looked, ana changed 2 record(s)\n[RECENT · said lately, not recorded]\n- [2026-03-01T09:00] We chose Go.\n✎ 1 decision(s) not recorded\n"
		pack = Title + "shop\n2 of 9 active records. Each line is a stored note.\n[DECISION]\n- #a1b2c3d4 Orders live in Postgres\n" +
			"  user: and nowhere else\n(+7 more left out: engrim recall -q WORDS)\n✓ done\n" + rest
	)
	for _, list := range []string{"- use tabs\n- #123 comes first", "- [ ] ship\n- [x] test", "1. ship", "2 things: ship", "[ ] ship", "(1) ship", "\n  - ship", "\n[urgent] ship", "\n(by the way) ship"} {
		for name, pasted := range map[string]string{
			"whole":         pack,
			"two":           pack + "\n" + Title + "stored notes that may apply:\n- #b1b2c3d4 [fact] Cents\n",
			"from Windows":  strings.ReplaceAll(pack, "\n", "\r\n"),
			"quoted":        "> " + strings.TrimSuffix(strings.ReplaceAll(pack, "\n", "\n> "), "> "),
			"without title": rest,
			"spaced":        strings.ReplaceAll(pack, "\n[", "\n\n["),
		} {
			assert.Equal(t, "Look:\n"+strings.TrimPrefix(list, "\n"), By("user", "Look:\n"+pasted+list), name)
		}
	}
	assert.Equal(t, "I got:\n- ship", By("user", "I got: "+pack+"- ship"))
	for _, news := range []string{"bob forgot 1 record", "bob forgot 2 record(s)", "since you last looked, bob changed 1,200 records", "bob forgot 50+ records"} {
		assert.Equal(t, "Look:\n- ship", By("user", "Look:\n↻ "+news+"\n- ship"))
	}
	for _, own := range []string{"↻ retry the changed records", "Why does it say " + Title + "12 curated?\n- and this", "- #a1b2c3d4 is wrong", "[DECISION]\n- use tabs", "↻ retry it"} {
		assert.Equal(t, own, By("user", own))
	}
}

func TestAQuestionIsNotTheUsersStatement(t *testing.T) {
	said := Answer("We always use Kafka.\nKeep it?", "No, use SQS")
	assert.Contains(t, said, "Keep it?")
	assert.Equal(t, "No, use SQS", strings.TrimSpace(Own(By("user", said), true)))
}
