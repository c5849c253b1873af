//go:build unix

package doors

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"engrim/scripts/internal/lab"
)

// newSecret is given to the doors, where secret is in the store already.
const newSecret = "ghp_" + "Zt5Wn8Bq3Kx7Mc2Vd9Hy4Lf6Pj1Rs0GaEuTi"

func list(items ...string) []string { return items }

// inBlog has a call made in the other project, by an agent that names itself.
func inBlog(a args) args { return with(a, args{"project": blog, "origin_agent": "codex"}) }

// story starts from the seed.
func story(t *testing.T, seed *lab.Machine) []step {
	event := gjson.Get(seed.Run("logs", "--events", "-q", "cents", "--json"), "0.uid").Str
	loser := gjson.Get(seed.Run("conflicts", "--json"), "#(id==2).losers.0")
	receipt := gjson.Get(seed.Run("recall", "Stripe", "--history", "1", "--json"), "history.0.receipt").Str
	require.NotEmpty(t, event)
	require.NotEmpty(t, receipt)
	require.True(t, loser.Exists(), "the seed has a conflict")
	return slices.Concat(history(), passages(receipt), writing(event), refusals(), reading(), approving(), conflicts(loser), forgetting(), seeing(), looking(event), sharing(t), holding())
}

// history reads what the seed has.
func history() []step {
	return []step{
		{verb: "Show", args: args{"id": "1", "history": true}, has: list("The release token is [")},
		{verb: "Recall", args: args{"query": "release token"}, has: list("The release token is [")},
		{verb: "Recall", args: args{"query": "release token", "as_of": "2019-12-01"}, has: list("The release token is [")},
		{verb: "Browse", args: args{"q": "release token"}, has: list("The release token is [")},
		{verb: "Since", args: args{"when": "2019-01-01", "k": 20}, has: list("The release token is [")},
		{verb: "Resume", args: args{"session": "tuesday"}, has: list("Refunds", "prices in cents"), lacks: list("Stripe")},
		{verb: "Resume", args: inBlog(nil), has: list("weekly newsletters")},
		{verb: "Review", args: args{"k": 10}, has: list("prices in cents", "Stripe", `"safe_to_clear":false`)},
		{verb: "Review", args: inBlog(nil), has: list("weekly newsletters"), lacks: list("Stripe")},
		{verb: "Context", args: args{"preview": true}, has: list("The release token is [", "your other machine")},
		{verb: "Context", has: list("your other machine")},
		{verb: "Context", lacks: list("your other machine")},
		{verb: "Edit", args: args{"id": "1", "topic": "release"}, has: list("The release token is [")},
	}
}

// passages finds what a conversation has settled, and keeps it.
func passages(receipt string) []step {
	const prompt = "Which card payments go through Stripe?"
	return []step{
		{verb: "Context", args: args{"budget": 0, "prompt": prompt}, has: list("user: Let's go with Stripe")},
		{verb: "Context", args: args{"budget": 0, "prompt": prompt, "history_budget": 50}, lacks: list("Stripe")},
		{verb: "Recall", args: args{"query": "Stripe", "history": 1}, has: list("go with Stripe")},
		{verb: "Add", args: inBlog(args{"from": receipt}), kind: invalid, refusal: "add it there"},
		{verb: "Propose", name: "kept", args: args{"from": receipt, "type": "fact", "summary": "Stripe takes the cards"}, has: list("user: Let's go with Stripe")},
		{verb: "Inbox"},
		{verb: "Reject", args: args{"id": "$kept", "version": "${version kept}"}},
		{verb: "Add", args: args{"from": receipt, "type": "decision", "summary": "Cards are charged by Stripe", "status": "done"}, has: list("user: Let's go with Stripe")},
	}
}

// everyField is a new record with all that can be said of one.
func everyField(event string) args {
	return inBlog(args{
		"type": "fact", "summary": "Prices are kept in cents", "detail": "Floats lost pennies.\nNever again: «ü» <b>&</b>", "tags": list("money", "données"),
		"topic": "Price Format", "supersedes": "$dollars", "at": "2020-03-04", "expires": "2099-01-01", "pin": true, "global": false, "private": true,
		"relates": list("depends-on:$orders"), "links": list("https://example.com/adr/7"), "source": "a meeting", "evidence": list(event),
		"status": "active", "propose": false, "paths": list("billing/**"), "all_branches": true,
	})
}

