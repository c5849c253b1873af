package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// commands returns every command below the root, by its words.
func commands() map[string]*cobra.Command {
	a := new(app)
	root, all := a.root(), map[string]*cobra.Command{}
	a.addCommands(root)
	for todo := slices.Clone(root.Commands()); len(todo) > 0; todo = todo[1:] {
		if cmd := todo[0]; !cmd.Hidden {
			all[strings.TrimPrefix(cmd.CommandPath(), "engrim ")], todo = cmd, append(todo, cmd.Commands()...)
		}
	}
	return all
}

// resolve checks that a line starts with a command, and gives it only flags that it has.
func resolve(t *testing.T, all map[string]*cobra.Command, line string) {
	words := strings.Fields(line + " .")
	cmd := cmp.Or(all[words[0]+" "+words[1]], all[words[0]])
	require.NotNil(t, cmd, "%q is no command", line)
	cmd.InitDefaultHelpFlag() // also takes in the inherited flags
	line, _, _ = strings.Cut(regexp.MustCompile(`"[^"]*"`).ReplaceAllString(line, ""), " -- ")
	for _, m := range regexp.MustCompile(`[ \[](--[a-z][a-z-]*|-[a-z]\b)`).FindAllStringSubmatch(line, -1) {
		flag := cmd.Flags().Lookup(m[1][2:])
		if len(m[1]) == 2 {
			flag = cmd.Flags().ShorthandLookup(m[1][1:])
		}
		assert.NotNil(t, flag, "%q: there is no flag %s", line, m[1])
	}
}

func TestEveryExampleInTheManualIsACommandLine(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	reference, err := filepath.Glob("../../docs/reference/*.md")
	require.NoError(t, err)
	all, found := commands(), 0
	prompted := regexp.MustCompile(`(?m)^(?:\w*\$ )?engrim ([a-z].*?)(?:  | \| |$)`)
	for _, page := range slices.Concat(pages, reference, []string{"../../README.md"}) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, block := range regexp.MustCompile("(?s)```(?:sh|console)\n.*?```").FindAllString(string(text), -1) {
			for _, example := range prompted.FindAllStringSubmatch(block, -1) {
				resolve(t, all, example[1])
				found++
			}
		}
	}
	assert.NotZero(t, found)
}

func TestEveryExampleInTheHelpIsACommandLine(t *testing.T) {
	all := commands()
	for name, cmd := range all {
		examples := regexp.MustCompile(`(?m)(?:^ +|\| |-- |=\S+ )engrim (.*?)(?:  | \| |$)`).FindAllStringSubmatch(cmd.Example, -1)
		assert.NotEmpty(t, examples, "%s has no example", name)
		for _, example := range examples {
			resolve(t, all, example[1])
		}
	}
}
