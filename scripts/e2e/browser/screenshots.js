// Saves a picture of every view: node scripts/e2e/browser/screenshots.js FOLDER
// docs/ui.png is the one called memory-light.png.

import { join } from "node:path";
import { browser, close } from "./lab.js";
import { ledger, shop } from "./shop.js";

/** @type {[string, import("playwright-core").BrowserContextOptions][]} */
const LOOKS = [["light", {}], ["dark", { colorScheme: "dark" }], ["narrow", { viewport: { width: 390, height: 800 } }]];

try {
  const [{ link, laptop }, l, open] = await Promise.all([shop(), ledger(), browser()]);
  const prompt = "How should the sum of an invoice be rounded for the auditors?";
  l.machine.run("recall", prompt);
  l.machine.hook("start", "today");
  l.machine.hook("prompt", "today", prompt);
  l.machine.hook("file", "today", "billing/total.py");
  await l.post("events", { project: l.project, events: [{ source: "claude-code", id: "asked", session: "today", content: prompt }] });
  l.machine.run("forget", l.add("fact", "Invoices are archived on tape"));
  l.add("feedback", "Run `make check` before proposing a commit");
  const [proposal] = laptop.json("inbox");
  for (const [look, options] of LOOKS) {
    const page = await open(options);
    /** @param {string} name @param {string} key @param {string} selector */
    const shoot = async (name, key, selector) => {
      await page.keyboard.press(key);
      await page.locator(selector).first().waitFor({ state: "attached" });
      await page.screenshot({ path: join(process.argv[2] ?? ".", `${name}-${look}.png`), animations: "disabled" });
    };
    await page.goto(link);
    await page.locator(".live.on").waitFor();
    await shoot("memory", "Shift", ".record");
    await page.keyboard.press("j");
    await shoot("record", "Enter", ".open .record");
    await shoot("editor", "e", "dialog");
    await page.keyboard.press("Escape");
    await shoot("inbox", "2", ".decision");
    laptop.run("edit", proposal.uid, "-d", `The separate cluster can then be retired, in ${look} weeks.`);
    await shoot("changed", "j", "[data-state=changed]");
    await shoot("conflicts", "3", ".sides");
    await shoot("machines", "5", ".holder");
    await page.goto(new URL("#project=new", link).href);
    await shoot("empty", "Shift", ".empty");

    await page.goto(l.link);
    await page.goto(new URL(`#project=${l.project}&id=${l.faxes}`, l.link).href);
    await shoot("code", "Shift", "text=It still holds");
    await page.keyboard.press("4");
    await page.getByLabel("Prompt", { exact: true }).fill("Should we cache exchange rates in Redis?");
    await page.getByLabel("File").fill("billing/total.py");
    await shoot("pack", "Escape", "text=When it opens this file");
    await shoot("told", "6", ".telling");
    await page.keyboard.press("7");
    await page.locator(".row", { hasText: "a cent off" }).click();
    await shoot("conversation", "Shift", ".turn ins");
    await shoot("tidy", "8", ".subject");
    await shoot("bin", "9", "text=on tape");
  }
} finally {
  await close();
}