func writing(event string) []step {
	everyFieldKept := list(`"project":"`+blog, "Never again: «ü» <b>&</b>", `\"money\"`, `"topic":"price-format"`, `"supersedes":"hash`, `"ts":"2020-03-04`,
		`"expires":"2099-01-0`, `"pinned":true`, "depends-on:#hash", "adr/7", `"source":"a meeting"`, `"evidence":["hash"]`, `"origin_agent":"codex"`, `"paths":["billing/**"]`)
	return []step{
		{verb: "Add", name: "orders", args: args{"type": "decision", "summary": "Orders live in Postgres", "tags": list("db"), "at": "2020-01-01", "paths": list("db")},
			has: list(`"status":"active"`, `"project":"`+shop)},
		{verb: "Add", name: "dollars", args: inBlog(args{"type": "fact", "summary": "Prices are dollars", "at": "2020-01-01"})},
		{verb: "Propose", name: "proposed", args: everyField(event), has: append(everyFieldKept, `"status":"pending"`)},
		{verb: "Add", name: "cents", args: with(everyField(event), args{"topic": "price format"}), has: append(everyFieldKept, `"kind":"replaced"`)},
		{verb: "Add", args: args{"type": "user", "summary": "Prefers short commit messages", "global": true}, has: list(`"project":"__global__"`)},
		{verb: "Add", args: args{"type": "loop", "summary": "Move the images", "status": "done"}, has: list(`"type":"loop"`, `"status":"done"`)},
		{verb: "Add", args: args{"type": "rejected", "summary": "Sessions in Redis", "reason": "Failover lost logins", "agent": "cursor"},
			has: list(`"detail":"Failover lost logins"`, `"origin_agent":"cursor"`)},
		{verb: "Add", name: "pointer", args: args{"type": "state", "summary": "Next is the checkout page", "tags": list("resume-pointer")}},
		{verb: "Add", name: "key", args: args{"type": "fact", "summary": "The bot uses " + newSecret, "detail": newSecret, "links": list(newSecret)},
			has: list("The bot uses [")},
		{verb: "Propose", name: "leaky", args: args{"type": "decision", "summary": "Orders live in Postgres", "detail": newSecret}, has: list(`"kind":"duplicate"`)},

		{verb: "Edit", args: inBlog(args{
			"id": "$key", "summary": "The bot signs in with a token", "detail": "It is " + newSecret, "type": "reference", "tags": list("bot", "auth"),
			"topic": "bot", "at": "2021-05-06", "expires": "2099-02-02", "pin": true, "private": true, "relates": list("$orders"),
			"links": list("https://example.com/bot"), "status": "done", "reason": "The bot is gone", "paths": list("bot/*.{ts,js}"), "confirm": true, "all_branches": true,
		}), has: list("signs in", "It is [", `"type":"reference"`, `\"auth\"`, `"topic":"bot"`, `"ts":"2021-05-06`, `"expires":"2099-02-0`, `"pinned":true`,
			"related:#hash", "example.com/bot", `"status":"done"`, `"reason":"The bot is gone"`, `"paths":["bot/*.{ts,js}"]`)},
		{verb: "Context", args: args{"subagent": true, "files": list("db/orders.sql")}, has: list("short commit messages", "notes on db/orders.sql"), lacks: list("checkout page")},
		{verb: "Check", has: list("Faxes", `"state":"gone"`)},
		{verb: "Check", args: inBlog(nil), lacks: list("uid")},
		{verb: "Edit", args: args{"id": "$key", "tags": list(), "links": list(), "topic": "", "detail": "", "expires": "never", "pin": false, "status": "active"},
			has: list(`"tags":"[]"`, `"links":"[]"`, `"status":"active"`), lacks: list("topic", "expires", "pinned", "reason", "It is")},
		{verb: "Supersede", args: args{"id": "$key"}, has: list(`"status":"superseded"`)},
		{verb: "Supersede", args: inBlog(args{"id": "$key", "status": "done", "reason": "Moved"}), has: list(`"status":"done"`, `"reason":"Moved"`)},
		{verb: "Archive", args: inBlog(args{"id": "$key", "reason": "Shut down"}), has: list(`"status":"archived"`, `"reason":"Shut down"`)},
	}
}

