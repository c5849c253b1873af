package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"engrim/crypto/roster"
	"engrim/node/control"
	"engrim/node/inert"
	"engrim/node/replica"
	"engrim/node/service"
	"engrim/node/team"
)

func (a *app) teamTokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "token TEAM NAME", Short: "Print a secret that gives CI jobs and cloud agents the team's memory",
		Long: `With the token in ENGRIM_TOKEN, any number of machines with an empty home read the team's memory from
its mailboxes. With --can propose, what they add goes to the team's inbox. No token can edit, forget,
approve or admit. "engrim team remove TEAM NAME" withdraws it, and changes the keys.`,
		Example: "  engrim team token acme ci --can read\n  engrim team token acme cloud --can propose", Args: cobra.ExactArgs(2),
	}
	right := cmd.Flags().String("can", "", "its `right`: read or propose")
	_ = cmd.MarkFlagRequired("can") // it exists
	complete(cmd, "can", []string{roster.Read.String(), roster.Propose.String()})
	a.jsonFlag(cmd)
	return a.onTeam(cmd, func(ctx context.Context, m team.Machine, t replica.Team, args []string) error {
		var can roster.Right
		if err := can.UnmarshalText([]byte(strings.ToLower(strings.TrimSpace(*right)))); err != nil {
			return usage("%w", err)
		}
		name := strings.TrimSpace(args[0])
		token, err := m.Token(ctx, t, name, can)
		if err != nil || a.json {
			return a.sayJSON(err, map[string]string{"token": token.String()})
		}
		a.printf("%s\n", token)
		a.notef("put this in the job's secrets as ENGRIM_TOKEN; it is shown only now. Whoever has it can read all of %s's memory, until `engrim team remove %s %s`",
			t.Name, inert.Word(t.Name), inert.Word(name))
		return nil
	})
}

// readyToken fails if a token is all that a sync could go by, and is of no use. It stops a node that runs without it.
func (a *app) readyToken(ctx context.Context, m team.Machine) error {
	bad := a.node.BadToken()
	spaces, err := m.Spaces()
	if bad != nil && len(spaces) > 0 {
		a.notef("%s", bad)
		return err
	} else if err = cmp.Or(bad, err); err != nil {
		return err
	}
	if state, _ := control.View(m.Home); state.Node != nil && state.Node.Device != m.Device().String() { // the sync reports one that does not answer
		_, err = service.Stop(ctx, m.Home)
	}
	return err
}
