// Searching and browsing: a list that grows as it is scrolled, and the chosen record beside it.

import { get } from "./api.js";
import { drawCalmly } from "./calm.js";
import { button, draw, h, icon, press } from "./dom.js";
import { agentOf, authorOf, badge, capital, codeBadge, empty, facts, plural, projectName, prose, typeMark, typeName, when } from "./parts.js";
import { record } from "./record.js";
import { row, split } from "./split.js";
import { Cause, changed, go, here, known, serial, withCode } from "./state.js";
import { dossierOf, newRecord } from "./writing.js";

/** @import { Place } from "./state.js" */
/** @import { Count, Memory, View } from "./types.js" */

const PAGE = 50;
const STATUSES = ["superseded", "done", "archived", "expired", "pending", "declined"];

/**
 * Sums the records that the address selects, by one of their properties, whose own filter is lifted.
 * @param {"type" | "author" | "status"} by
 * @returns {Map<string, number>}
 */
export function tally(by) {
  const place = { ...here(), status: here().status || "active", [by]: "" };
  /** @type {(keyof Count & keyof Place)[]} */
  const filters = ["project", "type", "author", "status"];
  const sums = new Map();
  for (const c of known.overview.counts) {
    if (filters.every((name) => ["", c[name]].includes(place[name]) || (name === "status" && place.status === "any"))) {
      sums.set(c[by], (sums.get(c[by]) ?? 0) + c.count);
    }
  }
  return sums;
}

/**
 * @param {string} label
 * @param {"type" | "author" | "status"} name
 * @param {string[][]} options Each a value and its label.
 */
function filter(label, name, options) {
  const value = here()[name];
  if (!options.some(([option]) => option === value)) options.push([value, value]);
  /** @type {HTMLSelectElement} */
  const el = h("select", { class: `filter ${value && "set"}`, "aria-label": label, "data-key": name, change: () => go({ [name]: el.value }) },
    options.map(([option, text]) => h("option", { value: option, selected: option === value }, text)));
  return el;
}

/** @param {Memory} r @param {string} project The one that is looked at, which goes unsaid. */
function recordRow(r, project) {
  return row(r.uid, r.status,
    h("p", { class: "summary", dir: "auto" }, prose(r.summary)),
    h("div", "meta",
      facts(typeMark(r.type), r.project !== project && projectName(r.project), authorOf(r) === "you" ? agentOf(r) : r.author, when(r.ts)),
      r.status !== "active" && badge(r.status),
      codeBadge(r),
      r.pinned && h("span", { class: "pinned", title: "Pinned" }, icon("pin")),
    ),
  );
}

/** @param {Place} place */
function nothing({ q, type, author, status, project }) {
  if (q || type || author || status) {
    const widen = button("Search everything", () => go({ type: "", author: "", project: "", status: "any" }));
    const narrow = type || author || project || status !== "any";
    return empty("search", "Nothing matches", narrow ? "Try other words, or look in every project and among retired records." : "Try other words.", narrow && widen);
  }
  return empty("memory", "Nothing remembered yet", "Run `engrim setup`, and your agents record decisions as they work. `engrim bootstrap` reads their past conversations.",
    button("Add a record", newRecord, { style: "primary", shortcut: "n" }));
}

/**
 * Reads at least so many records, if there are as many. A search in a project finds the global records too, as an agent's does.
 * @param {Place} place @param {string} cursor @param {number} count
 * @returns {Promise<{records: Memory[], next?: string}>}
 */
async function read(place, cursor, count) {
  const { project, q, type, author, status } = place;
  /** @type {{records: Memory[], next?: string}} */
  const page = await get("records", { project: withCode(project), global: Boolean(q), q, type, author, status, cursor, limit: Math.min(count, 500), clip: 300 });
  if (!page.next || page.records.length >= count) return page;
  const rest = await read(place, page.next, count - page.records.length);
  return { records: [...page.records, ...rest.records], next: rest.next };
}

const gone = () => empty("memory", "This record is gone", "It was forgotten, or has not reached this machine.", [
  h("div", "actions", button("Look in the bin", () => go({ view: "bin" })), button("Back to the list", () => go({ id: "" }), { style: "quiet" }))]);