func refusals() []step {
	fact := func(more args) args { return with(args{"type": "fact", "summary": "Never stored"}, more) }
	return []step{
		{verb: "Add", args: args{"type": "fact"}, kind: malformed, refusal: "summary is required"},
		{verb: "Add", args: fact(args{"pin": "maybe"}), kind: malformed, refusal: "pin must be true or false"},
		{verb: "Recall", args: args{"query": "orders", "k": "many"}, kind: malformed, refusal: "k must be a whole number"},
		{verb: "Since", args: args{"k": 1.5}, kind: malformed, refusal: "k must be a whole number"},
		{verb: "Add", args: fact(args{"type": "rumour"}), kind: invalid, refusal: `unknown type "rumour"`},
		{verb: "Add", args: fact(args{"summary": " "}), kind: invalid, refusal: "the summary is empty"},
		{verb: "Add", args: fact(args{"status": "odd"}), kind: invalid, refusal: `unknown status "odd"`},
		{verb: "Add", args: fact(args{"paths": list("../other")}), kind: invalid, refusal: "outside the project"},
		{verb: "Add", args: fact(args{"at": "whenever"}), kind: invalid, refusal: `cannot read "whenever"`},
		{verb: "Add", args: fact(args{"supersedes": "999"}), kind: notFound, refusal: `"999"`},
		{verb: "Add", args: fact(args{"links": slices.Repeat(list("x"), 1001)}), kind: malformed, refusal: "links is over the limit of 1000 items"},
		{verb: "Since", args: args{"when": strings.Repeat("x", 201)}, kind: malformed, refusal: "when is over the limit of 200 bytes"},
		{verb: "Add", args: fact(args{"links": longLinks()}), kind: invalid, refusal: "the limit is 800 KiB"},
		{verb: "Since", args: args{"when": "whenever"}, kind: invalid, refusal: `cannot read "whenever"`},
		{verb: "Recall", args: args{"query": "orders", "as_of": "whenever"}, kind: invalid, refusal: `cannot read "whenever"`},
		{verb: "Show", args: args{"id": "999"}, kind: notFound, refusal: `"999"`},
		{verb: "Edit", args: args{"id": "999", "pin": true}, kind: notFound, refusal: `"999"`},
		{verb: "Edit", args: args{"id": "$orders"}, kind: malformed, refusal: "nothing to change"},
		{verb: "Edit", args: args{"id": "$orders", "type": "rumour"}, kind: invalid, refusal: `unknown type "rumour"`},
		{verb: "Edit", args: args{"id": "$orders", "expires": "whenever"}, kind: invalid, refusal: `"whenever"`},
		{verb: "Supersede", args: args{"id": "$orders", "status": "odd"}, kind: invalid, refusal: `unknown status "odd"`},
		{verb: "Edit", args: args{"id": "$orders", "status": "Archived"}, kind: invalid, refusal: "archiving needs a reason"},
		{verb: "Supersede", args: args{"id": "$orders", "status": "archived"}, kind: invalid, refusal: "archiving needs a reason"},
		{verb: "Archive", args: args{"id": "$orders", "reason": " "}, kind: invalid, refusal: "archiving needs a reason"},
		{verb: "Approve", args: args{"id": "$orders", "version": "0"}, kind: invalid, refusal: "does not wait for approval"},
		{verb: "Forget", args: args{"id": "999"}, kind: notFound, refusal: `"999"`},
	}
}

// longLinks is more than a record holds, in pieces that a command line can carry.
func longLinks() (links []string) {
	for _, word := range list("one ", "two ", "six ", "ten ", "red ", "big ", "old ") {
		links = append(links, strings.Repeat(word, 30_000))
	}
	return links
}

