// A column of things to decide. A card keeps its place and its text, whatever happens elsewhere: one that has
// changed is marked and takes no decision until the change is shown, one that has gone is greyed, and new ones come last.

import { ask, ifUnchanged } from "./dialogs.js";
import { button, fill, h, press } from "./dom.js";
import { plural, prose } from "./parts.js";
import { Cause, serial } from "./state.js";

/** @import { Child } from "./dom.js" */

/**
 * @template T
 * @typedef {object} Bulk What can be done to all the cards that are ticked.
 * @property {string} verb
 * @property {boolean} [stoppable]
 * @property {(item: T) => string} line What the question says of one.
 * @property {(items: T[], stopped: AbortSignal) => Promise<void>} run
 */

/**
 * @template T
 * @typedef {object} Column
 * @property {() => Promise<{items: T[], count: string}>} read The count says how many there are, also beyond those.
 * @property {(item: T) => string} key
 * @property {(item: T, before?: T) => Child} build Before is what the card showed until now.
 * @property {() => Child} none
 * @property {string} gone What a card says once its item has gone.
 * @property {string[]} shortcuts Those of the cards' buttons.
 * @property {Bulk<T>[]} [bulk]
 * @property {(item: T) => boolean} [alone] It cannot be ticked.
 */

/** @template T */
class Card {
  body = h("fieldset");
  ribbon = h("div", { class: "ribbon", role: "status" });
  tick = h("input", { type: "checkbox", class: "choose", "aria-label": "Select" });
  el = h("article", { class: "card decision", tabindex: -1 }, this.body, this.ribbon);
  /** What the user has made of it. */
  outcome = "";

  /** @param {Column<T>} column @param {T} item */
  constructor(column, item) {
    this.column = column;
    this.item = item;
    /** @type {T | undefined} What the server has now. */
    this.latest = item;
    this.build();
  }

  /** @param {T} [before] */
  build(before) {
    const { bulk, alone, build } = this.column;
    fill(this.body, bulk && !alone?.(this.item) && this.tick, build(this.item, before));
  }

  get state() {
    if (this.latest && JSON.stringify(this.latest) !== JSON.stringify(this.item)) return "changed";
    return this.outcome ? "decided" : this.latest ? "open" : "gone";
  }

  acknowledge() {
    const before = this.item;
    [this.item, this.outcome] = [this.latest ?? before, ""];
    this.build(before);
    this.mark();
    this.el.focus();
  }

  mark() {
    const { state, el } = this;
    if (el.dataset.state === state) return;
    if (state !== "open" && el.contains(document.activeElement)) el.focus({ preventScroll: true });
    [el.dataset.state, this.body.disabled] = [state, state !== "open"];
    this.tick.checked &&= state === "open";
    const says = { open: "", changed: "This has changed since it was shown.", decided: this.outcome, gone: this.column.gone }[state];
    fill(this.ribbon, says, state === "changed" && button("Show the change", () => this.acknowledge(), { shortcut: "u" }));
  }
}

/** @param {number} shown @param {number} total @param {string} noun */
export const countOf = (shown, total, noun) => (shown < total ? `The first ${shown} of ` : "") + plural(total, noun);

/**
 * @template T
 * @param {Column<T>} column
 */
export function cards(column) {
  /** @type {Map<string, Card<T>>} */
  let all = new Map();
  /** @type {T[]} */
  let items = [];
  let counted = "";
  const list = h("div", "cards");
  const tickable = () => [...all.values()].filter((c) => c.state === "open" && c.tick.isConnected);
  const ticked = () => tickable().filter((c) => c.tick.checked);

  const tickAll = h("input", { type: "checkbox", change: () => tickable().forEach((c) => (c.tick.checked = tickAll.checked)) });
  const inBulk = (column.bulk ?? []).map((bulk, i) => button(bulk.verb, () => confirm(bulk), { style: i === 0 ? "primary" : "" }));
  const [count, tidy] = [h("span", "muted"), button("Refresh", arrange, { style: "quiet" })];
  const bar = h("div", "bar", column.bulk && h("label", "tick", tickAll, "Select all"), inBulk, count, tidy);
  const body = h("div", { class: "column", change: drawBar }, bar, list);

  function drawBar() {
    const [n, order] = [ticked().length, [...all.keys()]];
    bar.hidden = all.size === 0;
    tickAll.checked = n > 0 && n === tickable().length;
    count.textContent = n > 0 ? `${n} selected` : counted;
    for (const one of inBulk) one.disabled = n === 0;
    tidy.disabled = order.length === items.length && items.every((item, i) => column.key(item) === order[i]);
  }

  /** @param {Bulk<T>} bulk */
  function confirm({ verb, line, run, stoppable }) {
    const chosen = ticked().map((c) => c.item);
    ask({ title: `${verb}: ${chosen.length} selected`, verb, stoppable }, h("ul", "cited", chosen.map((item) => h("li", { dir: "auto" }, prose(line(item))))), (stopped) => run(chosen, stopped));
  }

  /** Drops the cards that are finished, and puts the rest in the server's order. */
  function arrange() {
    all = new Map(items.map((item) => [column.key(item), all.get(column.key(item)) ?? new Card(column, item)]));
    fill(list, all.size === 0 ? column.none() : [...all.values()].map((c) => c.el));
    all.forEach((c) => c.mark());
    drawBar();
  }

  /** @param {number} by */
  function move(by) {
    const row = [...all.values()].filter((c) => c.el.contains(document.activeElement) || ["open", "changed"].includes(c.state));
    const from = row.findIndex((c) => c.el.contains(document.activeElement));
    row[Math.max(0, Math.min(row.length - 1, from + by))]?.el.focus();
  }

  /** @param {T} item @param {string} outcome Marks its card as decided here. Only then does the focus move on. */
  function settle(item, outcome) {
    const card = all.get(column.key(item));
    if (!card) return;
    card.outcome = outcome;
    card.mark();
    if (card.el.contains(document.activeElement) && card.el.matches(":focus-visible")) move(1);
    drawBar();
  }

  let visits = 0;
  const load = serial(async (cause) => {
    const visit = visits;
    ({ items, count: counted } = await column.read());
    if (visit !== visits) return;
    if (cause === Cause.entered) [all, body.hidden] = [new Map(), false];
    if (cause === Cause.entered || (items.length === 0 ? cause === Cause.wrote : all.size === 0)) return arrange();
    const byKey = new Map(items.map((item) => [column.key(item), item]));
    for (const [key, item] of byKey) {
      if (all.has(key)) continue;
      const card = new Card(column, item);
      all.set(key, card);
      list.append(card.el);
    }
    for (const [key, card] of all) {
      card.latest = byKey.get(key);
      card.mark();
    }
    drawBar();
  });

  const focused = () => [...all.values()].find((c) => c.el.contains(document.activeElement));
  return {
    el: h("div", "", body, h("p", "muted looking", "Looking…")), settle,
    /** @param {number} cause On entering, the cards of the last visit are hidden, or they would be swapped in plain sight. */
    refresh(cause) {
      if (cause === Cause.entered) [visits, body.hidden] = [visits + 1, true];
      return load(cause);
    },
    /**
     * @template R
     * @param {T} item @param {string} outcome @param {Promise<R>} act
     */
    async decide(item, outcome, act) {
      const result = await ifUnchanged(act);
      if (result) settle(item, outcome);
      return result;
    },
    keys: {
      j: () => move(1), ArrowDown: () => move(1), k: () => move(-1), ArrowUp: () => move(-1), s: () => focused()?.tick.click(),
      ...press(() => focused()?.el, "u", ...column.shortcuts),
    },
  };
}
