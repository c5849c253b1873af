package main

import (
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/cmd/internal/handover"
	"engrim/node"
	"engrim/node/relay"
)

func (a *app) relayCommand() *cobra.Command {
	cmd := new(handover.Relay).Command()
	cmd.RunE = a.handOver
	a.jsonFlag(cmd)

	operate := func(use, short string, args cobra.PositionalArgs, run func(relay.Home, []string) error) *cobra.Command {
		example := "  engrim relay " + strings.Replace(use, "SPACE", "3fa9c1", 1)
		sub := a.onConfig(&cobra.Command{Use: use, Short: short, Example: example, Args: args}, func(cfg node.Config, args []string) error {
			home, err := relay.Open(cfg.Home)
			if err != nil {
				return err
			}
			defer home.Close()
			return run(home, args)
		})
		cmd.AddCommand(sub)
		return sub
	}
	var renew bool
	operate("address", "Print the relay's address again", cobra.NoArgs, func(home relay.Home, _ []string) error { return a.relayAddress(home, renew) }).
		Flags().BoolVar(&renew, "new-secret", false, "replace its secret first; the spaces admitted so far stay")
	a.jsonFlag(operate("list", "Show the spaces that the relay serves: each is a team's or a person's memory", cobra.NoArgs, a.relayList))
	operate("evict SPACE", "Erase a space from the relay, and keep it out", cobra.ExactArgs(1), a.relayEvict)
	operate("readmit SPACE", "Let an evicted space back in", cobra.ExactArgs(1), func(home relay.Home, args []string) error {
		t, err := home.Find(args[0])
		if err == nil {
			err = home.Readmit(t)
		}
		return a.say(err, "The relay serves %x; its members fill it at their next sync.\n", t.Space[:8])
	})
	cmd.AddCommand(&cobra.Command{
		Use: "unit", Short: "Print a systemd unit that runs the relay", Args: cobra.NoArgs,
		Example: "  engrim relay unit | sudo tee /etc/systemd/system/engrim-relay.service",
		RunE:    func(*cobra.Command, []string) error { return a.relayUnit() },
	})
	return cmd
}

func (a *app) relayAddress(home relay.Home, renew bool) error {
	if renew {
		if err := home.NewSecret(); err != nil {
			return err
		}
	}
	addresses, err := home.Addresses()
	for _, address := range addresses {
		a.printf("%s\n", address.Whole())
	}
	return err
}

func (a *app) relayList(home relay.Home, _ []string) error {
	type row struct {
		Space    string    `json:"space"`
		Entries  int64     `json:"entries"`
		Bytes    int64     `json:"bytes"`
		Admitted time.Time `json:"admitted"`
		Changed  time.Time `json:"changed"`
		Evicted  bool      `json:"evicted"`
	}
	tenants, err := home.Tenants()
	if err != nil {
		return err
	}
	rows := []row{}
	for _, t := range tenants {
		rows = append(rows, row{hex.EncodeToString(t.Space[:]), t.Entries, t.Bytes, t.Admitted.UTC(), t.Changed.UTC(), t.Evicted})
	}
	if a.json {
		return a.printJSON(rows)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SPACE\tENTRIES\tSIZE\tADMITTED\tCHANGED")
	for _, r := range rows {
		changed := r.Changed.Format(time.DateOnly)
		if r.Evicted {
			changed = "evicted"
		}
		fmt.Fprintf(table, "%.16s\t%d\t%s\t%s\t%s\n", r.Space, r.Entries, humanize.IBytes(uint64(r.Bytes)), r.Admitted.Format(time.DateOnly), changed)
	}
	return table.Flush()
}

func (a *app) relayEvict(home relay.Home, args []string) error {
	t, err := home.Find(args[0])
	if err == nil {
		err = a.confirm(fmt.Sprintf("Erase the %s of %x here? Its members keep their own copies.", english.Plural(int(t.Entries), "change", ""), t.Space[:8]))
	}
	if err == nil {
		err = home.Evict(t)
	}
	return a.say(err, "Evicted %x. If its members know the secret, `engrim relay address --new-secret` keeps them from bringing other spaces.\n", t.Space[:8])
}

func (a *app) relayUnit() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	unit, copyTo := relay.Unit(program)
	if copyTo != "" {
		a.notef("the service cannot see home folders; copy engrim and engrimd to %s", copyTo)
	}
	a.printf("%s", unit)
	return nil
}