/** @returns {View} */
export function memory() {
  /** @type {Memory[]} */
  let rows = [];
  let [next, selection, wantMore] = ["", "", false];
  /** The open record's project, and the version of it that the user has seen. */
  let [home, seen] = ["", ""];

  const filters = h("div", "filters");
  const tool = h("button", { class: "button square", title: "New record (n)", "aria-label": "New record", click: newRecord }, icon("plus"));
  const view = split({ label: "Records", placeholder: "Search, or ask a question", tool, filters, loaded: () => loadList() });

  const loadList = serial(async (cause) => {
    const place = here();
    const wanted = JSON.stringify({ ...place, id: "" });
    const [fresh, more] = [wanted !== selection, wantMore && Boolean(next)];
    wantMore = false;
    if (place.view !== "memory") return;
    if (fresh || cause > Cause.moved) {
      ({ records: rows, next = "" } = await read(place, "", fresh ? PAGE : Math.max(PAGE, rows.length)));
      selection = wanted;
    }
    if (more && next && !fresh) {
      const page = await read(place, next, PAGE);
      const have = new Set(rows.map((r) => r.uid));
      [rows, next] = [[...rows, ...page.records.filter((r) => !have.has(r.uid))], page.next ?? ""];
    }
    const shown = rows;
    view.showRows({ fresh, asked: more || cause >= Cause.wrote, nothing: () => nothing(place) }, [shown, place.project, known.overview.me], () => shown.map((r) => recordRow(r, place.project)));
    // Observing anew reports at once if the end is still in sight.
    watcher.disconnect();
    if (next) watcher.observe(view.end);
  });

  const watcher = new IntersectionObserver((entries) => {
    wantMore ||= entries.some((entry) => entry.isIntersecting);
    if (wantMore) loadList();
  }, { root: view.scroller, rootMargin: "800px" });

  const loadRecord = serial(async (cause) => {
    const uid = view.current();
    if (here().view !== "memory") return;
    home = rows.find((r) => r.uid === uid)?.project ?? home;
    let dossier = uid ? await dossierOf(uid, home) : null;
    // Only a request that names its project sees its code.
    if (dossier && dossier.record.project !== home) dossier = await dossierOf(uid, (home = dossier.record.project));
    if (uid !== view.current()) return;
    const [shown, version] = [dossier, dossier?.version ?? ""];
    if (view.showOpen(uid, cause, [shown, selection], () => (shown ? record(shown) : uid && gone())) || cause >= Cause.wrote) seen = version;
    view.content.disabled = version !== seen;
    draw(view.ribbon, [version !== seen, !shown], () => version !== seen && [
      h("span", "", shown ? "This record has changed since you opened it." : "This record has been forgotten."),
      button("Show the change", () => changed(Cause.wrote), { shortcut: "u" }),
    ]);
  });

  /** @param {number} cause */
  function drawFilters(cause) {
    const [types, authors] = [tally("type"), tally("author")];
    const { type, q } = here();
    const total = type ? (types.get(type) ?? 0) : [...types.values()].reduce((a, b) => a + b, 0);
    drawCalmly(filters, cause === Cause.moved || cause >= Cause.wrote, [[...types], [...authors], { ...here(), id: "" }], () => [
      filter("Status", "status", [["", "Active"], ...STATUSES.map((s) => [s, s === "declined" ? "Rejected proposals" : capital(s)]), ["any", "Any status"]]),
      filter("Type", "type", [["", "All types"], ...[...types.keys()].map((t) => [t, typeName(t)])]),
      filter("Author", "author", [["", "Anyone"], ...[...authors.keys()].map((a) => [a, a === known.overview.me.personal ? "You" : a])]),
      h("span", "total", q ? "Best match first" : plural(total, "record")),
    ]);
  }

  return {
    el: view.el,
    async refresh(cause) {
      view.follow(cause);
      drawFilters(cause);
      await loadList(cause);
      await loadRecord(cause);
    },
    keys: { ...view.keys, ...press(view.inSight, "e", "p", "d", "a", "r", "x") },
  };
}
