import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { driver } from "./driver.js";
import { until } from "./lab.js";
import { shop } from "./shop.js";

describe("records", () => {
  let s;
  const d = driver(async () => (s = await shop()));
  const { button, find, loses, press, sees, type } = d;
  const rows = () => find(".row .summary").allTextContents();
  const shows = (expected) => until(async () => String(await rows()) === String(expected));
  const add = (summary, ...flags) => s.laptop.json("add", "-t", "fact", "-s", summary, ...flags).uid;
  const stored = (uid) => s.laptop.json("show", uid);
  async function open(uid) {
    await d.visit(s.link, { id: uid });
    await sees(`.uid[title="${uid}"]`);
  }

  test("searches by keyboard, and shows what a record replaced and rests on", async () => {
    await d.visit(s.link);
    assert.doesNotMatch(d.page.url(), /token/);
    await press("/");
    await d.page.keyboard.type("backoff");
    await shows(["Retries use exponential backoff with jitter, five attempts at most"]);
    await type("Search", "short answers");
    await sees(".row", /Prefers short answers.*Global/);
    await type("Search", "how do webhooks work?");
    await press("Enter");
    await sees(".record h2", "signed webhooks");
    await sees(".related", /Replaces.*polled every 30 seconds/);
    await sees(".verdict", "Verified");
    await sees(".quote", "from now on");
    assert.deepEqual(await find(".timeline strong").allTextContents(), ["Changed summary", "Recorded"]);
    await d.page.reload();
    await sees(".record h2", "signed webhooks");
  });

  test("browses by project, type, author and status", async () => {
    await d.visit(s.link);
    await d.page.getByRole("combobox", { name: "Author" }).selectOption("platform");
    await shows(["CI runs on Buildkite, with four agents"]);
    await d.page.getByRole("combobox", { name: "Author" }).selectOption("");
    await d.page.getByRole("link", { name: "acme/mobile" }).click();
    await d.page.getByRole("link", { name: /^Decision/ }).click();
    await shows(["Offline carts merge by the newest line"]);
    await d.page.getByRole("link", { name: "All projects" }).click();
    await d.page.getByRole("combobox", { name: "Status" }).selectOption("superseded");
    await shows(["Payment status is polled every 30 seconds"]);
  });

  test("edits, and leaves alone what changed meanwhile in other fields", async () => {
    const uid = add("Invoices are numbered by year");
    await open(uid);
    await press("e");
    await type("Summary", " ");
    await press("Enter");
    await sees("dialog .problem", "The summary is empty");
    await type("Summary", "Invoices are numbered by month");
    s.laptop.run("edit", uid, "-d", "Written elsewhere");
    await press("Enter");
    await sees(".record h2", "by month");
    assert.deepEqual([stored(uid).summary, stored(uid).detail], ["Invoices are numbered by month", "Written elsewhere"]);
  });

  test("shows both texts before it overwrites a field that someone else has changed", async () => {
    const uid = add("Carts last a day");
    await open(uid);
    await press("e");
    await type("Summary", "Carts last a week");
    s.laptop.run("edit", uid, "-s", "Carts last a month");
    await press("Enter");
    await sees(".clash", "Carts last a month");
    assert.equal(stored(uid).summary, "Carts last a month");
    await button("Save mine over it", "dialog").click();
    await sees(".record h2", "a week");
  });

  test("keeps typed text through Esc, and when the record is made private meanwhile", async () => {
    const uid = add("Receipts go out by post");
    await open(uid);
    await press("e");
    await type("Summary", "Receipts go out by mail");
    await press("Escape");
    await press("Escape");
    await press("Escape");
    await sees("dialog .problem", "not saved");
    s.laptop.run("unshare", uid, "--yes");
    await button("Save", "dialog").click();
    await sees("dialog .problem", "or made private elsewhere");
    await button("Add as a private record", "dialog").click();
    await sees(".row", "by mail");
    assert.equal(s.laptop.json("recall", "receipts").some((r) => r.space !== "personal"), false, "it must not reach the team");
  });

  test("says so before it saves to a retired record, or retires one by its topic", async () => {
    const [uid, rival] = [add("Gifts are wrapped"), add("Paper is recycled", "--topic", "wrapping")];
    await open(uid);
    await press("e");
    await type("Summary", "Gifts are wrapped in red");
    add("Gifts are never wrapped", "--supersedes", uid);
    await press("Enter");
    await sees("dialog", /Replaced by.*never wrapped.*is superseded now/);
    assert.equal(stored(uid).summary, "Gifts are wrapped");
    await button("Discard", "dialog").click();

    await press("n");
    await sees("dialog", "goes to the team acme");
    await type("Summary", "Paper is glossy");
    await type("Topic", "Wrapping");
    await press("Enter");
    await sees("dialog .related", "Paper is recycled");
    assert.equal(stored(rival).status, "active");
    await press("Enter");
    await sees(".record h2", "glossy");
    assert.equal(stored(rival).status, "superseded");
  });

  test("a slow answer acknowledges nothing of the record that is opened next", async () => {
    const [next, uid] = [add("Pallets are blue"), add("Crates are wooden")];
    await open(uid);
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    await d.page.route("**/v1/records/*", async (route) => {
      if (route.request().method() === "PATCH") await answered;
      await route.continue();
    });
    await press("p");
    await find(".row", "Pallets").click();
    await button("Pin", ".record", "Pallets").hover();
    s.laptop.run("edit", next, "-s", "Pallets are red");
    answer();
    await sees(".ribbon", "has changed");
    assert.equal(await find(".record h2").textContent(), "Pallets are blue");
  });

  test("adds one record when the first answer is lost", async () => {
    await d.visit(s.link);
    await d.page.route("**/v1/records", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await press("n");
    await type("Summary", "Vouchers are personal");
    await press("Enter");
    await sees("dialog .problem", "may or may not have been done");
    await press("Enter");
    await loses("dialog");
    assert.equal(s.laptop.json("recall", "vouchers").length, 1);
  });

  test("archives, restores with the reason kept, forgets, and restores from the bin", async () => {
    const uid = add("Coupons are case-blind");
    await open(uid);
    await press("a");
    await type("Reason", "There are none any more");
    await press("Enter");
    await sees(".properties", "There are none any more");
    assert.equal(stored(uid).status, "archived");
    await press("r");
    await sees(".timeline", /Restored.*Archived.*There are none any more/);
    await press("x");
    await press("Enter"); // Cancel has the focus
    assert.equal(stored(uid).status, "active");
    await button("Forget", ".record").click();
    await button("Forget", "dialog").click();
    await button("Look in the bin", ".pane").click();
    assert.throws(() => stored(uid), /no such record/);
    await button("Restore for the team acme", ".decision", /forgotten by you.*Coupons/).click();
    await sees(".notice", "Restored");
    assert.equal(s.laptop.json("recall", "coupons")[0].space, "acme");
  });

  test("what is open stays open when a record arrives or the top hit goes", async () => {
    const first = add("Parcels ship on Mondays");
    await d.visit(s.link);
    await sees(".record h2", "Parcels");
    const second = add("Returns are free");
    await sees(".row", "Returns are free");
    await press("p");
    await sees(".record .badge", "pinned");
    assert.deepEqual([stored(first).pinned, stored(second).pinned], [true, undefined]);

    s.laptop.run("archive", first, "--reason", "They ship daily");
    await loses(".row", "Parcels");
    await sees(".ribbon", "has changed");
    await press("r");
    await press("u");
    await loses(".ribbon", "has changed");
    await sees(".record", /archived.*Parcels/);
    assert.equal(stored(first).status, "archived", "no key acts before the change is acknowledged");
  });

  test("does not move the list under the pointer, and refuses a write to what has changed unseen", async () => {
    const uid = add("Labels are printed twice");
    await d.visit(s.link);
    await find(".row", "Labels").hover();
    const before = await rows();
    add("Boxes come in three sizes");
    await sees(".live", "Show updates");
    assert.deepEqual(await rows(), before);
    await find(".record h2").hover();
    await sees(".row", "Boxes");

    await d.page.route("**/v1/records/*", async (route) => {
      if (route.request().method() === "PATCH") s.laptop.run("edit", uid, "-s", "Labels are never printed");
      await route.continue();
    });
    await button("Pin", ".record").click();
    await sees(".notice", "nothing was done");
    assert.equal(stored(uid).pinned, undefined);
  });

  test("in a narrow window keys walk the list, and act only on a record in sight", async () => {
    const long = add("The runbook in full", "-d", "A long line of the runbook.\n".repeat(300));
    const top = add("Stock is counted yearly");
    await d.page.setViewportSize({ width: 360, height: 700 });
    await d.visit(s.link);
    await sees(".row", "Stock is counted");
    await press("p");
    await press("j");
    await sees(".row:focus", "The runbook in full");
    await press("p");
    await press("Enter");
    await sees(".record h2", "The runbook");
    await find(".pane").evaluate((el) => el.scrollTo(0, 3000));
    const { y } = await button("Forget", ".record").boundingBox();
    assert.ok(y > 0 && y < 300, "the actions stay on the screen");
    await press("Escape");
    await sees(".row:focus", "The runbook in full");
    assert.deepEqual([stored(long).pinned, stored(top).pinned], [undefined, undefined]);
    assert.equal(await d.page.evaluate(() => document.documentElement.scrollWidth), 360);
  });

  test("lists machines and teammates, and follows sync live", async () => {
    await d.visit(s.link);
    s.desktop.run("add", "-t", "fact", "-s", "Written on the desktop");
    s.desktop.run("sync");
    await sees(".row", "Written on the desktop");
    await press("5");
    await sees(".holder", /desktop.*Synced.*Up to date/);
    await sees(".holder", /platform.*Differs/);
  });

  test("shows markup as text", async () => {
    const markup = `<script>window.ran = 1</script><img src=x onerror="window.ran = 1">`;
    await open(add(markup, "-d", markup, "--tags", markup, "-p", "<b>project"));
    assert.equal(await find(".record h2").textContent(), markup);
    assert.equal(await find(".detail").textContent(), markup);
    assert.equal(await find("main img, body script, body b").count(), 0);
    assert.equal(await d.page.evaluate(() => window.ran), undefined);
  });

  test("reads more as the list is scrolled, and keeps its theme", async () => {
    s.laptop.import(Array.from({ length: 130 }, (_, i) => ({ summary: `Note ${i}` })), "-p", "many");
    await d.visit(s.link, { project: "many" });
    await sees(".total", "130 records");
    await until(async () => {
      await find(".scroll").evaluate((el) => el.scrollTo(0, el.scrollHeight));
      return new Set(await rows()).size === 130;
    });
    const background = () => d.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await press("t");
    await d.page.reload();
    assert.notEqual(await background(), light);
  });
});
