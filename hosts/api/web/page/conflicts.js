// Concurrent changes, side by side.

import { get, write } from "./api.js";
import { cards, countOf } from "./cards.js";
import { notify } from "./dialogs.js";
import { button, h } from "./dom.js";
import { badge, difference, empty, facts, fieldName, heading, projectName, prose, signer, typeMark, when } from "./parts.js";
import { here, recordHref } from "./state.js";

/** @import { Child } from "./dom.js" */
/** @import { Conflict, Side, SideField, View } from "./types.js" */

const SHORTCUTS = ["a", "b", "c", "d"];
const AT_ONCE = 20;

/** @param {Conflict} c @param {SideField} f @param {string} other What to mark its differences from. */
function disputed(c, { field, value, text }, other) {
  const heir = field === "superseded_by" && c.successors?.find((r) => r.uid === value);
  return h("div", "", h("span", "label", fieldName(field), " ", heir && heir.status !== "active" && badge(heir.status)),
    h("p", { dir: "auto" }, difference(text, other, "mark")), heir && heir.detail && h("p", "muted", prose(heir.detail)));
}

async function read() {
  /** @type {{conflicts: Conflict[], total: number}} */
  const { conflicts: items, total } = await get("conflicts", { project: here().project, limit: AT_ONCE });
  return { items, count: countOf(items.length, total, "conflict") };
}

/** @returns {View} */
export function conflicts() {
  /** @param {Conflict} c @param {object} [choice] */
  async function resolve(c, choice) {
    /** @type {{repeated?: boolean} | null} */
    const done = await column.decide(c, "Resolved", write("POST", `conflicts/${c.uid}/resolve`, { ...choice, version: c.version, agent: "user" }));
    if (done) notify(done.repeated ? "It had been resolved already." : "Resolved.");
  }

  /** @param {Conflict} c @returns {Child} */
  function build(c) {
    const sides = c.sides.toSorted((a, b) => Number(b.in_use) - Number(a.in_use));
    const inUse = new Map(sides.flatMap((s) => s.fields).filter((f) => f.in_use).map((f) => [f.field, f]));
    const [heirs, mixed] = [(c.successors?.length ?? 0) > 1, !sides[0]?.in_use];
    /** @param {Side} s @param {number} i */
    const side = (s, i) => h("section", "side",
      h("header", "", facts(`By ${signer(s, c.space)}`, when(s.ts)), s.in_use && badge("in use", "good")),
      h("div", "body", s.fields.map((f, j) => disputed(c, f, sides[i === 0 ? 1 : 0].fields[j].text))),
      button(heirs ? "Keep only this" : s.in_use ? "Keep this" : "Use this", () => resolve(c, { take: s.op, only: heirs }), { shortcut: SHORTCUTS[i] }));
    return [
      h("div", "eyebrow", facts(typeMark(c.type), projectName(c.project)), h("a", { class: "uid", href: recordHref(c.uid) }, "Timeline")),
      h("h2", { dir: "auto" }, prose(c.summary)),
      heirs && h("p", "muted", "More than one record replaced this one. Keeping only one archives the rest."),
      inUse.has("topic") && h("p", "muted", "Of the records on the topic that you choose, only the newest stays in use."),
      h("div", "sides", sides.map(side)),
      mixed && h("div", "since", h("span", "label", "Until you choose, agents are told this mixture, which nobody wrote"),
        sides[0]?.fields.map(({ field }) => inUse.get(field)).map((f) => f && disputed(c, f, f.text))),
      (heirs || mixed) && h("div", "actions", button(heirs ? "Keep all" : "Keep the mixture", () => resolve(c), { style: "quiet" })),
    ];
  }

  /** @type {ReturnType<typeof cards<Conflict>>} */
  const column = cards({
    read, key: (c) => c.uid, build, gone: "This has been resolved.", shortcuts: SHORTCUTS,
    none: () => empty("check", "No conflicts", "When two machines change one record before they have synced, both versions wait here."),
  });
  const intro = heading("Conflicts", "These were changed in two places at once. Only the fields that are shown change, and the other side stays in the timeline.");
  return { el: h("div", "sheet", intro, column.el), refresh: column.refresh, keys: column.keys };
}
