import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { driver } from "./driver.js";
import { shop } from "./shop.js";

describe("deciding", () => {
  let s;
  const d = driver(async () => (s = await shop()));
  const { button, find, loses, press, sees, type } = d;
  const add = (summary, ...flags) => s.laptop.json("add", "-t", "fact", "-s", summary, ...flags).uid;
  const propose = (project, summary) => s.laptop.json("propose", "-t", "fact", "-s", summary, "-p", project).uid;
  const stored = (uid) => s.laptop.json("show", uid);
  const centre = async (locator) => locator.boundingBox().then(({ x, y, width, height }) => [x + width / 2, y + height / 2]);

  test("approves and rejects by keyboard", async () => {
    const [search, staging] = s.laptop.json("inbox").map((p) => p.uid);
    await d.visit(s.link, { view: "inbox" });
    await sees(".related", /Would replace.*every night/);
    await d.page.getByText("Evidence from 1 turn").click();
    await sees(".quote", "retire the separate cluster");
    await press("a");
    await sees(".ribbon", "Approved");
    await press("r");
    await sees(".empty", "Nothing waits");
    assert.deepEqual([stored(search).status, stored(staging).status], ["active", "declined"]);
  });

  test("marks a proposal that is reworded, and approves it only once the change is shown", async () => {
    const uid = propose("reworded", "Logs are kept for a week");
    await d.visit(s.link, { view: "inbox", project: "reworded" });
    await sees(".decision", "for a week");
    await press("j");
    const approve = await centre(button("Approve", ".decision"));
    s.laptop.run("edit", uid, "-s", "Logs are kept for ever");
    await sees(".ribbon", "has changed");
    assert.equal(await find(".decision h2").textContent(), "Logs are kept for a week");
    await d.page.mouse.click(...approve);
    await press("a");
    await button("Show the change", ".decision").click();
    await sees(".since ins", "ever");
    assert.equal(stored(uid).status, "pending");
    await button("Approve", ".decision").click();
    await sees(".empty", "Nothing waits");
    assert.deepEqual([stored(uid).status, stored(uid).summary], ["active", "Logs are kept for ever"]);
  });

  test("shows no card of the last visit while it reads the inbox again", async () => {
    const uid = propose("returning", "Keys rotate yearly");
    await d.visit(s.link, { view: "inbox", project: "returning" });
    await sees(".decision", "yearly");
    await press("1");
    await sees(".split");
    s.laptop.run("edit", uid, "-s", "Keys never rotate");
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    await d.page.route("**/v1/inbox?*", (route) => answered.then(() => route.continue()));
    await press("2");
    await sees(".looking");
    assert.equal(await find(".decision").isVisible(), false);
    answer();
    await sees(".decision", "never");
  });

  test("names a proposed archival wherever it can be approved, and stops a bulk approval", async () => {
    const uid = add("Deploys need review", "-p", "archival");
    s.laptop.run("edit", uid, "--propose", "--status", "archived", "--reason", "Too slow");
    const second = propose("archival", "Fridays are for deploys");
    await d.visit(s.link, { view: "inbox", project: "archival" });
    await button("Edit", ".decision", "Deploys need").click();
    await sees("dialog .change", /Status.*archived/);
    await press("Escape");
    await d.page.getByLabel("Select all").check();
    await button("Approve", ".bar").click();
    await sees("dialog li", /Deploys need review.*Status becomes: archived/s);
    await d.page.route("**/approve", (route) => button("Stop", "dialog").click().then(() => loses("dialog")).then(() => route.continue()));
    await button("Approve", "dialog").click();
    await sees(".notice", "Approved 1.");
    assert.deepEqual([stored(uid).status, stored(second).status], ["archived", "pending"]);
  });

  test("leaves a card that is decided elsewhere in its place", async () => {
    const [first, second] = ["Tea is free", "Deploys need no review"].map((summary) => propose("sliding", summary));
    await d.visit(s.link, { view: "inbox", project: "sliding" });
    const places = () => Promise.all(["Tea", "Deploys"].map((text) => find(".decision", text).boundingBox()));
    const [approve, before] = [await centre(button("Approve", ".decision", "Tea")), await places()];
    s.laptop.run("reject", first);
    propose("sliding", "A late one");
    await sees(".ribbon", "no longer waits");
    await sees(".decision", "A late one");
    assert.deepEqual(await places(), before);
    await d.page.mouse.click(...approve);
    await button("Refresh", ".bar").click();
    await loses(".decision", "Tea");
    assert.equal(stored(second).status, "pending");
  });

  test("keeps an edit when the proposal changes meanwhile, and shows the change first", async () => {
    const uid = propose("editing", "Backups run weekly");
    await d.visit(s.link, { view: "inbox", project: "editing" });
    await button("Edit", ".decision").click();
    await type("Summary", "Backups run nightly");
    s.laptop.run("edit", uid, "-d", "Slipped in later");
    await press("Enter");
    await sees("dialog .problem", "changed while you were editing");
    await sees("dialog .since", "Slipped in later");
    assert.equal(stored(uid).status, "pending");
    await press("Enter");
    await loses("dialog");
    assert.deepEqual([stored(uid).status, stored(uid).summary, stored(uid).detail], ["active", "Backups run nightly", "Slipped in later"]);
  });

  test("approves in bulk only what was selected, as it was shown", async () => {
    const uids = ["One holds", "Two holds", "Three holds"].map((summary) => propose("bulk", summary));
    await d.visit(s.link, { view: "inbox", project: "bulk" });
    await sees(".decision", "Three");
    await d.page.getByLabel("Select all").check();
    await button("Approve", ".bar").click();
    await sees("dialog", /One.*Two.*Three/);
    s.laptop.run("edit", uids[1], "-s", "Two says something else");
    uids.push(propose("bulk", "Four came late"));
    await button("Approve", "dialog").click();
    await sees(".notice", "Approved 2. 1 other was changed");
    assert.deepEqual(uids.map((uid) => stored(uid).status), ["active", "pending", "active", "pending"]);
  });

  test("tidies in bulk", async () => {
    s.laptop.import(["Orders live in Postgres", "Images are resized at upload"].flatMap((summary) => [{ summary, ts: "2020-01-01" }, { summary, ts: "2020-02-02" }]), "-p", "messy");
    await d.visit(s.link, { view: "tidy", project: "messy" });
    await sees(".decision", /duplicate.*Images/);
    await d.page.getByLabel("Select all").check();
    await button("Apply remedies", ".bar").click();
    await button("Apply remedies", "dialog").click();
    await sees(".empty", "Nothing to tidy");
    assert.equal(s.laptop.json("list", "-p", "messy").filter((r) => r.project === "messy").length, 2);
  });

  test("holds calls to a real MCP server: one is allowed, one denied, and one's caller dies", async () => {
    const server = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
    s.laptop.run("tools", "add", "files", "--", process.execPath, server, s.laptop.home);
    await d.visit(s.link, { view: "inbox", project: "held" });
    const path = (name) => join(s.laptop.home, name);
    const call = (name) => s.laptop.start("tools", "call", "files", "write_file", JSON.stringify({ path: path(name), content: "<b>done</b>" }), "--wait");
    const [allowed, denied, killed] = ["allowed.txt", "denied.txt", "killed.txt"].map(call);
    await sees(".exact", /killed.txt/);
    assert.match(await find(".exact", "allowed.txt").textContent(), /<b>done<\/b>/);

    await button("Allow once", ".decision", "allowed.txt").click();
    await button("Deny", ".decision", "denied.txt").click();
    assert.deepEqual([(await allowed.ended)[0], (await denied.ended)[0]], [0, 1]);
    await d.page.route("**/v1/actions/*", (route) => killed.stop("SIGKILL").then(() => route.continue()));
    await button("Allow once", ".decision", "killed.txt").click();
    await sees(".notice", "no longer there");
    assert.deepEqual([readFileSync(path("allowed.txt"), "utf8"), existsSync(path("denied.txt")), existsSync(path("killed.txt"))], ["<b>done</b>", false, false]);
  });

  test("resolves a conflict with one click, on the other machine too, and changes only what it shows", async () => {
    const uid = add("Sales end on Friday");
    s.desktop.run("sync");
    s.desktop.run("edit", uid, "-s", "Sales end on Sunday", "-d", "A draft");
    s.desktop.run("edit", uid, "-d", "At midnight");
    s.laptop.run("edit", uid, "-s", "Sales end on Monday");
    s.desktop.run("sync");
    await d.visit(s.link, { view: "conflicts" });
    await button("Use this", ".side", /desktop.*Sunday/).click();
    await sees(".ribbon", "Resolved");
    s.desktop.run("sync");
    const { summary, detail } = s.desktop.json("show", uid);
    assert.deepEqual([summary, detail, s.desktop.json("conflicts").map((c) => c.uid)], ["Sales end on Sunday", "At midnight", [s.disputed]]);
  });

  test("offers each side of two saves as its machine had it", async () => {
    const uid = add("Fees are flat", "-d", "For now");
    s.desktop.run("sync");
    for (const [machine, flag, text] of [["desktop", "-s", "Fees rise"], ["laptop", "-d", "Laptop's reason"], ["laptop", "-s", "Fees fall"], ["desktop", "-d", "Desktop's reason"]]) {
      s[machine].run("edit", uid, flag, text);
    }
    s.desktop.run("sync");
    await d.visit(s.link, { view: "conflicts" });
    await sees(".since", /mixture.*Fees fall.*Desktop's reason/);
    assert.deepEqual(await find(".decision", "Fees").locator(".side .body p").allTextContents(), ["Fees rise", "Desktop's reason", "Fees fall", "Laptop's reason"]);
    await button("Use this", ".side", "Fees rise").click();
    await sees(".ribbon", "Resolved");
    assert.deepEqual([stored(uid).summary, stored(uid).detail], ["Fees rise", "Desktop's reason"]);
  });

  test("keeps one of two records that replaced the same one", async () => {
    const old = add("Mail goes out by SMTP");
    s.desktop.run("sync");
    const theirs = s.desktop.json("add", "-t", "fact", "-s", "Mail goes out by queue", "--supersedes", old).uid;
    const mine = add("Mail goes out by API", "--supersedes", old);
    s.desktop.run("sync");
    await d.visit(s.link, { view: "conflicts" });
    await button("Keep only this", ".side", "by queue").click();
    await sees(".ribbon", "Resolved");
    assert.deepEqual([stored(theirs).status, stored(mine).status, stored(old).superseded_by], ["active", "archived", theirs]);
  });
});
