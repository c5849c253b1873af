// Times the page, from an action to the frame that shows its result: node scripts/e2e/browser/bench.js [RECORDS]

import { browser, close, Machine } from "./lab.js";

const COUNT = Number(process.argv[2] ?? 100_000);
const ROUNDS = 15;
const TYPES = ["decision", "fact", "feedback", "state", "reference"];
const COMMON = "order cart payment retry cache queue deploy index session token image price stock refund search invoice".split(" ");

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
/** @param {number} count Words whose frequencies fall off as in real text. */
const words = (count) => Array.from({ length: count }, () => Math.floor(20_000 ** random()) - 1).map((rank) => COMMON[rank] ?? `w${rank.toString(36)}x`).join(" ");

try {
  const machine = new Machine("laptop");
  machine.import(Array.from({ length: COUNT }, (_, i) => ({
    type: TYPES[i % TYPES.length], summary: `${words(10)} ${i}`, detail: words(30), ts: new Date(Date.now() - (i + 1) * 600_000).toISOString(),
  })));
  const { link } = await machine.ui();
  const page = await (await browser())();

  /**
   * @param {string} name
   * @param {string} selector What changes once the action has had its effect.
   * @param {(round: number) => Promise<unknown>} act
   */
  async function time(name, selector, act) {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      await page.waitForTimeout(500);
      const before = await page.evaluate((s) => document.querySelector(s)?.textContent, selector);
      const start = performance.now();
      await act(round);
      await page.waitForFunction(([s, old]) => ![old, undefined].includes(document.querySelector(s ?? "")?.textContent), [selector, before]);
      times.push(performance.now() - start);
    }
    times.sort((a, b) => a - b);
    console.log(`| ${name} | ${times[ROUNDS >> 1].toFixed(0)} | ${times[ROUNDS - 1].toFixed(0)} |`);
  }
  /** @param {string} fragment */
  const visit = (fragment) => page.evaluate((f) => (location.hash = f), `project=acme/shop&${fragment}`);

  await page.goto(link);
  await page.locator(".record").waitFor();
  console.log(`| ${COUNT.toLocaleString("en")} records | median, ms | worst of ${ROUNDS}, ms |\n|---|---|---|`);
  await time("Open the next record", ".record h2", () => page.keyboard.press("j"));
  await time("Scroll to the next 50", ".row:last-child", () => page.evaluate(() => document.querySelector(".end")?.scrollIntoView()));
  await time("Filter by type", ".row", (i) => visit(`type=${TYPES[(i + 1) % TYPES.length]}`));
  await time("Search, common words", ".list ul", (i) => visit(`q=${COMMON[i]}+${COMMON[i + 1]}`));
  await time("Search within a type", ".list ul", (i) => visit(`q=${COMMON[i]}+${COMMON[i + 1]}&type=fact`));
  await time("Load the page", ".row", async (i) => page.goto(new URL(`?${i}#type=${TYPES[i % TYPES.length]}`, link).href));
  await visit("");
  await time("Show what another process adds", ".row", async (i) => machine.run("add", "-t", "fact", "-s", `Live ${i}`));
  await visit("view=pack");
  await time("Pack for a prompt", ".sheet", (i) => page.getByLabel("Prompt", { exact: true }).fill(machine.json("show", String(i + 1)).summary));
} finally {
  await close();
}
