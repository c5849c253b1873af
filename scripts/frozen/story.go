package main

import (
	"os"
	"path/filepath"

	"filippo.io/age"

	"engrim/scripts/internal/lab"
)

const (
	project = "example.com/acme/shop"
	team    = "acme"

	// The desktop writes these after it has last met the laptop.
	inFolder = "This reached only the folder"
	onRelay  = "This reached only the relay"
	onWire   = "This is only on the desktop"
	// The desktop forgets this one then, and the laptop writes that one.
	doomed   = "This is forgotten on the desktop"
	onLaptop = "This is only on the laptop"
)

// live has a few machines use most of what is stored, and keeps their files. It
// returns a team ticket that nobody has used.
func (r release) live() (ticket string) {
	laptop, desktop := r.blank("laptop"), r.blank("desktop")
	fill(laptop)
	doomedUID, disputed := laptop.Add(doomed), laptop.Add("Deploys happen on Tuesdays")
	node := laptop.Node()
	laptop.Pair(desktop)

	// A removal starts a second epoch.
	lost := r.blank("lost")
	lost.Add("This came from a device that was later unpaired")
	laptop.Pair(lost)
	laptop.Run("unpair", "lost", "--yes")

	laptop.Run("edit", disputed, "-s", "Deploys happen on Wednesdays")
	desktop.Run("edit", disputed, "-s", "Deploys happen on Thursdays")

	teammate := r.blank("teammate")
	laptop.Run("team", "create", team, "--as", "admin")
	laptop.Run("team", "share", team)
	laptop.Add("The team reviews every migration")
	teammate.Run("team", "join", laptop.Ticket(team, "teammate"))
	teammate.Add("The staging database is reset nightly")
	teammate.Run("sync")
	ticket = laptop.Ticket(team, "newcomer")
	desktop.Run("sync")
	r.lab.Converge("personal", laptop, desktop)
	r.lab.Converge(team, laptop, desktop, teammate)
	node.Stop()

	laptop.Run("add", "-t", "fact", "--private", "-s", onLaptop)
	r.post(desktop)
	desktop.Run("add", "-t", "fact", "--private", "-s", onWire)
	desktop.Run("forget", doomedUID)

	r.export(laptop)
	r.keepHome(laptop)
	r.keepHome(desktop)
	return ticket
}

// fill writes records of every type and state, and a conversation.
func fill(m *lab.Machine) {
	add := func(kind, summary string, flags ...string) string {
		var record struct{ UID string }
		m.JSON(&record, append([]string{"add", "-t", kind, "-s", summary}, flags...)...)
		return record.UID
	}
	orders := add("decision", "Orders live in MySQL", "-d", "It came with the host.", "--tags", "db,orders")
	orders = add("decision", "Orders live in Postgres", "-d", "Reports need partial indexes.\n\nNaïve ✓ 注文", "--supersedes", orders, "--pin")
	add("rejected", "Caching the cart in Redis", "-d", "It evicted live carts.", "--relates", "depends-on:"+orders)
	add("fact", "CI runs on Jenkins", "--topic", "ci", "--at", "2024-03-01")
	add("fact", "CI runs on Buildkite", "--topic", "ci")
	add("state", "The price freeze is on", "--at", "2024-11-01", "--expires", "2024-12-01")
	add("loop", "Refunds are not idempotent yet", "--expires", "2200-01-01")
	add("user", "Prefers small commits", "--global")
	add("feedback", "Run the linter before committing", "--private")
	m.Run("edit", add("reference", "The runbook", "--tags", "ops,old"), "-s", "The runbook is in docs/ops.md", "--tags", "ops")
	m.Run("archive", add("fact", "The shop ships to one country"), "--reason", "It ships to six now.")
	m.Run("forget", add("fact", "This was forgotten on the laptop"))
	m.Run("propose", "-t", "decision", "-s", "This waits for approval")
	m.Run("log", "-r", "user", "-c", "Why do we keep orders in Postgres?")
	m.Run("log", "-r", "assistant", "-c", "Because the reports need partial indexes.")
	m.Run("config", "events.tools", "off")
	// Enough for a round to split a range.
	m.Fill("Warehouse shelf", 24)
}

// post has m leave one record in a folder and another on a relay.
func (r release) post(m *lab.Machine) {
	leave := func(mailbox, summary string) {
		uid := m.Add(summary)
		m.Run("mailbox", "add", mailbox)
		m.Run("mailbox", "add", mailbox, "--team", team)
		m.Run("mailbox", "remove", mailbox)
		m.Run("mailbox", "remove", mailbox, "--team", team)
		m.Run("supersede", "--id", uid)
	}
	check(r.t, os.Mkdir(r.path("folder"), 0o700))
	leave(r.path("folder"), inFolder)

	server := r.blank("relay")
	relay := server.Relay()
	leave(relay.Address, onRelay)
	relay.Stop()
	r.keep(server, "relay.db")
}

// export keeps m's memory in each form that it can be taken out in.
func (r release) export(m *lab.Machine) {
	key, err := age.GenerateX25519Identity()
	check(r.t, err)
	check(r.t, os.WriteFile(r.path("backup.key"), []byte(key.String()+"\n"), 0o600))
	m.Run("backup", "--recipient", key.Recipient().String(), r.path("backup.age"))
	check(r.t, os.WriteFile(r.path("export.jsonl"), []byte(m.Run("export", "--all")), 0o600))
	m.Run("export", "--markdown", r.path("markdown"))
}

// keepHome keeps m's home with all of its ops sealed, since sealing is random.
func (r release) keepHome(m *lab.Machine) {
	replica, done := open(r.t, home(m), nil)
	_, err := replica.Seal()
	check(r.t, err)
	done()
	r.keep(m, "memory.db", "device.key", "config.json", "peers.json")
}

// keep copies those of the named files that m's home has.
func (r release) keep(m *lab.Machine, names ...string) {
	check(r.t, os.Mkdir(r.path(m.Name), 0o700))
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(home(m), name))
		if !os.IsNotExist(err) {
			check(r.t, err)
			check(r.t, os.WriteFile(r.path(m.Name+"/"+name), data, 0o600))
		}
	}
}
