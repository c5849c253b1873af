package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/api"
	"engrim/hosts/mcp"
	"engrim/node"
	"engrim/node/journal"
)

var update = flag.Bool("update", false, "rewrite the generated parts of docs/reference")

// A page's generated part lies between these lines.
const (
	regenerate     = "go test ./cmd/engrim -run Reference -update"
	generatedStart = "<!-- Generated from the code by: " + regenerate + " -->\n"
	generatedEnd   = "<!-- End of the generated part. -->\n"
)

func TestReferenceIsUpToDate(t *testing.T) {
	for name, generate := range map[string]func(*testing.T, *markdown){
		"commands.md": describeCommands, "mcp.md": describeTools, "api.md": describeRoutes, "configuration.md": describeSettings,
	} {
		t.Run(name, func(t *testing.T) {
			path := "../../docs/reference/" + name
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			before, rest, started := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), generatedStart)
			have, after, ended := strings.Cut(rest, generatedEnd)
			require.True(t, started && ended, "the page lacks the lines around its generated part")
			var m markdown
			generate(t, &m)
			if want := m.String() + "\n"; *update {
				require.NoError(t, os.WriteFile(path, []byte(before+generatedStart+want+generatedEnd+after), 0o600))
			} else {
				assert.True(t, have == want, "docs/reference/%s is out of date; run: %s", name, regenerate)
			}
		})
	}
}

// markdown is a text whose blocks each start with an empty line.
type markdown struct{ strings.Builder }

func (m *markdown) block(format string, args ...any) { fmt.Fprintf(m, "\n"+format+"\n", args...) }

func (m *markdown) table(rows [][]string, heads ...string) {
	if len(rows) == 0 {
		return
	}
	m.block("| %s |\n%s|", strings.Join(heads, " | "), strings.Repeat("|---", len(heads)))
	for _, row := range rows {
		for _, cell := range row {
			m.WriteString("| " + strings.ReplaceAll(prose(cell), "|", `\|`) + " ")
		}
		m.WriteString("|\n")
	}
}

// prose escapes what Markdown would take for markup, outside the text's own code spans.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`, "__", `\_\_`, "~", `\~`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func describeCommands(_ *testing.T, m *markdown) {
	a := new(app)
	root := a.root()
	a.addCommands(root)
	for _, group := range append(root.Groups(), &cobra.Group{Title: "Other commands"}) {
		m.block("## %s", strings.TrimSuffix(group.Title, ":"))
		members := slices.DeleteFunc(slices.Clone(root.Commands()), func(c *cobra.Command) bool { return c.GroupID != group.ID || c.Hidden })
		var index [][]string
		for _, cmd := range members {
			index = append(index, []string{fmt.Sprintf("[`%s`](#engrim-%[1]s)", cmd.Name()), cmd.Short})
		}
		m.table(index, "Command", "What it does")
		for _, cmd := range members {
			describeCommand(m, cmd)
		}
	}
}

func describeCommand(m *markdown, cmd *cobra.Command) {
	m.block("### %s", cmd.CommandPath())
	m.block("`%s %s`: %s.", cmd.Parent().CommandPath(), cmd.Use, prose(cmd.Short))
	if len(cmd.Aliases) > 0 {
		m.block("It is also called `%s`.", strings.Join(cmd.Aliases, "`, `"))
	}
	for paragraph := range strings.SplitSeq(strings.Trim(cmd.Long, "\n"), "\n\n") {
		if lines := "\n" + paragraph; strings.Contains(lines, "\n ") || strings.Contains(lines, "\n\t") {
			m.block("```text\n%s\n```", paragraph)
		} else if paragraph != "" {
			m.block("%s", prose(paragraph))
		}
	}
	var flags [][]string
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, meaning := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			meaning += " (default " + f.DefValue + ")"
		}
		flags = append(flags, []string{"`" + name + "`", meaning})
	})
	m.table(flags, "Flag", "Meaning")
	m.block("```text%s\n```", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			describeCommand(m, sub)
		}
	}
}

// A schema is the part of JSON Schema that the reference shows.
type schema struct {
	Type        any // a name, or a list of them
	Description string
	Default     any
	Enum        []string
	Required    []string
	Properties  map[string]schema
}

func describeTools(t *testing.T, m *markdown) {
	var out bytes.Buffer
	in := strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`)
	require.NoError(t, mcp.Serve(t.Context(), mcp.Options{Config: node.Config{Home: t.TempDir(), Project: "shop"}}, in, &out))
	var answer struct {
		Result struct {
			Tools []struct {
				Name, Description string
				InputSchema       schema
			}
		}
	}
	require.NoError(t, json.Unmarshal(out.Bytes(), &answer))
	require.NotEmpty(t, answer.Result.Tools)
	for _, tool := range answer.Result.Tools {
		m.block("### %s", tool.Name)
		m.block("%s", prose(tool.Description))
		var rows [][]string
		for _, name := range slices.Sorted(maps.Keys(tool.InputSchema.Properties)) {
			p := tool.InputSchema.Properties[name]
			kind := cmp.Or(strings.Join(p.Enum, ", "), fmt.Sprint(p.Type))
			if slices.Contains(tool.InputSchema.Required, name) {
				kind += "; required"
			} else if p.Default != nil {
				kind += fmt.Sprint("; default ", p.Default)
			}
			rows = append(rows, []string{"`" + name + "`", kind, p.Description})
		}
		m.table(rows, "Argument", "Value", "Meaning")
	}
}

func describeRoutes(t *testing.T, m *markdown) {
	n, err := node.Open(node.Config{Home: t.TempDir(), Project: "shop"})
	require.NoError(t, err)
	defer n.Close()
	handler, err := api.New(t.Context(), n, api.Options{Token: "token"})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	defer server.Close()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/v1/openapi.json", nil)
	require.NoError(t, err)
	req.Header.Set("Authorization", "Bearer token")
	resp, err := server.Client().Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	var description struct {
		Paths map[string]map[string]struct {
			Summary     string
			Parameters  []struct{ Name, In string }
			RequestBody struct {
				Content map[string]struct{ Schema schema }
			}
		}
	}
	require.NoError(t, json.NewDecoder(resp.Body).Decode(&description))
	require.NotEmpty(t, description.Paths)
	var rows [][]string
	for _, path := range slices.Sorted(maps.Keys(description.Paths)) {
		for _, method := range slices.Sorted(maps.Keys(description.Paths[path])) {
			op := description.Paths[path][method]
			names := slices.Collect(maps.Keys(op.RequestBody.Content["application/json"].Schema.Properties))
			for _, p := range op.Parameters {
				if p.In == "query" {
					names = append(names, p.Name)
				}
			}
			slices.Sort(names)
			for i, name := range names {
				names[i] = "`" + name + "`"
			}
			rows = append(rows, []string{"`" + strings.ToUpper(method) + " " + path + "`", op.Summary, strings.Join(names, ", ")})
		}
	}
	m.table(rows, "Route", "What it does", "Arguments")
}

func describeSettings(t *testing.T, m *markdown) {
	n, err := node.Open(node.Config{Home: t.TempDir(), Project: "shop"})
	require.NoError(t, err)
	defer n.Close()
	var rows [][]string
	for _, s := range journal.Settings() {
		value, err := n.Journal.Setting(s)
		require.NoError(t, err)
		if on, ok := value.(bool); ok {
			value = onOff(on)
		}
		rows = append(rows, []string{"`" + s.Key + "`", cmp.Or(fmt.Sprint(value), "empty"), s.About})
	}
	m.table(rows, "Setting", "Default", "Meaning")
}
