package main

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"filippo.io/age"

	"engrim/scripts/internal/lab"
)

const (
	project = "example.com/acme/shop"
	team    = "acme"

	// The desktop writes these after it has last met the laptop.
	inFolder = "This reached only the folder"
	onRelay  = "This reached only the relay"
	inGit    = "This reached only the Git remote"
	inBucket = "This reached only the bucket"
	onWire   = "This is only on the desktop"
	// The desktop forgets this one then, and the laptop writes that one.
	doomed   = "This is forgotten on the desktop"
	onLaptop = "This is only on the laptop"

	// The laptop has this in a conversation alone.
	settled = "We decided to render receipts with Typst, because LaTeX needs a large image"
	// The laptop keeps these out.
	forgotten  = "We decided that the night shift reconciles supplier invoices, because the bank closes early"
	deleted    = "This conversation was deleted for good"
	uncaptured = "example.com/acme/diary"
	maskedWord = "Project Falcon"
)

// live has a few machines use most of what is stored, and keeps their files. It
// returns a team ticket that nobody has used.
func (r release) live() (ticket string) {
	laptop, desktop := r.blank("laptop"), r.blank("desktop")
	fill(laptop)
	r.work(laptop)
	r.keepOut(laptop)
	r.throughProxy(laptop, false)
	doomedUID, disputed := laptop.Add(doomed), laptop.Add("Deploys happen on Tuesdays")
	converse(desktop, "paired", "Move the cart to the new checkout page")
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
	r.queueTurn(laptop)
	r.keepHome(laptop)
	r.keepHome(desktop)
	// No answer may come from what is not kept.
	check(r.t, os.RemoveAll(filepath.Dir(laptop.Home)))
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
	m.Run("propose", "-t", "decision", "-s", "This waits for approval")
	m.Run("log", "-r", "user", "-c", "Why do we keep orders in Postgres?")
	m.Run("log", "-r", "assistant", "-c", "Because the reports need partial indexes.")
	m.Run("config", "events.tools", "off")
	// Enough for a round to split a range.
	m.Fill("Warehouse shelf", 24)
}

// work has m use a checkout: its commits, its files and a branch.
func (r release) work(m *lab.Machine) {
	in := *m
	in.Dir, in.Env = filepath.Join(m.Home, "shop"), append(slices.Clone(m.Env), "ENGRIM_PROJECT=")
	check(r.t, os.MkdirAll(filepath.Join(in.Dir, "pay"), 0o700))
	check(r.t, os.WriteFile(filepath.Join(in.Dir, "pay", "ledger.go"), []byte("package pay\n\nfunc PostEntry() {}\n"), 0o600))
	in.Exec("git", "init", "--quiet", "--initial-branch=main")
	in.Exec("git", "remote", "add", "origin", "https://"+project+".git")
	commit(&in, "Round the ledger's amounts half to even\n\nWe chose that over rounding up, because the auditors found a drift of cents.")
	in.Run("bootstrap", "--no-follow")
	in.Add("PostEntry in pay/ledger.go takes whole cents, and there is no PostFloat")
	in.Run("add", "-t", "feedback", "-s", "Never edit a migration that has shipped", "--paths", "db/migrations/**")
	in.Exec("git", "switch", "--quiet", "--create", "vouchers")
	check(r.t, os.WriteFile(filepath.Join(in.Dir, "pay", "voucher.go"), []byte("package pay\n"), 0o600))
	commit(&in, "Start on vouchers")
	in.Add("Vouchers are a kind of payment")
	in.Run("check")
}

func commit(m *lab.Machine, message string) {
	m.Exec("git", "add", ".")
	m.Exec("git", "-c", "user.name=PERSON", "-c", "user.email=person@example.com", "commit", "--quiet", "-m", message)
}

// converse has a hook log one exchange, as the whole of a conversation.
func converse(m *lab.Machine, session, prompt string) {
	m.Pipe(fmt.Sprintf(`{"session_id": %q, "cwd": %q, "prompt": %q, "answer": "That is done. The tests are still open."}`, session, m.Dir, prompt),
		"hook", "--agent", "hermes", "--event", "stop")
}

// keepOut uses each way to keep something out of memory.
func (r release) keepOut(m *lab.Machine) {
	converse(m, "settled", settled)
	converse(m, "quoting", forgotten)
	r.expect(quotes(m, forgotten), "it is quoted until it is forgotten")
	m.Run("forget", m.Add(forgotten), "--yes")
	converse(m, "deleted", deleted)
	m.Run("prune", "--session", "deleted", "--yes")
	m.Run("project", "capture", "off", "-p", uncaptured)
	m.Run("config", "mask.words", maskedWord, "--yes")
}

// queueTurn keeps a turn that a hook could not log.
func (r release) queueTurn(m *lab.Machine) {
	db, err := sql.Open("sqlite", filepath.Join(home(m), "memory.db"))
	check(r.t, err)
	db.SetMaxOpenConns(1)
	_, err = db.Exec("BEGIN IMMEDIATE")
	check(r.t, err)
	converse(m, "queued", "This waited for a locked store")
	check(r.t, db.Close())
	check(r.t, os.CopyFS(r.path("queue"), os.DirFS(queue(m))))
}

// queue is the folder of the turns that wait for m's store, which is named after that.
func queue(m *lab.Machine) string {
	sum := sha256.Sum256([]byte(filepath.Join(home(m), "memory.db")))
	return filepath.Join(home(m), "hooks", "queue", hex.EncodeToString(sum[:12]))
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
	r.keep(m, "memory.db", "device.key", "config.json", "peers.json", "masked-words.txt")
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
