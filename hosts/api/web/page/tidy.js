// Duplicates, contradictions and records whose code has gone, each with its remedies.

import { get, SLOW, write } from "./api.js";
import { cards } from "./cards.js";
import { notify } from "./dialogs.js";
import { button, draw, h } from "./dom.js";
import { authorOf, badge, capital, empty, facts, heading, plural, projectName, prose, typeMark, when } from "./parts.js";
import { Cause, oneProject, recordHref, serial, withCode } from "./state.js";
import { byUser } from "./writing.js";

/** @import { Child } from "./dom.js" */
/** @import { Finding, Memory, View } from "./types.js" */

const AT_ONCE = 100;

/** @param {Memory} r */
const subject = (r) => h("div", "subject",
  h("a", { href: recordHref(r.uid), dir: "auto" }, h("code", "", `#${r.id}`), " ", prose(r.summary)),
  r.detail && h("p", { class: "detail", dir: "auto" }, prose(r.detail)),
  facts(typeMark(r.type), authorOf(r), r.space !== "personal" && `shared with ${r.space}`, r.pinned && "pinned", when(r.ts)));

/** @returns {View} */
export function tidy() {
  let project = "";

  /** @param {[Finding, number][]} choices Each with the place of its remedy. */
  async function mend(choices) {
    const remedies = choices.map(([f, i]) => f.remedies[i].id);
    /** @type {{applied: string[], refused: Record<string, string>}} */
    const { applied, refused } = await write("POST", "tidy", { remedies, ...byUser(project) }, SLOW);
    for (const [f, i] of choices) if (applied.includes(f.remedies[i].id)) column.settle(f, `Done: ${f.remedies[i].does}`);
    const reasons = Object.values(refused);
    if (reasons.length === 0) notify(`Tidied ${plural(applied.length, "finding")}.`);
    else notify(`Tidied ${applied.length}, and left ${reasons.length}: ${reasons[0].split(";")[0]}.`, "bad");
  }

  /** @param {Finding} f @returns {Child} */
  const build = (f) => [
    h("div", "eyebrow", badge(f.kind, "warn"), h("span", "", prose(capital(f.note)))),
    f.records.map(subject),
    h("div", "actions", f.remedies.map((r, i) => button(capital(r.does), () => mend([[f, i]]), { style: `long ${i === 0 ? "primary" : ""}`, shortcut: "abc"[i] }))),
  ];

  /** @type {ReturnType<typeof cards<Finding>>} */
  const column = cards({
    key: (f) => `${f.kind} ${f.records.map((r) => r.uid).toSorted()}`, build, gone: "This has been settled.", shortcuts: ["a", "b", "c"],
    none: () => empty("check", "Nothing to tidy", "No record repeats or contradicts another, and none names code that is gone."),
    bulk: [{ verb: "Apply remedies", line: (f) => `${capital(f.remedies[0].does)}: ${f.records[0].summary}`, run: (all) => mend(all.map((f) => [f, 0])) }],
  });

  const intro = h("div", "");
  const refresh = serial(async (cause) => {
    const asked = oneProject();
    draw(intro, asked, () => heading("Tidy", `What seems amiss in \`${projectName(asked)}\`. These are guesses, so nothing changes until you say so.`));
    if (cause === Cause.entered) column.el.hidden = true;
    /** @type {{findings: Finding[]}} */
    const { findings } = await get("tidy", { project: withCode(asked) }, SLOW);
    const found = findings.filter((f) => f.cause !== "conflict"); // those have a view of their own
    [project, column.el.hidden] = [asked, false];
    column.show(found.slice(0, AT_ONCE), cause, found.length > AT_ONCE ? `${found.length - AT_ONCE} more will follow as you tidy these.` : "");
  });
  return { el: h("div", "sheet", intro, column.el, h("p", "muted looking", "Looking…")), refresh, keys: column.keys, costly: true };
}
