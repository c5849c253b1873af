// Concurrent changes, side by side.

import { get, write } from "./api.js";
import { cards } from "./cards.js";
import { notify } from "./dialogs.js";
import { button, h } from "./dom.js";
import { badge, difference, empty, facts, fieldName, fieldOf, heading, plural, projectName, prose, signer, typeMark, when } from "./parts.js";
import { here, recordHref, serial } from "./state.js";

/** @import { Child } from "./dom.js" */
/** @import { Conflict, Side, View } from "./types.js" */

const SHORTCUTS = ["a", "b", "c", "d"];
const AT_ONCE = 20;

/** @param {string} name @param {string} value As an op has it. */
const worded = (name, value) => ({ status: value || "active", pinned: value ? "yes" : "no" })[name] ?? value;

/** @param {Conflict} c @param {string} name @param {string} value @param {string} other */
function disputed(c, name, value, other) {
  const heir = name === "superseded_by" && c.successors?.find((r) => r.uid === value);
  return h("div", "", h("span", "label", fieldName(name), " ", heir && heir.status !== "active" && badge(heir.status)),
    heir ? [h("p", { dir: "auto" }, prose(heir.summary)), heir.detail && h("p", "muted", prose(heir.detail))]
      : h("p", { dir: "auto" }, difference(worded(name, value), worded(name, other), "mark")));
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
    const differing = Object.keys(sides[0]?.fields ?? {}).filter((name) => name !== "until" && sides.some((s) => s.fields[name] !== sides[0].fields[name]));
    const names = differing.toSorted((a, b) => Number(b === "summary") - Number(a === "summary"));
    const [heirs, mixed] = [(c.successors?.length ?? 0) > 1, !sides[0]?.in_use];
    /** @param {Side} s @param {number} i */
    const side = (s, i) => h("section", "side",
      h("header", "", facts(`By ${signer(s, c.space)}`, when(s.ts)), s.in_use && badge("in use", "good")),
      h("div", "body", names.map((name) => disputed(c, name, s.fields[name], sides[i === 0 ? 1 : 0].fields[name]))),
      button(heirs ? "Keep only this" : s.in_use ? "Keep this" : "Use this", () => resolve(c, { take: s.op, only: heirs }), { shortcut: SHORTCUTS[i] }));
    return [
      h("div", "eyebrow", facts(typeMark(c.type), projectName(c.project)), h("a", { class: "uid", href: recordHref(c.uid) }, "Timeline")),
      h("h2", { dir: "auto" }, prose(c.summary)),
      heirs && h("p", "muted", "More than one record replaced this one. Keeping only one archives the rest."),
      h("div", "sides", sides.map(side)),
      mixed && h("div", "since", h("span", "label", "Until you choose, agents are told this mixture, which nobody wrote"),
        names.map((name) => disputed(c, name, fieldOf(c, name), fieldOf(c, name)))),
      (heirs || mixed) && h("div", "actions", button(heirs ? "Keep all" : "Keep the mixture", () => resolve(c), { style: "quiet" })),
    ];
  }

  /** @type {ReturnType<typeof cards<Conflict>>} */
  const column = cards({
    key: (c) => c.uid, build, gone: "This has been resolved.", shortcuts: SHORTCUTS,
    none: () => empty("check", "No conflicts", "When two machines change one record before they have synced, both versions wait here."),
  });
  const refresh = serial(async (cause) => {
    /** @type {{conflicts: Conflict[], total: number}} */
    const { conflicts: all, total } = await get("conflicts", { project: here().project, limit: AT_ONCE });
    column.show(all, cause, total > all.length ? `${plural(total - all.length, "more conflict")} will follow as you resolve these.` : "");
  });
  const intro = heading("Conflicts", "These were changed in two places at once. Only what is shown changes, and the other side stays in the timeline.");
  return { el: h("div", "sheet", intro, column.el), refresh, keys: column.keys };
}