func reading() []step {
	return []step{
		{verb: "Recall", args: args{"query": "where do orders live"}, has: list("Orders live in Postgres"), lacks: list(`"pending"`)},
		{verb: "Recall", args: args{"query": "", "k": 1}, has: list("checkout page"), lacks: list("Redis")},
		{verb: "Recall", args: args{"query": "", "k": 0}, lacks: list("summary")},
		{verb: "Recall", args: args{"query": "", "k": 1_000_000, "type": "rejected"}, has: list("Redis"), lacks: list("Postgres")},
		{verb: "Recall", args: args{"query": "", "tag": list("DB", "other")}, has: list("Postgres"), lacks: list("Redis")},
		{verb: "Recall", args: args{"q": "orders", "limit": 1, "tags": list("db")}, has: list("Postgres")},
		{verb: "Recall", args: inBlog(args{"query": "prices", "include_stale": true}), has: list("dollars", "cents"), lacks: list(`"pending"`)},
		{verb: "Recall", args: inBlog(args{"query": "prices", "as_of": "2020-02-01"}), has: list("dollars"), lacks: list("cents")},
		{verb: "Recall", args: inBlog(args{"query": "prices", "known_at": "2019-01-01"}), lacks: list("Prices")},
		{verb: "Show", args: inBlog(args{"id": "$cents", "history": false}), has: list("Floats lost pennies"), lacks: list(`"changed"`)},
		{verb: "Show", args: args{"id": "$key", "history": true}, has: list("The bot uses [", "signs in")},
		{verb: "Since", args: inBlog(args{"when": "2019-01-01", "k": 20, "session": "tuesday"}), has: list(`"change":"added"`, "cents"), lacks: list("Postgres")},
		{verb: "Resume", has: list("checkout page")},
		{verb: "Context", args: args{"budget": 300, "hook": true}, has: list("checkout page"), lacks: list("Thumbnails")},
		{verb: "Context", args: inBlog(args{"max_bytes": 2000}), has: list("Prices are kept in cents"), lacks: list("checkout page")},
		{verb: "Context", args: args{"budget": 0, "prompt": "Do orders live in Postgres?", "prompt_budget": 400, "k": 1, "session": "one"}, has: list("Orders live")},
		{verb: "Context", args: args{"budget": 0, "prompt": "Do orders live in Postgres?", "session": "one"}, lacks: list("Orders live")},
		{verb: "Browse", args: inBlog(args{"type": "fact", "author": "me", "status": "superseded", "limit": 1, "cursor": "0_0_0", "clip": 12, "global": true}),
			has: list(`"summary":"Prices are`), lacks: list("dollars")},
		{verb: "Browse", args: args{"topic": "Price Format"}, has: list("cents"), lacks: list("Postgres")},
		{verb: "Overview", args: inBlog(nil), has: list(`"inbox":1`, `"conflicts":1`)},
	}
}

func approving() []step {
	inbox := step{verb: "Inbox", args: args{"all": true}}
	return []step{
		{verb: "Inbox", args: inBlog(nil), has: list("cents"), lacks: list("Postgres")},
		{verb: "Inbox", args: args{"all": true, "k": 1}, has: list("cents"), lacks: list("Postgres")},
		inbox,
		{verb: "Edit", args: args{"id": "$leaky", "summary": "Carts live in Postgres"}, has: list(`"status":"pending"`)},
		{verb: "Approve", args: args{"id": "$leaky", "version": "${version leaky}"}, kind: stale, refusal: "changed since it was shown"},
		{verb: "Reject", args: args{"id": "$leaky", "version": "${version leaky}"}, kind: stale, refusal: "changed since it was shown"},
		{verb: "Edit", args: args{"id": "$orders", "summary": "Orders live in MySQL", "propose": true}, has: list(`"pending":true`, "Postgres", "MySQL")},
		inbox,
		{verb: "Approve", args: args{"id": "$leaky", "version": "${version leaky}", "edit": args{"colour": "red"}}, kind: malformed, refusal: `edit: unknown argument "colour"`},
		{verb: "Approve", args: args{"id": "$leaky", "version": "${version leaky}", "edit": args{"summary": "Carts are cookies", "pin": true}},
			has: list("Carts are cookies", `"pinned":true`, `"status":"active"`)},
		{verb: "Reject", args: inBlog(args{"id": "$proposed", "version": "${version proposed}"}), has: list(`"status":"declined"`)},
		{verb: "Approve", args: inBlog(args{"id": "$orders", "version": "${version orders}"}), has: list("MySQL"), lacks: list("pending")},
		{verb: "Inbox", args: args{"all": true}, lacks: list("summary")},
	}
}

