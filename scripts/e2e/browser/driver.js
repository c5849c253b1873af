// What every test of the page does: it opens a page, looks at it, and fails if the page complains.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach } from "node:test";
import { browser, close } from "./lab.js";

/** @import { Page } from "playwright-core" */

/** @param {() => Promise<unknown>} prepare Runs once, while the browser starts. */
export function driver(prepare) {
  /** @type {Awaited<ReturnType<typeof browser>>} */
  let open;
  /** @type {Page} */
  let page;
  /** @type {string[]} */
  let complaints;
  before(async () => ([open] = await Promise.all([browser(), prepare()])));
  after(close);
  beforeEach(async () => {
    [page, complaints] = [await open({ ignoreHTTPSErrors: true }), []];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => message.type() === "error" && !message.text().startsWith("Failed to load") && complaints.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || new URL(request.url()).origin === new URL(page.url()).origin || complaints.push(request.url()));
  });
  afterEach(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });

  /** @param {string} selector @param {string | RegExp} [hasText] */
  const find = (selector, hasText) => page.locator(selector, { hasText });
  return {
    get page() {
      return page;
    },
    find,
    /** @param {string} link @param {Record<string, string>} place */
    async visit(link, place = {}) {
      await page.goto([link, ...Object.entries(place).map((pair) => new URLSearchParams([pair]))].join("&"));
      await find(".live.on").waitFor();
    },
    /** @param {string} key */
    press: (key) => page.keyboard.press(key),
    /** @param {string} label @param {string} text */
    type: (label, text) => page.getByLabel(label, { exact: true }).fill(text),
    /** @param {string} selector @param {string | RegExp} [text] */
    sees: (selector, text) => find(selector, text).first().waitFor(),
    /** @param {string} selector @param {string | RegExp} [text] */
    loses: (selector, text) => find(selector, text).waitFor({ state: "detached" }),
    /** @param {string} name @param {string} selector Of what the button is in. @param {string | RegExp} [text] */
    button: (name, selector, text) => find(selector, text).getByRole("button", { name, exact: true }),
  };
}
