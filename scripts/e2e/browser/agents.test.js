import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { driver } from "./driver.js";
import { until } from "./lab.js";
import { ledger } from "./shop.js";

describe("what agents get", () => {
  let l;
  const d = driver(async () => (l = await ledger()));
  const { button, find, loses, sees, type } = d;
  const visit = (place) => d.visit(l.link, { project: l.project, ...place });
  const shownAs = async (title, text) => {
    assert.notEqual(text, "");
    await until(async () => (await find(".part", title).locator("pre").allTextContents())[0] === text);
  };

  test("a record shows its files, and whether its code has changed", async () => {
    await visit({ id: l.totals });
    await sees(".section", /Code.*billing\/total.py.*unchanged.*Checked in.*ledger/);
    await find(".row", "faxed").click();
    await sees(".section", /Code.*code gone.*billing\/fax.py is gone/);
    await sees(".row", /faxed.*code gone/);
    assert.equal(l.machine.json("check").length, 1);
    await button("It still holds", ".record").click();
    await loses(".row", "code gone");
    assert.deepEqual(l.machine.json("check"), []);
  });

  test("what was told shows with its cause, and is one click from a correction that reaches the agent", async () => {
    const prompt = "Should we try caching the exchange rates in Redis?";
    l.machine.hook("start", "today");
    assert.match(l.machine.hook("prompt", "today", prompt), /stale over weekends/);
    assert.match(l.machine.hook("file", "today", "billing/total.py"), /Tax is added/);
    await l.post("events", { project: l.project, events: [{ source: "claude-code", id: "asked", session: "today", content: prompt }] });
    await visit({ view: "told" });
    await sees(".telling", /Claude Code.*A conversation started.*4 records/);
    await sees(".telling", /Should we try caching.*Caching exchange rates.*matches the prompt/);

    await button("This was wrong", ".telling", "Opened billing/total.py").click();
    await type("Summary", "Tax is added by the caller of `billing/total.py`");
    await d.press("Enter");
    await sees(".telling", /Opened.*never by the caller.*corrected since/);
    assert.match(l.machine.hook("prompt", "today", "Carry on, please."), /was corrected.*Tax is added by the caller/s);
  });

  test("a passage that was told gives way to a record", async () => {
    const prompt = "How should the sum of an invoice be rounded for the auditors?";
    await until(() => l.machine.json("recall", "round invoice totals", "--history", "1").history.length > 0);
    assert.match(l.machine.hook("prompt", "second", prompt), /half to even/);
    await visit({ view: "told" });
    await button("This was wrong", ".given", "Quoted from").click();
    await type("Summary", "Sums are rounded half up since the audit");
    await d.press("Enter");
    await sees(".notice", "Added");
    const told = l.machine.hook("prompt", "third", prompt);
    assert.match(told, /half up since the audit/);
    assert.doesNotMatch(told, /half to even/);
  });

  test("searches conversations, keeps a turn as a record, and deletes a conversation", async () => {
    await visit({ view: "conversations" });
    await sees(".row", "a cent off");
    await type("Search", "pixels");
    await loses(".row", "a cent off");
    await sees(".turn mark", "pixels");
    await button("Keep as a record", ".turn", "120 pixels").click();
    await type("Summary", "The logo on the receipt is 120 pixels wide");
    await d.press("Enter");
    await sees(".notice", "Added");
    const [kept] = l.machine.json("recall", "logo receipt");
    assert.deepEqual([kept.project, kept.evidence.length > 0], [l.project, true]);

    await button("Delete", ".record").click();
    await l.post("events", { project: l.project, events: [{ source: "claude-code", id: "late", session: "logo", content: "And make it blue." }] });
    await button("Delete", "dialog").click();
    await sees(".notice", "nothing was done");
    await sees(".turn", "make it blue");
    await button("Delete", ".record").click();
    await button("Delete", "dialog").click();
    await sees(".notice", "Deleted. 1 record that cites it stays");
    assert.doesNotMatch(l.machine.run("logs"), /pixels|blue/);
  });

  test("the Pack screen has the hooks' own bytes, on multi-byte text too", async () => {
    l.machine.import(Array.from({ length: 60 }, (_, i) => ({
      type: ["decision", "fact"][i % 2], summary: `注文${i}番の請求書は東京の倉庫から発送する${"。担当者が毎朝在庫を確認する".repeat(5)} 🚚`, detail: "配送が遅れたため。".repeat(6), paths: ["billing/**"],
    })));
    const prompt = "注文7番の請求書はどの倉庫から発送しますか";
    await visit({ view: "pack" });
    await type("Prompt", prompt);
    await type("File", "billing/total.py");
    const start = l.machine.hook("start", "one");
    assert.ok(Buffer.byteLength(start) > 7500, "it needs most of a hook's bytes");
    await shownAs("When a conversation starts", start);
    const atPrompt = l.machine.hook("prompt", "two", prompt);
    await shownAs("With this prompt", atPrompt);
    await shownAs("When it opens this file", l.machine.hook("file", "three", "billing/total.py"));

    const lines = atPrompt.split("\n").filter((line) => line.startsWith("- #"));
    assert.deepEqual(await find(".part", "With this prompt").locator(".cost").allTextContents(), lines.map((line) => String([...line].length + 1)));
    await sees(".part header", `${[...atPrompt].length} of 600 characters`);

    const rule = "From now on, always write commit messages in English.";
    await type("Prompt", rule);
    await shownAs("With this prompt", l.machine.hook("prompt", "four", rule));
  });
});