func conflicts(loser gjson.Result) []step {
	return []step{
		{verb: "Conflicts", args: args{"all": true}, has: list("Invoices", "Thumbnails", "Posts")},
		{verb: "Conflicts", args: inBlog(args{"k": 5}), has: list("Posts"), lacks: list("Invoices")},
		{verb: "Tidy", has: list(`"cause":"conflict"`, `"remedy":"engrim resolve 2"`, "Thumbnails"), lacks: list("Posts")},
		{verb: "Tidy", args: inBlog(nil), has: list("Posts"), lacks: list("Invoices")},
		{verb: "Resolve", args: args{"id": "2", "take": "zz"}, kind: invalid, refusal: "does not name one version"},
		{verb: "Resolve", args: args{"id": "2", "take": loser.Get("op").Str}, has: list(loser.Get("value").Str)},
		{verb: "Resolve", args: inBlog(args{"id": "4", "only": true, "version": "${version 4}"}), has: list("Posts")},
		{verb: "Conflicts", has: list("Thumbnails"), lacks: list("Invoices", "Posts")},
	}
}

func forgetting() []step {
	return []step{
		{verb: "Retire", args: inBlog(nil), has: list(`"retired":0`)},
		{verb: "Retire", args: inBlog(args{"all": true, "dry_run": true}), has: list(`"retired":1`)},
		{verb: "Retire", has: list(`"retired":1`, "checkout page")},
		{verb: "Forget", args: inBlog(args{"id": "$pointer"}), has: list(`"binned":true`)},
		{verb: "Show", args: args{"id": "$pointer"}, kind: notFound, refusal: "no such record"},
		{verb: "Bin", args: inBlog(nil), lacks: list("checkout page")},
		{verb: "Bin", args: inBlog(args{"all": true}), has: list("checkout page")},
		{verb: "Restore", args: inBlog(args{"id": "$pointer"}), has: list("checkout page", `"status":"done"`)},
	}
}

func sharing(t *testing.T) []step {
	// What is distilled from the log is personal until its approval gives it to the team.
	distilled := filepath.Join(t.TempDir(), "distilled.jsonl")
	require.NoError(t, os.WriteFile(distilled, []byte(encode(t, args{
		"uid": strings.Repeat("d1571ed0", 4), "ts": "2020-01-01T00:00:00Z", "project": shared, "type": "fact", "summary": "Carol wants a raise",
		"status": "pending", "private": true, "source": "consolidate:a-model",
	})), 0o600))
	const onlyAPerson = "only a person changes who can read a record"
	user := args{"id": "$mine", "project": shared, "origin_agent": "user"}
	return []step{
		{verb: "Add", name: "theirs", args: args{"project": shared, "type": "fact", "summary": "Deploys are on Tuesdays"}, has: list(`"space":"acme"`)},
		{verb: "Add", name: "mine", args: args{"project": shared, "type": "fact", "summary": "I am leaving", "private": true}, has: list(`"space":"personal"`)},
		{verb: "Edit", args: args{"id": "$mine", "private": false}, kind: invalid, refusal: onlyAPerson},
		{verb: "Edit", args: args{"id": "$mine", "private": false, "pin": true}, kind: malformed, refusal: "a request of its own"},
		{verb: "Edit", args: args{"id": "$mine", "private": false, "propose": true}, kind: malformed, refusal: "a request of its own"},
		{verb: "Edit", args: args{"id": "$theirs", "private": true}, kind: invalid, refusal: onlyAPerson},
		{verb: "Edit", args: args{"id": "$theirs", "private": true, "pin": true}, kind: invalid, refusal: "is with the team acme already"},
		{verb: "Share", args: args{"id": "$mine"}, kind: invalid, refusal: onlyAPerson},
		{verb: "Share", args: user, has: list(`"space":"acme"`)},
		{verb: "Unshare", args: user, has: list(`"space":"personal"`)},
		{verb: "Propose", name: "doubt", args: args{"project": shared, "type": "fact", "summary": "Bob breaks the build"}, has: list(`"destination":"acme"`)},
		{verb: "Inbox", args: args{"project": shared}},
		{verb: "Approve", args: args{"id": "$doubt", "version": "${version doubt}", "private": true}, kind: invalid, refusal: "is with the team acme already"},
		{command: list("import", distilled, "-p", shared)},
		{verb: "Inbox", args: args{"project": shared}, has: list(`"shares":true`)},
		{verb: "Approve", args: args{"id": "$d1571ed0", "version": "${version d1571ed0}", "private": true}, has: list(`"space":"personal"`, `"status":"active"`)},
	}
}

