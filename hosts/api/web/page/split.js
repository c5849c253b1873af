// A search box over a list, with the chosen row open beside it, or in a narrow window in its place.
// What is open stays open, whatever enters or leaves the list.

import { drawCalmly } from "./calm.js";
import { draw, h, icon, keyed } from "./dom.js";
import { changed, Cause, go, here, href } from "./state.js";

/** @import { Child } from "./dom.js" */

/** @param {string} key @param {string} style @param {...Child} content */
export const row = (key, style, ...content) => h("li", { class: `row ${style}`, role: "option", tabindex: -1, "data-key": key, click: () => go({ id: key }) }, ...content);

/** @param {string} label Leads back to the list. @param {...Child} actions They stay in sight however long the rest is. */
export const topBar = (label, ...actions) => h("div", "topbar", h("a", { class: "back", href: href({ id: "" }) }, icon("back"), label), h("div", "actions", ...actions));

/**
 * @param {{label: string, placeholder: string, tool?: Child, filters?: Child, loaded: () => Promise<void>}} look Loaded waits for the rows of what was typed.
 */
export function split({ label, placeholder, tool, filters, loaded }) {
  /** The row that is chosen while the address names none. */
  let cursor = "";
  let opened = "";
  const current = () => here().id || cursor;

  const search = h("input", { type: "search", placeholder, "aria-label": "Search", autocomplete: "off", maxlength: 200 });
  const list = h("ul", { role: "listbox", "aria-label": label });
  const [none, end] = [h("div", ""), h("div", "end")];
  const scroller = h("div", { class: "scroll", tabindex: -1 }, list, none, end);
  const content = h("fieldset");
  const pane = h("div", { class: "pane", tabindex: -1 }, content);
  const ribbon = h("div", { class: "ribbon", role: "status" });
  const toolbar = h("div", "toolbar", h("label", "search", icon("search"), search, h("kbd", { "aria-hidden": true }, "/")), tool);
  const el = h("div", "split", h("div", "list", toolbar, filters, scroller), h("div", "beside", pane, ribbon));
  const keys = () => [...list.querySelectorAll("li")].map((item) => item.dataset.key ?? "");

  function mark() {
    const wasOpen = el.classList.contains("open");
    cursor = current();
    for (const item of list.querySelectorAll("li")) {
      const chosen = item.dataset.key === cursor;
      if (item.ariaSelected !== String(chosen)) [item.ariaSelected, item.tabIndex] = [String(chosen), chosen ? 0 : -1];
    }
    el.classList.toggle("open", Boolean(here().id));
    el.classList.toggle("bare", !cursor);
    content.inert = opened !== cursor;
    if (wasOpen && !here().id && document.activeElement !== search) keyed(list, cursor)?.focus();
  }
  new MutationObserver(mark).observe(list, { childList: true });

  /** @param {number} by Where the list stands alone, this opens nothing. */
  function move(by) {
    const all = keys();
    const to = all[Math.max(0, Math.min(all.length - 1, all.indexOf(current()) + by))];
    if (!to) return;
    cursor = to;
    go({ id: pane.checkVisibility() ? to : "" }, true);
    keyed(list, to)?.focus();
  }

  search.addEventListener("input", () => go({ q: search.value, id: "" }, true));
  search.addEventListener("keydown", (event) => {
    if (event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    loaded().then(() => move(0));
  });
  list.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    go({ id: current() }, true);
    pane.focus();
  });

  return {
    el, scroller, end, pane, content, ribbon, current,
    /** @param {number} cause Follows the address. The pane takes no click until it has caught up. */
    follow(cause) {
      if (search.value !== here().q) search.value = here().q;
      if (cause === Cause.entered) opened = "";
      mark();
    },
    /** @param {{fresh: boolean, asked: boolean, nothing: () => Child}} how Fresh is for another search. @param {unknown} data @param {() => HTMLElement[]} build */
    showRows({ fresh, asked, nothing }, data, build) {
      drawCalmly(list, fresh || asked, data, build);
      draw(none, list.childElementCount === 0 && here(), () => list.childElementCount === 0 && nothing());
      if (fresh) scroller.scrollTop = 0;
      if (fresh || !cursor) cursor = keys()[0] ?? "";
      mark();
    },
    /** @param {string} key @param {number} cause @param {unknown} data @param {() => Child} build @returns {boolean} Whether another was open until now. */
    showOpen(key, cause, data, build) {
      const other = key !== opened;
      drawCalmly(content, other || cause >= Cause.wrote, [key, data], build);
      if (other) pane.scrollTop = 0;
      [opened, content.inert] = [key, false];
      return other;
    },
    /** The pane, if it is in sight and has caught up with the choice. Keys must not act on anything else. */
    inSight: () => (opened === current() && pane.checkVisibility() ? el.lastElementChild : null),
    keys: {
      j: () => move(1), ArrowDown: () => move(1), k: () => move(-1), ArrowUp: () => move(-1),
      Escape: () => go(here().id ? { id: "" } : { q: "" }, true),
      "/": () => {
        go({ id: "" }, true);
        search.select();
      },
      u: () => changed(Cause.wrote),
    },
  };
}
