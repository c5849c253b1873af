// The memory of a made-up shop, on a laptop that has a paired desktop and shares it with a team.

import { Machine } from "./lab.js";

/** @param {number} hours */
const ago = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();

/** @type {[string, number, string, string?][]} Type, age in hours, summary and detail. */
const RECORDS = [
  ["loop", 3, "Refunds over 500 still skip the fraud check", "Needs the new risk endpoint, which is not in staging yet."],
  ["fact", 7, "Prices are stored as integer cents, never as floats"],
  ["rejected", 26, "Caching the cart in Redis", "Carts went stale after every price change, and the database was never the bottleneck."],
  ["feedback", 50, "Run `make check` before proposing a commit"],
  ["state", 75, "Checkout rewrite: address step is done, payment step is next"],
  ["decision", 120, "Orders live in Postgres", "They need transactions across stock and payments."],
  ["decision", 170, "Retries use exponential backoff with jitter, five attempts at most"],
  ["reference", 220, "The deploy runbook is in `docs/ops/deploy.md`"],
  ["fact", 300, "Staging is rebuilt from the seed data every night"],
  ["decision", 400, "Migrations only ever add; a column is dropped one release later"],
  ["fact", 520, "Product images are resized at upload, in three widths"],
  ["feedback", 600, "Prefer table tests to one function per case"],
];

export async function shop() {
  const [laptop, desktop, server] = ["laptop", "desktop", "server"].map((name) => new Machine(name));
  /** @param {string} type @param {string} summary @param {...string} flags @returns {string} */
  const add = (type, summary, ...flags) => laptop.json("add", "-t", type, "-s", summary, ...flags).uid;

  await laptop.pair(desktop);
  laptop.run("team", "create", "acme", "--as", "storefront");
  laptop.run("team", "share", "acme");
  const node = await laptop.node();
  server.run("team", "join", laptop.json("team", "invite", "acme", "platform").ticket);

  laptop.import(RECORDS.map(([type, hours, summary, detail]) => ({ type, ts: ago(hours), summary, detail })));
  laptop.import([{ type: "fact", ts: ago(30), summary: "The app talks to the shop through `/api/v2` only" }, { type: "decision", ts: ago(90), summary: "Offline carts merge by the newest line" }], "-p", "acme/mobile");
  add("user", "Prefers short answers with the command first", "--global", "--at", ago(700));
  server.json("add", "-t", "fact", "-s", "CI runs on Buildkite, with four agents", "--at", ago(5));
  server.run("sync");

  const polling = add("decision", "Payment status is polled every 30 seconds", "--at", ago(480));
  const { serving, link, post } = await laptop.ui();
  const said = await post("events", { events: [
    { source: "claude-code", id: "1", session: "payments", ts: ago(1.2), content: "Drop the polling. Payment status arrives by signed webhooks from now on, and we keep their ids." },
    { source: "codex", id: "2", session: "search", ts: ago(0.5), content: "Search moves to Postgres full-text, so we can retire the separate cluster." },
  ] });
  const webhooks = (await post("records", {
    type: "decision", summary: "Payment status arrives by webhooks", supersedes: polling, at: ago(1), agent: "claude-code", evidence: [said.uids[0]], tags: ["payments", "checkout"],
    detail: "Polling hit the provider's rate limit during sales. The handler in `payments/hook.go` checks the signature and ignores ids that it has seen.",
  })).record.uid;
  laptop.run("edit", webhooks, "-s", "Payment status arrives by signed webhooks");
  await post("records", { type: "decision", summary: "Search moves to Postgres full-text", detail: "The separate cluster can then be retired.", propose: true, agent: "codex", evidence: [said.uids[1]], at: ago(0.4) });
  await post("records", { type: "fact", summary: "Staging is rebuilt on Sundays", propose: true, agent: "claude-code", supersedes: laptop.json("recall", "staging rebuilt")[0].uid });

  const disputed = add("fact", "Sessions expire after 14 days", "--at", ago(260));
  desktop.run("sync");
  desktop.run("edit", disputed, "-s", "Sessions expire after 7 days without use");
  laptop.run("edit", disputed, "-s", "Sessions expire after 30 days without use");
  desktop.run("sync");
  return { laptop, desktop, server, node, serving, link, post, webhooks, disputed };
}

/** @type {[string, string, string][]} Conversation, role and text. */
const TURNS = [
  ["rounding", "user", "The totals on invoices are sometimes a cent off. Can you find out why?"],
  ["rounding", "assistant", "Each line is rounded before the lines are added up, in `billing/total.py`. I could round with decimals half up, or round only the sum."],
  ["rounding", "user", "We decided to round invoice totals half to even, and only once on the sum, because the auditors compare them with the bank's."],
  ["rounding", "assistant", "Done: `invoice_total` now rounds the sum once, half to even."],
  ["logo", "user", "Make the logo on the receipt a little smaller, please."],
  ["logo", "assistant", "It is now 120 pixels wide."],
];

/** A machine with a checkout whose code has moved on, and with past conversations. Its page is served from another folder. */
export async function ledger() {
  const machine = new Machine("workstation", "ledger");
  /** @param {string} type @param {string} summary @param {...string} flags @returns {string} */
  const add = (type, summary, ...flags) => machine.json("add", "-t", type, "-s", summary, ...flags).uid;
  machine.commit({ "billing/total.py": "def invoice_total(lines):\n    return sum(lines)\n", "billing/fax.py": "def send_fax(invoice):\n    pass\n" });
  const totals = add("decision", "Tax is added in `billing/total.py`, never by the caller", "-d", "Two callers once added it twice.");
  const faxes = add("fact", "Reminders are faxed by `billing/fax.py`");
  add("feedback", "Run `make check` before proposing a commit");
  add("rejected", "Caching exchange rates in Redis", "-d", "Rates went stale over weekends, and prices were wrong on Mondays.");
  machine.commit({ "billing/fax.py": null });

  const elsewhere = new Machine("workstation");
  const { link, post } = await elsewhere.ui();
  const project = "example.com/acme/ledger";
  await post("events", { project, events: TURNS.map(([session, role, content], i) => ({ source: "claude-code", id: String(i), session, role, content, ts: ago(720 - i / 60) })) });
  return { machine, project, link, post, add, totals, faxes };
}