func holding() []step {
	const cannotWait = "held for approval"
	return []step{
		{verb: "Forget", args: args{"id": "$key"}},
		{verb: "Add", args: args{"type": "fact", "summary": "Gift cards never lapse", "propose": true}, has: list(`"status":"pending"`)},
		{verb: "Propose", args: args{"type": "user", "summary": "Prefers tabs", "global": true, "propose": true}, has: list(`"status":"pending"`, "__global__")},
		{command: list("hold", "agents")},
		{verb: "Add", args: args{"type": "fact", "summary": "An agent says so"}, has: list(`"status":"pending"`)},
		{verb: "Add", args: args{"type": "fact", "summary": "An agent says so everywhere", "global": true, "project": blog}, has: list(`"status":"pending"`)},
		{verb: "Edit", args: inBlog(args{"id": "$orders", "summary": "Orders live in Oracle"}), has: list(`"pending":true`, "MySQL")},
		{verb: "Archive", args: args{"id": "$leaky", "reason": "An agent says so"}, has: list(`"pending":true`, `"status":"active"`)},
		{verb: "Forget", args: args{"id": "$orders"}, kind: invalid, refusal: cannotWait},
		{verb: "Resolve", args: args{"id": "3"}, kind: invalid, refusal: cannotWait},
		{verb: "Restore", args: args{"id": "$key"}, has: list(`"pending":true`)},
		{verb: "Recall", args: args{"query": "agent says orders", "include_stale": true, "k": 20}, has: list("MySQL"), lacks: list("Oracle", "agent says")},
		{verb: "Inbox", args: args{"project": shop}, has: list("Oracle", "says so everywhere", `"status":"archived"`)},
	}
}

// seeing names the version that was read in each write. Only a program does, so the other doors just write.
func seeing() []step {
	steps := []step{
		{verb: "Add", name: "seen", args: args{"type": "fact", "summary": "Gift cards never expire", "key": "one"}},
		{verb: "Propose", name: "offered", args: args{"type": "fact", "summary": "Vouchers are personal", "key": "two"}},
		{verb: "Inbox"},
		{verb: "Approve", args: args{"id": "$offered", "version": "${version offered}", "replaces": list("none")}},
	}
	for _, s := range []step{{verb: "Edit", args: args{"pin": true}}, {verb: "Supersede"}, {verb: "Archive", args: args{"reason": "They do"}}, {verb: "Forget"}} {
		s.args = with(s.args, args{"id": "$seen", "version": "${version seen}"})
		steps = append(steps, step{verb: "Show", args: args{"id": "$seen", "history": true}}, s)
	}
	return steps
}

// looking has the verbs that only the page uses.
func looking(event string) []step {
	return []step{
		{verb: "Mend", args: inBlog(args{"remedies": list("0")}), has: list("changed since it was shown")},
		{verb: "Told", args: inBlog(args{"limit": 5}), has: list("Prices are kept in cents", `"when":"start"`), lacks: list("Orders")},
		{verb: "Conversations", args: inBlog(args{"q": "newsletters", "limit": 5}), has: list(`"id":"tuesday"`), lacks: list("Stripe")},
		{verb: "Read", args: inBlog(args{"id": "tuesday", "turn": event, "limit": 5}), has: list("newsletters"), lacks: list("Stripe")},
		{verb: "DeleteConversation", args: args{"id": "tuesday", "project": blog, "origin_agent": "user", "version": "${version tuesday}"}, has: list(`"events":1`)},
		{verb: "Conversations", has: list("Stripe"), lacks: list("newsletters")},
	}
}
