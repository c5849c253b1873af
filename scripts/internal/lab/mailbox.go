package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Relay is a running `engrim relay`.
type Relay struct {
	*Process
	Address string
	HTTP    string
}

// Relay starts `engrim relay` and waits for its address.
func (m *Machine) Relay(flags ...string) Relay {
	m.lab.t.Helper()
	r := Relay{Process: m.Start(append([]string{"relay", "--json"}, flags...)...)}
	m.lab.check(json.Unmarshal([]byte(r.Line()), &struct{ Address, HTTP *string }{&r.Address, &r.HTTP}))
	return r
}

// Fill imports numbered facts whose summaries start with text.
func (m *Machine) Fill(text string, count int) {
	m.lab.t.Helper()
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, "{\"summary\": %q, \"type\": \"fact\"}\n", fmt.Sprint(text, " ", i))
	}
	path := filepath.Join(m.Home, "fill.jsonl")
	m.lab.check(os.WriteFile(path, []byte(lines.String()), 0o600))
	m.Run("import", path)
}

// Ticket invites a person to a team.
func (m *Machine) Ticket(team, person string) string {
	m.lab.t.Helper()
	var invitation struct{ Ticket string }
	m.JSON(&invitation, "team", "invite", team, person)
	return invitation.Ticket
}

// Token makes a token that can read or propose.
func (m *Machine) Token(team, name, can string) string {
	m.lab.t.Helper()
	var made struct{ Token string }
	m.JSON(&made, "team", "token", team, name, "--can", can)
	return made.Token
}
